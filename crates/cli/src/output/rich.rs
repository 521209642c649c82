//! The default format: each finding with its code, then a summary.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::{Arc, OnceLock};

use codespan_reporting::diagnostic::{self as codespan, LabelStyle};
use codespan_reporting::term::termcolor::{Buffer, Color, ColorSpec, WriteColor};
use codespan_reporting::term::{self, Config, Styles, StylesWriter};
use rayon::prelude::*;
use tflint_engine::{Diagnostic, Fix, FixState, Range, Report, Severity};

use super::excerpt::{CONTEXT_LINES, Excerpt, Excerpts, Lines};
use super::wording::{advice, causes};
use super::{Printing, plain, remaining, summary};

/// So many are rendered side by side before any is printed.
const FINDINGS_AT_ONCE: usize = 1024;

pub fn write(report: &Report, printing: &Printing, out: &mut impl Write) -> io::Result<()> {
    let diagnostics: Vec<&Diagnostic> = remaining(report).collect();
    let renderer = Renderer::new(printing, &diagnostics);
    for page in diagnostics.chunks(FINDINGS_AT_ONCE) {
        let texts: Vec<_> = page
            .par_iter()
            .map(|diagnostic| renderer.finding(diagnostic))
            .collect();
        texts
            .into_iter()
            .try_for_each(|text| out.write_all(&text?))?;
    }
    for diagnostic in &report.diagnostics {
        if let Some(Fix {
            state: FixState::Applied,
            title,
            ..
        }) = &diagnostic.fix
        {
            let text = format!("{}: {title}", printing.place(&diagnostic.primary.range));
            headed(
                printing,
                Color::Green,
                &format!("fixed[{}]", diagnostic.rule.name),
                &plain::line(&text),
                out,
            )?;
        }
    }
    summary::write(report, printing, out)
}

pub fn write_errors(
    report: &Report,
    printing: &Printing,
    mut out: &mut dyn Write,
) -> io::Result<()> {
    let mut errors = report
        .errors
        .iter()
        .map(|error| plain::lines(&printing.error(error)));
    errors.try_for_each(|text| headed(printing, Color::Red, "error", &text, &mut out))
}

fn buffer(printing: &Printing) -> Buffer {
    if printing.color {
        Buffer::ansi()
    } else {
        Buffer::no_color()
    }
}

fn headed(
    printing: &Printing,
    color: Color,
    heading: &str,
    text: &str,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut buffer = buffer(printing);
    buffer.set_color(
        ColorSpec::new()
            .set_fg(Some(color))
            .set_bold(true)
            .set_intense(true),
    )?;
    write!(buffer, "{heading}")?;
    buffer.reset()?;
    writeln!(buffer, ": {text}")?;
    out.write_all(buffer.as_slice())
}

struct Renderer<'a> {
    printing: &'a Printing<'a>,
    config: Config,
    styles: Styles,
    /// By the address of a source.
    lines: HashMap<usize, OnceLock<Lines<'a>>>,
}

struct Label<'a> {
    style: LabelStyle,
    range: &'a Range,
    text: &'a str,
}

impl<'a> Renderer<'a> {
    fn new(printing: &'a Printing<'a>, diagnostics: &[&Diagnostic]) -> Self {
        let config = Config {
            start_context_lines: CONTEXT_LINES,
            end_context_lines: CONTEXT_LINES,
            ..Config::default()
        };
        let sources = diagnostics
            .iter()
            .flat_map(|it| labels(it))
            .map(|it| Arc::as_ptr(&it.range.source).addr());
        Renderer {
            printing,
            config,
            styles: Styles::default(),
            lines: sources.map(|it| (it, OnceLock::new())).collect(),
        }
    }

    fn finding(&self, diagnostic: &'a Diagnostic) -> io::Result<Vec<u8>> {
        let severity = match diagnostic.severity {
            Severity::Error => codespan::Severity::Error,
            Severity::Warning => codespan::Severity::Warning,
            Severity::Notice => codespan::Severity::Note,
        };
        let (excerpts, labels) = self.excerpts(labels(diagnostic));
        let shown = codespan::Diagnostic::new(severity)
            .with_code(diagnostic.rule.name)
            .with_message(plain::line(&diagnostic.message))
            .with_labels(labels)
            .with_notes(advice(diagnostic).map(|text| plain::lines(&text)).collect());
        let mut buffer = buffer(self.printing);
        term::emit_to_write_style(
            &mut StylesWriter::new(&mut buffer, &self.styles),
            &self.config,
            &excerpts,
            &shown,
        )
        .map_err(io::Error::other)?;
        Ok(match diagnostic.severity {
            // The renderer's word for this level cannot be configured.
            Severity::Notice => String::from_utf8_lossy(buffer.as_slice())
                .replacen("note", Severity::Notice.name(), 1)
                .into_bytes(),
            _ => buffer.into_inner(),
        })
    }

    fn excerpts(&self, mut labels: Vec<Label<'a>>) -> (Excerpts, Vec<codespan::Label<usize>>) {
        let (mut excerpts, mut placed) = (Excerpts::default(), Vec::new());
        while let Some(source) = labels.first().map(|label| &label.range.source) {
            let in_file: Vec<Label> = labels
                .extract_if(.., |label| label.range.source.path == source.path)
                .collect();
            let lines =
                self.lines[&Arc::as_ptr(source).addr()].get_or_init(|| Lines::new(&source.text));
            let ranges: Vec<&Range> = in_file.iter().map(|label| label.range).collect();
            let excerpt = Excerpt::new(
                plain::line(&self.printing.path(&source.path)),
                lines,
                &ranges,
            );
            placed.extend(in_file.iter().zip(excerpt.spans()).map(|(label, span)| {
                codespan::Label::new(label.style, excerpts.0.len(), span)
                    .with_message(plain::line(label.text))
            }));
            excerpts.0.push(excerpt);
        }
        (excerpts, placed)
    }
}

fn labels(diagnostic: &Diagnostic) -> Vec<Label<'_>> {
    let primary = Label {
        style: LabelStyle::Primary,
        range: &diagnostic.primary.range,
        text: &diagnostic.primary.text,
    };
    let others = causes(diagnostic).map(|(range, text)| Label {
        style: LabelStyle::Secondary,
        range,
        text,
    });
    [primary].into_iter().chain(others).collect()
}
