//! `coverage`: what a check does and does not look at, by root and in total.

use clap::ValueEnum;
use tflint_engine::{Checker, Report, RunError, Settings};
use tflint_module::Disk;

use crate::arguments::CoverageArguments;
use crate::console::{print, seen_from, tell};
use crate::output::{self, Printing};
use crate::progress::with_progress;
use crate::{Status, request_for, working_directory};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum CoverageFormat {
    #[default]
    Default,
    Json,
}

pub fn run(arguments: &CoverageArguments) -> Result<Status, RunError> {
    let here = working_directory()?;
    let flags = arguments.inputs.flags(arguments.paths.clone());
    let report = match Settings::load(&here, flags, tflint_rules::all()) {
        Ok(settings) => {
            let request = request_for(&settings, &arguments.paths);
            let checker = Checker::new(&settings, &Disk, tflint_rules::all()).before_exit();
            with_progress(|progress| checker.with_progress(progress).check(&request))
        }
        Err(error) => Report {
            errors: vec![error],
            ..Report::default()
        },
    };
    let printing = Printing {
        working_directory: &here,
        root: &here,
        rules: tflint_rules::all(),
        color: false,
    };
    match arguments.format {
        CoverageFormat::Json => print(|out| output::coverage::write_json(&report, &printing, out))?,
        CoverageFormat::Default => {
            print(|out| output::coverage::write_text(&report, &printing, out))?;
            for error in &report.errors {
                tell(&format!("error: {}", seen_from(&here, error.clone())));
            }
        }
    }
    Ok(if report.errors.is_empty() {
        Status::Clean
    } else {
        Status::CouldNotRun
    })
}
