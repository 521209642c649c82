//! Version constraints that exclude each other, or the lock file, across a module and all it calls.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use tflint_module::{CallId, Dialect, Module, Version, VersionConstraint};

use super::{Checker, ProviderFault, site_in};
use crate::event::{Event, Evidence};
use crate::problem::Problem;
use crate::providers::source_of;
use crate::site::{ModuleId, Site};

struct Requirement<'a> {
    /// `None` for Terraform itself.
    provider: Option<SmolStr>,
    constraint: &'a VersionConstraint,
    site: Site,
    /// The call under which it stands, unless it is the module's own.
    call: Option<CallId>,
}

fn is_satisfiable(constraint: &VersionConstraint) -> bool {
    constraint.allows_from(Version::default())
}

impl<'a> Checker<'a> {
    pub(super) fn check_versions(&mut self) {
        let requirements = self.requirements();
        let mut accepted: FxHashMap<_, (VersionConstraint, Vec<&Requirement>)> =
            FxHashMap::default();
        for requirement in &requirements {
            let (combined, earlier) = accepted.entry(&requirement.provider).or_default();
            let narrowed = combined.and(requirement.constraint);
            if !is_satisfiable(&narrowed) {
                self.reject_conflict(requirement, earlier);
            } else if narrowed != *combined {
                *combined = narrowed;
                earlier.push(requirement);
            }
        }
        self.check_lock_file(&requirements);
    }

    /// The module's own first.
    fn requirements(&self) -> Vec<Requirement<'a>> {
        let program = self.program;
        let mut requirements = Vec::new();
        let mut seen = FxHashSet::default();
        let callees = self.module.call_ids().zip(&program.unit(self.id).callees);
        let callees = callees.filter_map(|(call, callee)| Some((callee.module()?, Some(call))));
        let mut pending: Vec<_> = [(self.id, None)].into_iter().chain(callees).collect();
        pending.reverse();
        while let Some((id, call)) = pending.pop() {
            if !seen.insert(id) {
                continue;
            }
            requirements.extend(requirements_of(id, program.module(id), call));
            if call.is_some() {
                pending.extend(
                    program
                        .unit(id)
                        .called_modules()
                        .map(|callee| (callee, call)),
                );
            }
        }
        // Recent releases of OpenTofu leave `required_version` to Terraform.
        if self.module.dialect == Dialect::OpenTofu {
            requirements.retain(|requirement| requirement.provider.is_some());
        }
        requirements
    }

    fn reject_conflict(&mut self, requirement: &Requirement, earlier: &[&Requirement]) {
        let excludes =
            |other: &&&Requirement| !is_satisfiable(&other.constraint.and(requirement.constraint));
        let other = earlier.iter().find(excludes).or(earlier.last());
        let other = other.filter(|_| is_satisfiable(requirement.constraint));
        // What a called module gets wrong by itself is reported with that module.
        if requirement.call.is_some() && other.is_none_or(|other| other.call == requirement.call) {
            return;
        }
        let fault = ProviderFault::NoVersion {
            provider: requirement.provider.clone(),
            other: other.map(|other| other.site),
        };
        self.reject_requirement(requirement, fault);
    }

    /// Terraform reads only the lock file of the module in which it runs.
    fn check_lock_file(&mut self, requirements: &[Requirement]) {
        let locked = &self.module.settings.locked_providers;
        let working_directory = self.program.working_directory(self.id);
        if locked.is_empty() || working_directory != Some(&self.module.directory) {
            return;
        }
        // Both tools may have left an entry for one provider.
        let mut versions: FxHashMap<&SmolStr, Vec<Version>> = FxHashMap::default();
        for (source, version) in locked {
            versions.entry(source).or_default().push(*version);
        }
        for requirement in requirements {
            let Some(provider) = &requirement.provider else {
                continue;
            };
            let Some(selected) = versions.get(provider) else {
                continue;
            };
            let constraint = requirement.constraint;
            if is_satisfiable(constraint)
                && !selected.iter().any(|version| constraint.allows(*version))
            {
                let fault = ProviderFault::Locked {
                    provider: provider.clone(),
                    version: selected[0],
                    directory: self.module.directory.clone(),
                };
                self.reject_requirement(requirement, fault);
                versions.remove(provider);
            }
        }
    }

    fn reject_requirement(&mut self, requirement: &Requirement, fault: ProviderFault) {
        let mut event = Event::new(
            requirement.site,
            Problem::Provider(fault),
            Evidence::AlwaysFails,
        );
        if let Some(call) = requirement.call {
            let call = &self.module[call];
            let argument = call.version.or(call.source_argument);
            event
                .callers
                .extend(argument.map(|argument| self.site(argument)));
        }
        self.events.push(event);
    }
}

fn requirements_of(
    id: ModuleId,
    module: &Module,
    call: Option<CallId>,
) -> impl Iterator<Item = Requirement<'_>> {
    let settings = &module.settings;
    let written = settings
        .blocks
        .iter()
        .rev()
        .find_map(|block| block.argument("required_version"));
    let of_terraform = written.map(|expr| Requirement {
        provider: None,
        constraint: &settings.required_version,
        site: site_in(id, expr),
        call,
    });
    let of_providers = settings
        .required_providers
        .iter()
        .filter_map(move |required| {
            let constraint = required.version.as_ref()?;
            let expr = module.requirement_item(required, "version");
            Some(Requirement {
                provider: Some(source_of(module, &required.local_name)),
                constraint,
                site: site_in(id, expr.unwrap_or(required.declaration.value)),
                call,
            })
        });
    // An override file that was not read may replace them.
    let all = of_terraform.into_iter().chain(of_providers);
    all.filter(|_| !module.has_unread_declarations)
}
