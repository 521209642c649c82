//! Prints the changes.

use std::io::{self, Write};

use serde::Serialize;

use crate::change::{Change, Verdict};
use crate::resources::Loss;

/// In text, more parts than this that were not compared share one line.
const MAX_LISTED_PARTS: usize = 3;

#[derive(Serialize)]
pub struct Report {
    old: String,
    new: String,
    breaking: Vec<Change>,
    compatible: Vec<Change>,
    not_compared: Vec<Change>,
    destroyed: Vec<Loss>,
}

impl Report {
    pub fn new(old: String, new: String, changes: Vec<Change>, destroyed: Vec<Loss>) -> Report {
        let mut report = Report {
            old,
            new,
            breaking: Vec::new(),
            compatible: Vec::new(),
            not_compared: Vec::new(),
            destroyed,
        };
        for change in changes {
            match change.verdict {
                Verdict::Breaking => report.breaking.push(change),
                Verdict::Compatible => report.compatible.push(change),
                Verdict::NotCompared => report.not_compared.push(change),
            }
        }
        report
    }

    pub fn is_breaking(&self) -> bool {
        !self.breaking.is_empty()
    }

    pub fn write_text(&self, out: &mut impl Write) -> io::Result<()> {
        let Report {
            old,
            new,
            breaking,
            compatible,
            not_compared,
            destroyed,
        } = self;
        for (title, changes) in [
            ("Breaking", breaking),
            ("Compatible", compatible),
            ("Not compared", not_compared),
        ] {
            if !changes.is_empty() {
                writeln!(out, "{title}:")?;
                for parts in changes.chunk_by(|a, b| (a.subject, &a.name) == (b.subject, &b.name)) {
                    match parts {
                        [first, others @ ..]
                            if first.verdict == Verdict::NotCompared
                                && parts.len() > MAX_LISTED_PARTS =>
                        {
                            writeln!(out, "  {first} (and {} more parts of it)", others.len())?;
                        }
                        _ => parts
                            .iter()
                            .try_for_each(|change| writeln!(out, "  {change}"))?,
                    }
                }
                writeln!(out)?;
            }
        }
        if !destroyed.is_empty() {
            writeln!(out, "Destroyed, for want of a `moved` block:")?;
            for loss in destroyed {
                writeln!(out, "  {loss}")?;
            }
            writeln!(out)?;
        }
        match (breaking.len(), compatible.len(), not_compared.len()) {
            (0, 0, 0) => writeln!(out, "From {old} to {new}: no change to inputs or outputs."),
            (breaking, compatible, others) => {
                writeln!(
                    out,
                    "From {old} to {new}: {breaking} breaking, {compatible} compatible, {others} not compared."
                )
            }
        }
    }

    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut *out, self)?;
        writeln!(out)
    }
}
