//! The event-stream reader, held to a plain reading of the standard.

use mcp_shield_core::wire::sse::{Event, EventEnd};
use mcp_shield_core::wire::{BOM, without_bom};

/// The data of each event, as a client reads it. An unterminated last event counts.
pub fn client_data(stream: &[u8]) -> Vec<Vec<u8>> {
    let mut unified = without_bom(stream).to_vec();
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
    let whole = read(stream, stream.len().max(1));
    for size in [1, 2, 5] {
        assert_eq!(read(stream, size), whole, "in chunks of {size}");
    }
    // The reader skips a byte order mark before any event, and a client only before the first.
    if !without_bom(stream)
        .windows(BOM.len())
        .any(|bytes| bytes == BOM)
    {
        assert_eq!(whole, client_data(stream));
    }
}

fn read(stream: &[u8], chunk_size: usize) -> Vec<Vec<u8>> {
    let (mut finder, mut events) = (EventEnd::default(), vec![Vec::new()]);
    for mut chunk in stream.chunks(chunk_size) {
        while let Some(length) = finder.find(chunk) {
            events
                .last_mut()
                .unwrap()
                .extend(chunk.split_off(..length).unwrap());
            events.push(Vec::new());
        }
        events.last_mut().unwrap().extend(chunk);
    }
    events
        .iter()
        .filter_map(|event| Some(Event::parse(event).data()?.into_owned()))
        .collect()
}
