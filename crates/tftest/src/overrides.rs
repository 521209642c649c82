//! Providers, mocks and overrides.

use rustc_hash::FxHashSet;
use tflint_infer::{Absence, Evidence, Existence, Expansion, Extent, ModuleId, Worded};
use tflint_module::{
    BlockRef, Dialect, ExprRef, Module, ProviderName, ResourceMode, StateAddress, closest,
};
use tflint_parser::{Block, Expr};

use crate::check::{Checker, FILE, blocks_named};

const KINDS: [&str; 3] = ["override_resource", "override_data", "override_module"];

/// What the mocks and overrides that apply to a run do, taken together.
#[derive(Clone, Copy, Default)]
pub(crate) struct Overrides {
    pub exist: bool,
    pub replace_modules: bool,
    /// Some of them have `override_during`, or come from a file that may.
    choose_their_time: bool,
}

impl Overrides {
    pub fn of_file(test: &Module) -> Overrides {
        let blocks = test.file(FILE).tree.body.blocks.iter();
        let outside_runs = blocks.filter(|block| block.kind.text != "run");
        outside_runs.fold(Overrides::default(), |all, block| {
            all.and(Overrides::of_block(block))
        })
    }

    pub fn of_run(run: &BlockRef) -> Overrides {
        Overrides::of_block(&run.block)
    }

    fn of_block(block: &Block) -> Overrides {
        let kind = block.kind.text.as_str();
        let is_mock = kind == "mock_provider";
        let own = Overrides {
            exist: is_mock || KINDS.contains(&kind),
            replace_modules: kind == "override_module",
            choose_their_time: block.body.attribute("override_during").is_some()
                || is_mock && block.body.attribute("source").is_some(),
        };
        let nested = block.body.blocks.iter();
        nested.fold(own, |all, nested| all.and(Overrides::of_block(nested)))
    }

    pub fn and(self, other: Overrides) -> Overrides {
        Overrides {
            exist: self.exist || other.exist,
            replace_modules: self.replace_modules || other.replace_modules,
            choose_their_time: self.choose_their_time || other.choose_their_time,
        }
    }

    /// Terraform waits for apply unless it is told otherwise. OpenTofu never waits.
    pub fn may_act_on_plan(self, test: &Module) -> bool {
        self.choose_their_time || self.exist && test.dialect == Dialect::OpenTofu
    }
}

impl Checker<'_> {
    /// Those at the top of the file serve every run, so they need to fit only one.
    pub fn check_shared_overrides(&mut self, targets: &[Option<ModuleId>]) {
        let modules: Option<FxHashSet<ModuleId>> = targets.iter().copied().collect();
        let mut modules = Vec::from_iter(modules.unwrap_or_default());
        modules.sort_unstable();
        for kind in KINDS {
            for block in blocks_named(self.test, kind) {
                self.check_override(&block, &modules);
            }
        }
        for mock in blocks_named(self.test, "mock_provider") {
            self.check_overrides(&mock, &modules);
        }
    }

    pub fn check_overrides(&mut self, holder: &BlockRef, modules: &[ModuleId]) {
        for block in KINDS.into_iter().flat_map(|kind| holder.nested(kind)) {
            self.check_override(&block, modules);
        }
    }

    fn check_override(&mut self, block: &BlockRef, modules: &[ModuleId]) {
        let Some(target) = block.argument("target") else {
            return;
        };
        let place = self.test.place(target);
        self.effects
            .flows
            .uses
            .extend(modules.iter().map(|id| (place, *id)));
        let kind = block.block.kind.text.as_str();
        let (mode, noun) = match kind {
            "override_resource" => (Some(ResourceMode::Managed), "a managed resource"),
            "override_data" => (Some(ResourceMode::Data), "a data source"),
            _ => (None, "a module"),
        };
        let problem = |message| Worded::new("invalid_address", target.into(), message);
        let address = match StateAddress::read(self.test, target) {
            Ok(address) if address.mode() == mode => address,
            _ if matches!(self.test.expr(target), Expr::Missing | Expr::String(_)) => return,
            // OpenTofu takes a splat for all instances.
            Err(_) if self.holds_splat(target) => return,
            _ => {
                return self.report(problem(format!(
                    "the target of `{kind}` must be the address of {noun}"
                )));
            }
        };
        let is_undeclared = |id: &ModuleId| {
            let found = Expansion::as_given(self.program, *id)
                .map(|mut expansion| expansion.find(&address, Extent::Configuration));
            matches!(
                found,
                Some(Existence::Missing {
                    absence: Absence::Undeclared(_),
                    ..
                })
            )
        };
        if !modules.is_empty() && modules.iter().all(is_undeclared) {
            let message = format!("`{address}` is not declared, so this overrides nothing");
            let problem = problem(message).with_evidence(Evidence::NeverWorks);
            self.report(problem.with_help("correct the address, or remove the block"));
        }
    }

    fn holds_splat(&self, at: ExprRef) -> bool {
        match self.test.expr(at) {
            Expr::Attribute { base, .. } | Expr::Index { base, .. } => {
                self.holds_splat(at.with(*base))
            }
            other => matches!(other, Expr::Splat { .. }),
        }
    }

    /// A run can pass on only the aliases that the file configures or mocks.
    pub fn check_passed_providers(&mut self, run: &BlockRef) {
        let Some(map) = run.argument("providers").filter(|_| self.is_whole()) else {
            return;
        };
        let Expr::Object(items) = self.test.expr(map) else {
            return;
        };
        for item in items {
            let Some(passed) = self.test.provider_reference(map.with(item.value)) else {
                continue;
            };
            let Some(alias) = passed
                .name
                .alias
                .as_ref()
                .filter(|_| !self.providers.contains(&passed.name))
            else {
                continue;
            };
            let siblings = self
                .providers
                .iter()
                .filter(|other| other.local_name == passed.name.local_name);
            let meant = closest(alias, siblings.filter_map(|other| other.alias.as_deref()));
            let message = format!("this file has no provider configuration `{}`", passed.name);
            let problem = Worded::new("provider_configuration", passed.expr.into(), message)
                .with_help("add a `provider` or a `mock_provider` block with this `alias`")
                .misspelt(alias, meant);
            self.report(problem);
        }
    }
}

pub(crate) fn provider_names(test: &Module) -> FxHashSet<ProviderName> {
    let blocks = blocks_named(test, "provider").chain(blocks_named(test, "mock_provider"));
    let name = |block: BlockRef| ProviderName {
        local_name: block.label(0),
        alias: match block.argument("alias").map(|alias| test.expr(alias)) {
            Some(Expr::String(alias)) => Some(alias.clone()),
            _ => None,
        },
    };
    blocks.map(name).collect()
}
