//! Rewrites Go's characters and character classes in Rust's syntax.

use super::translate::malformed;
use crate::call::{CallError, Outcome};
use crate::scan::{eat, eat_while, next_char};

const ASCII_CLASSES: &str =
    "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
/// The Unicode classes that mean the same to both engines.
const UNICODE_CLASSES: &str = "L Ll Lm Lo Lt Lu M Mc Me Mn N Nd Nl No P Pc Pd Pe Pf Pi Po Ps S Sc Sk Sm So Z Zl Zp Zs \
    Cc Cf Co Any Arabic Cyrillic Greek Han Hangul Hebrew Hiragana Katakana Latin Thai";

/// A character that stands for itself, inside a class or outside.
pub fn literal(character: char) -> String {
    if character.is_ascii_alphanumeric() {
        character.into()
    } else {
        format!("\\x{{{:x}}}", u32::from(character))
    }
}

/// Reads what follows a `[`.
pub fn bracketed(rest: &mut &str) -> Outcome<String> {
    let mut class = String::from(if eat(rest, '^') { "[^" } else { "[" });
    // A `]` in first place is a member.
    loop {
        class.push_str(&member(rest)?);
        if eat(rest, ']') {
            return Ok(class + "]");
        }
    }
}

/// Reads what follows a backslash, if it names a class. Go's `\d`, `\s` and `\w` hold only ASCII.
pub fn escaped_class(rest: &mut &str) -> Outcome<Option<String>> {
    let Some(letter) = rest.chars().next().filter(|it| "dDsSwWpP".contains(*it)) else {
        return Ok(None);
    };
    eat(rest, letter);
    let mut negated = letter.is_ascii_uppercase();
    let members = match letter.to_ascii_lowercase() {
        'd' => "0-9".into(),
        's' => "\\t\\n\\f\\r\\x20".into(),
        'w' => "0-9A-Za-z_".into(),
        _ => {
            let name = if eat(rest, '{') {
                negated ^= eat(rest, '^');
                let name = eat_while(rest, |it| it != '}');
                eat(rest, '}').then(|| name.to_owned())
            } else {
                next_char(rest).map(String::from)
            };
            let name = name.ok_or_else(|| malformed("a `\\p` has no complete name"))?;
            if !UNICODE_CLASSES.split(' ').any(|known| known == name) {
                return Err(CallError::Unknown);
            }
            format!("\\p{{{name}}}")
        }
    };
    Ok(Some(format!(
        "[{}{members}]",
        if negated { "^" } else { "" }
    )))
}

/// Reads what follows a backslash as one character.
pub fn escaped_character(rest: &mut &str) -> Outcome<char> {
    let is_octal = |it: char| it.is_digit(8);
    let code = match next_char(rest).ok_or_else(|| malformed("it ends in a backslash"))? {
        first @ '0'..='7' if first == '0' || rest.starts_with(is_octal) => {
            let (more, after) =
                rest.split_at(rest.chars().take(2).take_while(|it| is_octal(*it)).count());
            *rest = after;
            number(&format!("{first}{more}"), 8)
        }
        '1'..='9' => return Err(malformed("Terraform has no backreferences")),
        'x' if eat(rest, '{') => {
            number(eat_while(rest, |it| it != '}'), 16).filter(|_| eat(rest, '}'))
        }
        'x' => rest.split_at_checked(2).and_then(|(digits, after)| {
            *rest = after;
            number(digits, 16)
        }),
        'a' => Some(0x7),
        'f' => Some(0xc),
        'n' => Some(0xa),
        'r' => Some(0xd),
        't' => Some(0x9),
        'v' => Some(0xb),
        other => (other.is_ascii() && !other.is_ascii_alphanumeric()).then_some(other.into()),
    };
    let code = code.filter(|code| *code <= char::MAX.into());
    char::from_u32(code.ok_or_else(|| malformed("a backslash starts no known escape"))?)
        .ok_or(CallError::Unknown)
}

fn number(digits: &str, base: u32) -> Option<u32> {
    u32::from_str_radix(digits, base)
        .ok()
        .filter(|_| !digits.starts_with('+'))
}

fn member(rest: &mut &str) -> Outcome<String> {
    if let Some((name, after)) = rest
        .strip_prefix("[:")
        .and_then(|inner| inner.split_once(":]"))
    {
        *rest = after;
        let is_known = ASCII_CLASSES
            .split(' ')
            .any(|known| known == name.strip_prefix('^').unwrap_or(name));
        return if is_known {
            Ok(format!("[:{name}:]"))
        } else {
            Err(malformed("a `[:name:]` names no class"))
        };
    }
    if let Some(mut after) = rest.strip_prefix('\\')
        && let Some(class) = escaped_class(&mut after)?
    {
        *rest = after;
        return Ok(class);
    }
    let first = member_character(rest)?;
    if rest.starts_with("-]") || !eat(rest, '-') {
        return Ok(literal(first));
    }
    match member_character(rest)? {
        last if last < first => Err(malformed(
            "a range in `[...]` runs backwards; put a literal `-` last",
        )),
        last => Ok(format!("{}-{}", literal(first), literal(last))),
    }
}

fn member_character(rest: &mut &str) -> Outcome<char> {
    match next_char(rest).ok_or_else(|| malformed("a `[` is never closed"))? {
        '\\' => escaped_character(rest),
        other => Ok(other),
    }
}
