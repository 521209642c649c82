//! Spreads a long type or value over several lines.

const MAX_LINE_CHARACTERS: usize = 80;
const MAX_LINES: usize = 60;
/// A line that has nowhere to break, such as a long string, is cut here.
const MAX_UNBROKEN_CHARACTERS: usize = 400;

/// Puts each attribute between braces on a line of its own.
pub fn spread(text: &str) -> String {
    if text.chars().count() <= MAX_LINE_CHARACTERS {
        return text.to_owned();
    }
    let mut lines = Vec::new();
    let mut line = String::new();
    let mut brackets: Vec<char> = Vec::new();
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next().filter(|_| lines.len() <= MAX_LINES) {
        let mut break_line = |line: &mut String, brackets: &[char]| {
            let indent = "  ".repeat(brackets.iter().filter(|it| **it == '{').count());
            lines.push(std::mem::replace(line, indent));
        };
        match (brackets.last(), character) {
            (Some('"'), '\\') => line.extend([character].into_iter().chain(characters.next())),
            (Some('"'), '"') | (Some('('), ')') | (Some('['), ']') => {
                brackets.pop();
                line.push(character);
            }
            (Some('"'), _) => line.push(character),
            (_, '"' | '(' | '[') => {
                brackets.push(character);
                line.push(character);
            }
            (_, '{') if characters.next_if_eq(&' ').is_some() => {
                brackets.push(character);
                line.push(character);
                break_line(&mut line, &brackets);
            }
            (Some('{'), ',') if characters.next_if_eq(&' ').is_some() => {
                break_line(&mut line, &brackets)
            }
            (Some('{'), ' ') if characters.peek() == Some(&'}') => {
                brackets.pop();
                break_line(&mut line, &brackets);
            }
            _ => line.push(character),
        }
    }
    lines.push(line);
    if lines.len() > MAX_LINES {
        lines.splice(MAX_LINES.., ["...".to_owned()]);
    }
    let cut = |line: String| match line.char_indices().nth(MAX_UNBROKEN_CHARACTERS) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    };
    lines.into_iter().map(cut).collect::<Vec<_>>().join("\n")
}
