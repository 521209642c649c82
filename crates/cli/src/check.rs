//! `check`: runs the engine, then fixes, hides and prints what it found.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::{ColorChoice, CommandFactory};
use tflint_engine::baseline::Baseline;
use tflint_engine::fix::{self, Outcome};
use tflint_engine::{
    Checker, Diagnostic, FixSearch, FixState, Recursion, Report, Request, RunError, Safety,
    Settings, relative_path,
};
use tflint_fetch::Resolved;
use tflint_module::{Disk, closest, normalize};

use crate::arguments::{Arguments, CheckArguments};
use crate::console::{print, seen_from, tell, uses_color};
use crate::fetch::fetch;
use crate::filter::Filter;
use crate::interrupt::uninterrupted;
use crate::output::{self, Format, Printing};
use crate::progress::with_progress;
use crate::{Status, working_directory};

struct Run<'a> {
    arguments: &'a CheckArguments,
    settings: &'a Settings,
    request: Request,
    format: Format,
    filter: Filter,
    baseline: Option<Baseline>,
}

/// Where and how the result goes.
struct Destination<'a> {
    printing: Printing<'a>,
    format: Format,
    color: ColorChoice,
    file: Option<PathBuf>,
}

pub fn run(arguments: &CheckArguments) -> Result<Status, RunError> {
    let here = working_directory()?;
    let flags = arguments.flags();
    let start = here.join(flags.directory.as_deref().unwrap_or(Path::new(".")));
    let mut destination = Destination {
        format: arguments.format.unwrap_or_default(),
        color: arguments.color(),
        file: arguments
            .output_file
            .as_ref()
            .map(|path| normalize(&start.join(path))),
        ..Destination::plain(&here, Format::Default)
    };
    let settings = match Settings::load(&here, flags, tflint_rules::all()) {
        Ok(settings) => settings,
        Err(error) => return destination.write_failure(error),
    };
    destination.printing.root = settings.root();
    if let Some((name, path)) = settings
        .format()
        .filter(|_| arguments.format.is_none() && !arguments.diff)
    {
        destination.format = name
            .parse()
            .map_err(|message: String| RunError::at(path, message))?;
    }
    let run = match Run::new(arguments, &settings, destination.format) {
        Ok(run) => run,
        Err(error) => return destination.write_failure(error),
    };
    let report = run.perform(&destination)?;
    let unfixed = settings.directory_outside_repository().filter(|_| arguments.fix || arguments.diff).map(|path| {
        RunError::at(path, "nothing outside the repository of the working directory is fixed; use --chdir to fix it")
    });
    for notice in settings.notices().into_iter().chain(unfixed) {
        tell(&format!("notice: {}", seen_from(&here, notice)));
    }
    let status = match report.errors.is_empty() {
        false => Status::CouldNotRun,
        true if !arguments.force && report.diagnostics.iter().any(|it| settings.fails(it)) => {
            Status::Findings
        }
        true => Status::Clean,
    };
    // The process is about to end, which frees it all at once.
    std::mem::forget(report);
    Ok(status)
}

/// Reports a failure on standard output and standard error, as the format has it.
pub fn give_up(error: RunError, format: Format) -> Status {
    let here = working_directory().unwrap_or_default();
    let destination = Destination::plain(&here, format);
    if destination.write_failure(error.clone()).is_err() {
        tell(&format!("error: {}", seen_from(&here, error)));
    }
    Status::CouldNotRun
}

/// Prints the format's document for a failure that standard error has already been told of.
pub fn print_failure(error: RunError, format: Format) {
    let report = Report {
        errors: vec![error],
        ..Report::default()
    };
    _ = print(|out| {
        output::write(
            format,
            &report,
            &Destination::plain(Path::new(""), format).printing,
            out,
        )
    });
}

