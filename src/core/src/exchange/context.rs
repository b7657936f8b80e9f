//! What both legs of an exchange know, and how they report a finding.

use std::cell::Cell;
use std::rc::Rc;

use super::Reply;
use crate::config::{Direction, Mode, ResponseInspection};
use crate::events::{self, Action, Event, Locator, Match, safe_name};
use crate::host::{Host, State};
use crate::inspect::Inspection;
use crate::policy::{Caller, Endpoint, Scope, Token, route};
use crate::refusal::{Cause, NULL_ID, Refusal};
use crate::shield::{Guard, Worker};
use crate::wire::http::Headers;
use crate::wire::rpc::{ClientMessage, TOOLS_LIST};

/// How many matches one event locates.
pub(super) const MAX_MATCHES: usize = 16;
/// More than any name that an event shows.
const MAX_KEPT_HEADER: usize = 256;

/// What is remembered of a client's message until the response has ended.
pub(super) struct Call {
    pub method: Option<String>,
    pub tool: Option<String>,
    /// As it was spelled. Absent if no reply is due.
    pub id: Option<Vec<u8>>,
}

impl Call {
    pub fn new(message: &ClientMessage) -> Self {
        Self {
            method: message.method.map(Into::into),
            tool: message.tool().map(Into::into),
            id: message.reply_id().map(Into::into),
        }
    }

    /// What text in a call, or in the response to one, belongs to.
    pub fn scope(call: Option<&Self>, direction: Direction) -> Scope<'_> {
        Scope {
            direction,
            method: call.and_then(|call| call.method.as_deref()),
            tool: call.and_then(|call| call.tool.as_deref()),
        }
    }
}

/// Something to tell the operator.
pub(super) struct Report<'a> {
    pub direction: Direction,
    /// What `enforce` mode does about it.
    pub in_enforce: Action,
    pub refusal: &'a Refusal,
    pub call: Option<&'a Call>,
    /// Run only if the line is written.
    pub matches: &'a dyn Fn() -> Vec<Match>,
}

pub(super) struct Context {
    pub guard: Rc<Guard>,
    pub worker: Rc<Worker>,
    pub caller: Rc<Caller>,
    pub token: Token,
    /// Empty for GET and DELETE, and until the body has been read.
    pub calls: Vec<Call>,
    pub is_batch: bool,
    /// For events. Envoy gives no header after its own callback.
    authority: Vec<u8>,
    request_id: Vec<u8>,
    /// The gravest action so far.
    verdict: Cell<Option<Action>>,
}

impl Context {
    pub fn new(guard: &Rc<Guard>, worker: &Rc<Worker>, host: &impl Host, headers: Headers) -> Self {
        let kept = |name| {
            let value = headers.get(name).unwrap_or_default();
            value.get(..MAX_KEPT_HEADER).unwrap_or(value).to_vec()
        };
        let token = Token::of(host, headers);
        host.set_state(State::Token, &token.fingerprint());
        Self {
            guard: Rc::clone(guard),
            worker: Rc::clone(worker),
            caller: guard.policy.resolve_caller(host, token),
            token,
            calls: Vec::new(),
            is_batch: false,
            authority: kept(":authority"),
            request_id: kept("x-request-id"),
            verdict: Cell::new(None),
        }
    }

    pub fn policy(&self) -> &Endpoint {
        &self.guard.policy
    }

    pub fn enforces(&self) -> bool {
        self.policy().mode == Mode::Enforce
    }

    pub fn reads_responses(&self) -> bool {
        self.policy().inspect_responses != ResponseInspection::Off || self.edits_tool_lists()
    }

    /// Whether `enforce` mode may change this response, and so must hold each message until it ends.
    pub fn guards_responses(&self) -> bool {
        let blocks = matches!(
            self.policy().inspect_responses,
            ResponseInspection::Block | ResponseInspection::Redact
        );
        blocks || self.edits_tool_lists()
    }

    /// Pins distrust the server, which could slip a list into any response. Hiding is a courtesy.
    pub fn edits_tool_lists(&self) -> bool {
        let lists = |call: &Call| call.method.as_deref() == Some(TOOLS_LIST);
        let expects_list = || self.calls.is_empty() || self.calls.iter().any(lists);
        !self.policy().pins.is_empty() || (self.policy().hide_refused_tools && expects_list())
    }

    /// The request's call, unless it is a batch.
    pub fn only_call(&self) -> Option<&Call> {
        self.calls.first().filter(|_| !self.is_batch)
    }

    /// Counts requests against the token's rate or, given a tool, against its rate for that tool.
    pub fn charge(&self, host: &impl Host, tool: Option<&str>, amount: u32) -> Result<(), Refusal> {
        let access = &self.caller.access;
        let limit = tool.map_or(access.rate_per_token, |tool| access.rate_for_tool(tool));
        let separator: &[u8] = if tool.is_some() { b"/" } else { b"" };
        let subject = [
            &self.token.0,
            self.policy().shared_key.as_bytes(),
            separator,
            tool.unwrap_or_default().as_bytes(),
        ];
        self.worker
            .limiter
            .charge(host, &self.worker.shared, &subject, amount, limit)
            .map_err(|exceeded| Refusal {
                retry_after: Some(exceeded.retry_after_seconds),
                detail: tool.map(|_| "the limit is rate_per_tool"),
                ..Cause::RateLimited.into()
            })
    }

