//! JSON-RPC messages: strictly from a client, leniently from a server.

use super::json::{Kind, Value, same_ignoring_case};

/// The method that runs a tool.
pub const TOOLS_CALL: &str = "tools/call";
/// The method that lists tools.
pub const TOOLS_LIST: &str = "tools/list";

/// How many messages a batch may hold.
pub const MAX_BATCH: usize = 1000;

const ENVELOPE_KEYS: &[&str] = &["jsonrpc", "id", "method", "params", "result", "error"];
const PARAMS_KEYS: &[&str] = &[
    "name",
    "arguments",
    "uri",
    "taskId",
    "ref",
    "notifications",
    "_meta",
];

/// The messages in a body: the members of a batch, or the body itself.
pub fn messages(body: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    (body.kind() != Kind::Array)
        .then_some(body)
        .into_iter()
        .chain(body.elements())
}

/// A message's id, if it has exactly one that can be echoed.
pub fn sole_id(message: Value<'_>) -> Option<Value<'_>> {
    let id = message.get("id").filter(|id| is_id(*id))?;
    message.get_all("id").nth(1).is_none().then_some(id)
}

fn is_id(value: Value) -> bool {
    matches!(value.kind(), Kind::String | Kind::Number)
}

/// A valid message from a client.
#[derive(Clone, Copy)]
pub struct ClientMessage<'a> {
    /// Absent in an answer to one of the server's requests.
    pub method: Option<&'a str>,
    /// Absent in a notification.
    pub id: Option<Value<'a>>,
    /// A call's `params`, or an answer's `result` or `error`.
    pub payload: Option<Value<'a>>,
    /// The tool, prompt, resource or task that the method is about.
    pub subject: Option<&'a str>,
}

impl<'a> ClientMessage<'a> {
    /// Checks a message, or says why it is invalid or could be read in two ways.
    pub fn read(message: Value<'a>) -> Result<Self, &'static str> {
        if message.get("jsonrpc").and_then(Value::as_str) != Some("2.0") {
            return Err("a message must be an object with \"jsonrpc\": \"2.0\"");
        }
        if message.ambiguous_key().is_some() {
            return Err("a key is repeated or holds a lone surrogate");
        }
        check_case(message, ENVELOPE_KEYS)?;
        let id = message.get("id");
        let has_valid_id = id.is_some_and(is_id);
        let answer = |payload| Self {
            method: None,
            id,
            payload: Some(payload),
            subject: None,
        };
        match (
            message.get("method"),
            message.get("result"),
            message.get("error"),
        ) {
            (Some(method), None, None) if id.is_none() || has_valid_id => {
                Self::call(method, id, message.get("params"))
            }
            (None, Some(result), None) if has_valid_id => Ok(answer(result)),
            (None, None, Some(error))
                if id.is_none_or(|id| is_id(id) || id.kind() == Kind::Null) =>
            {
                Ok(answer(error))
            }
            (Some(_), None, None) | (None, Some(_), None) | (None, None, Some(_)) => {
                Err("id must be a string or a number")
            }
            _ => Err("a message must have exactly one of method, result and error"),
        }
    }

    fn call(
        method: Value<'a>,
        id: Option<Value<'a>>,
        params: Option<Value<'a>>,
    ) -> Result<Self, &'static str> {
        let method = method
            .as_str()
            .ok_or("method must be a well-formed string")?;
        let params = params.filter(|params| params.kind() != Kind::Null);
        if let Some(params) = params {
            if params.kind() != Kind::Object {
                return Err("params must be an object");
            }
            check_case(params, PARAMS_KEYS)?;
        }
        let param = |key| params?.get(key)?.as_str();
        let subject = match method {
            TOOLS_CALL | "prompts/get" => {
                Some(param("name").ok_or("params.name must be a well-formed string")?)
            }
            "resources/read" => {
                Some(param("uri").ok_or("params.uri must be a well-formed string")?)
            }
            _ if method.starts_with("tasks/") => param("taskId"),
            _ => None,
        };
        Ok(Self {
            method: Some(method),
            id,
            payload: params,
            subject,
        })
    }

    /// The tool that this message runs.
    pub fn tool(&self) -> Option<&'a str> {
        self.subject.filter(|_| self.method == Some(TOOLS_CALL))
    }

    /// The id that a reply must carry, if this message expects one.
    pub fn reply_id(&self) -> Option<&'a [u8]> {
        self.method.and(self.id).map(Value::source)
    }
}

fn check_case(object: Value, known: &[&str]) -> Result<(), &'static str> {
    let mut keys = object.members().filter_map(|(key, _)| key.text());
    let misspelled = keys.any(|key| {
        !known.iter().any(|name| key == name.as_bytes())
            && known.iter().any(|name| same_ignoring_case(key, name))
    });
    if misspelled {
        return Err("a key differs from one of the protocol's only in case");
    }
    Ok(())
}

/// What a message from a server is, which decides what may take its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A result or an error.
    Response,
    /// A request of the server's own.
    Request,
    /// A notification.
    Notification,
    /// Not JSON-RPC, as far as can be seen.
    Unknown,
}

impl Role {
    /// Classifies a message as a client would.
    pub fn of(message: Value) -> Self {
        if message.get("result").or(message.get("error")).is_some() {
            Self::Response
        } else if message.get("method").is_none() {
            Self::Unknown
        } else if server_id(message).is_some() {
            Self::Request
        } else {
            Self::Notification
        }
    }
}

/// The id of a server's message, if it has one that is valid JSON on one line.
pub fn server_id(message: Value<'_>) -> Option<Value<'_>> {
    let is_strict = |id: Value| match id.kind() {
        Kind::Number => id.source().last().is_some_and(u8::is_ascii_digit),
        Kind::String => {
            str::from_utf8(id.source()).is_ok_and(|id| id.bytes().all(|byte| byte >= b' '))
        }
        _ => false,
    };
    message.get("id").filter(|id| is_strict(*id))
}

/// Whether clients take a server's `id` for the one that was `sent`. They accept "1" for 1.
pub fn is_same_id(sent: &[u8], id: Value) -> bool {
    let unquoted = || {
        sent.strip_prefix(b"\"")
            .and_then(|sent| sent.strip_suffix(b"\""))
    };
    sent == id.source()
        || id
            .text()
            .is_some_and(|text| text == unquoted().unwrap_or(sent))
}

/// Whether text has the key of a tool list in it, or an escape that could spell it.
pub fn may_hold_tool_list(text: &[u8]) -> bool {
    text.array_windows::<5>()
        .any(|five| five.eq_ignore_ascii_case(b"\"tool") || five.starts_with(br"\u00"))
}

/// The arrays of tool definitions in a message, recognised by shape: a result may come on any stream.
pub fn tool_lists(message: Value<'_>) -> impl Iterator<Item = (Value<'_>, Value<'_>)> {
    message.get_all("result").flat_map(|result| {
        let lists = result
            .get_all("tools")
            .filter(|tools| tools.kind() == Kind::Array);
        lists.map(move |tools| (result, tools))
    })
}

/// A tool definition's name, if every client reads the same one.
pub fn tool_name(definition: Value<'_>) -> Option<&str> {
    let name = definition.get("name")?.as_str()?;
    definition.get_all("name").nth(1).is_none().then_some(name)
}
