//! Walks a module's declarations, those that use a value before the one that makes it.

use std::mem::{replace, take};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use tflint_module::{
    Call, Condition, ExprRef, FileId, FileRole, LocalId, Module, Repetition, Resource, Suggester,
};
use tflint_parser::{Block, Body, Expr};
use tflint_schemas::Block as Schema;
use tflint_types::Type;

use super::tree::{Budget, Demand, Form, Reach, Read};
use crate::analysis::Analysis;
use crate::event::Event;
use crate::graph::{DynamicBlock, Reference};
use crate::problem::VariableRef;
use crate::program::Program;
use crate::site::{ModuleId, Site};

/// The parts of demands that may be copied: this many, and so many more for each expression.
const BASE_BUDGET: usize = 100_000;
const BUDGET_PER_EXPRESSION: usize = 32;

pub(super) struct Walker<'a> {
    program: &'a Program<'a>,
    id: ModuleId,
    pub module: &'a Module,
    pub analysis: &'a Analysis,
    pub budget: &'a Budget,
    variables: Vec<Demand>,
    locals: Vec<Demand>,
    /// The loop variables, iterators and `each` that are in scope, the innermost last.
    bindings: Vec<Binding>,
    /// What lies between the declaration and the expression, the innermost last.
    conditions: Vec<Reach>,
    /// The references to variables and locals that have been told of their use.
    visited: FxHashSet<ExprRef>,
    /// Whether the expression is written in the argument of a module call.
    pub is_in_argument: bool,
    pub suggester: Suggester,
    pub events: Vec<Event>,
}

struct Binding {
    name: SmolStr,
    demand: Demand,
    /// How many conditions hold whenever it has a value.
    conditions: usize,
}

/// The demand on each variable, and the keys that nothing reads. `None` if that would take too long.
pub(super) fn walk(
    program: &Program,
    id: ModuleId,
    analysis: &Analysis,
) -> Option<(Vec<Demand>, Vec<Event>)> {
    let module = &*analysis.module;
    let expressions: usize = module.files.iter().map(|file| file.tree.expr_count()).sum();
    let budget = Budget::new(BASE_BUDGET + BUDGET_PER_EXPRESSION * expressions);
    let mut walker = Walker {
        program,
        id,
        module,
        analysis,
        budget: &budget,
        variables: vec![Demand::default(); module.variables.len()],
        locals: vec![Demand::default(); module.locals.len()],
        bindings: Vec::new(),
        conditions: Vec::new(),
        visited: FxHashSet::default(),
        is_in_argument: false,
        suggester: Suggester::default(),
        events: Vec::new(),
    };
    walker.blocks();
    walker.locals()?;
    walker.values_of_variables();
    (!budget.is_spent()).then_some((walker.variables, walker.events))
}

impl<'a> Walker<'a> {
    pub fn site(&self, at: ExprRef) -> Site {
        Site {
            module: self.id,
            anchor: at.into(),
        }
    }

    /// The demand on a value that must have this form here, and of which nothing else is asked.
    pub fn need(&self, form: Form, at: ExprRef) -> Demand {
        Demand::default().needing(form, Reach::Sure, self.site(at))
    }

    pub fn visit_as(&mut self, at: ExprRef, ty: Type) {
        let demand = if ty.has_dynamic() || ty.has_unknown() {
            Demand::whole()
        } else {
            self.need(Form::Typed(ty, None), at)
        };
        self.visit(at, &demand);
    }

    pub fn under(&mut self, condition: Reach, work: impl FnOnce(&mut Self)) {
        self.conditions.push(condition);
        work(self);
        self.conditions.pop();
    }

    /// Does `work` once for each of something, with the names in scope. Returns the demand on the last.
    pub fn for_each(&mut self, names: &[&SmolStr], work: impl FnOnce(&mut Self)) -> Demand {
        let outer = self.bindings.len();
        self.conditions.push(Reach::Repeated);
        for name in names {
            self.bindings.push(Binding {
                name: (*name).clone(),
                demand: Demand::default(),
                conditions: self.conditions.len(),
            });
        }
        work(self);
        self.conditions.pop();
        let last = self.bindings.drain(outer..).next_back();
        last.map(|binding| binding.demand).unwrap_or_default()
    }

