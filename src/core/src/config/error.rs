//! Errors that name the setting.

use std::fmt;

use crate::wire::json::{PathCursor, Step, Value};

/// Why a configuration is rejected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError {
    /// The setting, from the top. Empty if the fault is the whole file's.
    pub path: Vec<Segment>,
    /// What is wrong, and what is allowed.
    pub message: String,
    /// The line and column, both from 1, if the fault was met while reading the JSON.
    pub position: Option<(usize, usize)>,
}

/// One step of a setting's path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Segment {
    /// A key of an object.
    Key(String),
    /// A place in a list.
    Index(usize),
}

impl ConfigError {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self {
            path: Vec::new(),
            message: message.to_string(),
            position: None,
        }
    }

    pub(super) fn at_value(value: Value, message: &str) -> Self {
        let mut cursor = PathCursor::default();
        let path = cursor.path_to(value).map(|step| match step {
            Step::Key(key) => Segment::Key(String::from_utf8_lossy(key).into()),
            Step::Index(index) => Segment::Index(index),
        });
        Self {
            path: path.collect(),
            ..Self::new(message)
        }
    }

    /// The path as text, such as `endpoints[0].mcp.rate_per_token`.
    pub fn setting(&self) -> String {
        let steps = self.path.iter().map(|segment| match segment {
            Segment::Key(key) => format!(".{key}"),
            Segment::Index(index) => format!("[{index}]"),
        });
        steps.collect::<String>().trim_start_matches('.').into()
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if !self.path.is_empty() {
            write!(formatter, "{}: ", self.setting())?;
        }
        formatter.write_str(&self.message)?;
        match self.position {
            Some((line, column)) => write!(formatter, " (line {line}, column {column})"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for ConfigError {}

impl From<serde_json::Error> for ConfigError {
    fn from(error: serde_json::Error) -> Self {
        let (line, column) = (error.line(), error.column());
        let text = error.to_string();
        let message = text.trim_end_matches(&format!(" at line {line} column {column}"));
        Self {
            position: (line > 0).then_some((line, column)),
            ..Self::new(message)
        }
    }
}

impl From<serde_path_to_error::Error<serde_json::Error>> for ConfigError {
    fn from(error: serde_path_to_error::Error<serde_json::Error>) -> Self {
        let path = error.path().iter().filter_map(|segment| match segment {
            serde_path_to_error::Segment::Seq { index } => Some(Segment::Index(*index)),
            serde_path_to_error::Segment::Map { key } => Some(Segment::Key(key.clone())),
            _ => None,
        });
        Self {
            path: path.collect(),
            ..error.into_inner().into()
        }
    }
}

/// Builds an error's path as it travels outwards.
pub(crate) trait Located: Sized {
    fn within(self, segment: impl FnOnce() -> Segment) -> Self;

    fn at(self, key: &str) -> Self {
        self.within(|| Segment::Key(key.into()))
    }
}

impl<T> Located for Result<T, ConfigError> {
    fn within(self, segment: impl FnOnce() -> Segment) -> Self {
        self.map_err(|mut error| {
            error.path.insert(0, segment());
            error
        })
    }
}

pub(crate) fn require(condition: bool, message: impl fmt::Display) -> Result<(), ConfigError> {
    if condition {
        Ok(())
    } else {
        Err(ConfigError::new(message))
    }
}

/// Compiles each entry of a list that may hold up to `limit`.
pub(crate) fn each<'a, T, U>(
    entries: &'a [T],
    limit: usize,
    mut compile: impl FnMut(&'a T) -> Result<U, ConfigError>,
) -> Result<Vec<U>, ConfigError> {
    require(
        entries.len() <= limit,
        format_args!("may have up to {limit} entries"),
    )?;
    let numbered = entries.iter().enumerate();
    numbered
        .map(|(index, entry)| compile(entry).within(|| Segment::Index(index)))
        .collect()
}
