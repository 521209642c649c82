//! Which provider configurations a module declares, uses and passes on.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use tflint_module::{
    Call, Module, PassedProvider, ProviderConfig, ProviderName, ProviderReference, Repetition,
    Version, closest,
};

use super::{Checker, ProviderFault, site_in};
use crate::event::{Circumstance, Evidence};
use crate::problem::Problem;
use crate::providers::source_of;
use crate::site::{Anchor, ModuleId, Site};

/// Older releases passed any configuration to any module.
const PASSED_PROVIDERS_CHECKED: Version = Version::new(1, 3, 0);

/// The aliases of one module. Each is known by its provider's source, since that may have several
/// local names.
struct Aliases<'a> {
    module: &'a Module,
    declared: FxHashSet<(SmolStr, SmolStr)>,
    /// What `configuration_aliases` lists.
    required: Vec<ProviderReference>,
    /// The references to aliases that are not declared, in source order.
    undeclared: Vec<ProviderReference>,
}

impl<'a> Aliases<'a> {
    fn of(module: &'a Module) -> Self {
        let required = module.configuration_aliases();
        let required: Vec<_> = required
            .filter(|alias| alias.name.alias.is_some())
            .collect();
        let configured = module.providers.iter().map(ProviderConfig::provider_name);
        let names = configured.chain(required.iter().map(|alias| alias.name.clone()));
        let mut aliases = Aliases {
            module,
            declared: names.filter_map(|name| identity(module, &name)).collect(),
            required,
            undeclared: Vec::new(),
        };
        let has_computed_alias = module.providers.iter().any(|provider| {
            provider.alias.is_none() && provider.declaration.argument("alias").is_some()
        });
        if !module.has_unread_declarations && !has_computed_alias {
            let used = provider_uses(module).filter(|used| !aliases.declares(&used.name));
            aliases.undeclared = used.collect();
        }
        aliases
    }

    /// A provider's default configuration needs no declaration.
    fn declares(&self, name: &ProviderName) -> bool {
        identity(self.module, name).is_none_or(|alias| self.declared.contains(&alias))
    }

    fn similar(&self, name: &ProviderName) -> Option<SmolStr> {
        let (source, alias) = identity(self.module, name)?;
        let siblings = self.declared.iter().filter(|(other, _)| *other == source);
        closest(&alias, siblings.map(|(_, alias)| alias.as_str())).map(SmolStr::new)
    }
}

fn identity(module: &Module, name: &ProviderName) -> Option<(SmolStr, SmolStr)> {
    let alias = name.alias.clone()?;
    Some((source_of(module, &name.local_name), alias))
}

/// The `provider` arguments, and the right-hand sides of `providers`.
fn provider_uses(module: &Module) -> impl Iterator<Item = ProviderReference> {
    let resources = module.resources.iter();
    let chosen =
        resources.filter_map(|resource| module.provider_reference(resource.provider_argument?));
    let calls = module.calls.iter();
    let passed = calls
        .filter_map(|call| module.passed_providers(call))
        .flatten();
    chosen.chain(passed.map(|passed| passed.in_caller))
}

/// An empty block only says that the module expects a configuration.
fn is_configured(provider: &ProviderConfig) -> bool {
    provider.is_configured() || provider.declaration.argument("version").is_some()
}