    /// `demand` is that on the part which `reads` lead to.
    pub fn use_reference(
        &mut self,
        at: ExprRef,
        reference: Reference,
        reads: &[Read],
        demand: &Demand,
    ) {
        let (target, outer_conditions) = match (reference, self.module.expr(at)) {
            (Reference::Variable(id), _) => (&mut self.variables[id.index()], 0),
            (Reference::Local(id), _) => (&mut self.locals[id.index()], 0),
            (Reference::LoopVariable { .. } | Reference::Instance, Expr::Name(name)) => {
                match self
                    .bindings
                    .iter_mut()
                    .rfind(|binding| binding.name == *name)
                {
                    Some(binding) => (&mut binding.demand, binding.conditions),
                    None => return,
                }
            }
            _ => return,
        };
        let reach = self.conditions[outer_conditions..].iter().max();
        target.absorb_at(reads, demand, *reach.unwrap_or(&Reach::Sure), self.budget);
        if matches!(reference, Reference::Variable(_) | Reference::Local(_)) {
            self.visited.insert(at);
        }
    }

    /// The element under a splat has no name, so it gets one that no loop variable can have.
    pub fn use_splat_item(&mut self, demand: &Demand) {
        if let Some(binding) = self
            .bindings
            .iter_mut()
            .rfind(|binding| binding.name.is_empty())
        {
            binding.demand.absorb(demand, Reach::Sure, self.budget);
        }
    }

    fn blocks(&mut self) {
        let module = self.module;
        for output in &module.outputs {
            if let Some(value) = output.value {
                self.visit(value, &Demand::whole());
            }
            self.checks(&output.preconditions);
        }
        for variable in &module.variables {
            self.checks(&variable.validations);
        }
        for resource in &module.resources {
            self.repeated(resource.repetition, |walker| walker.resource(resource));
        }
        for (call, callee) in module.calls.iter().zip(&self.program.unit(self.id).callees) {
            self.repeated(call.repetition, |walker| walker.call(call, callee.module()));
        }
        for provider in &module.providers {
            let declaration = &provider.declaration;
            self.body(declaration.file, &declaration.block.body, None);
        }
    }

    fn checks(&mut self, conditions: &[Condition]) {
        for check in conditions {
            self.visit_as(check.condition, Type::Bool);
            if let Some(message) = check.error_message {
                self.under(Reach::Guarded, |walker| {
                    walker.visit_as(message, Type::String)
                });
            }
        }
    }

    fn repeated(&mut self, repetition: Repetition, work: impl FnOnce(&mut Self)) {
        match repetition {
            Repetition::Single => work(self),
            Repetition::Count(count) => {
                self.under(Reach::Repeated, work);
                self.visit_as(count, Type::Number);
            }
            Repetition::Enabled(flag) => {
                self.under(Reach::Repeated, work);
                self.visit_as(flag, Type::Bool);
            }
            Repetition::ForEach(collection) => {
                let each = self.for_each(&[&"each".into()], work);
                let mut demand = self.iteration(&each, collection);
                let site = self.site(collection);
                if matches!(self.module.expr(collection), Expr::Call(call) if call.name.text == "toset")
                {
                    let element = Arc::unwrap_or_clone(demand.element.take().unwrap_or_default());
                    demand.element = Some(Arc::new(element.needing(
                        Form::Primitive,
                        Reach::Sure,
                        site,
                    )));
                }
                // A set of strings would do as well.
                self.visit(
                    collection,
                    &demand.needing(Form::Mapping, Reach::Tolerated, site),
                );
            }
        }
    }

