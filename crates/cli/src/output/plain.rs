//! Keeps a user's text from acting on the terminal or the CI runner that shows it.

use std::fmt::Write;

/// A message, a label or a note is cut after this many bytes, where people read it.
const MAX_TEXT_BYTES: usize = 2000;

/// After `##`, these start a command anywhere in a line: for GitHub Actions, Azure Pipelines and TeamCity.
const COMMAND_OPENERS: [&str; 3] = ["[", "vso[", "teamcity["];

/// The characters of `text`, each with its offset and whether it must be escaped.
pub fn scan(text: &str) -> impl Iterator<Item = (usize, char, bool)> {
    text.char_indices().map(|(at, character)| {
        (
            at,
            character,
            is_active(character) || opens_command(text, at),
        )
    })
}

fn is_active(character: char) -> bool {
    match character {
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            true
        } // Direction.
        '\u{2028}' | '\u{2029}' => true, // Line breaks.
        '\u{feff}' | '\u{fffe}' | '\u{ffff}' => true,
        '\t' => false,
        _ => character.is_control(),
    }
}

/// Whether the byte at `at` is the second `#` of a runner's command.
fn opens_command(text: &str, at: usize) -> bool {
    let bytes = text.as_bytes();
    let follows = |opener: &&str| {
        bytes[at + 1..]
            .get(..opener.len())
            .is_some_and(|it| it.eq_ignore_ascii_case(opener.as_bytes()))
    };
    bytes[at] == b'#' && bytes[..at].ends_with(b"#") && COMMAND_OPENERS.iter().any(follows)
}

/// Spells a character as a Terraform string would.
pub fn push_escape(text: &mut String, character: char) {
    match character {
        '\n' => text.push_str("\\n"),
        '\r' => text.push_str("\\r"),
        _ => _ = write!(text, "\\u{:04x}", u32::from(character)),
    }
}

/// `text` on one line.
pub fn line(text: &str) -> String {
    let (text, ellipsis) = shortened(text);
    escaped(text) + ellipsis
}

/// `text` with its line breaks.
pub fn lines(text: &str) -> String {
    let (text, ellipsis) = shortened(text);
    text.lines().map(escaped).collect::<Vec<_>>().join("\n") + ellipsis
}

fn shortened(text: &str) -> (&str, &'static str) {
    let end = text.floor_char_boundary(MAX_TEXT_BYTES);
    (&text[..end], if end < text.len() { "…" } else { "" })
}

fn escaped(text: &str) -> String {
    // GitHub Actions takes a line for a command if it starts with `::`, however far indented.
    let command = text
        .trim_start()
        .starts_with("::")
        .then(|| text.len() - text.trim_start().len());
    let mut shown = String::with_capacity(text.len());
    for (at, character, is_active) in scan(text) {
        if is_active || command == Some(at) {
            push_escape(&mut shown, character)
        } else {
            shown.push(character)
        }
    }
    shown
}
