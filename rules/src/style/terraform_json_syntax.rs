//! A JSON configuration file whose root is an array.

use rustc_hash::FxHashMap;
use serde_json::{Deserializer, Value};
use tflint_parser::Span;
use tflint_rule_api::{Check, Context, Draft, Preset, Repair, Rule, Safety};

use super::code::files;
use super::{Drafts, warning};

pub(super) static RULE: Rule = Rule {
    name: "terraform_json_syntax",
    page: include_str!("terraform_json_syntax.md"),
    check: Check::Style(warning(Preset::Recommended, check)),
};

const INDENT: &str = "  ";

fn check(cx: &Context) -> Drafts {
    let mut drafts = Vec::new();
    for code in files(cx).filter(|code| !code.is_native() && code.tree.errors.is_empty()) {
        let text = &code.file.text;
        let root = text.trim_start_matches('\u{feff}').trim_start();
        let Some(elements) = root.strip_prefix('[') else {
            continue;
        };
        let start = text.len() - root.len();
        let whole = code.at(Span::new(start, text.trim_end().len()));
        let repair = as_object(elements)
            .map(|it| Repair::replace(Safety::Safe, "merge it into one object", whole, it));
        let draft = Draft::new(
            code.at(Span::new(start, start + 1)),
            "the root of this file is an array",
        );
        drafts.push(
            draft
                .help("write one object, with a key for each type of block")
                .repair(repair),
        );
    }
    Ok(drafts)
}

/// Values keep their text and their order. Those of a repeated key become an array, which means the same.
fn as_object(elements: &str) -> Option<String> {
    let mut groups: Vec<(&str, Vec<&str>)> = Vec::new();
    let mut positions = FxHashMap::default();
    for (key, value) in members(elements)? {
        let position = *positions.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), || (key, Vec::new()));
        groups[position].1.push(value);
    }
    let member = |(key, values): &(&str, Vec<&str>)| match values[..] {
        [value] => Some(format!("{key}: {}", dedented(value))),
        _ => (values.iter().all(|value| value.starts_with('{'))).then(|| {
            format!(
                "{key}: [{}]",
                one_per_line(values.iter().map(|value| dedented(value)))
            )
        }),
    };
    Some(format!(
        "{{{}}}",
        one_per_line(groups.iter().map(member).collect::<Option<Vec<_>>>()?)
    ))
}

/// The keys and values of every object in an array, as written. The text has parsed, so it is valid JSON.
fn members(mut rest: &str) -> Option<Vec<(&str, &str)>> {
    let mut members = Vec::new();
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "{},".contains(c));
        if rest.starts_with(']') {
            return Some(members);
        }
        let (key, after) = split_value(rest)?;
        let (value, after) = split_value(after.trim_start().strip_prefix(':')?.trim_start())?;
        members.push((key, value));
        rest = after;
    }
}

fn split_value(text: &str) -> Option<(&str, &str)> {
    let mut values = Deserializer::from_str(text).into_iter::<Value>();
    values.next()?.ok()?;
    text.split_at_checked(values.byte_offset())
}

/// Moves a value's closing bracket to the margin, and the lines above it as far.
fn dedented(value: &str) -> String {
    let last = value.lines().next_back().unwrap_or_default();
    let indent = &last[..last.len() - last.trim_start().len()];
    value
        .lines()
        .map(|line| line.strip_prefix(indent).unwrap_or(line))
        .collect::<Vec<_>>()
        .join("\n")
}

fn one_per_line(items: impl IntoIterator<Item = String>) -> String {
    let text = items.into_iter().collect::<Vec<_>>().join(",\n");
    text.lines()
        .map(|line| format!("\n{INDENT}{line}"))
        .chain(["\n".to_owned()])
        .collect()
}
