//! `import` blocks.

use rustc_hash::FxHashMap;
use tflint_module::{
    BlockRef, Dialect, ExprRef, InstanceKey, Repetition, ResourceMode, StateAddress, Version,
};
use tflint_types::Value;

use super::{AddressFault, AddressUse, Checker, site_in};
use crate::eval::{Evaluator, Reach};
use crate::event::Evidence;
use crate::expansion::{Existence, Expansion, Extent};
use crate::problem::{Problem, Role};

/// Of an import's `for_each`, no more elements than this are checked one by one.
const MAX_IMPORTED: usize = 10_000;
/// Up to this release of Terraform, an `import` in a called module is known to be an error.
const LAST_TO_REJECT_NESTED: Version = Version::new(1, 10, 0);

const USAGE: AddressUse = AddressUse::Import;

impl Checker<'_> {
    pub(super) fn check_imports(&mut self, expansion: &mut Expansion) {
        let mut first_imports = FxHashMap::default();
        for block in self.module.other_blocks_named("import") {
            let Some(to) = block.argument("to") else {
                continue;
            };
            let Some(address) = self.read_target(block, to) else {
                continue;
            };
            if address.is_static() {
                let first = *first_imports.entry(address.clone()).or_insert(to);
                if first != to {
                    let first = self.site(first);
                    self.reject_address(to, USAGE, AddressFault::Repeated { address, first });
                    continue;
                }
            }
            if let Some(provider) = block.argument("provider")
                && address.segments.len() > 1
            {
                self.reject_address(provider, USAGE, AddressFault::ProviderForCallee);
            }
            self.check_target(block, to, &address, expansion);
        }
    }

    fn read_target(&mut self, block: &BlockRef, to: ExprRef) -> Option<StateAddress> {
        let address = self.read_address(to, USAGE)?;
        if address.mode() != Some(ResourceMode::Managed) {
            self.reject_address(to, USAGE, AddressFault::WrongKind);
            return None;
        }
        let is_terraform = self.module.dialect == Dialect::Terraform;
        if is_terraform && !address.is_static() && block.argument("for_each").is_none() {
            let problem = Problem::Address {
                usage: USAGE,
                fault: AddressFault::ComputedKey,
            };
            self.raise(to, problem, Evidence::FailsOnTerraform);
        }
        Some(address)
    }

    fn check_target(
        &mut self,
        block: &BlockRef,
        to: ExprRef,
        address: &StateAddress,
        expansion: &mut Expansion,
    ) {
        let imported = expansion.with_evaluator(|evaluator| evaluator.imported(block, to, address));
        let instances = imported.into_iter().flatten();
        let instances = instances.map(|instance| (instance, Extent::Instance));
        for (target, extent) in [(address.clone(), Extent::Configuration)]
            .into_iter()
            .chain(instances)
        {
            if let Existence::Missing { segment, absence } = expansion.find(&target, extent) {
                let fault = self.missing(&target, segment, absence);
                return self.reject_address(to, USAGE, fault);
            }
        }
    }

    pub(super) fn check_imports_of_callees(&mut self) {
        let required = &self.module.settings.required_version;
        if self.module.dialect == Dialect::Terraform && required.allows_from(LAST_TO_REJECT_NESTED)
        {
            return;
        }
        let callees = &self.program.unit(self.id).callees;
        for (call, callee) in self.module.calls.iter().zip(callees) {
            let Some(callee) = callee.module() else {
                continue;
            };
            if let Some(block) = self
                .program
                .module(callee)
                .other_blocks_named("import")
                .next()
            {
                let import = site_in(callee, block.header());
                let header = call.declaration.header();
                self.reject_address(header, USAGE, AddressFault::InCallee { import });
            }
        }
    }
}

impl Evaluator<'_, '_> {
    /// The instances that the block surely imports, with the keys that are known filled in.
    fn imported(
        &mut self,
        block: &BlockRef,
        to: ExprRef,
        address: &StateAddress,
    ) -> Vec<StateAddress> {
        let Some(for_each) = block.argument("for_each") else {
            return vec![self.with_known_keys(to, address)];
        };
        let collection = self.evaluate(for_each);
        let rounds = self.elements(for_each.id, &collection, MAX_IMPORTED, Role::Collection);
        let mut imported = Vec::new();
        for round in rounds.into_iter().flatten() {
            if round.reach == Reach::Sure {
                self.scope.clear();
                self.enter_instance(Repetition::ForEach(for_each), &round);
                imported.push(self.with_known_keys(to, address));
            }
        }
        imported
    }

    fn with_known_keys(&mut self, to: ExprRef, address: &StateAddress) -> StateAddress {
        let mut address = address.clone();
        for segment in &mut address.segments {
            if let Some(InstanceKey::Computed(id)) = segment.key
                && let Some(key) = instance_key(&self.evaluate(to.with(id)))
            {
                segment.key = Some(key);
            }
        }
        address
    }
}

fn instance_key(value: &Value) -> Option<InstanceKey> {
    if value.holds_secret() {
        return None;
    }
    if let Some(name) = value.as_str() {
        return Some(InstanceKey::Name(name.clone()));
    }
    let index = value.as_number()?.to_i64()?;
    Some(InstanceKey::Index(index.try_into().ok()?))
}