impl<'a> Run<'a> {
    fn new(
        arguments: &'a CheckArguments,
        settings: &'a Settings,
        format: Format,
    ) -> Result<Run<'a>, RunError> {
        let paths: Vec<PathBuf> = arguments
            .paths
            .iter()
            .map(|path| settings.start().join(path))
            .collect();
        if let Some(word) = arguments
            .paths
            .first()
            .and_then(|it| it.to_str())
            .filter(|_| paths[0].symlink_metadata().is_err())
        {
            refuse_misplaced_command(word)?;
        }
        let baseline = arguments
            .baseline
            .as_ref()
            .map(|path| normalize(&settings.start().join(path)));
        let baseline = baseline
            .as_deref()
            .or(settings.baseline())
            .filter(|_| !arguments.no_baseline && arguments.write_baseline.is_none());
        let shows_fixes = matches!(format, Format::Default | Format::Json | Format::Sarif)
            && arguments.write_baseline.is_none();
        let fixes = if shows_fixes {
            FixSearch::Verified
        } else {
            FixSearch::Skipped
        };
        Ok(Run {
            arguments,
            settings,
            format,
            request: Request {
                paths,
                recursion: Recursion::Subdirectories,
                fixes,
            },
            filter: Filter::new(&arguments.filter, settings, arguments.recursive)?,
            baseline: baseline
                .map(|path| Baseline::read(path, settings.root()))
                .transpose()?,
        })
    }

    fn perform(&self, destination: &Destination) -> Result<Report, RunError> {
        let failures = match self.arguments.fetch {
            true => fetch(self.settings, &self.request, Resolved::Keep),
            false => Vec::new(),
        };
        if self.arguments.diff {
            return self.print_patch(destination, failures);
        }
        let mut report = if self.arguments.fix {
            self.fix()
        } else {
            self.check()
        };
        report.errors.extend(failures);
        report.sort();
        if let Some(path) = &self.arguments.write_baseline {
            let written =
                self.write_baseline(&normalize(&self.settings.start().join(path)), &mut report);
            report.errors.extend(written.err());
        }
        destination.write(&report)?;
        Ok(report)
    }

    fn check(&self) -> Report {
        let mut checker = Checker::new(self.settings, &Disk, tflint_rules::all()).before_exit();
        // This format only mentions that there is a fix, while the others hand over its edits.
        if self.format == Format::Default {
            checker = checker.with_brief_fix_search();
        }
        let mut report =
            with_progress(|progress| checker.with_progress(progress).check(&self.request));
        self.narrow(&mut report);
        report
    }

    fn narrow(&self, report: &mut Report) {
        self.filter.apply(report);
        if let Some(baseline) = &self.baseline {
            baseline.hide(report);
        }
    }

    fn fix_in_memory(&self) -> Outcome {
        let up_to = if self.arguments.unsafe_fixes {
            Safety::Unsafe
        } else {
            Safety::Safe
        };
        with_progress(|_| {
            fix::run(
                self.settings,
                &Disk,
                tflint_rules::all(),
                &self.request,
                up_to,
                &|report| self.narrow(report),
            )
        })
    }

    fn fix(&self) -> Report {
        let Outcome { report, changes } = self.fix_in_memory();
        let failures = uninterrupted(|| fix::write_all(&changes));
        if failures.is_empty() {
            return report;
        }
        // What remains was found in text that never reached the disk, so look again.
        let is_written = |path: &PathBuf| failures.iter().all(|it| it.path.as_ref() != Some(path));
        let is_on_disk = |it: &Diagnostic| {
            it.fix
                .iter()
                .flat_map(|fix| &fix.edits)
                .all(|edit| is_written(&edit.range.source.path))
        };
        let mut actual = self.check();
        actual.diagnostics.extend(
            report
                .diagnostics
                .into_iter()
                .filter(|it| it.is_fixed() && is_on_disk(it)),
        );
        actual.errors.extend(failures);
        actual.sort();
        actual
    }

    /// Nothing is fixed, so the report fails the run as a plain check would.
    fn print_patch(
        &self,
        destination: &Destination,
        failures: Vec<RunError>,
    ) -> Result<Report, RunError> {
        let Outcome {
            mut report,
            changes,
        } = self.fix_in_memory();
        destination
            .send(|out| out.write_all(&fix::diff(&changes, self.settings.working_directory())))?;
        report.errors.extend(failures);
        // A patch, like the compact format, has no summary.
        destination.write_errors_as(Format::Compact, &report);
        let fixed = report.diagnostics.iter().filter(|it| it.is_fixed()).count();
        tell(&match fixed {
            0 => format!(
                "The patch is empty, with {} left.",
                findings(report.diagnostics.len())
            ),
            _ => format!(
                "This patch fixes {fixed} of {}. No file was changed.",
                findings(report.diagnostics.len())
            ),
        });
        report
            .diagnostics
            .iter_mut()
            .flat_map(|it| &mut it.fix)
            .for_each(|fix| fix.state = FixState::Offered);
        Ok(report)
    }

    fn write_baseline(&self, path: &Path, report: &mut Report) -> Result<(), RunError> {
        if !report.errors.is_empty() {
            return Err(RunError::at(
                path,
                "the baseline was not written, since the check is incomplete",
            ));
        }
        Baseline::write(path, self.settings.root(), &report.diagnostics)?;
        report.summary.baselined = std::mem::take(&mut report.diagnostics).len();
        let shown = relative_path(path, self.settings.working_directory());
        tell(&format!(
            "Recorded {} in {}.",
            findings(report.summary.baselined),
            shown.display()
        ));
        Ok(())
    }
}