impl Checker<'_> {
    pub(super) fn check_providers(&mut self) {
        let module = self.module;
        self.check_undeclared_aliases();
        self.check_provider_keys();
        let mut callee_aliases = FxHashMap::default();
        let mut own_providers = FxHashMap::default();
        for (call, callee) in module.calls.iter().zip(&self.program.unit(self.id).callees) {
            let Some(callee) = callee.module() else {
                continue;
            };
            if let Some((meta_argument, value)) = repeating_argument(module, call)
                && let Some(block) = *own_providers
                    .entry(callee)
                    .or_insert_with(|| self.first_own_provider(callee))
            {
                let fault = ProviderFault::OwnProvider {
                    meta_argument,
                    block,
                };
                self.reject_provider(value, fault);
            }
            let aliases = callee_aliases
                .entry(callee)
                .or_insert_with(|| Aliases::of(self.program.module(callee)));
            if let Some(passed) = module.passed_providers(call)
                && !module.has_unread_declarations
            {
                self.check_call(call, &passed, callee, aliases);
            }
        }
    }

    fn reject_provider(&mut self, at: impl Into<Anchor>, fault: ProviderFault) {
        self.raise(at, Problem::Provider(fault), Evidence::AlwaysFails);
    }

    /// A caller can pass an alias that is not declared, so in a called module each call is checked.
    fn check_undeclared_aliases(&mut self) {
        let aliases = Aliases::of(self.module);
        if aliases.undeclared.is_empty() || !self.program.calls_to(self.id).is_empty() {
            return;
        }
        let mut first_uses = FxHashMap::default();
        for used in &aliases.undeclared {
            let index = *first_uses.entry(&used.name).or_insert(self.events.len());
            let site = self.site(used.expr);
            if let Some(first) = self.events.get_mut(index) {
                first.repeats.push(site);
                continue;
            }
            let suggestion = aliases.similar(&used.name);
            let providers = self.module.providers.iter();
            let mut siblings = providers.filter(|provider| provider.name == used.name.local_name);
            // With only empty blocks, the module may be a library whose callers pass the alias.
            let evidence = if siblings.clone().any(is_configured) {
                Evidence::AlwaysFails
            } else if siblings.next().is_some()
                || suggestion.is_some()
                || self.module.backends().next().is_some()
            {
                Evidence::FailsSometimes(Circumstance::Inputs)
            } else {
                Evidence::MayBeIntended
            };
            let name = used.name.clone();
            let fault = ProviderFault::UndeclaredAlias { name, suggestion };
            self.raise(used.expr, Problem::Provider(fault), evidence);
        }
    }

    fn check_provider_keys(&mut self) {
        let module = self.module;
        let blocks = module
            .providers
            .iter()
            .filter(|provider| provider.alias.is_some());
        let repeated: FxHashMap<ProviderName, bool> = blocks
            .map(|provider| {
                let is_repeated = matches!(provider.repetition, Repetition::ForEach(_));
                (provider.provider_name(), is_repeated)
            })
            .collect();
        if repeated.is_empty() || module.has_unread_declarations {
            return;
        }
        for used in provider_uses(module) {
            if let Some(&is_needed) = repeated.get(&used.name)
                && is_needed != used.has_key
            {
                let name = used.name;
                self.reject_provider(used.expr, ProviderFault::InstanceKey { name, is_needed });
            }
        }
    }

    /// The first configured provider in a module, or in any module under it.
    fn first_own_provider(&self, top: ModuleId) -> Option<Site> {
        let mut seen = FxHashSet::default();
        let mut pending = vec![top];
        while let Some(id) = pending.pop() {
            let providers = &self.program.module(id).providers;
            if let Some(provider) = providers.iter().find(|provider| is_configured(provider)) {
                return Some(site_in(id, provider.declaration.header()));
            }
            let callees = self.program.unit(id).called_modules();
            pending.extend(callees.filter(|callee| seen.insert(*callee)));
        }
        None
    }

    fn check_call(
        &mut self,
        call: &Call,
        passed: &[PassedProvider],
        callee: ModuleId,
        aliases: &Aliases,
    ) {
        let called = aliases.module;
        if called.has_unread_declarations {
            return;
        }
        let configuration = |name: &ProviderName| {
            let mut providers = called.providers.iter();
            providers.find(|provider| provider.provider_name() == *name && is_configured(provider))
        };
        let mut given: FxHashSet<_> = passed
            .iter()
            .filter_map(|entry| identity(called, &entry.in_callee.name))
            .collect();
        let is_strict = self
            .module
            .settings
            .required_version
            .allows_from(PASSED_PROVIDERS_CHECKED);
        for entry in passed.iter().filter(|_| is_strict) {
            let name = entry.in_callee.name.clone();
            let source = source_of(called, &name.local_name);
            let fault = if let Some(provider) = configuration(&name) {
                let block = site_in(callee, provider.declaration.header());
                ProviderFault::AlreadyConfigured { name, block }
            } else if let Some(given) = self.other_source(entry, &source) {
                ProviderFault::OtherProvider {
                    wanted: source,
                    given,
                }
            } else if !aliases.declares(&name) && !source.starts_with("hashicorp/") {
                // Terraform guesses at its own providers, with only a warning.
                let suggestion = aliases.similar(&name);
                given.extend(suggestion.clone().map(|alias| (source, alias)));
                ProviderFault::NotAccepted { name, suggestion }
            } else {
                continue;
            };
            self.reject_provider(entry.in_callee.expr, fault);
        }
        for needed in aliases.required.iter().chain(&aliases.undeclared) {
            let is_new = identity(called, &needed.name).is_some_and(|alias| given.insert(alias));
            if is_new && configuration(&needed.name).is_none() {
                let fault = ProviderFault::NotPassed {
                    name: needed.name.clone(),
                    needed: site_in(callee, needed.expr),
                };
                self.reject_provider(call.declaration.header(), fault);
            }
        }
    }

    /// The source of what is passed, if that is surely not the provider that is `wanted`.
    fn other_source(&self, entry: &PassedProvider, wanted: &str) -> Option<SmolStr> {
        let given = source_of(self.module, &entry.in_caller.name.local_name);
        // Terraform goes by the caller's own provider of the name on the left, if it has one.
        let left = &entry.in_callee.name;
        let required = &self.module.settings.required_providers;
        let has_namesake = left.alias.is_none()
            && required
                .iter()
                .any(|provider| provider.local_name == left.local_name)
            && source_of(self.module, &left.local_name) == wanted;
        (given != wanted && !has_namesake).then_some(given)
    }
}

/// What makes a call unfit for a module with its own provider.
fn repeating_argument(
    module: &Module,
    call: &Call,
) -> Option<(&'static str, tflint_module::ExprRef)> {
    match call.repetition {
        Repetition::Count(value) => Some(("count", value)),
        Repetition::ForEach(value) => Some(("for_each", value)),
        Repetition::Enabled(value) => Some(("enabled", value)),
        Repetition::Single => {
            let list = call.depends_on?;
            module.list_items(list).next().map(|_| ("depends_on", list))
        }
    }
}
