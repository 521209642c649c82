//! Functions that cut, join and change the case of strings.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;
use tflint_types::Value;

use crate::call::{Arguments, CallError, Outcome, string, strings};
use crate::regex;
use crate::text::{character_count, characters, check_size, skip_characters, take_characters};

/// Letters that got their other case after Unicode 15, so that it depends on the release of Terraform.
const NEWLY_CASED: [RangeInclusive<char>; 4] = [
    '\u{1c89}'..='\u{1c8a}',
    '\u{a7cb}'..='\u{a7dc}',
    '\u{10d50}'..='\u{10d85}',
    '\u{16ea0}'..='\u{16ed3}',
];
/// Digraphs and Georgian, whose title case is not their upper case.
const OWN_TITLE_CASE: [RangeInclusive<char>; 3] = [
    '\u{1c4}'..='\u{1cc}',
    '\u{1f1}'..='\u{1f3}',
    '\u{10d0}'..='\u{10ff}',
];

pub fn chomp(arguments: &[Value]) -> Outcome {
    string(arguments.text(0)?.trim_end_matches(['\r', '\n']))
}

pub fn trimspace(arguments: &[Value]) -> Outcome {
    string(arguments.text(0)?.trim())
}

pub fn trim(arguments: &[Value]) -> Outcome {
    let unwanted: FxHashSet<char> = arguments.text(1)?.chars().collect();
    string(arguments.text(0)?.trim_matches(|it| unwanted.contains(&it)))
}

pub fn trimprefix(arguments: &[Value]) -> Outcome {
    let text = arguments.text(0)?;
    string(text.strip_prefix(arguments.text(1)?).unwrap_or(text))
}

pub fn trimsuffix(arguments: &[Value]) -> Outcome {
    let text = arguments.text(0)?;
    string(text.strip_suffix(arguments.text(1)?).unwrap_or(text))
}

pub fn startswith(arguments: &[Value]) -> Outcome {
    Ok(Value::bool(
        arguments.text(0)?.starts_with(arguments.text(1)?),
    ))
}

pub fn endswith(arguments: &[Value]) -> Outcome {
    Ok(Value::bool(
        arguments.text(0)?.ends_with(arguments.text(1)?),
    ))
}

pub fn strcontains(arguments: &[Value]) -> Outcome {
    Ok(Value::bool(arguments.text(0)?.contains(arguments.text(1)?)))
}

pub fn lower(arguments: &[Value]) -> Outcome {
    string(
        arguments
            .text(0)?
            .chars()
            .map(lower_case)
            .collect::<Outcome<String>>()?,
    )
}

pub fn upper(arguments: &[Value]) -> Outcome {
    string(
        arguments
            .text(0)?
            .chars()
            .map(upper_case)
            .collect::<Outcome<String>>()?,
    )
}

pub fn title(arguments: &[Value]) -> Outcome {
    let text = arguments.text(0)?;
    let parts_words = |it: char| {
        if it.is_ascii() {
            !it.is_alphanumeric() && it != '_'
        } else {
            it.is_whitespace()
        }
    };
    let change = |(before, letter): (char, char)| match parts_words(before) {
        true if OWN_TITLE_CASE.iter().any(|range| range.contains(&letter)) => {
            Err(CallError::Unknown)
        }
        true => upper_case(letter),
        false => Ok(letter),
    };
    string(
        " ".chars()
            .chain(text.chars())
            .zip(text.chars())
            .map(change)
            .collect::<Outcome<String>>()?,
    )
}

pub fn strrev(arguments: &[Value]) -> Outcome {
    let characters: Vec<&str> = characters(arguments.text(0)?).collect();
    string(characters.into_iter().rev().collect::<String>())
}

pub fn substr(arguments: &[Value]) -> Outcome {
    let (text, offset, length) = (
        arguments.text(0)?,
        arguments.integer(1)?,
        arguments.integer(2)?,
    );
    let count = |number: i64| usize::try_from(number.unsigned_abs()).unwrap_or(usize::MAX);
    let start = if offset < 0 {
        character_count(text).saturating_sub(count(offset))
    } else {
        count(offset)
    };
    let rest = skip_characters(text, start);
    // After an offset from the end, a length of zero also means "the rest".
    let takes_rest = length < 0 || (length == 0 && offset < 0);
    string(if takes_rest {
        rest
    } else {
        take_characters(rest, count(length))
    })
}

pub fn indent(arguments: &[Value]) -> Outcome {
    let spaces = usize::try_from(arguments.integer(0)?);
    let spaces = spaces.map_err(|_| CallError::at(0, "the number of spaces is negative"))?;
    check_size(spaces)?;
    replace_text(
        arguments.text(1)?,
        "\n",
        &("\n".to_owned() + &" ".repeat(spaces)),
    )
}

pub fn replace(arguments: &[Value]) -> Outcome {
    let (text, search, replacement) = (arguments.text(0)?, arguments.text(1)?, arguments.text(2)?);
    match search
        .strip_prefix('/')
        .and_then(|rest| rest.strip_suffix('/'))
    {
        Some(pattern) => {
            string(regex::replace(text, pattern, replacement).map_err(|error| error.moved_to(1))?)
        }
        None => replace_text(text, search, replacement),
    }
}

pub fn split(arguments: &[Value]) -> Outcome {
    match (arguments.text(0)?, arguments.text(1)?) {
        ("", text) => strings(text.split_inclusive(|_| true)),
        (separator, text) => strings(text.split(separator)),
    }
}

pub fn join(arguments: &[Value]) -> Outcome {
    let separator = arguments.text(0)?;
    if arguments.len() == 1 {
        return Err(CallError::of_call("it needs a list after the separator"));
    }
    let (mut parts, mut size) = (Vec::new(), 0usize);
    for index in 1..arguments.len() {
        for part in arguments.texts(index)? {
            size += part.len() + separator.len().max(1);
            check_size(size)?;
            parts.push(part);
        }
    }
    string(parts.join(separator))
}

pub fn sort(arguments: &[Value]) -> Outcome {
    let mut texts = arguments.texts(0)?;
    texts.sort_unstable();
    strings(texts)
}

fn replace_text(text: &str, search: &str, replacement: &str) -> Outcome {
    if replacement.len() > search.len() {
        check_size(
            text.matches(search)
                .count()
                .saturating_mul(replacement.len()),
        )?;
    }
    string(text.replace(search, replacement))
}

fn lower_case(letter: char) -> Outcome<char> {
    if letter == 'İ' {
        Ok('i')
    } else {
        other_case(letter, letter.to_lowercase())
    }
}

fn upper_case(letter: char) -> Outcome<char> {
    if letter == 'ß' {
        Ok(letter)
    } else {
        other_case(letter, letter.to_uppercase())
    }
}

/// Terraform maps one letter to one letter, where Rust may give several.
fn other_case(letter: char, mut mapped: impl Iterator<Item = char>) -> Outcome<char> {
    let is_new = |it: char| !it.is_ascii() && NEWLY_CASED.iter().any(|range| range.contains(&it));
    match (mapped.next(), mapped.next()) {
        (Some(other), None) if !is_new(letter) && !is_new(other) => Ok(other),
        _ => Err(CallError::Unknown),
    }
}
