//! A GitLab Code Quality report.

use std::io::{self, Write};

use serde::Serialize;
use tflint_engine::{Report, Severity};

use super::{Printing, fingerprinted, json};

#[derive(Serialize)]
struct Issue<'a> {
    description: &'a str,
    check_name: &'static str,
    fingerprint: String,
    severity: &'static str,
    location: Location,
}

#[derive(Serialize)]
struct Location {
    path: String,
    lines: Lines,
}

#[derive(Serialize)]
struct Lines {
    begin: usize,
    end: usize,
}

pub fn write(report: &Report, printing: &Printing, out: &mut impl Write) -> io::Result<()> {
    let issues = fingerprinted(report, printing.root).map(|(diagnostic, fingerprint)| {
        let range = &diagnostic.primary.range;
        let lines = Lines {
            begin: range.start.line,
            end: range.end.line,
        };
        Issue {
            description: &diagnostic.message,
            check_name: diagnostic.rule.name,
            fingerprint,
            severity: match diagnostic.severity {
                Severity::Error => "critical",
                Severity::Warning => "major",
                Severity::Notice => "info",
            },
            location: Location {
                path: printing.at_root().path(&range.source.path),
                lines,
            },
        }
    });
    json::write_value(&issues.collect::<Vec<_>>(), out)
}
