//! Gets provider schemas with `init` and `providers schema`. Only the packed schema is kept.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use tflint_cache::ProviderRequest;
use tflint_module::{Dialect, Version, VersionConstraint};
use tflint_types::quote;

use crate::tool::Stub;
use crate::{Kind, Resolved, Run, Status, cause, side_by_side};

/// The largest providers take a gigabyte of disk each, and nearly as much memory.
const PROVIDERS_AT_ONCE: usize = 4;

const PUBLIC_REGISTRIES: [&str; 2] = ["registry.terraform.io", "registry.opentofu.org"];

/// What both programs say when only mirrors on disk are configured, and none has the provider.
const NOT_IN_MIRRORS: &str = "was not found in any of the search locations";

type Need = (ProviderRequest, Dialect);

impl Run<'_> {
    pub(crate) fn fetch_providers(&self, mut needs: Vec<Need>) -> Result<(), String> {
        needs.retain(|(request, _)| self.claim(request.key()) && !self.has_provider(request));
        if needs.is_empty() {
            return Ok(());
        }
        self.prepare()?;
        let mut pinned = Vec::new();
        let mut ranges: BTreeMap<String, Vec<Need>> = BTreeMap::new();
        for need in needs {
            match need.0.constraint.exact() {
                Some(_) => pinned.push(need),
                None => ranges.entry(need.0.source.clone()).or_default().push(need),
            }
        }
        // Ranges go first, since one may bring the very release that another root pins.
        let ranges: Vec<Vec<Need>> = ranges.into_values().collect();
        side_by_side(PROVIDERS_AT_ONCE, &ranges, |needs| {
            self.resolve_ranges(needs)
        })?;
        side_by_side(PROVIDERS_AT_ONCE, &pinned, |(request, dialect)| {
            if !self.has_provider(request) {
                self.fetch_provider(request, *dialect, None);
            }
        })
    }

    fn has_provider(&self, request: &ProviderRequest) -> bool {
        let is_settled = self.resolved == Resolved::Keep || request.constraint.exact().is_some();
        let is_cached = is_settled && self.cache.provider(request).is_ok();
        if is_cached {
            self.report(Kind::Provider, request, Status::AlreadyCached);
        }
        is_cached
    }

    /// The ranges of one provider, from the highest down, so that one download answers all that select its release.
    fn resolve_ranges(&self, needs: &[Need]) {
        let mut needs: Vec<&Need> = needs.iter().collect();
        needs.sort_by_key(|(request, _)| request.constraint.end().map(Reverse));
        let mut answers: Vec<(&VersionConstraint, String)> = Vec::new();
        for (request, dialect) in needs {
            let implied = answers
                .iter()
                .find(|(wider, newest)| selects_the_same(wider, newest, &request.constraint))
                .map(|(_, newest)| newest.clone());
            if let Some(version) = self.fetch_provider(request, *dialect, implied) {
                answers.push((&request.constraint, version));
            }
        }
    }

    /// Gives the release. One that is `implied` is already stored.
    fn fetch_provider(
        &self,
        request: &ProviderRequest,
        dialect: Dialect,
        implied: Option<String>,
    ) -> Option<String> {
        self.report(Kind::Provider, request, Status::Started);
        let version = implied.map_or_else(|| self.install(request, dialect), Ok);
        match version.and_then(|version| self.select(request, version)) {
            Ok(version) => {
                let status = Status::Fetched(Some(version.clone()));
                self.report(Kind::Provider, request, status);
                Some(version)
            }
            Err(cause) => {
                _ = self.cache.record_failure(&request.key(), &cause);
                self.report(Kind::Provider, request, Status::Failed(cause));
                None
            }
        }
    }

    fn select(&self, request: &ProviderRequest, version: String) -> Result<String, String> {
        let pinned = VersionConstraint::parse(&version).map(|constraint| ProviderRequest {
            source: request.source.clone(),
            constraint,
        });
        for request in pinned.iter().chain([request]) {
            self.cache
                .select_release(request, &version)
                .map_err(|error| self.cannot_write(&error))?;
        }
        Ok(version)
    }

    /// Stores the schema of the release that `init` selects, and gives that release.
    fn install(&self, request: &ProviderRequest, dialect: Dialect) -> Result<String, String> {
        let stub = initialise(self.tools.for_dialect(dialect)?, request)?;
        let source = &request.source;
        let (text, version) =
            installed_release(stub.directory()).ok_or("`init` installed no release of it")?;
        if self.cache.has_schema(source, &text) {
            return Ok(text);
        }
        let output = stub.run(&["providers", "schema", "-json", "-no-color"])?;
        if !output.status.success() {
            return Err(cause::of(&output, source));
        }
        let numbers = (version.major, version.minor, version.patch);
        let packed = tflint_schemas::pack_release(source, numbers, &output.stdout)
            .map_err(|error| format!("its schema cannot be used: {error}"))?;
        self.cache
            .store_schema(source, &text, &packed)
            .map_err(|error| self.cannot_write(&error))?;
        Ok(text)
    }
}

/// Whether `newest`, which `wider` selects, is also the newest release that `narrower` allows.
fn selects_the_same(wider: &VersionConstraint, newest: &str, narrower: &VersionConstraint) -> bool {
    let Some(newest) = Version::parse(newest) else {
        return false;
    };
    let from_there = narrower.and(&VersionConstraint::at_least(newest));
    narrower.allows(newest) && from_there.and(wider) == from_there
}

/// A mirror on disk files a provider under one registry, which need not be the program's own.
fn initialise<'a>(program: &'a Path, request: &ProviderRequest) -> Result<Stub<'a>, String> {
    let attempt = |source: &str| {
        let stub = Stub::new(program, &requirement(source, &request.constraint))?;
        let output = stub.run(&["init", "-backend=false", "-input=false", "-no-color"])?;
        if output.status.success() {
            Ok(stub)
        } else {
            Err(cause::of(&output, source))
        }
    };
    attempt(&request.source).or_else(|cause: String| {
        let has_host = request.source.split('/').count() > 2;
        let other = PUBLIC_REGISTRIES.iter().find(|host| !cause.contains(*host));
        match other {
            Some(host) if !has_host && cause.contains(NOT_IN_MIRRORS) => {
                attempt(&format!("{host}/{}", request.source)).map_err(|_| cause)
            }
            _ => Err(cause),
        }
    })
}

fn requirement(source: &str, constraint: &VersionConstraint) -> String {
    let source = quote(source);
    let version = quote(&constraint.to_string());
    format!(
        "terraform {{\n  required_providers {{\n    fetched = {{ source = {source}, version = {version} }}\n  }}\n}}\n"
    )
}

/// The only provider lies in `.terraform/providers/HOST/NAMESPACE/TYPE/VERSION`.
fn installed_release(stub: &Path) -> Option<(String, Version)> {
    let mut directory = stub.join(".terraform/providers");
    for _ in ["host", "namespace", "type", "version"] {
        let entries = fs::read_dir(&directory).ok()?.flatten();
        directory = entries
            .map(|entry| entry.path())
            .find(|path| path.is_dir())?;
    }
    let text = directory.file_name()?.to_str()?;
    Some((text.to_owned(), Version::parse(text)?))
}
