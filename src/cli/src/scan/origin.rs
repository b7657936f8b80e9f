//! Where saved text would have travelled. The filter knows that from the exchange; here it comes
//! from the user's options and the text's shape.

use mcp_shield_core::config::Direction;
use mcp_shield_core::policy::Scope;
use mcp_shield_core::wire::json::Value;
use mcp_shield_core::wire::rpc::{self, ClientMessage, TOOLS_CALL, TOOLS_LIST};
use mcp_shield_detect::Carrier;

/// How the methods start that servers send.
const FROM_SERVERS: [&str; 4] = ["notifications/", "sampling/", "elicitation/", "roots/"];

pub struct Origin<'a> {
    /// None for what a server sends, whose parts the core tells apart.
    pub carrier: Option<Carrier>,
    /// What exceptions are matched against.
    pub scope: Scope<'a>,
    /// The lists of definitions, where `carrier` keeps the core from finding them.
    pub tool_lists: Vec<Value<'a>>,
}

impl<'a> Origin<'a> {
    /// `carrier` and `tool` are what the user said.
    pub fn of_text(carrier: Option<Carrier>, tool: Option<&'a str>) -> Self {
        let direction = match carrier {
            Some(Carrier::Argument) => Direction::Request,
            _ => Direction::Response,
        };
        let method = match carrier {
            Some(Carrier::Definition) => Some(TOOLS_LIST),
            _ => tool.map(|_| TOOLS_CALL),
        };
        let scope = Scope {
            direction,
            method,
            tool,
        };
        Self {
            carrier,
            scope,
            tool_lists: Vec::new(),
        }
    }

    pub fn of_message(message: Value<'a>, carrier: Option<Carrier>, tool: Option<&'a str>) -> Self {
        let call = ClientMessage::read(message).ok();
        let method = call.as_ref().and_then(|call| call.method);
        let own_tool = match &call {
            Some(call) => call.tool(),
            None => message.get("inputSchema").and(rpc::tool_name(message)),
        };
        let carrier = carrier.or_else(|| carrier_by_shape(message, method));
        let mut origin = Self::of_text(carrier, own_tool.or(tool));
        let listing = rpc::tool_lists(message).next().map(|_| TOOLS_LIST);
        origin.scope.method = method.or(origin.scope.method).or(listing);
        // A definition must not borrow another tool's exceptions through a `tools` of its own.
        if carrier == Some(Carrier::Definition) && message.get("inputSchema").is_none() {
            origin.tool_lists = match message.get("tools") {
                Some(bare) => vec![bare],
                None => rpc::tool_lists(message).map(|(_, list)| list).collect(),
            };
        }
        origin
    }
}

fn carrier_by_shape(message: Value, method: Option<&str>) -> Option<Carrier> {
    if method.is_some_and(|method| !FROM_SERVERS.iter().any(|start| method.starts_with(start))) {
        return Some(Carrier::Argument);
    }
    // Inspectors save tool lists and definitions without their envelope.
    let is_bare = message.get("jsonrpc").is_none();
    (message.get("tools").or(message.get("inputSchema")))
        .filter(|_| is_bare)
        .map(|_| Carrier::Definition)
}
