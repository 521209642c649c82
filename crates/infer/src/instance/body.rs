//! The arguments and nested blocks of resources and providers, checked against a schema where there is one.

mod block_count;
mod built_in;
mod names;
mod read_back;
mod resource;
mod state;

use smol_str::SmolStr;
use tflint_module::{
    Argument, BlockRef, ExprRef, FileId, Place, ProviderConfig, Repetition, ResourceMode,
};
use tflint_parser::{Block, FileKind};
use tflint_schemas as schemas;
use tflint_types::{Converter, Field, Origin, Value};

pub(crate) use state::as_stored;

use crate::eval::{Evaluator, Reach};
use crate::event::{Evidence, ObserverKind};
use crate::graph::{DynamicBlock, Node};
use crate::problem::{Fault, Problem, Role, Sink};
use crate::providers::{SchemaChoice, Trust};

/// The schema of one body.
#[derive(Clone, Copy)]
struct Schema<'s> {
    block: &'s schemas::Block,
    choice: &'s SchemaChoice,
    holder: Holder<'s>,
    /// The resource type or the nested block's name.
    owner: &'s SmolStr,
    nature: Nature,
}

/// What a body belongs to, which leads to the same body in another release.
#[derive(Clone, Copy)]
enum Holder<'s> {
    Resource(schemas::Kind),
    Provider,
    Body(&'s Schema<'s>),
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

impl<'w> Written<'w> {
    fn of(argument: &'w Argument) -> Self {
        Written {
            name: &argument.name,
            name_place: argument.name_place(),
            value: argument.value,
        }
    }
}

/// A block as a body or a module's model holds it.
#[derive(Clone, Copy)]
struct Nested<'n> {
    file: FileId,
    block: &'n Block,
}

impl<'n> Nested<'n> {
    fn of(it: &'n BlockRef) -> Self {
        Nested {
            file: it.file,
            block: &it.block,
        }
    }
}

