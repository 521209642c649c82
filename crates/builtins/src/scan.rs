//! Steps through a string from its start.

/// Skips `wanted` if it comes next.
pub fn eat(rest: &mut &str, wanted: char) -> bool {
    rest.strip_prefix(wanted)
        .map(|after| *rest = after)
        .is_some()
}

pub fn eat_text(rest: &mut &str, wanted: &str) -> bool {
    rest.strip_prefix(wanted)
        .map(|after| *rest = after)
        .is_some()
}

pub fn eat_while<'a>(rest: &mut &'a str, wanted: impl Fn(char) -> bool) -> &'a str {
    let (eaten, after) = rest.split_at(rest.find(|it| !wanted(it)).unwrap_or(rest.len()));
    *rest = after;
    eaten
}

pub fn next_char(rest: &mut &str) -> Option<char> {
    let next = rest.chars().next()?;
    *rest = &rest[next.len_utf8()..];
    Some(next)
}
