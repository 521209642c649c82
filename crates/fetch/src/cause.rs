//! Why a program failed, in one line and without credentials.

use std::process::Output;

use tflint_module::{credentials, mask_credentials};

use crate::modules::CALL_NAME;

const MAX_CHARACTERS: usize = 500;

/// Shorter parts of a credential, such as the user `git`, are also ordinary words.
const MIN_SECRET_BYTES: usize = 4;

/// The first error that the program printed. `source` is the address that it was given.
pub fn of(output: &Output, source: &str) -> String {
    let printed = String::from_utf8_lossy(&output.stderr);
    let text = first_error(&printed);
    if text.is_empty() {
        return format!(
            "the program gave no result and no reason ({})",
            output.status
        );
    }
    let text = without_credentials(&text, source);
    let length = text.chars().count();
    if length <= MAX_CHARACTERS {
        return text;
    }
    // The summary comes first, and the innermost cause last.
    let start: String = text.chars().take(MAX_CHARACTERS / 2).collect();
    let end: String = text.chars().skip(length - MAX_CHARACTERS / 2).collect();
    format!("{start} ... {end}")
}

/// Its summary and detail. The excerpt between them is indented, and only shows our own stub.
fn first_error(printed: &str) -> String {
    let mut lines = printed
        .lines()
        .skip_while(|line| !line.starts_with("Error: "));
    let Some(summary) = lines.next() else {
        return printed.split_whitespace().collect::<Vec<_>>().join(" ");
    };
    let is_heading = |line: &str| line.starts_with("Error: ") || line.starts_with("Warning: ");
    let detail: Vec<&str> = lines
        .take_while(|line| !is_heading(line))
        .skip_while(|line| line.is_empty() || line.starts_with(' '))
        .take_while(|line| !is_advice(line))
        .flat_map(str::split_whitespace)
        .collect();
    let summary = summary.trim_start_matches("Error: ").trim();
    if detail.is_empty() {
        return summary.to_owned();
    }
    format!("{summary}: {}", without_stub(&detail.join(" ")))
}

/// The name of our call and its place mean nothing to the user.
fn without_stub(detail: &str) -> String {
    let is_download = detail.starts_with("Could not download module");
    let cause = detail.split_once("\": ").filter(|_| is_download);
    let mut detail = cause.map_or(detail, |(_, cause)| cause).to_owned();
    for mention in [
        " (main.tf:1)",
        " (from main.tf:1)",
        &format!(" \"{CALL_NAME}\""),
    ] {
        detail = detail.replace(mention, "");
    }
    detail
}

/// What the programs add is a list of mirrors, or advice about the stub, which the user never sees.
fn is_advice(line: &str) -> bool {
    [
        "To see which modules",
        "All modules should specify",
        "If you believe",
        "  - ",
    ]
    .iter()
    .any(|start| line.starts_with(start))
}

/// The program repeats the address in several spellings, and may print others that a registry sent it to.
fn without_credentials(text: &str, source: &str) -> String {
    let mask_address = |word: &str| {
        if word.contains("://") {
            mask_credentials(word)
        } else {
            word.to_owned()
        }
    };
    let words: Vec<String> = text.split(' ').map(mask_address).collect();
    let mut text = words.join(" ");
    for range in credentials(source) {
        for secret in source[range].split(':') {
            if secret.len() >= MIN_SECRET_BYTES {
                text = text.replace(secret, "***");
            }
        }
    }
    text
}