impl<'a, 'p: 'a> Evaluator<'a, 'p> {
    pub(super) fn provider_body(&mut self, config: &'a ProviderConfig) {
        let choice = self.run.program.schema_choice(self.id, &config.name);
        let schema = choice.and_then(|choice| {
            Some(Schema {
                block: choice.schema.configuration()?,
                choice,
                holder: Holder::Provider,
                owner: &config.name,
                nature: Nature::Provider,
            })
        });
        let argument = self.repetition(config.repetition);
        let rounds = self.rounds(config.repetition, argument.as_ref());
        self.for_each_round(rounds, |this, round| {
            this.enter_instance(config.repetition, &round);
            let (arguments, blocks) = (
                config.arguments.iter().map(Written::of),
                config.blocks.iter().map(Nested::of),
            );
            this.body(config.declaration.header(), arguments, blocks, schema);
        });
    }

    pub(super) fn other_block(&mut self, it: &BlockRef) {
        let at = |id| ExprRef { file: it.file, id };
        let body = &it.block.body;
        for condition in body
            .blocks_named("assert")
            .filter_map(|assert| assert.body.attribute("condition"))
        {
            self.condition(at(condition.value));
        }
        if it.block.kind.text == "import" {
            // Unlike a resource's, this `for_each` takes any collection.
            let for_each = body.attribute("for_each").map(|it| at(it.value));
            let repetition = for_each.map_or(Repetition::Single, Repetition::ForEach);
            let rounds = match for_each.map(|expr| (expr, self.evaluate(expr))) {
                Some((expr, value)) => {
                    // Unlike the elements of a set, those of a list are no keys.
                    if value.unknown_at_plan().is_some() || !value.holds_unknown_at_plan() {
                        self.check_keys(expr.id, &value);
                    }
                    self.instances(expr.id, &value, Role::Collection)
                        .unwrap_or_default()
                }
                None => self.rounds(repetition, None),
            };
            self.for_each_round(rounds, |this, round| {
                this.enter_instance(repetition, &round);
                if let Some(id) = it.argument("id") {
                    this.import_id(id);
                }
                if let Some(identity) = it.argument("identity") {
                    this.evaluate(identity);
                }
            });
        }
    }

    fn block_body(
        &mut self,
        file: FileId,
        block: &'a Block,
        schema: Option<Schema>,
    ) -> Option<Origin> {
        let arguments = block.body.attributes.iter().map(move |it| Written {
            name: &it.name.text,
            name_place: Place {
                file,
                span: it.name.span,
            },
            value: ExprRef { file, id: it.value },
        });
        self.body(
            Place {
                file,
                span: block.header(),
            },
            arguments,
            block
                .body
                .blocks
                .iter()
                .map(move |block| Nested { file, block }),
            schema,
        )
    }

    /// Gives the first argument, at any depth, that a plan surely does not know.
    fn body(
        &mut self,
        header: Place,
        arguments: impl Iterator<Item = Written<'a>> + Clone,
        blocks: impl Iterator<Item = Nested<'a>> + Clone,
        schema: Option<Schema>,
    ) -> Option<Origin> {
        self.check_names(header, arguments.clone(), blocks.clone(), schema);
        let mut unknown = None;
        for argument in arguments {
            if self.is_out_of_focus(self.module.place(argument.value)) {
                continue;
            }
            if self.argument(argument, schema).holds_unknown_at_plan() {
                unknown = unknown.or(Some(self.origin(argument.value.id)));
            }
        }
        for block in blocks {
            unknown = unknown.or(self.nested(block, schema));
        }
        unknown
    }

    fn nested(
        &mut self,
        Nested { file, block }: Nested<'a>,
        outer: Option<Schema>,
    ) -> Option<Origin> {
        let span = block.span;
        if self.is_out_of_focus(Place { file, span }) {
            return None;
        }
        let schema = outer
            .as_ref()
            .and_then(|outer| outer.nested(block_name(block)));
        if block.kind.text == "dynamic" {
            self.dynamic(file, block, schema, outer)
        } else {
            self.block_body(file, block, schema)
        }
    }

    /// The value, converted if the schema says to what.
    fn argument(&mut self, argument: Written, schema: Option<Schema>) -> Value {
        let value = self.evaluate(argument.value);
        if value.holds_secret() && self.is_stored(argument.name, schema) {
            let name = argument.name.clone();
            self.refuse_ephemeral(argument.value.id, &value, || Sink::ResourceArgument {
                name,
            });
        }
        self.convert_argument(argument, &value, schema)
            .unwrap_or(value)
    }

    /// Whether the argument surely ends up in the state.
    fn is_stored(&self, name: &str, schema: Option<Schema>) -> bool {
        let Node::ResourceArgument(resource, _) = self.graph.node(self.node) else {
            return false;
        };
        let attribute = schema.and_then(|schema| schema.block.attribute(name));
        match self.module[resource].mode {
            ResourceMode::Data => true,
            ResourceMode::Managed => attribute.is_some_and(|attribute| !has_write_only(attribute)),
            ResourceMode::Ephemeral | ResourceMode::Action => false,
        }
    }

    fn convert_argument(
        &mut self,
        argument: Written,
        value: &Value,
        schema: Option<Schema>,
    ) -> Option<Value> {
        let id = argument.value.id;
        self.observe(id, value, ObserverKind::Argument);
        let attribute = schema.and_then(|schema| schema.block.attribute(argument.name));
        if !self.probe_argument(id, value, attribute.map(|attribute| &attribute.ty), None) {
            return None;
        }
        let (schema, attribute) = schema.zip(attribute)?;
        // A ready-made list of objects may leave out what blocks could, in some releases and in JSON.
        if value.is_unknown()
            || value.holds_failure()
            || (attribute.as_block.is_some()
                && schema.choice.trust != Trust::Exact
                && value.as_sequence().is_some())
        {
            return None;
        }
        let role = || Role::ResourceArgument {
            owner: schema.owner.clone(),
            name: argument.name.clone(),
        };
        let mut converter = Converter::at(self.origin(id));
        match converter.convert(value, &attribute.ty) {
            Ok(converted) => {
                self.note_respellings(id, &converter.losses, role);
                self.trace_conversion(id, id, value, &converted);
                Some(converted)
            }
            Err(_) if attribute.as_block.is_some() && self.is_json(argument.value.file) => None,
            Err(_) if schema.has_other_type_elsewhere(attribute) => None,
            Err(mismatch) => {
                let is_about_names = matches!(
                    mismatch.kind,
                    tflint_types::MismatchKind::MissingAttribute { .. }
                );
                let evidence = if is_about_names && schema.choice.trust != Trust::Exact {
                    Evidence::FailsWithKnownSchema
                } else {
                    Evidence::of(mismatch.certainty)
                };
                self.fail_with(
                    id,
                    Problem::Unfit {
                        role: role(),
                        value: value.clone(),
                        fault: Fault::Mismatch(mismatch),
                    },
                    evidence,
                );
                Some(Value::failed())
            }
        }
    }

    fn dynamic(
        &mut self,
        file: FileId,
        block: &'a Block,
        schema: Option<Schema>,
        outer: Option<Schema>,
    ) -> Option<Origin> {
        let dynamic = DynamicBlock::read(block, &self.module.file(file).tree)?;
        let collection = self.evaluate(ExprRef {
            file,
            id: dynamic.for_each,
        });
        self.probe_collection(dynamic.for_each, &collection);
        let rounds = self.instances(dynamic.for_each, &collection, Role::DynamicForEach)?;
        if let Some(outer) = outer {
            self.check_block_count(dynamic.for_each, &dynamic.label.text, &rounds, outer);
        }
        let mut unknown = collection
            .unknown_at_plan()
            .map(|_| self.origin(dynamic.for_each));
        self.for_each_round(rounds, |this, round| {
            let iterator = Value::object(vec![
                Field::declared("key", round.key),
                Field::declared("value", round.value),
            ]);
            if this.checks_names() && !this.graph.on_expansion.is_empty() {
                this.run.expanded.insert(Place {
                    file,
                    span: dynamic.content.span,
                });
            }
            this.enter_file(file);
            this.bind(dynamic.iterator, dynamic.label.span, iterator);
            let found = this.block_body(file, dynamic.content, schema);
            unknown = unknown.or(found.filter(|_| round.reach == Reach::Sure));
        });
        unknown
    }

    /// Names are the same for every input, so they are checked once.
    fn checks_names(&self) -> bool {
        self.run.checks_names && self.run.depth == 0
    }

    fn is_json(&self, file: FileId) -> bool {
        self.module.file(file).kind != FileKind::Native
    }
}

