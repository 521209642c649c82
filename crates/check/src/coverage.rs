//! Finds what was and was not checked in each module that was asked for.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tflint_cache::Miss;
use tflint_infer::{
    Callee, ModuleId, Ownership, ProviderVersions, StateRead, Trust, Unresolved, kind_of, source_of,
};
use tflint_load::{CachedModule, Interest, LoadedUnit, provider_request};
use tflint_module::{Call, FileRole, Module, Problem, Resource, StateReaderKind, TypeExpr};
use tflint_report::coverage::{Coverage, Gap, GapReason, ModuleCoverage, Shares};
use tflint_terragrunt::{self as terragrunt, Source, UnitKind};

use crate::group::Group;

const BROKEN_FILE: &str = "it has a syntax error, or is past a limit of the parser";

/// The roots above a unit, by their provider versions.
type RootsAbove<'a> = FxHashMap<&'a ProviderVersions, Vec<Arc<Path>>>;

impl Group<'_> {
    pub(crate) fn coverage(&self) -> Coverage {
        let mut modules = Vec::new();
        let state_reads = self.state_reads();
        for (id, roots_above) in self.program.ids().zip(self.roots_above()) {
            let module = self.program.module(id);
            if self.interest(id) != Interest::Asked {
                continue;
            }
            if let Some(unit) = &self.members[id.index()].unit {
                modules.push(coverage_of_unit(unit));
            } else if self.program.context(id).driver.is_some() {
                let has_its_modules = !self.program.unit(id).callees.contains(&Callee::Unavailable);
                modules.extend(coverage_of_test(module, has_its_modules));
            }
            for (versions, roots) in roots_above {
                let mut coverage = ModuleCoverage {
                    directory: module.directory.clone(),
                    roots,
                    shares: Shares::default(),
                    gaps: Vec::new(),
                };
                self.count_calls(id, &mut coverage);
                self.count_resources(id, versions, &mut coverage);
                count_inputs(module, &mut coverage);
                count_files(module, &mut coverage);
                self.count_limits(id, &mut coverage);
                let reads = state_reads.get(&self.program.context(id).first_unit);
                count_state_readers(module, reads.copied().unwrap_or_default(), &mut coverage);
                count_loose_values(module, &mut coverage);
                modules.push(coverage);
            }
        }
        Coverage { modules }
    }

    /// By the first unit of a directory, which may itself have been built to read no state.
    fn state_reads(&self) -> FxHashMap<ModuleId, &[StateRead]> {
        let contexts = self.program.ids().map(|id| self.program.context(id));
        let readers = contexts.filter(|context| !context.reads.is_empty());
        readers
            .map(|context| (context.first_unit, &context.reads[..]))
            .collect()
    }

    /// By module.
    fn roots_above(&self) -> Vec<RootsAbove<'_>> {
        let mut above = vec![RootsAbove::default(); self.members.len()];
        let mut seen_roots = FxHashSet::default();
        for root in self.program.roots() {
            if !seen_roots.insert((root.module, root.working_directory.as_os_str())) {
                continue;
            }
            let directory: Arc<Path> = root.working_directory.as_path().into();
            let mut seen = FxHashSet::default();
            let mut pending = vec![root.module];
            while let Some(id) = pending.pop() {
                let unit = self.program.unit(id);
                if unit.ownership == Ownership::Local && seen.insert(id) {
                    let roots = above[id.index()].entry(&root.providers).or_default();
                    roots.push(directory.clone());
                    pending.extend(unit.called_modules());
                }
            }
        }
        above
    }

    fn count_calls(&self, id: ModuleId, coverage: &mut ModuleCoverage) {
        let unit = self.program.unit(id);
        let unresolved = self.program.context(id).unresolved.iter();
        let unresolved: FxHashMap<_, _> = unresolved.map(|(name, reason)| (name, reason)).collect();
        let cached = self.members[id.index()].cached_calls.iter();
        let cached: FxHashMap<_, _> = cached.map(|(call, cached)| (*call, &**cached)).collect();
        for (call, callee) in unit.module.call_ids().zip(&unit.callees) {
            coverage.shares.calls.count(callee.module().is_some());
            let declaration = &unit.module[call];
            let reason = match (callee, unresolved.get(&declaration.name)) {
                (Callee::Module(_), _) => continue,
                (Callee::Cyclic, _) => GapReason::CallCycle,
                (_, Some(Unresolved::Ignored)) => GapReason::CallIgnored,
                (_, Some(Unresolved::ComputedSource)) => GapReason::ComputedSource,
                _ => GapReason::ModuleMissing,
            };
            coverage.gaps.push(match cached.get(&call) {
                Some(cached) => gap_in_cache(cached),
                None => gap_at_call(reason, &unit.module, declaration),
            });
        }
    }

    fn count_resources(
        &self,
        id: ModuleId,
        versions: &ProviderVersions,
        coverage: &mut ModuleCoverage,
    ) {
        let module = self.program.module(id);
        let mut by_provider: BTreeMap<&str, Vec<&Resource>> = BTreeMap::new();
        for resource in &module.resources {
            by_provider
                .entry(&resource.provider)
                .or_default()
                .push(resource);
        }
        for (local_name, resources) in by_provider {
            let choice = self.program.schema_choice(id, local_name);
            let mut count = 0;
            for resource in resources {
                let has_type = choice.map(|choice| {
                    choice
                        .schema
                        .has_type(kind_of(resource), &resource.type_name)
                });
                coverage.shares.resources.count(has_type == Some(true));
                let is_exact = choice.is_some_and(|choice| choice.trust == Trust::Exact);
                if is_exact && has_type == Some(false) {
                    let gap = Gap::new(GapReason::UnknownResourceType, &*resource.type_name);
                    coverage.gaps.push(gap);
                }
                count += usize::from(!is_exact);
            }
            if count > 0
                && let Some(gap) = self.schema_gap(id, local_name, versions)
            {
                coverage.gaps.push(Gap { count, ..gap });
            }
        }
    }

    /// Why a provider's schema is not the exact one.
    fn schema_gap(
        &self,
        id: ModuleId,
        local_name: &str,
        versions: &ProviderVersions,
    ) -> Option<Gap> {
        let source = source_of(self.program.module(id), local_name);
        let (_, allowed) = versions.external().find(|(known, _)| **known == source)?;
        let request = provider_request(&source, allowed);
        let cache = self.linter.settings.downloads().ok_or(Miss::NotFetched);
        let miss = cache.and_then(|cache| cache.provider(&request)).err();
        let used = self
            .program
            .schema_choice(id, local_name)
            .and_then(|choice| {
                let (major, minor, patch) = choice.schema.version?;
                Some(format!(
                    "checked with {} {major}.{minor}.{patch}",
                    choice.schema.source
                ))
            });
        let gap = |reason| Gap::new(reason, request.to_string());
        Some(match (miss, used) {
            (Some(Miss::Damaged), _) => gap(GapReason::SchemaDamaged),
            (Some(Miss::NotFetched), None) => gap(GapReason::SchemaNotFetched),
            (Some(Miss::NotFetched), Some(used)) => {
                gap(GapReason::NeighbouringSchema).with_detail(used)
            }
            (Some(Miss::Failed(cause)), None) => {
                gap(GapReason::SchemaFetchFailed).with_detail(cause)
            }
            (Some(Miss::Failed(cause)), Some(used)) => {
                gap(GapReason::NeighbouringSchemaAfterFailure)
                    .with_detail(format!("{used}. {cause}"))
            }
            (None, used) => gap(GapReason::UncertainVersion).with_detail(used?),
        })
    }

    fn count_limits(&self, id: ModuleId, coverage: &mut ModuleCoverage) {
        let Some(analysis) = self.program.analysis(id) else {
            return;
        };
        let limits = [
            (analysis.gaps.has_hit_limit, GapReason::EvaluationLimit),
            (!analysis.is_search_complete(), GapReason::SearchBudget),
        ];
        for (_, reason) in limits.into_iter().filter(|(is_reached, _)| *is_reached) {
            coverage
                .gaps
                .push(Gap::new(reason, "").at(&coverage.directory));
        }
    }
}

