//! The `variables` blocks of a test file and of its runs.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use tflint_infer::{Evidence, ModuleId, Worded};
use tflint_module::{Argument, BlockRef, ExprRef, Module, Variable, closest};
use tflint_parser::{Expr, Tree};

use crate::check::{Checker, FILE, Given, blocks_named};
use crate::names::{Visible, unknown};

const RULE: &str = "unknown_input";

pub(crate) fn read_variables(test: &Module) -> FxHashSet<&SmolStr> {
    let tree = &test.file(FILE).tree;
    let exprs = tree.exprs();
    exprs
        .filter_map(|(_, expr)| variable_read(tree, expr))
        .collect()
}

fn variable_read<'t>(tree: &'t Tree, expr: &'t Expr) -> Option<&'t SmolStr> {
    let Expr::Attribute { base, name } = expr else {
        return None;
    };
    matches!(tree.expr(*base), Expr::Name(root) if root == "var").then_some(&name.text)
}

fn is_secret(variable: &Variable) -> bool {
    variable.sensitive || variable.ephemeral
}

/// A name that none of the modules declares may be meant for a secret, unless it is a slip of a plain one.
fn may_be_secret(modules: &[&Module], name: &str) -> bool {
    !modules.iter().any(|module| {
        let names = module
            .variables
            .iter()
            .map(|variable| variable.name.as_str());
        let meant = module
            .variable_id(name)
            .or_else(|| module.variable_id(closest(name, names)?));
        meant.is_some_and(|id| !is_secret(&module[id]))
    })
}

fn arguments_of(blocks: impl Iterator<Item = BlockRef>) -> Vec<Argument> {
    let arguments = |block: BlockRef| block.arguments().collect::<Vec<_>>();
    blocks.flat_map(arguments).collect()
}

impl Checker<'_> {
    pub fn read_shared_variables(&mut self) {
        let arguments = arguments_of(blocks_named(self.test, "variables"));
        // One that is read before it is written is not known yet.
        for argument in &arguments {
            self.share(argument.clone(), unknown());
        }
        for argument in arguments {
            let value = self.evaluate(argument.value, Visible::SharedVariables);
            self.share(argument, value);
        }
    }

    fn share(&mut self, argument: Argument, value: tflint_types::Value) {
        self.shared
            .insert(argument.name.clone(), Given { argument, value });
    }

    pub fn run_variables(&mut self, run: &BlockRef) -> FxHashMap<SmolStr, Given> {
        let arguments = arguments_of(run.nested("variables"));
        let names: Vec<SmolStr> = arguments
            .iter()
            .map(|argument| argument.name.clone())
            .collect();
        let mut own = FxHashMap::default();
        for argument in arguments {
            let value = self.evaluate(argument.value, Visible::RunVariables(&names));
            own.insert(argument.name.clone(), Given { argument, value });
        }
        own
    }

    /// Terraform only warns, so the run passes without testing what it is meant to.
    pub fn check_run_names(&mut self, own: &FxHashMap<SmolStr, Given>, module: &Module) {
        for (name, given) in own {
            if module.variable_id(name).is_some()
                || module.has_unread_declarations
                || self.read_variables.contains(name)
            {
                continue;
            }
            let declared = module.variables.iter().map(|variable| &variable.name);
            let unset = declared.filter(|other| !own.contains_key(*other));
            let meant = closest(name, unset.map(SmolStr::as_str));
            let message = format!("the module that this run tests has no variable `{name}`");
            let problem = Worded::new(RULE, given.argument.name_place().into(), message)
                .with_evidence(Evidence::ChangesData)
                .with_note("Terraform ignores the value, so the run does not test it.")
                .with_help("correct the name, or remove the value");
            self.report(problem.misspelt(name, meant));
        }
    }

    /// `targets` has the module of each run. Any of them may take one of the file's variables.
    pub fn check_shared_names(&mut self, targets: &[Option<ModuleId>]) {
        let known: FxHashSet<ModuleId> = targets.iter().flatten().copied().collect();
        let modules: Vec<&Module> = known.iter().map(|id| self.program.module(*id)).collect();
        let is_sure = !modules.is_empty()
            && self.is_whole()
            && targets.iter().all(Option::is_some)
            && modules.iter().all(|module| !module.has_unread_declarations);
        for argument in arguments_of(blocks_named(self.test, "variables")) {
            let name = &argument.name;
            let place = self.test.place(argument.value);
            let whole = tflint_module::Place {
                span: argument.name_span.cover(place.span),
                ..place
            };
            self.effects
                .flows
                .uses
                .extend(known.iter().map(|id| (whole, *id)));
            if modules
                .iter()
                .any(|module| module.variable_id(name).is_some())
            {
                continue;
            }
            let is_read = self.read_variables.contains(name);
            if !is_read && may_be_secret(&modules, name) {
                self.hide(argument.value);
            }
            if is_read || !is_sure {
                continue;
            }
            let declared = modules.iter().flat_map(|module| &module.variables);
            let unset = declared.filter(|variable| !self.shared.contains_key(&variable.name));
            let meant = closest(name, unset.map(|variable| variable.name.as_str()));
            let evidence = match meant {
                Some(_) => Evidence::ChangesData,
                None => Evidence::MayBeIntended,
            };
            let message = format!("no module that this file tests has a variable `{name}`");
            let problem = Worded::new(RULE, argument.name_place().into(), message)
                .with_evidence(evidence)
                .with_help("correct the name, or remove the value");
            self.report(problem.misspelt(name, meant));
        }
    }

    pub fn hide_secrets(&mut self, own: &FxHashMap<SmolStr, Given>, module: Option<&Module>) {
        let own = own
            .iter()
            .filter(|(name, _)| may_be_secret(module.as_slice(), name));
        let shared = self.shared.iter().filter(|(name, _)| match module {
            Some(module) => module
                .variable_id(name)
                .is_some_and(|id| is_secret(&module[id])),
            None => true,
        });
        let secrets: Vec<ExprRef> = own
            .chain(shared)
            .map(|(_, given)| given.argument.value)
            .collect();
        for secret in secrets {
            self.hide(secret);
        }
    }

    /// Hides the text of a value, and of the file's variables that it is made of.
    fn hide(&mut self, secret: ExprRef) {
        let tree = &self.test.file(FILE).tree;
        if self.hidden.insert(secret) {
            self.effects.flows.secrets.push(secret);
        } else {
            return;
        }
        let mut pending = vec![secret];
        while let Some(at) = pending.pop() {
            let expr = tree.expr(at.id);
            expr.for_each_child(&mut |child| pending.push(at.with(child)));
            let source = variable_read(tree, expr).and_then(|name| self.shared.get(name));
            if let Some(source) = source.map(|given| given.argument.value)
                && self.hidden.insert(source)
            {
                self.effects.flows.secrets.push(source);
                pending.push(source);
            }
        }
    }
}