    /// Leaves the request's method and tool for access logs, and counts its calls.
    pub fn announce_calls(&self, host: &impl Host) {
        let safe = |name| events::state_name(&self.policy().scanner, name);
        if let Some(call) = self.calls.first() {
            for (state, name) in [(State::Method, &call.method), (State::Tool, &call.tool)] {
                name.as_deref()
                    .inspect(|name| host.set_state(state, safe(name)));
            }
        }
        for tool in self.calls.iter().filter_map(|call| call.tool.as_deref()) {
            self.guard.counters.count_tool(host, tool, None);
        }
    }

    pub fn announce_if_allowed(&self, host: &impl Host) {
        if self.verdict.get().is_none() {
            host.set_state(State::Verdict, "allowed");
        }
    }

    /// Refuses the request as a whole or, in `log` mode, only reports that.
    pub fn refuse(
        &self,
        host: &impl Host,
        refusal: &Refusal,
        id: Option<&[u8]>,
    ) -> Result<(), Reply> {
        self.report_refusal(host, refusal, self.only_call());
        if !self.enforces() {
            return Ok(());
        }
        Err(Reply {
            status: refusal.cause.wording().status,
            retry_after: refusal.retry_after,
            body: refusal.error(id.unwrap_or(NULL_ID)),
        })
    }

    /// The same, but a refusal for the rate that has been waiting for an id comes first.
    pub fn refuse_after(
        &self,
        host: &impl Host,
        over_rate: Option<Refusal>,
        refusal: &Refusal,
        id: Option<&[u8]>,
    ) -> Result<(), Reply> {
        over_rate
            .iter()
            .chain([refusal])
            .try_for_each(|refusal| self.refuse(host, refusal, id))
    }

    pub fn report_refusal(&self, host: &impl Host, refusal: &Refusal, call: Option<&Call>) {
        let (direction, in_enforce) = (Direction::Request, Action::Blocked);
        self.report(
            host,
            Report {
                direction,
                in_enforce,
                refusal,
                call,
                matches: &Vec::new,
            },
        );
    }

    /// The first matches of an inspection, for a [`Report`].
    pub fn locate(&self, inspection: &Inspection) -> Vec<Match> {
        let mut locator = Locator::new(&self.policy().scanner);
        let findings = inspection.findings.iter().take(MAX_MATCHES);
        findings
            .map(|finding| locator.finding(inspection, finding))
            .collect()
    }

    /// Counts a finding, sets the verdict and writes the event.
    pub fn report(&self, host: &impl Host, report: Report) {
        let action = if self.enforces() {
            report.in_enforce
        } else {
            Action::Logged
        };
        let counters = &self.guard.counters;
        counters.count_finding(host, report.direction, action, &report.refusal.detections);
        if let Some(tool) = report.call.and_then(|call| call.tool.as_deref()) {
            counters.count_tool(host, tool, Some(action));
        }
        if self.verdict.get() < Some(action) {
            self.verdict.set(Some(action));
            host.set_state(State::Verdict, action.name());
        }
        let kind = report.refusal.cause.wording().kind;
        self.worker
            .log
            .write(host, kind, |time| self.event(&report, action, time));
    }

    fn event(&self, report: &Report, action: Action, time: String) -> Event {
        let policy = self.policy();
        let safe = |name: &str| safe_name(&policy.scanner, name).to_owned();
        let host_name = route::host_name(&String::from_utf8_lossy(&self.authority));
        let request_id = String::from_utf8_lossy(&self.request_id);
        let Scope { method, tool, .. } = Call::scope(report.call, report.direction);
        let rpc_id = report
            .call
            .and_then(|call| call.id.as_deref())
            .map(String::from_utf8_lossy);
        let matches = (report.matches)();
        Event {
            time,
            host: safe(host_name.trim_matches(['[', ']'])),
            endpoint: policy.path_prefix.clone(),
            mode: policy.mode,
            direction: report.direction,
            action,
            in_enforce: report.in_enforce,
            kind: report.refusal.cause.wording().kind.into(),
            detections: report.refusal.detections.clone(),
            detail: report.refusal.detail.map(Into::into),
            method: method.map(safe),
            tool: tool.map(safe).or_else(|| matches.first()?.tool.clone()),
            caller: self.caller.name.clone(),
            token: Some(self.token.fingerprint()),
            request_id: (!request_id.is_empty()).then(|| safe(&request_id)),
            rpc_id: rpc_id.map(|id| safe(id.trim_matches('"'))),
            matches,
        }
    }
}
