//! Downloads modules with `get`.
//!
//! A stub gives a module none of its arguments, so Terraform often fails after the download and writes no manifest.
//! Its log says what arrived where, and that is all that is relied on.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;
use tflint_cache::ModuleRequest;
use tflint_module::{Call, Dialect, Disk, Module, ModuleSource};
use tflint_parser::Expr;
use tflint_types::quote;

use crate::tool::Stub;
use crate::{Kind, Resolved, Run, Status, cause, side_by_side};

const DOWNLOADS_AT_ONCE: usize = 8;

/// The name of the stub's call. Terraform names a nested call `fetched.NAME`.
pub(crate) const CALL_NAME: &str = "fetched";

/// One call that `get` has completed.
#[derive(Default)]
struct Installed {
    directory: Option<PathBuf>,
    version: Option<String>,
}

/// By the name of the call.
type Log = FxHashMap<String, Installed>;

impl Run<'_> {
    /// Whether any of them arrived.
    pub(crate) fn fetch_modules(
        &self,
        needs: Vec<(ModuleRequest, Dialect)>,
    ) -> Result<bool, String> {
        let mut missing = Vec::new();
        let mut listed = self.settled().clone();
        for (request, dialect) in needs {
            if listed.insert(request.key()) && !self.is_cached(&request) {
                missing.push((request, dialect));
            }
        }
        if missing.is_empty() {
            return Ok(false);
        }
        self.prepare()?;
        // A range may bring the very release that another call pins.
        let (pinned, ranges): (Vec<_>, Vec<_>) = missing
            .into_iter()
            .partition(|(request, _)| request.is_pinned());
        let has_news = AtomicBool::new(false);
        for jobs in [ranges, pinned] {
            side_by_side(DOWNLOADS_AT_ONCE, &jobs, |(request, dialect)| {
                if self.fetch_module(request, *dialect) {
                    has_news.store(true, Ordering::Relaxed);
                }
            })?;
        }
        Ok(has_news.into_inner())
    }

    /// Settles a request that the cache answers.
    fn is_cached(&self, request: &ModuleRequest) -> bool {
        let is_cached = self.keeps_package(request);
        if is_cached && self.claim(request.key()) {
            self.report(Kind::Module, request, Status::AlreadyCached);
        }
        is_cached
    }

    fn keeps_package(&self, request: &ModuleRequest) -> bool {
        (self.resolved == Resolved::Keep || request.is_pinned()) && self.cache.has_package(request)
    }

    /// Whether the cache now has it.
    fn fetch_module(&self, request: &ModuleRequest, dialect: Dialect) -> bool {
        if self.is_cached(request) || !self.claim(request.key()) {
            return true;
        }
        self.report(Kind::Module, request, Status::Started);
        let Err(cause) = self.download(request, dialect) else {
            return true;
        };
        _ = self.cache.record_failure(&request.key(), &cause);
        self.report(Kind::Module, request, Status::Failed(cause));
        false
    }

    fn download(&self, request: &ModuleRequest, dialect: Dialect) -> Result<(), String> {
        let stub = Stub::new(self.tools.for_dialect(dialect)?, &call_to(request))?;
        let output = stub.run(&["get", "-no-color"])?;
        let log = read_log(&String::from_utf8_lossy(&output.stdout), stub.directory());
        let package = log
            .get(CALL_NAME)
            .and_then(|call| package_of(call, request));
        let Some(package) = package else {
            return Err(cause::of(&output, request.source()));
        };
        self.store(request, &log[CALL_NAME], package)?;
        self.store_nested(&log, CALL_NAME);
        Ok(())
    }

    fn store(
        &self,
        request: &ModuleRequest,
        call: &Installed,
        package: &Path,
    ) -> Result<(), String> {
        self.cache
            .store_package(request, call.version.as_deref(), package)
            .map_err(|error| self.cannot_write(&error))?;
        self.report(Kind::Module, request, Status::Fetched(call.version.clone()));
        Ok(())
    }

    /// `get` has also downloaded what the module calls. A call that it missed is asked for in the next round.
    fn store_nested(&self, log: &Log, caller: &str) {
        let directory = log[caller].directory.as_deref();
        let Some(module) = directory.and_then(|path| Module::load(&Disk, path, None).ok()) else {
            return;
        };
        for call in &module.calls {
            let name = format!("{caller}.{}", call.name);
            let Some(installed) = log.get(&name) else {
                continue;
            };
            if let Some(request) = literal_request(&module, call)
                && let Some(package) = package_of(installed, &request)
                && !self.keeps_package(&request)
                && self.claim(request.key())
                && let Err(cause) = self.store(&request, installed, package)
            {
                self.report(Kind::Module, &request, Status::Failed(cause));
            }
            self.store_nested(log, &name);
        }
    }
}

fn literal_request(module: &Module, call: &Call) -> Option<ModuleRequest> {
    let ModuleSource::Remote(source) = &call.source else {
        return None;
    };
    match call.version.map(|version| module.expr(version)) {
        None => ModuleRequest::new(source, None),
        Some(Expr::String(version)) => ModuleRequest::new(source, Some(version)),
        Some(_) => None,
    }
}

fn call_to(request: &ModuleRequest) -> String {
    let source = quote(request.source());
    let version = match request.version() {
        Some(version) => format!("  version = {}\n", quote(version)),
        None => String::new(),
    };
    format!("module \"{CALL_NAME}\" {{\n  source = {source}\n{version}}}\n")
}

/// Reads the lines `Downloading ADDRESS [VERSION] for NAME...` and `- NAME in DIRECTORY`.
fn read_log(printed: &str, stub: &Path) -> Log {
    let mut log = Log::default();
    for line in printed.lines() {
        if let ["Downloading", _, version, "for", name] = line.split(' ').collect::<Vec<_>>()[..] {
            let installed = log
                .entry(name.trim_end_matches('.').to_owned())
                .or_default();
            installed.version = Some(version.to_owned());
        } else if let Some(rest) = line.strip_prefix("- ")
            && let Some((name, directory)) = rest.split_once(" in ")
        {
            log.entry(name.to_owned()).or_default().directory = Some(stub.join(directory));
        }
    }
    log
}

/// The directory that the source's subdirectory starts from. A registry may itself point into a larger download.
fn package_of<'a>(call: &'a Installed, request: &ModuleRequest) -> Option<&'a Path> {
    let depth = request.address().subdirectory().iter().count();
    call.directory.as_deref()?.ancestors().nth(depth)
}
