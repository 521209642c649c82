//! The default format: each finding with its code, then a summary.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;

use codespan_reporting::diagnostic::{self as codespan, LabelStyle};
use codespan_reporting::term::termcolor::{Buffer, Color, ColorSpec, WriteColor};
use codespan_reporting::term::{self, Config, Styles, StylesWriter};
use tflint_engine::{Diagnostic, Fix, FixState, Range, Report, Severity, Source};

use super::excerpt::{CONTEXT_LINES, Excerpt, Excerpts, Lines};
use super::wording::{advice, causes};
use super::{Printing, plain, remaining, summary};

pub fn write(report: &Report, printing: &Printing, out: &mut impl Write) -> io::Result<()> {
    let mut renderer = Renderer::new(printing);
    for diagnostic in remaining(report) {
        renderer.finding(diagnostic, out)?;
    }
    for diagnostic in &report.diagnostics {
        if let Some(Fix { state: FixState::Applied, title, .. }) = &diagnostic.fix {
            let text = format!("{}: {title}", printing.place(&diagnostic.primary.range));
            headed(printing, Color::Green, &format!("fixed[{}]", diagnostic.rule.name), &plain::line(&text), out)?;
        }
    }
    summary::write(report, printing, out)
}

pub fn write_errors(report: &Report, printing: &Printing, mut out: &mut dyn Write) -> io::Result<()> {
    let mut errors = report.errors.iter().map(|error| plain::lines(&printing.error(error)));
    errors.try_for_each(|text| headed(printing, Color::Red, "error", &text, &mut out))
}

fn buffer(printing: &Printing) -> Buffer {
    if printing.color { Buffer::ansi() } else { Buffer::no_color() }
}

fn headed(printing: &Printing, color: Color, heading: &str, text: &str, out: &mut impl Write) -> io::Result<()> {
    let mut buffer = buffer(printing);
    buffer.set_color(ColorSpec::new().set_fg(Some(color)).set_bold(true).set_intense(true))?;
    write!(buffer, "{heading}")?;
    buffer.reset()?;
    writeln!(buffer, ": {text}")?;
    out.write_all(buffer.as_slice())
}

struct Renderer<'a> {
    printing: &'a Printing<'a>,
    config: Config,
    styles: Styles,
    lines: HashMap<*const Source, Lines<'a>>,
}

struct Label<'a> {
    style: LabelStyle,
    range: &'a Range,
    text: &'a str,
}

impl<'a> Renderer<'a> {
    fn new(printing: &'a Printing<'a>) -> Self {
        let config =
            Config { start_context_lines: CONTEXT_LINES, end_context_lines: CONTEXT_LINES, ..Config::default() };
        Renderer { printing, config, styles: Styles::default(), lines: HashMap::new() }
    }

    fn finding(&mut self, diagnostic: &'a Diagnostic, out: &mut impl Write) -> io::Result<()> {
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
        term::emit_to_write_style(&mut StylesWriter::new(&mut buffer, &self.styles), &self.config, &excerpts, &shown)
            .map_err(io::Error::other)?;
        let text = String::from_utf8_lossy(buffer.as_slice());
        match diagnostic.severity {
            // The renderer's word for this level cannot be configured.
            Severity::Notice => out.write_all(text.replacen("note", Severity::Notice.name(), 1).as_bytes()),
            _ => out.write_all(text.as_bytes()),
        }
    }

    fn excerpts(&mut self, mut labels: Vec<Label<'a>>) -> (Excerpts, Vec<codespan::Label<usize>>) {
        let (mut excerpts, mut placed) = (Excerpts::default(), Vec::new());
        while let Some(source) = labels.first().map(|label| &label.range.source) {
            let in_file: Vec<Label> = labels.extract_if(.., |label| label.range.source.path == source.path).collect();
            let lines = self.lines.entry(Arc::as_ptr(source)).or_insert_with(|| Lines::new(&source.text));
            let ranges: Vec<&Range> = in_file.iter().map(|label| label.range).collect();
            let excerpt = Excerpt::new(plain::line(&self.printing.path(&source.path)), lines, &ranges);
            placed.extend(in_file.iter().zip(excerpt.spans()).map(|(label, span)| {
                codespan::Label::new(label.style, excerpts.0.len(), span).with_message(plain::line(label.text))
            }));
            excerpts.0.push(excerpt);
        }
        (excerpts, placed)
    }
}

fn labels(diagnostic: &Diagnostic) -> Vec<Label<'_>> {
    let primary =
        Label { style: LabelStyle::Primary, range: &diagnostic.primary.range, text: &diagnostic.primary.text };
    let others = causes(diagnostic).map(|(range, text)| Label { style: LabelStyle::Secondary, range, text });
    [primary].into_iter().chain(others).collect()
}
