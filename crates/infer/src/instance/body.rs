//! The arguments and nested blocks of resources and providers, checked against a schema where there is one.

use smol_str::SmolStr;
use tflint_module::{Argument, BlockRef, ExprRef, FileId, Place, ProviderConfig, Repetition, Resource, closest};
use tflint_parser::{Block, FileKind};
use tflint_schemas::{self as schemas, Nesting, Usage};
use tflint_types::{Converter, Field, Reason, Rest, Value};

use super::repetition::{MAX_INSTANCES, gather};
use crate::eval::Evaluator;
use crate::event::{Evidence, ObserverKind};
use crate::plan::DynamicBlock;
use crate::problem::{Fault, Problem, Role, SchemaFault};
use crate::providers::{Trust, kind_of};

/// The schema of one body.
#[derive(Clone, Copy)]
struct Schema<'s> {
    block: &'s schemas::Block,
    trust: Trust,
    /// The resource type or the nested block's name.
    owner: &'s SmolStr,
    nature: Nature,
}

#[derive(Clone, Copy, PartialEq)]
enum Nature {
    Block,
    /// An attribute written as a block, whose schema does not say what is optional.
    AttributeAsBlock,
    /// A provider's settings, which may come from the environment or from a caller.
    Provider,
}

/// An argument as a body or a module's model holds it.
#[derive(Clone, Copy)]
struct Written<'w> {
    name: &'w SmolStr,
    name_place: Place,
    value: ExprRef,
}

