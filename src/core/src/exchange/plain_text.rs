//! Judges what a server sends that is not JSON: a body, an event's data, or its other lines.

use mcp_shield_detect::Carrier;

use super::verdict::Judge;
use crate::config::ResponseInspection;
use crate::host::Host;
use crate::inspect::Inspection;
use crate::refusal::Refusal;
use crate::wire::splice::Splices;
use crate::wire::sse::Event;
use crate::wire::{part, rpc};

impl<H: Host> Judge<'_, H> {
    /// The edits that let `text` pass. Its first `judged` bytes have gone on already.
    pub fn text(&self, text: &[u8], judged: usize) -> Result<Splices, Refusal> {
        let policy = self.context.policy();
        // Clients differ in what they make of broken JSON and odd framing.
        if !policy.pins.is_empty() && rpc::may_hold_tool_list(text) {
            return self.uninspected("pins cannot be checked in text that is not JSON-RPC");
        }
        if policy.inspect_responses == ResponseInspection::Off {
            return Ok(Splices::default());
        }
        let mut inspection = Inspection::of_text(&policy.scanner, text, Carrier::Result);
        inspection.findings.retain_mut(|finding| {
            finding.maskable &= finding.span.start >= judged;
            finding.span.end > judged
        });
        let mut edits = Splices::default();
        edits.append(
            self.decide(&mut inspection, self.context.only_call())?,
            |offset| offset - judged,
        );
        Ok(edits)
    }

    /// Comments and unknown fields mean nothing to a client, so they go whole if they are not clean.
    pub fn other_lines(&self, event: &Event, bytes: &[u8]) -> Splices {
        let (lines, mut edits) = (event.other_lines(), Splices::default());
        if lines.is_empty() {
            return edits;
        }
        let text: Vec<u8> = lines
            .iter()
            .flat_map(|line| part(bytes, line.clone()))
            .copied()
            .collect();
        if !self.text(&text, 0).is_ok_and(|masks| masks.is_empty()) {
            lines
                .iter()
                .for_each(|line| edits.replace(line.clone(), ": blocked\n"));
        }
        edits
    }
}
