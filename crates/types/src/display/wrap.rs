//! Spreads a long type or value over several lines, as `terraform fmt` would leave it.

const MAX_LINE_CHARACTERS: usize = 80;

/// `text` is a type or a value as this crate writes it. If it does not fit after `column`, each attribute between its
/// braces gets a line of its own, and the lines after the first start with `indent`.
pub fn wrap(text: &str, column: usize, indent: &str) -> String {
    if column + text.chars().count() <= MAX_LINE_CHARACTERS {
        return text.to_owned();
    }
    let mut wrapped = String::new();
    let mut copied = 0;
    let mut open = None;
    let mut braces = 0_usize;
    for (offset, character) in outside_strings(text) {
        match character {
            '{' if braces == 0 => open = Some(offset),
            '}' if braces == 1 => {
                let start = open.map_or(offset, |open| open + 1);
                wrapped += &text[copied..start];
                wrapped += &attribute_lines(text[start..offset].trim(), indent);
                copied = offset;
            }
            _ => {}
        }
        braces =
            (braces + usize::from(character == '{')).saturating_sub(usize::from(character == '}'));
    }
    wrapped + &text[copied..]
}

fn attribute_lines(attributes: &str, indent: &str) -> String {
    if attributes.is_empty() {
        return String::new();
    }
    let inner = format!("{indent}  ");
    let mut rows: Vec<(&str, String)> = Vec::new();
    for attribute in split(attributes, ',') {
        let name = split(attribute, '=')[0];
        let value = attribute[name.len()..].trim_start();
        rows.push((name, wrap(value, inner.len() + name.len() + 1, &inner)));
    }
    let mut lines = String::new();
    // A value that takes several lines is aligned with nothing.
    for run in
        rows.chunk_by(|(_, first), (_, second)| !first.contains('\n') && !second.contains('\n'))
    {
        let width = run
            .iter()
            .map(|(name, _)| name.chars().count())
            .max()
            .unwrap_or(0);
        for (name, value) in run {
            lines += format!("\n{inner}{name:width$} {value}").trim_end();
        }
    }
    format!("{lines}\n{indent}")
}

/// At each `separator` outside all brackets, and without the spaces around it.
fn split(text: &str, separator: char) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut depth = 0_usize;
    for (offset, character) in outside_strings(text) {
        match character {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ if character == separator && depth == 0 => {
                parts.push(text[start..offset].trim());
                start = offset + 1;
            }
            _ => {}
        }
    }
    parts.push(text[start..].trim());
    parts
}

fn outside_strings(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut is_in_string = false;
    let mut is_escaped = false;
    text.char_indices().filter(move |(_, character)| {
        if *character == '"' && !is_escaped {
            is_in_string = !is_in_string;
        }
        is_escaped = *character == '\\' && !is_escaped;
        !is_in_string
    })
}

#[cfg(test)]
mod tests {
    use super::wrap;

    #[test]
    fn only_what_does_not_fit_is_spread() {
        let text = r#"list(object({ a = string, "b, }\"" = object({ c = object({}) }), d = object({ a_rather_long_name = optional(string, "{"), another_long_name = number, e = bool }), f = bool }))"#;
        let expected = r#"list(object({
    a        = string
    "b, }\"" = object({ c = object({}) })
    d = object({
      a_rather_long_name = optional(string, "{")
      another_long_name  = number
      e                  = bool
    })
    f = bool
  }))"#;
        assert_eq!(wrap(text, 9, "  "), expected);
        assert_eq!(
            wrap("object({ a = string })", 9, "  "),
            "object({ a = string })"
        );
    }
}
