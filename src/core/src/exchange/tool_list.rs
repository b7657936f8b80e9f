//! Takes tools out of a list: those that the caller may not call, and those that break their pin.

use super::context::{Call, Context, MAX_MATCHES, Report};
use crate::config::Direction;
use crate::events::{Action, Locator};
use crate::host::Host;
use crate::policy::pins::Sightings;
use crate::refusal::{Cause, Refusal};
use crate::wire::json::Value;
use crate::wire::rpc;
use crate::wire::splice::Splices;

/// The changes to a message's tool lists. Empty if it has none.
#[derive(Default)]
pub(super) struct ListEdits<'a> {
    pub splices: Splices,
    /// The definitions that are taken out, in the order of the source.
    pub removed: Vec<Value<'a>>,
}

impl<'a> ListEdits<'a> {
    /// Works out the changes and reports them.
    pub fn of(
        context: &Context,
        host: &impl Host,
        message: Value<'a>,
        call: Option<&Call>,
    ) -> Self {
        let mut edits = Self::default();
        if rpc::tool_lists(message).next().is_none() {
            return edits;
        }
        let policy = context.policy();
        let definitions = || rpc::tool_lists(message).flat_map(|(_, list)| list.elements());
        // A tool that echoes its arguments must not let a client name counters.
        if call.is_none_or(|call| call.tool.is_none()) {
            context.guard.counters.learn_tools(
                host,
                &context.worker.shared,
                policy,
                definitions().filter_map(rpc::tool_name),
            );
        }
        if !context.edits_tool_lists() {
            return edits;
        }
        let mut sightings = Sightings::default();
        let refused: Vec<(Cause, Value)> = definitions()
            .filter_map(|definition| {
                Some((
                    check(context, definition, &mut sightings).err()?,
                    definition,
                ))
            })
            .collect();
        policy
            .pins
            .remember(host, &context.worker.shared, &sightings);
        report(context, host, &refused, call);

        edits.removed = refused
            .into_iter()
            .map(|(_, definition)| definition)
            .collect();
        for (_, list) in rpc::tool_lists(message) {
            let is_removed = |start| starts_at(&edits.removed, start);
            edits.splices.remove_elements(list, is_removed);
        }
        if policy.lists_are_private() {
            message
                .get_all("result")
                .for_each(|result| mark_private(result, &mut edits.splices));
        }
        edits
    }
}

/// Whether one of the `definitions`, which are in order, starts at this offset of the source.
pub(super) fn starts_at(definitions: &[Value], start: usize) -> bool {
    definitions
        .binary_search_by_key(&start, |definition| definition.span().start)
        .is_ok()
}

fn check(context: &Context, definition: Value, sightings: &mut Sightings) -> Result<(), Cause> {
    let name = rpc::tool_name(definition);
    let pinned = context
        .policy()
        .pins
        .check_definition(name, definition, sightings);
    let access = &context.caller.access;
    let is_hidden = context.policy().hide_refused_tools
        && !(access.allows_method(rpc::TOOLS_CALL) && access.check_tool(name).is_ok());
    match pinned {
        Ok(()) | Err(Cause::ToolNotPinned) if is_hidden => Err(Cause::ToolHidden),
        pinned => pinned,
    }
}

/// One event for each cause, so that a changed tool stands out from those that are hidden every time.
fn report(context: &Context, host: &impl Host, refused: &[(Cause, Value)], call: Option<&Call>) {
    for cause in [Cause::ToolChanged, Cause::ToolNotPinned, Cause::ToolHidden] {
        let definitions = refused
            .iter()
            .filter(|(why, _)| *why == cause)
            .take(MAX_MATCHES);
        if definitions.clone().next().is_none() {
            continue;
        }
        let matches = &|| {
            let mut locator = Locator::new(&context.policy().scanner);
            let locate = |(_, tool): &(_, Value)| locator.definition(cause.wording().id, *tool);
            definitions.clone().map(locate).collect()
        };
        context.report(
            host,
            Report {
                direction: Direction::Response,
                in_enforce: Action::Redacted,
                refusal: &Refusal::from(cause),
                call,
                matches,
            },
        );
    }
}

/// Keeps a shared cache from giving one caller's list to another.
fn mark_private(result: Value, splices: &mut Splices) {
    if result.get_all("tools").next().is_none() {
        return;
    }
    for scope in result
        .get_all("cacheScope")
        .filter(|scope| scope.as_str() != Some("private"))
    {
        splices.replace(scope.span(), r#""private""#);
    }
    if result.get("cacheScope").is_none() {
        let before_brace = result.span().end - 1;
        splices.replace(before_brace..before_brace, r#","cacheScope":"private""#);
    }
}
