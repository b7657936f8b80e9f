//! Files and standard input, read as UTF-8 whichever way they were saved.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// A file named on the command line, or standard input for `-`.
#[derive(Clone)]
pub enum Input {
    Stdin,
    File(PathBuf),
}

impl Input {
    /// The bytes as they are stored.
    pub fn open(&self) -> Result<Box<dyn Read>> {
        Ok(match self {
            Self::Stdin => Box::new(io::stdin()),
            Self::File(path) => Box::new(File::open(path).with_context(|| self.failure())?),
        })
    }

    /// All of the text, which may be up to `limit` bytes.
    pub fn read(&self, limit: usize) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        let mut source = decoded(self.open()?).take(limit as u64 + 1);
        source
            .read_to_end(&mut text)
            .with_context(|| self.failure())?;
        ensure!(
            text.len() <= limit,
            "{self} is larger than {} MiB",
            limit >> 20
        );
        Ok(text)
    }

    /// The stored size, where it is known in advance.
    pub fn size(&self) -> Option<u64> {
        let Self::File(path) = self else { return None };
        let metadata = path.metadata().ok()?;
        metadata.is_file().then_some(metadata.len())
    }

    pub fn failure(&self) -> String {
        format!("cannot read {self}")
    }
}

/// Drops a byte-order mark, and decodes the UTF-16 that PowerShell's `>` writes.
pub fn decoded(stored: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(stored)
}

impl From<std::ffi::OsString> for Input {
    fn from(argument: std::ffi::OsString) -> Self {
        if argument == "-" {
            Self::Stdin
        } else {
            Self::File(argument.into())
        }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("<stdin>"),
            Self::File(path) => path.display().fmt(f),
        }
    }
}
