//! Prints a report, for people and for other programs.

mod compact;
pub(crate) mod coverage;
mod excerpt;
mod github;
mod gitlab;
mod json;
mod plain;
mod rich;
mod sarif;
mod summary;
#[cfg(test)]
mod tests;
mod wording;
mod xml;

use std::io::{self, BufWriter, Write};
use std::path::{MAIN_SEPARATOR, Path};
use std::str::FromStr;

use clap::ValueEnum;
use tflint_engine::{Diagnostic, Range, Report, Rule, RunError, baseline, relative_path};

pub use plain::line as plain_line;
pub(crate) use summary::counted;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// The code, the cause and advice, for people
    #[default]
    Default,
    /// One line for each finding
    Compact,
    /// TFLint's JSON document, with more fields
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML, for test reports
    Junit,
    /// Checkstyle XML, for reviewdog and Jenkins
    Checkstyle,
    /// GitHub Actions annotations
    Github,
    /// A GitLab Code Quality report
    Gitlab,
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Format, String> {
        <Format as ValueEnum>::from_str(name, false).map_err(|_| {
            let formats = Format::value_variants()
                .iter()
                .filter_map(Format::to_possible_value);
            let names: Vec<String> = formats.map(|format| format.get_name().to_owned()).collect();
            format!(
                "unknown format {name:?}; the formats are {}",
                names.join(", ")
            )
        })
    }
}

pub struct Printing<'a> {
    pub working_directory: &'a Path,
    /// The repository's root. Formats that a code host reads give paths from here.
    pub root: &'a Path,
    pub rules: &'a [&'static Rule],
    pub color: bool,
}

/// Writes what belongs on standard output, or in the output file.
pub fn write(
    format: Format,
    report: &Report,
    printing: &Printing,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    match format {
        Format::Default => rich::write(report, printing, &mut out),
        Format::Compact => compact::write(report, printing, &mut out),
        Format::Json => json::write(report, printing, &mut out),
        Format::Sarif => sarif::write(report, printing, &mut out),
        Format::Junit => xml::write_junit(report, printing, &mut out),
        Format::Checkstyle => xml::write_checkstyle(report, printing, &mut out),
        Format::Github => github::write(report, printing, &mut out),
        Format::Gitlab => gitlab::write(report, printing, &mut out),
    }?;
    out.flush()
}

/// Writes what belongs on standard error: why something could not be checked.
pub fn write_errors(
    format: Format,
    report: &Report,
    printing: &Printing,
    out: &mut dyn Write,
) -> io::Result<()> {
    match format {
        // Whoever reads these is shown the errors in them.
        Format::Json | Format::Github => Ok(()),
        Format::Default => rich::write_errors(report, printing, out),
        // These have no summary to say it in.
        Format::Compact | Format::Sarif | Format::Junit | Format::Checkstyle | Format::Gitlab => {
            rich::write_errors(report, printing, out)?;
            if report.summary.limited_modules.is_empty() {
                return Ok(());
            }
            let limits = plain::line(&summary::limits_reached(report, printing));
            writeln!(out, "notice: partly checked: {limits}")
        }
    }
}

impl Printing<'_> {
    fn at_root(&self) -> Self {
        Printing {
            working_directory: self.root,
            ..*self
        }
    }

    fn path(&self, path: &Path) -> String {
        relative_path(path, self.working_directory)
            .to_string_lossy()
            .replace(MAIN_SEPARATOR, "/")
    }

    fn place(&self, range: &Range) -> String {
        format!(
            "{}:{}:{}",
            self.path(&range.source.path),
            range.start.line,
            range.start.column
        )
    }

    /// The message with its place in front.
    fn error(&self, error: &RunError) -> String {
        let path = error.path.as_deref().map(|path| self.path(path).into());
        RunError {
            path,
            ..error.clone()
        }
        .to_string()
    }
}

/// Nothing was checked, which must never read as a clean result.
fn could_not_start(report: &Report) -> bool {
    report.summary.files == 0 && report.diagnostics.is_empty() && !report.errors.is_empty()
}

/// The findings that are still in the code.
fn remaining(report: &Report) -> impl Iterator<Item = &Diagnostic> {
    report
        .diagnostics
        .iter()
        .filter(|diagnostic| !diagnostic.is_fixed())
}

/// The findings that are still in the code, each with a name that survives lines moving.
fn fingerprinted<'a>(
    report: &'a Report,
    root: &Path,
) -> impl Iterator<Item = (&'a Diagnostic, String)> {
    let fingerprints = baseline::fingerprints(&report.diagnostics, root);
    report
        .diagnostics
        .iter()
        .zip(fingerprints)
        .filter(|(diagnostic, _)| !diagnostic.is_fixed())
}