    /// The demand on a collection, from that of `each` or of a dynamic block's iterator.
    fn iteration(&self, iterator: &Demand, collection: ExprRef) -> Demand {
        let element = iterator.attribute("value", self.budget).into_owned();
        Demand::of_elements(element).needing(Form::Collection, Reach::Sure, self.site(collection))
    }

    fn resource(&mut self, resource: &Resource) {
        let schema = self.program.schema_of(self.id, resource);
        for argument in &resource.arguments {
            self.argument(&argument.name, argument.value, schema);
        }
        for nested in &resource.blocks {
            self.block(nested.file, &nested.block, schema);
        }
        for provisioning in &resource.provisioning {
            self.body(provisioning.file, &provisioning.block.body, None);
        }
        self.checks(&resource.preconditions);
        self.checks(&resource.postconditions);
    }

    fn argument(&mut self, name: &str, value: ExprRef, schema: Option<&Schema>) {
        let attribute = schema.and_then(|schema| schema.attribute(name));
        self.visit_as(
            value,
            attribute.map_or(Type::Dynamic, |attribute| attribute.ty.clone()),
        );
    }

    fn body(&mut self, file: FileId, body: &Body, schema: Option<&Schema>) {
        for attribute in &body.attributes {
            let id = attribute.value;
            self.argument(&attribute.name.text, ExprRef { file, id }, schema);
        }
        for block in &body.blocks {
            self.block(file, block, schema);
        }
    }

    /// `around` is the schema of the body that holds it.
    fn block(&mut self, file: FileId, block: &Block, around: Option<&Schema>) {
        let schema_of = |name: &str| Some(&*around?.nested(name)?.block);
        let dynamic = DynamicBlock::read(block, &self.module.file(file).tree);
        let Some(dynamic) = dynamic.filter(|_| block.kind.text == "dynamic") else {
            return self.body(file, &block.body, schema_of(&block.kind.text));
        };
        let iterator = self.for_each(&[dynamic.iterator], |walker| {
            walker.body(file, &dynamic.content.body, schema_of(&dynamic.label.text));
            if let Some(labels) = block.body.attribute("labels") {
                let id = labels.value;
                walker.visit(ExprRef { file, id }, &Demand::whole());
            }
        });
        let id = dynamic.for_each;
        let collection = ExprRef { file, id };
        self.visit(collection, &self.iteration(&iterator, collection));
    }

    fn call(&mut self, call: &Call, callee: Option<ModuleId>) {
        let callee = callee.and_then(|id| Some((id, self.program.analysis(id)?)));
        let was_in_argument = replace(&mut self.is_in_argument, true);
        for argument in &call.arguments {
            let receiver = callee.and_then(|(id, callee)| {
                let variable = callee.module.variable_id(&argument.name)?;
                let demand = self.program.demands(id)?.variables.get(variable.index());
                Some((callee.receiver(id, variable), demand))
            });
            let demand = match receiver {
                Some((receiver, demand)) => {
                    let whole = Demand::whole();
                    let variable = Arc::new(receiver.variable);
                    self.through(
                        receiver.constraint,
                        demand.unwrap_or(&whole),
                        &variable,
                        argument.value,
                    )
                }
                None => Demand::whole(),
            };
            self.visit(argument.value, &demand);
        }
        self.is_in_argument = was_in_argument;
    }

    /// The demand on an argument that is converted to `constraint` and then used in that way.
    fn through(
        &self,
        constraint: &Type,
        demand: &Demand,
        variable: &Arc<VariableRef>,
        argument: ExprRef,
    ) -> Demand {
        match constraint {
            _ if constraint.has_unknown() => Demand::whole(),
            _ if !constraint.has_dynamic() => self.need(
                Form::Typed(constraint.clone(), Some(variable.clone())),
                argument,
            ),
            Type::Object(attributes) => {
                // The conversion reports the keys that it drops, so here they count as seen.
                let mut converted = Demand::of_elements(Demand::default());
                for attribute in attributes.iter() {
                    let inner = demand.attribute(&attribute.name, self.budget);
                    let inner = self.through(&attribute.ty, &inner, variable, argument);
                    converted
                        .attributes
                        .insert(attribute.name.clone(), Arc::new(inner));
                }
                converted
            }
            Type::Tuple(_) => Demand::whole(),
            _ => match constraint
                .element()
                .filter(|element| **element != Type::Dynamic)
            {
                Some(element) => Demand::of_elements(self.through(
                    element,
                    &demand.any_part(self.budget),
                    variable,
                    argument,
                )),
                None => demand.weakened(Reach::Sure, self.budget),
            },
        }
    }