impl<'a> Destination<'a> {
    fn plain(here: &'a Path, format: Format) -> Destination<'a> {
        let printing = Printing {
            working_directory: here,
            root: here,
            rules: tflint_rules::all(),
            color: false,
        };
        Destination {
            printing,
            format,
            color: ColorChoice::Auto,
            file: None,
        }
    }

    fn write_failure(&self, error: RunError) -> Result<Status, RunError> {
        self.write(&Report {
            errors: vec![error],
            ..Report::default()
        })
        .map(|()| Status::CouldNotRun)
    }

    fn write(&self, report: &Report) -> Result<(), RunError> {
        let color = if self.file.is_some() {
            self.color == ColorChoice::Always
        } else {
            uses_color(self.color, &io::stdout())
        };
        let sent = self.send(|out| {
            output::write(
                self.format,
                report,
                &Printing {
                    color,
                    ..self.printing
                },
                out,
            )
        });
        self.write_errors(report);
        if let (Some(path), Ok(())) = (&self.file, &sent) {
            let shown = relative_path(path, self.printing.working_directory);
            tell(&format!(
                "Wrote {} to {}.",
                findings(report.diagnostics.len()),
                shown.display()
            ));
        }
        sent
    }

    fn write_errors(&self, report: &Report) {
        // Nobody watching the run sees what goes to a file.
        match self.file {
            Some(_) => self.write_errors_as(Format::Compact, report),
            None => self.write_errors_as(self.format, report),
        }
    }

    fn write_errors_as(&self, format: Format, report: &Report) {
        let printing = Printing {
            color: uses_color(self.color, &io::stderr()),
            ..self.printing
        };
        _ = output::write_errors(format, report, &printing, &mut io::stderr());
    }

    fn send(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), RunError> {
        let Some(path) = &self.file else {
            return print(write);
        };
        let written = File::create(path)
            .map(BufWriter::new)
            .and_then(|mut out| write(&mut out).and_then(|()| out.flush()));
        written.map_err(|error| RunError::at(path, format!("cannot write this file: {error}")))
    }
}

fn findings(count: usize) -> String {
    format!("{count} finding{}", if count == 1 { "" } else { "s" })
}

/// A first path that does not exist may have been meant as a command.
fn refuse_misplaced_command(word: &str) -> Result<(), RunError> {
    let command = Arguments::command();
    let names = || command.get_subcommands().map(clap::Command::get_name);
    let advice = match closest(word, names()) {
        _ if names().any(|name| name == word) => {
            "as a command, it goes before the flags".to_owned()
        }
        Some(meant) => format!("did you mean the command `{meant}`?"),
        None => return Ok(()),
    };
    Err(RunError::new(format!(
        "{word}: no such file or directory; {advice}"
    )))
}
