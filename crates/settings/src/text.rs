//! Reads a file that the user named, and says what is wrong with it and where.

use std::path::Path;

use tflint_module::{Disk, Files, UnreadReason, closest};
use tflint_parser::LineIndex;
use tflint_report::{Position, RunError};

pub(crate) const MAX_CONFIGURATION_BYTES: u64 = 1 << 20;

/// The file's text, without a byte-order mark. `what` says what the file is for.
pub fn read_text(path: &Path, what: &str, limit: u64) -> Result<String, RunError> {
    let unread = |reason: &str| RunError::at(path, format!("cannot read this {what}: {reason}"));
    let bytes = Disk.read(path, limit).map_err(|reason| match reason {
        UnreadReason::Io(_) if path.try_exists().is_ok_and(|exists| !exists) => {
            unread("there is no such file")
        }
        reason => unread(&reason.to_string()),
    })?;
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, _, 0, _, ..] | [_, 0, _, 0, ..] = bytes[..] {
        return Err(unread("it is encoded as UTF-16; save it as UTF-8"));
    }
    let mut text = String::from_utf8(bytes).map_err(|_| unread("it is not UTF-8 text"))?;
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Ok(text)
}

/// A configuration file that is being read.
#[derive(Clone, Copy)]
pub(crate) struct Text<'a> {
    pub path: &'a Path,
    pub text: &'a str,
}

impl Text<'_> {
    pub fn is_toml(&self) -> bool {
        is_toml(self.path)
    }

    pub fn error(&self, offset: usize, message: impl Into<String>) -> RunError {
        let index = LineIndex::new(self.text);
        let position = Position {
            line: 1 + index.line_at(offset),
            column: 1 + index.column_at(offset),
        };
        RunError {
            position: Some(position),
            ..RunError::at(self.path, message)
        }
    }
}

/// "unknown key `x`; did you mean `y`?", or with the choices when there are few.
pub fn unknown<'a>(what: &str, name: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    const MAX_LISTED_CHOICES: usize = 12;
    let choices: Vec<&str> = choices.into_iter().collect();
    let advice = match closest(name, choices.iter().copied()) {
        Some(meant) => format!("; did you mean `{meant}`?"),
        None if (1..=MAX_LISTED_CHOICES).contains(&choices.len()) => {
            format!("; expected `{}`", choices.join("`, `"))
        }
        None => String::new(),
    };
    format!("unknown {what} `{}`{advice}", name.escape_debug())
}

pub(crate) fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "toml")
}