    /// Each once all that refer to it are done. `None` if some depend on one another.
    fn locals(&mut self) -> Option<()> {
        let module = self.module;
        let mut dependencies = vec![Vec::new(); module.locals.len()];
        for (id, own) in module.local_ids().zip(&mut dependencies) {
            self.note_references(module[id].value, own);
        }
        for (at, reference) in self.analysis.references() {
            if matches!(reference, Reference::Variable(_) | Reference::Local(_))
                && !self.visited.contains(&at)
            {
                self.use_reference(at, reference, &[], &Demand::whole());
            }
        }
        let mut users = vec![0_usize; module.locals.len()];
        for dependency in dependencies.iter().flatten() {
            users[dependency.index()] += 1;
        }
        let mut ready: Vec<LocalId> = module
            .local_ids()
            .filter(|id| users[id.index()] == 0)
            .collect();
        while let Some(id) = ready.pop() {
            let demand = take(&mut self.locals[id.index()]);
            self.visit(module[id].value, &demand);
            for dependency in &dependencies[id.index()] {
                users[dependency.index()] -= 1;
                if users[dependency.index()] == 0 {
                    ready.push(*dependency);
                }
            }
        }
        users.iter().all(|count| *count == 0).then_some(())
    }

    /// Lists the locals that an expression refers to, and promises to visit all its references.
    fn note_references(&mut self, at: ExprRef, locals: &mut Vec<LocalId>) {
        match self.analysis.reference(at) {
            Some(reference @ (Reference::Variable(_) | Reference::Local(_))) => {
                self.visited.insert(at);
                if let Reference::Local(id) = reference {
                    locals.push(id);
                }
            }
            _ => self
                .module
                .expr(at)
                .for_each_child(&mut |child| self.note_references(at.with(child), locals)),
        }
    }

    /// The defaults and the tfvars of untyped variables, which may have keys that nothing reads.
    fn values_of_variables(&mut self) {
        let module = self.module;
        let mut given: Vec<_> = module
            .variable_ids()
            .filter_map(|id| Some((id, module[id].default?)))
            .collect();
        for file in module
            .file_ids()
            .filter(|file| module.file(*file).role == FileRole::Values)
        {
            for assignment in &module.file(file).tree.body.attributes {
                let id = assignment.value;
                given.extend(
                    module
                        .variable_id(&assignment.name.text)
                        .map(|variable| (variable, ExprRef { file, id })),
                );
            }
        }
        for (variable, value) in given {
            let receiver = self.analysis.receiver(self.id, variable);
            let is_secret = receiver.declaration.sensitive || receiver.declaration.ephemeral;
            if is_secret || !receiver.constraint.has_dynamic() || !has_keys(module, value) {
                continue;
            }
            let reader = Arc::new(receiver.variable);
            let mut demand = self.through(
                receiver.constraint,
                &self.variables[variable.index()],
                &reader,
                value,
            );
            if demand.fits(self.budget) {
                demand.set_reader(&reader);
                self.visit(value, &demand);
            }
        }
    }
}

/// Whether some object in the expression has a key.
fn has_keys(module: &Module, at: ExprRef) -> bool {
    let expr = module.expr(at);
    let mut found = matches!(expr, Expr::Object(items) if !items.is_empty());
    expr.for_each_child(&mut |child| found = found || has_keys(module, at.with(child)));
    found
}