impl<'s> Schema<'s> {
    fn nested(&'s self, name: &str) -> Option<Schema<'s>> {
        let holder = Holder::Body(self);
        if let Some(nested) = self.block.nested(name) {
            let nature = if self.nature == Nature::Provider {
                Nature::Provider
            } else {
                Nature::Block
            };
            return Some(Schema {
                block: &nested.block,
                owner: &nested.name,
                nature,
                holder,
                ..*self
            });
        }
        let attribute = self.block.attribute(name)?;
        Some(Schema {
            block: attribute.as_block.as_ref()?,
            owner: &attribute.name,
            nature: Nature::AttributeAsBlock,
            holder,
            ..*self
        })
    }

    fn in_release(self, release: &'s schemas::Provider) -> Option<&'s schemas::Block> {
        match self.holder {
            Holder::Resource(kind) => Some(release.block(kind, self.owner)?),
            Holder::Provider => release.configuration(),
            Holder::Body(outer) => {
                let outer = outer.in_release(release)?;
                match outer.nested(self.owner) {
                    Some(nested) => Some(&nested.block),
                    None => outer.attribute(self.owner)?.as_block.as_deref(),
                }
            }
        }
    }

    fn in_neighbours(self) -> impl Iterator<Item = &'s schemas::Block> {
        let neighbours = self.choice.neighbours.iter();
        neighbours.filter_map(move |release| self.in_release(release))
    }

    fn in_later_release(self) -> Option<&'s schemas::Block> {
        self.in_release(self.choice.later_neighbour()?)
    }

    /// Whether a release that the root may use gives the attribute another type.
    fn has_other_type_elsewhere(self, attribute: &schemas::Attribute) -> bool {
        let mut others = self
            .in_neighbours()
            .filter_map(|block| block.attribute(&attribute.name));
        others.any(|other| other.ty != attribute.ty)
    }
}

fn has_write_only(attribute: &schemas::Attribute) -> bool {
    let mut members = attribute
        .members
        .iter()
        .flat_map(|members| &members.attributes);
    attribute.write_only || members.any(has_write_only)
}

/// The type of the blocks that `block` is or, if it is dynamic, makes.
fn block_name(block: &Block) -> &SmolStr {
    block
        .labels
        .first()
        .filter(|_| block.kind.text == "dynamic")
        .map_or(&block.kind.text, |label| &label.text)
}
