//! Where the parser gave up nothing says what is secret, so every value there that might be counts as such.

use std::ops::Range;

use tflint_module::{FileRole, Module, SourceFile};
use tflint_parser::{Span, is_identifier};

use super::receivers::{is_credential, is_secret};

pub(super) fn secrets(module: &Module, file: &SourceFile) -> Vec<Span> {
    let (text, tree) = (&file.text, &file.tree);
    if tree.errors.is_empty() {
        return Vec::new();
    }
    let attributes = tree.body.attributes.iter();
    let mut parsed: Vec<Span> = attributes
        .map(|attribute| attribute.name.span.cover(tree.span(attribute.value)))
        .collect();
    parsed.extend(tree.body.blocks.iter().map(|block| block.span));
    parsed.push(Span::new(text.len(), text.len()));
    parsed.sort();
    // A name that is no variable may be the key of a secret map.
    let may_hide_keys = file.role == FileRole::Values && module.variables.iter().any(is_secret);
    let is_public = |name: &str| !may_hide_keys || module.variable_id(name).is_some();
    let mut spans = Vec::new();
    let mut start = 0;
    for span in parsed {
        let gap = text.get(start..span.start as usize).unwrap_or_default();
        let hides_all =
            !file.role.is_configuration() || gap.contains("sensitive") || gap.contains("ephemeral");
        let mut line_start = start;
        for line in gap.split_inclusive('\n') {
            let assignment = assignment_in(line).filter(|(name, _)| is_public(name));
            if hides_all || assignment.is_some_and(|(name, _)| is_credential(name)) {
                let value = unframed(line, assignment.map_or(0, |(_, value_start)| value_start));
                spans.extend(
                    value.map(|value| Span::new(line_start + value.start, line_start + value.end)),
                );
            }
            line_start += line.len();
        }
        start = start.max(span.end as usize);
    }
    spans
}

/// The name before the `=` on a line, and where its value starts.
fn assignment_in(line: &str) -> Option<(&str, usize)> {
    let operator = line.find(['=', ':'])?;
    let name = line[..operator].trim().trim_matches('"');
    is_identifier(name).then_some((name, operator + 1))
}

/// The line from `start` on, without the brackets and quotes at its ends.
fn unframed(line: &str, start: usize) -> Option<Range<usize>> {
    let is_frame = |character: char| character.is_whitespace() || "\"[]{},".contains(character);
    let end = line.trim_end_matches(is_frame).len();
    let start = line.len() - line[start..].trim_start_matches(is_frame).len();
    (start < end).then_some(start..end)
}