impl<'a, 'p: 'a> Evaluator<'a, 'p> {
    fn schema_of(&self, resource: &'a Resource) -> Option<Schema<'a>> {
        let (provider, trust) = self.run.program.provider(self.id, &resource.provider).ok()?;
        let block = provider.block(kind_of(resource), &resource.type_name)?;
        Some(Schema { block, trust, owner: &resource.type_name, nature: Nature::Block })
    }

    fn instance_of(&self, resource: &'a Resource) -> Value {
        match self.schema_of(resource) {
            Some(Schema { block, trust: Trust::Exact, .. }) => block.value().clone(),
            Some(Schema { block, .. }) => block.open_value().clone(),
            None => Value::open_object(Vec::new(), Some(Rest::any_number_of(Value::unknown(Reason::NoSchema)))),
        }
    }

    pub(super) fn resource(&mut self, index: usize) -> Value {
        let resource = &self.module.resources[index];
        let instance = self.instance_of(resource);
        if let Repetition::Single = resource.repetition {
            return instance;
        }
        let argument = self.values[self.plan.repetition(index).index()].as_ref();
        let rounds = self.rounds(resource.repetition, argument);
        gather(resource.repetition, argument, rounds.into_iter().map(|round| (round, instance.clone())).collect())
    }

    pub(super) fn resource_body(&mut self, index: usize) {
        let resource = &self.module.resources[index];
        let schema = self.schema_of(resource);
        if schema.is_none() {
            self.check_type_name(resource);
        }
        let argument = self.values[self.plan.repetition(index).index()].as_ref();
        let rounds = self.rounds(resource.repetition, argument);
        self.for_each_round(rounds, |this, round| {
            this.enter_instance(resource.repetition, &round);
            if !this.conditions_may_hold(&resource.preconditions) {
                return;
            }
            this.contents(resource.declaration.header(), &resource.arguments, &resource.blocks, schema);
            if !resource.postconditions.is_empty() || !resource.provisioning.is_empty() {
                this.scope.push((SmolStr::new_inline("self"), this.instance_of(resource)));
                this.conditions_may_hold(&resource.postconditions);
                resource.provisioning.iter().for_each(|it| this.block_body(it.file, &it.block, None));
            }
        });
    }

    fn check_type_name(&mut self, resource: &Resource) {
        if let Ok((provider, trust)) = self.run.program.provider(self.id, &resource.provider)
            && self.checks_names()
            && let Some(label) = resource.declaration.block.labels.first()
        {
            let suggestion = closest(&resource.type_name, provider.type_names(kind_of(resource))).map(SmolStr::new);
            let place = Place { file: resource.declaration.file, span: label.span };
            if trust == Trust::Exact || (suggestion.is_some() && trust != Trust::Subset) {
                let fault = SchemaFault::UnknownType { suggestion };
                let problem =
                    Problem::Schema { owner: provider.source.clone(), name: resource.type_name.clone(), fault };
                self.raise_at(place, problem, evidence_for(trust));
            }
        }
    }

    pub(super) fn provider_body(&mut self, config: &'a ProviderConfig) {
        let schema = self.run.program.provider(self.id, &config.name).ok().and_then(|(provider, trust)| {
            Some(Schema { block: provider.configuration()?, trust, owner: &config.name, nature: Nature::Provider })
        });
        let argument = self.repetition(config.repetition);
        let rounds = self.rounds(config.repetition, argument.as_ref());
        self.for_each_round(rounds, |this, round| {
            this.enter_instance(config.repetition, &round);
            this.contents(config.declaration.header(), &config.arguments, &config.blocks, schema);
        });
    }

    pub(super) fn other_block(&mut self, it: &BlockRef) {
        let at = |id| ExprRef { file: it.file, id };
        let body = &it.block.body;
        for condition in body.blocks_named("assert").filter_map(|assert| assert.body.attribute("condition")) {
            self.condition(at(condition.value));
        }
        if it.block.kind.text == "import" {
            // Unlike a resource's, this `for_each` takes any collection.
            let for_each = body.attribute("for_each").map(|it| at(it.value));
            let repetition = for_each.map_or(Repetition::Single, Repetition::ForEach);
            let rounds = match for_each.map(|expr| (expr, self.evaluate(expr))) {
                Some((expr, value)) => {
                    self.elements(expr.id, &value, MAX_INSTANCES, Role::Collection).unwrap_or_default()
                }
                None => self.rounds(repetition, None),
            };
            self.for_each_round(rounds, |this, round| {
                this.enter_instance(repetition, &round);
                ["id", "identity"]
                    .iter()
                    .filter_map(|name| body.attribute(name))
                    .for_each(|it| _ = this.evaluate(at(it.value)));
            });
        }
    }

    fn contents(&mut self, header: Place, arguments: &'a [Argument], blocks: &'a [BlockRef], schema: Option<Schema>) {
        let arguments =
            arguments.iter().map(|it| Written { name: &it.name, name_place: it.name_place(), value: it.value });
        self.body(header, arguments, blocks.iter().map(|it| (it.file, &*it.block)), schema);
    }

    fn block_body(&mut self, file: FileId, block: &'a Block, schema: Option<Schema>) {
        let arguments = block.body.attributes.iter().map(move |it| Written {
            name: &it.name.text,
            name_place: Place { file, span: it.name.span },
            value: ExprRef { file, id: it.value },
        });
        self.body(
            Place { file, span: block.header() },
            arguments,
            block.body.blocks.iter().map(move |it| (file, &**it)),
            schema,
        );
    }

    fn body(
        &mut self,
        header: Place,
        arguments: impl Iterator<Item = Written<'a>> + Clone,
        blocks: impl Iterator<Item = (FileId, &'a Block)> + Clone,
        schema: Option<Schema>,
    ) {
        if let Some(schema) = schema.filter(|_| self.checks_names()) {
            self.check_names(header, arguments.clone(), blocks.clone(), schema);
        }
        arguments.for_each(|argument| self.argument(argument, schema));
        for (file, block) in blocks {
            let nested = schema.and_then(|schema| schema.nested(block_name(block)));
            if block.kind.text == "dynamic" {
                self.dynamic(file, block, nested)
            } else {
                self.block_body(file, block, nested)
            }
        }
    }

    fn argument(&mut self, argument: Written, schema: Option<Schema>) {
        let (id, value) = (argument.value.id, self.evaluate(argument.value));
        self.observe(id, &value, ObserverKind::Argument);
        let Some((schema, attribute)) =
            schema.and_then(|schema| Some((schema, schema.block.attribute(argument.name)?)))
        else {
            return;
        };
        // A ready-made list of objects may leave out what blocks could, in some releases and in JSON.
        if value.is_unknown()
            || value.holds_failure()
            || (attribute.as_block.is_some() && schema.trust != Trust::Exact && value.as_sequence().is_some())
        {
            return;
        }
        let role = || Role::ResourceArgument { owner: schema.owner.clone(), name: argument.name.clone() };
        let mut converter = Converter::at(self.origin(id));
        match converter.convert(&value, &attribute.ty) {
            Ok(converted) => {
                self.note_respellings(id, &converter.losses, role);
                self.trace_conversion(id, id, &value, &converted);
            }
            Err(_) if attribute.as_block.is_some() && self.is_json(argument.value.file) => {}
            Err(mismatch) => {
                let is_about_names = matches!(mismatch.kind, tflint_types::MismatchKind::MissingAttribute { .. });
                let evidence = if is_about_names && schema.trust != Trust::Exact {
                    Evidence::FailsWithKnownSchema
                } else {
                    Evidence::of(mismatch.certainty)
                };
                self.fail_with(id, Problem::Unfit { role: role(), value, fault: Fault::Mismatch(mismatch) }, evidence);
            }
        }
    }

    fn dynamic(&mut self, file: FileId, block: &'a Block, schema: Option<Schema>) {
        let Some(dynamic) = DynamicBlock::read(block, &self.module.file(file).tree) else { return };
        let collection = self.evaluate(ExprRef { file, id: dynamic.for_each });
        let Some(rounds) = self.elements(dynamic.for_each, &collection, MAX_INSTANCES, Role::DynamicForEach) else {
            return;
        };
        self.for_each_round(rounds, |this, round| {
            let iterator =
                Value::object(vec![Field::declared("key", round.key), Field::declared("value", round.value)]);
            if this.checks_names() && !this.plan.on_expansion.is_empty() {
                this.run.expanded.insert(Place { file, span: dynamic.content.span });
            }
            this.enter_file(file);
            this.bind(dynamic.iterator, dynamic.label.span, iterator);
            this.block_body(file, dynamic.content, schema);
        });
    }

    /// Names are the same for every input, so they are checked once.
    fn checks_names(&self) -> bool {
        self.run.checks_names && self.run.depth == 0
    }

    fn is_json(&self, file: FileId) -> bool {
        self.module.file(file).kind != FileKind::Native
    }

    fn check_names(
        &mut self,
        header: Place,
        arguments: impl Iterator<Item = Written<'a>> + Clone,
        blocks: impl Iterator<Item = (FileId, &'a Block)> + Clone,
        schema: Schema,
    ) {
        let is_written = |name: &str| {
            arguments.clone().any(|it| it.name == name) || blocks.clone().any(|(_, it)| block_name(it) == name)
        };
        let suggest = |name: &str| {
            let settable =
                schema.block.attributes.iter().filter(|it| it.usage != Usage::ReadOnly).map(|it| it.name.as_str());
            let known = settable.chain(schema.block.blocks.iter().map(|it| it.name.as_str()));
            closest(name, known.filter(|it| !is_written(it))).map(SmolStr::new)
        };
        let mut faults: Vec<(Place, SmolStr, SchemaFault)> = Vec::new();
        for argument in arguments.clone() {
            let fault = match (schema.block.attribute(argument.name), schema.block.nested(argument.name)) {
                (Some(attribute), _) if attribute.usage == Usage::ReadOnly && self.is_surely_set(argument.value) => {
                    SchemaFault::ReadOnly
                }
                (Some(_), _) => continue,
                (None, Some(_)) if self.is_json(argument.value.file) => continue,
                (None, Some(_)) => SchemaFault::BlockAsArgument,
                (None, None) => SchemaFault::UnknownArgument { suggestion: suggest(argument.name) },
            };
            faults.push((argument.name_place, argument.name.clone(), fault));
        }
        for (file, block) in blocks.clone() {
            let name = block_name(block);
            let written_before =
                || blocks.clone().filter(|(_, it)| it.kind.text == *name && it.span.start < block.span.start).count();
            let fault = match (schema.block.nested(name), schema.block.attribute(name)) {
                (Some(nested), _) => {
                    let max = if matches!(nested.nesting, Nesting::Single | Nesting::Group) {
                        Some(1)
                    } else {
                        nested.max_items
                    };
                    match max.filter(|max| block.kind.text == *name && written_before() == *max as usize) {
                        Some(max) => SchemaFault::TooManyBlocks { max },
                        None => continue,
                    }
                }
                (None, Some(attribute)) if attribute.as_block.is_some() => continue,
                (None, Some(_)) => SchemaFault::ArgumentAsBlock,
                (None, None) => SchemaFault::UnknownBlock { suggestion: suggest(name) },
            };
            let span = block.labels.first().filter(|_| block.kind.text == "dynamic").unwrap_or(&block.kind).span;
            faults.push((Place { file, span }, name.clone(), fault));
        }
        if schema.nature == Nature::Block {
            let attributes = schema.block.attributes.iter().filter(|it| it.usage == Usage::Required);
            let nested = schema.block.blocks.iter().filter(|it| it.min_items > 0);
            let required = attributes
                .map(|it| (&it.name, SchemaFault::MissingArgument))
                .chain(nested.map(|it| (&it.name, SchemaFault::MissingBlock)));
            // A misspelt name is one mistake, not also a missing one.
            let missing: Vec<_> = required
                .filter(|(name, _)| !is_written(name) && !faults.iter().any(|(.., it)| suggestion_of(it) == Some(name)))
                .collect();
            faults.extend(missing.into_iter().map(|(name, fault)| (header, name.clone(), fault)));
        }
        for (place, name, fault) in faults {
            if schema.can_tell(&fault) {
                self.raise_at(
                    place,
                    Problem::Schema { owner: schema.owner.clone(), name, fault },
                    evidence_for(schema.trust),
                );
            }
        }
    }

    /// A null may be given to a read-only attribute.
    fn is_surely_set(&mut self, value: ExprRef) -> bool {
        !self.attempt(|it| it.evaluate(value)).value.may_be_null()
    }
}

impl<'s> Schema<'s> {
    /// Whether the fault is worth saying, given how far the release in use may be from this schema.
    fn can_tell(self, fault: &SchemaFault) -> bool {
        match (self.trust, fault) {
            (Trust::Exact, _) | (_, SchemaFault::BlockAsArgument) => true,
            // What it adds may stand in for what the schema requires.
            (Trust::Subset, _) => false,
            (_, SchemaFault::MissingArgument | SchemaFault::MissingBlock) => true,
            (_, SchemaFault::UnknownArgument { suggestion }) => {
                suggestion.as_ref().is_some_and(|it| self.block.attribute(it).is_some())
            }
            (_, SchemaFault::UnknownBlock { suggestion }) => {
                suggestion.as_ref().is_some_and(|it| self.nested(it).is_some())
            }
            (trust, _) => trust == Trust::SameMajor,
        }
    }

    fn nested(self, name: &str) -> Option<Schema<'s>> {
        if let Some(nested) = self.block.nested(name) {
            let nature = if self.nature == Nature::Provider { Nature::Provider } else { Nature::Block };
            return Some(Schema { block: &nested.block, owner: &nested.name, nature, ..self });
        }
        let attribute = self.block.attribute(name)?;
        Some(Schema {
            block: attribute.as_block.as_ref()?,
            owner: &attribute.name,
            nature: Nature::AttributeAsBlock,
            ..self
        })
    }
}

/// The type of the blocks that `block` is or, if it is dynamic, makes.
fn block_name(block: &Block) -> &SmolStr {
    block.labels.first().filter(|_| block.kind.text == "dynamic").map_or(&block.kind.text, |label| &label.text)
}

fn suggestion_of(fault: &SchemaFault) -> Option<&SmolStr> {
    match fault {
        SchemaFault::UnknownArgument { suggestion } | SchemaFault::UnknownBlock { suggestion } => suggestion.as_ref(),
        _ => None,
    }
}

fn evidence_for(trust: Trust) -> Evidence {
    if trust == Trust::Exact { Evidence::AlwaysFails } else { Evidence::FailsWithKnownSchema }
}
