//! Deletes a block or an argument with the lines that it stands on.

use tflint_parser::Span;
use tflint_rule_api::{Repair, Safety};

use super::code::Code;

/// `None` in JSON, and where it shares a line with other code.
pub(super) fn delete(code: &Code, span: Span, safety: Safety, title: &str) -> Option<Repair> {
    let indent = code.indent(span.start).filter(|_| code.is_native())?;
    let rest_of_line = first_line(code.after(span.end));
    let rest = rest_of_line.trim();
    if !(rest.is_empty() || rest.starts_with('#') || rest.starts_with("//")) {
        return None;
    }
    let (mut start, mut end) = (
        span.start as usize - indent.len(),
        span.end as usize + rest_of_line.len(),
    );
    let (above, below) = (
        last_line(code.before(start as u32)),
        first_line(code.after(end as u32)),
    );
    let is_blank = |line: &str| line.ends_with('\n') && line.trim().is_empty();
    let is_first = !above.ends_with('\n') || above.trim_end().ends_with('{');
    let is_last = below.is_empty() || below.trim() == "}";
    if is_blank(below) && (is_blank(above) || is_first) {
        end += below.len();
    } else if is_blank(above) && is_last {
        start -= above.len();
    }
    Some(Repair::replace(
        safety,
        title,
        code.at(Span::new(start, end)),
        "",
    ))
}

fn first_line(text: &str) -> &str {
    text.split_inclusive('\n').next().unwrap_or_default()
}

fn last_line(text: &str) -> &str {
    text.split_inclusive('\n').next_back().unwrap_or_default()
}