/// A Terragrunt unit's source counts as one call.
fn coverage_of_unit(loaded: &LoadedUnit) -> ModuleCoverage {
    let unit = &loaded.unit;
    let mut coverage = ModuleCoverage {
        // The directory itself may be its module.
        directory: unit.directory.join("terragrunt.hcl"),
        roots: vec![unit.directory.as_path().into()],
        shares: Shares::default(),
        gaps: unit.gaps.iter().map(gap_of_unit).collect(),
    };
    for file in unit
        .files
        .iter()
        .filter(|file| file.role == FileRole::External)
    {
        let is_whole = file.tree.errors.is_empty();
        if file.path == unit.entry_file() {
            coverage.shares.files.count(is_whole);
        }
        let gap = || {
            Gap::new(GapReason::FileNotRead, "")
                .at(&file.path)
                .with_detail(BROKEN_FILE)
        };
        coverage.gaps.extend((!is_whole).then(gap));
    }
    if unit.kind != UnitKind::Unit {
        return coverage;
    }
    coverage.shares.calls.count(loaded.module.is_some());
    let at_unit = |reason| Gap::new(reason, "").at(unit.entry_file());
    coverage.gaps.extend(match (&loaded.cached, &unit.source) {
        _ if loaded.module.is_some() => None,
        (Some(cached), _) => Some(gap_in_cache(cached)),
        (None, Source::Local(_)) => Some(at_unit(GapReason::ModuleMissing)),
        (None, Source::Remote { .. }) => Some(at_unit(GapReason::CallIgnored)),
        (None, Source::Unknown) => None,
    });
    coverage
}

