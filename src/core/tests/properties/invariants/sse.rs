//! The event-stream reader, held to a plain reading of the standard.

use mcp_shield_core::wire::BOM;
use mcp_shield_core::wire::sse::{Event, EventEnd};

/// The data of each event, as a client reads it. An unterminated last event counts.
pub fn client_data(stream: &[u8]) -> Vec<Vec<u8>> {
    let mut unified = stream.to_vec();
    let mut previous = 0;
    unified.retain(|&byte| std::mem::replace(&mut previous, byte) != b'\r' || byte != b'\n');
    let lines: Vec<_> = unified.split(|byte| b"\r\n".contains(byte)).collect();
    let events = lines.split(|line| line.is_empty()).filter_map(|event| {
        let data: Vec<_> = event.iter().filter_map(|line| data_of(line)).collect();
        (!data.is_empty()).then(|| data.join(&b'\n'))
    });
    events.collect()
}

fn data_of(line: &[u8]) -> Option<&[u8]> {
    // Clients differ on a byte order mark, so a line that starts with one must be read as well.
    match line
        .strip_prefix(BOM)
        .unwrap_or(line)
        .strip_prefix(b"data")?
    {
        [b':', b' ', value @ ..] | [b':', value @ ..] | value @ [] => Some(value),
        _ => None,
    }
}

/// However the stream is cut, its events hold the data that a client reads.
pub fn reads_what_a_client_reads(stream: &[u8]) {
    for size in [1, 2, 5, stream.len().max(1)] {
        let (mut finder, mut events) = (EventEnd::default(), vec![Vec::new()]);
        for mut chunk in stream.chunks(size) {
            while let Some(length) = finder.find(chunk) {
                events
                    .last_mut()
                    .unwrap()
                    .extend(chunk.split_off(..length).unwrap());
                events.push(Vec::new());
            }
            events.last_mut().unwrap().extend(chunk);
        }
        let data: Vec<_> = events
            .iter()
            .filter_map(|event| Event::parse(event).data())
            .collect();
        assert_eq!(data, client_data(stream), "in chunks of {size}");
    }
}
