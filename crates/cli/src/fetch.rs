//! `fetch`: brings what the roots need into the cache, and says how each download went.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use tflint_cache::DIRECTORY_VARIABLE;
use tflint_engine::{Checker, Request, RunError, Settings};
use tflint_fetch::{Kind, Resolved, Status as StepStatus, Step};
use tflint_module::Disk;

use crate::arguments::FetchArguments;
use crate::console::{seen_from, tell};
use crate::output::counted;
use crate::{Status, request_for, working_directory};

#[derive(Default)]
struct Tally {
    modules: usize,
    providers: usize,
    cached: usize,
    failures: BTreeSet<RunError>,
}

pub fn run(arguments: &FetchArguments) -> Result<Status, RunError> {
    let here = working_directory()?;
    let flags = arguments.inputs.flags(arguments.paths.clone());
    let settings = Settings::load(&here, flags, tflint_rules::all())?;
    let resolved = if arguments.upgrade {
        Resolved::Upgrade
    } else {
        Resolved::Keep
    };
    let errors = fetch(
        &settings,
        &request_for(&settings, &arguments.paths),
        resolved,
    );
    for error in &errors {
        tell(&format!("error: {}", seen_from(&here, error.clone())));
    }
    Ok(if errors.is_empty() {
        Status::Clean
    } else {
        Status::CouldNotRun
    })
}

/// Shows its progress on standard error, and gives what failed.
pub fn fetch(settings: &Settings, request: &Request, resolved: Resolved) -> Vec<RunError> {
    let Some(cache) = settings.downloads() else {
        let message = format!("there is no home directory for the cache; set {DIRECTORY_VARIABLE}");
        return vec![RunError::new(message)];
    };
    let tally = Mutex::new(Tally::default());
    let observe = |step| {
        tally
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .add(step)
    };
    let mut errors = Vec::new();
    let needs = || {
        let (needs, unread) = Checker::new(settings, &Disk, tflint_rules::all()).needs(request);
        errors = unread;
        needs
    };
    let outcome = tflint_fetch::fetch(cache, resolved, needs, &observe);
    let tally = tally.into_inner().unwrap_or_else(PoisonError::into_inner);
    match outcome {
        Ok(()) => tell(&tally.summary()),
        Err(cause) => errors.push(RunError::new(cause)),
    }
    errors.extend(tally.failures);
    errors
}

impl Tally {
    fn add(&mut self, step: Step) {
        let (noun, fetched) = match step.kind {
            Kind::Module => ("module", &mut self.modules),
            Kind::Provider => ("provider", &mut self.providers),
        };
        let subject = format!("{noun} {}", step.subject);
        match step.status {
            StepStatus::Started => tell(&format!("Fetching {subject}")),
            StepStatus::AlreadyCached => self.cached += 1,
            StepStatus::Fetched(version) => {
                *fetched += 1;
                match version.filter(|version| !subject.ends_with(&format!(" {version}"))) {
                    Some(version) => tell(&format!("Fetched {subject}: {version}")),
                    None => tell(&format!("Fetched {subject}")),
                }
            }
            StepStatus::Failed(cause) => {
                let message = format!("cannot fetch {subject}: {cause}");
                self.failures.insert(RunError::new(message));
            }
        }
    }

    fn summary(&self) -> String {
        let mut summary = format!(
            "Fetched {} and {}; {} already in the cache",
            counted(self.modules, "module"),
            counted(self.providers, "provider"),
            self.cached
        );
        if !self.failures.is_empty() {
            summary += &format!("; {} failed", self.failures.len());
        }
        summary + "."
    }
}
