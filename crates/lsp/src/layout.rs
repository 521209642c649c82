//! Fits a long type or value into a hover.

use tflint_types::wrap;

const MAX_LINES: usize = 60;
/// A line that has nowhere to break, such as a long string, is cut here.
const MAX_UNBROKEN_CHARACTERS: usize = 400;

pub fn spread(text: &str) -> String {
    let cut = |line: &str| match line.char_indices().nth(MAX_UNBROKEN_CHARACTERS) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line.to_owned(),
    };
    let wrapped = wrap(text, 0, "");
    let mut lines: Vec<String> = wrapped.lines().take(MAX_LINES + 1).map(cut).collect();
    if let Some(last) = lines.get_mut(MAX_LINES) {
        *last = "...".to_owned();
    }
    lines.join("\n")
}