/// A test file is a root of its own, which is listed only for what it lacks.
fn coverage_of_test(test: &Module, has_its_modules: bool) -> Option<ModuleCoverage> {
    let file = test.files.first()?;
    let is_unread = |problem: &Problem| matches!(problem, Problem::Unread { .. });
    let is_whole = file.tree.errors.is_empty() && !test.problems.iter().any(is_unread);
    let reason = if !is_whole {
        GapReason::FileNotRead
    } else if !has_its_modules {
        GapReason::UnknownTestModule
    } else {
        return None;
    };
    let mut shares = Shares::default();
    shares.files.count(is_whole);
    Some(ModuleCoverage {
        directory: file.path.clone(),
        roots: vec![file.path.as_path().into()],
        shares,
        gaps: vec![Gap::new(reason, "").at(&file.path)],
    })
}

fn gap_of_unit(gap: &terragrunt::Gap) -> Gap {
    let reason = match gap.reason {
        terragrunt::GapReason::UnreadFile => GapReason::UnitFileNotRead,
        terragrunt::GapReason::UnknownInclude => GapReason::UnknownInclude,
        terragrunt::GapReason::UnknownSource => GapReason::UnknownUnitSource,
        terragrunt::GapReason::UnknownInputs => GapReason::UnknownUnitInputs,
        terragrunt::GapReason::UnknownGeneration => GapReason::UnknownGeneration,
        terragrunt::GapReason::Template => GapReason::UnitNotPlaced,
        terragrunt::GapReason::UnknownComponent => GapReason::UnknownStackUnit,
        terragrunt::GapReason::Limit => GapReason::EvaluationLimit,
    };
    Gap::new(reason, "").at(&gap.path)
}

fn gap_in_cache(cached: &CachedModule) -> Gap {
    let gap = |reason| Gap::new(reason, cached.request.to_string());
    match &cached.directory {
        Ok(_) => gap(GapReason::ModuleMissing),
        Err(Miss::NotFetched) => gap(GapReason::ModuleNotFetched),
        Err(Miss::Failed(cause)) => gap(GapReason::ModuleFetchFailed).with_detail(cause),
        Err(Miss::Damaged) => gap(GapReason::ModuleDamaged),
    }
}

fn gap_at_call(reason: GapReason, module: &Module, call: &Call) -> Gap {
    let file = &module.file(call.declaration.file).path;
    Gap::new(reason, format!("module.{}", call.name)).at(file)
}

fn count_inputs(module: &Module, coverage: &mut ModuleCoverage) {
    let mut untyped = Vec::new();
    for variable in &module.variables {
        let ty = variable
            .constraint
            .as_ref()
            .map(|constraint| &constraint.ty);
        let has_type = !matches!(ty, None | Some(TypeExpr::Any | TypeExpr::Invalid));
        coverage.shares.inputs.count(has_type);
        untyped.extend((!has_type).then_some(variable.name.as_str()));
    }
    if !untyped.is_empty() {
        coverage.gaps.push(Gap {
            count: untyped.len(),
            ..Gap::new(GapReason::UntypedInput, untyped.join(", ")).at(&module.directory)
        });
    }
}

fn count_state_readers(module: &Module, reads: &[StateRead], coverage: &mut ModuleCoverage) {
    for resource in &module.resources {
        let Some(kind) = StateReaderKind::of(resource) else {
            continue;
        };
        let mut links = reads.iter().map(|read| &read.link);
        let reason = match links.find(|link| link.kind == kind && link.name == resource.name) {
            Some(link) if link.settled.is_some() => continue,
            Some(_) => GapReason::UncertainStateProducer,
            None => GapReason::NoStateProducer,
        };
        let name = format!("data.{}.{}", resource.type_name, resource.name);
        coverage
            .gaps
            .push(Gap::new(reason, name).at(&module.file(resource.declaration.file).path));
    }
}

/// A tfvars file with no module is loaded as a module of its own. No root runs that.
fn count_loose_values(module: &Module, coverage: &mut ModuleCoverage) {
    if let [file] = &module.files[..]
        && file.role == FileRole::Values
    {
        coverage.directory.clone_from(&file.path);
        coverage.roots.clear();
        coverage
            .gaps
            .push(Gap::new(GapReason::UnmatchedValues, "").at(&file.path));
    }
}

fn count_files(module: &Module, coverage: &mut ModuleCoverage) {
    let mut unread = FxHashMap::default();
    for problem in &module.problems {
        if let Problem::Unread { place, reason, .. } = problem {
            unread.insert(place.file, reason);
        }
    }
    for (id, file) in module.file_ids().zip(&module.files) {
        // A generated file has no real path, nor has a value from a flag or the environment.
        if file.role == FileRole::External || !file.path.is_absolute() {
            continue;
        }
        let cause = match unread.get(&id) {
            Some(reason) => Some(reason.to_string()),
            None if file.tree.errors.is_empty() => None,
            None => Some(BROKEN_FILE.to_owned()),
        };
        coverage.shares.files.count(cause.is_none());
        let gap = |cause| {
            Gap::new(GapReason::FileNotRead, "")
                .at(&file.path)
                .with_detail(cause)
        };
        coverage.gaps.extend(cause.map(gap));
    }
}
