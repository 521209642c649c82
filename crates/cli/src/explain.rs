//! `explain`: the rules and their pages.

use std::io::{self, Write};

use tflint_engine::settings::unknown;
use tflint_engine::{Rule, RunError};

use crate::Status;
use crate::console::print;

pub fn run(name: Option<&str>) -> Result<Status, RunError> {
    let rules = tflint_rules::all();
    match name.map(|name| rules.iter().find(|rule| rule.name == name).ok_or(name)) {
        None => print(|out| write_list(rules, out))?,
        Some(Ok(rule)) => print(|out| write_page(rule.page, out))?,
        Some(Err(name)) => {
            return Err(RunError::new(unknown(
                "rule",
                name,
                rules.iter().map(|rule| rule.name),
            )));
        }
    }
    Ok(Status::Clean)
}

fn write_list(rules: &[&Rule], out: &mut dyn Write) -> io::Result<()> {
    let (style, types): (Vec<&Rule>, Vec<&Rule>) =
        rules.iter().partition(|rule| rule.style().is_some());
    for (title, rules) in [
        ("Type rules, on by default:", types),
        (
            "TFLint's style rules, on under a .tflint.hcl or a preset:",
            style,
        ),
    ] {
        writeln!(out, "{title}")?;
        let width = rules.iter().map(|rule| rule.name.len()).max().unwrap_or(0);
        for rule in rules {
            let summary = rule.summary();
            let first_sentence = summary
                .split_inclusive(". ")
                .next()
                .unwrap_or_default()
                .trim_end();
            writeln!(out, "  {:width$}  {first_sentence}", rule.name)?;
        }
        writeln!(out)?;
    }
    writeln!(out, "`tflint-rs explain RULE` shows the page of one rule.")
}

/// Markdown as plain text: headings are underlined, and code is indented.
fn write_page(page: &str, out: &mut dyn Write) -> io::Result<()> {
    let mut is_code = false;
    for line in page.lines() {
        match line.split_once(' ') {
            _ if line.starts_with("```") => is_code = !is_code,
            _ if is_code && !line.is_empty() => writeln!(out, "    {line}")?,
            Some((marks @ ("#" | "##" | "###"), title)) => writeln!(
                out,
                "{title}\n{}",
                (if marks == "#" { "=" } else { "-" }).repeat(title.chars().count())
            )?,
            _ => writeln!(out, "{line}")?,
        }
    }
    Ok(())
}
