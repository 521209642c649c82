//! One line for each finding, as TFLint prints it.

use std::io::{self, Write};

use tflint_engine::Report;

use super::wording::capitalized_level;
use super::{Printing, plain, remaining};

pub fn write(report: &Report, printing: &Printing, out: &mut impl Write) -> io::Result<()> {
    let count = remaining(report).count();
    if count > 0 {
        writeln!(out, "{count} issue(s) found:\n")?;
    }
    for diagnostic in remaining(report) {
        let place = plain::line(&printing.place(&diagnostic.primary.range));
        let (level, message) = (
            capitalized_level(diagnostic.severity),
            plain::line(&diagnostic.message),
        );
        writeln!(
            out,
            "{place}: {level} - {message} ({})",
            diagnostic.rule.name
        )?;
    }
    Ok(())
}
