//! The cases in which an operator has silenced a detector.

use mcp_shield_detect::Scanner;

use super::names::name_pattern;
use super::{MAX_ENTRIES, NameList};
use crate::config::{self, ConfigError, Direction, Located, each, require};

/// What a piece of text belongs to.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// Which way it travels.
    pub direction: Direction,
    /// The method of the call that it is part of, or answers.
    pub method: Option<&'a str>,
    /// The tool that is called, or that the text defines.
    pub tool: Option<&'a str>,
}

/// An endpoint's exceptions.
#[derive(Default)]
pub struct Exceptions(Vec<Exception>);

struct Exception {
    rules: NameList,
    tools: NameList,
    methods: NameList,
    direction: Option<Direction>,
}

impl Exceptions {
    pub(super) fn compile(
        exceptions: &[config::Exception],
        scanner: &Scanner,
    ) -> Result<Self, ConfigError> {
        let known_rule = |pattern| {
            let list = NameList::from_iter([name_pattern(pattern)?]);
            let is_known = scanner.rules().any(|rule| list.matches(rule.id));
            require(
                is_known,
                "matches no detector; `mcp-shield rules` lists them",
            )?;
            Ok(pattern)
        };
        let compiled = each(exceptions, MAX_ENTRIES, |exception| {
            let config::Exception {
                rules,
                tools,
                methods,
                direction,
                reason,
            } = exception;
            require(!rules.is_empty(), "must name at least one detector").at("rules")?;
            require(
                !tools.is_empty() || !methods.is_empty(),
                "needs tools, methods or both",
            )?;
            require(!reason.trim().is_empty(), "must say why").at("reason")?;
            Ok(Exception {
                rules: NameList::compile(rules, known_rule).at("rules")?,
                tools: NameList::compile(tools, name_pattern).at("tools")?,
                methods: NameList::compile(methods, name_pattern).at("methods")?,
                direction: *direction,
            })
        });
        compiled.map(Self)
    }

    /// Whether a finding of `rule` is silenced in `scope`.
    pub(crate) fn silence(&self, rule: &str, scope: Scope) -> bool {
        let covers = |list: &NameList, name: Option<&str>| {
            list.is_empty() || name.is_some_and(|n| list.matches(n))
        };
        self.0.iter().any(|exception| {
            exception
                .direction
                .is_none_or(|direction| direction == scope.direction)
                && exception.rules.matches(rule)
                && covers(&exception.tools, scope.tool)
                && covers(&exception.methods, scope.method)
        })
    }

    pub(super) fn named_tools(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|exception| exception.tools.exact())
    }
}
