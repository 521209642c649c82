//! The names in a body that its schema lacks, and those that it requires.

use smol_str::SmolStr;
use tflint_module::{ExprRef, Place, Resource, closest};
use tflint_schemas::{Block, Nesting, Usage};

use super::{Nature, Nested, Schema, Written, block_name};
use crate::eval::Evaluator;
use crate::problem::{Problem, SchemaFault};
use crate::providers::{OlderMajors, SchemaChoice, Trust, kind_of};
use crate::severity;

/// A fault, with the name that it is about.
struct Misnamed {
    place: Place,
    name: SmolStr,
    fault: SchemaFault,
}

impl<'a, 'p: 'a> Evaluator<'a, 'p> {
    pub(super) fn check_type_name(&mut self, resource: &Resource) {
        let choice = self.run.program.schema_choice(self.id, &resource.provider);
        let (Some(choice), Some(label)) = (choice, resource.declaration.block.labels.first())
        else {
            return;
        };
        let (kind, name) = (kind_of(resource), &resource.type_name);
        if choice
            .neighbours
            .iter()
            .any(|other| other.has_type(kind, name))
        {
            return;
        }
        let suggestion = closest(name, choice.schema.type_names(kind)).map(SmolStr::new);
        let misnamed = Misnamed {
            place: Place {
                file: resource.declaration.file,
                span: label.span,
            },
            name: name.clone(),
            fault: SchemaFault::UnknownType { suggestion },
        };
        self.raise_misnamed(choice, &choice.schema.source, misnamed);
    }

    pub(super) fn check_names(
        &mut self,
        header: Place,
        arguments: impl Iterator<Item = Written<'a>> + Clone,
        blocks: impl Iterator<Item = Nested<'a>> + Clone,
        schema: Option<Schema>,
    ) {
        let Some(schema) = schema.filter(|_| self.checks_names()) else {
            return;
        };
        let is_written = |name: &str| {
            arguments.clone().any(|argument| argument.name == name)
                || blocks
                    .clone()
                    .any(|nested| block_name(nested.block) == name)
        };
        let mut faults = Vec::new();
        for argument in arguments.clone() {
            faults.extend(self.argument_fault(argument, schema, &is_written));
        }
        for nested in blocks.clone() {
            faults.extend(block_fault(nested, blocks.clone(), schema, &is_written));
        }
        if schema.nature == Nature::Block {
            // A misspelt name is one mistake, not also a missing one.
            let is_meant = |name: &SmolStr| {
                let mut suggestions = faults
                    .iter()
                    .filter_map(|misnamed| misnamed.fault.suggestion());
                suggestions.any(|suggestion| suggestion == name)
            };
            let missing: Vec<Misnamed> = required_names(schema.block)
                .filter(|(name, _)| !is_written(name) && !is_meant(name))
                .map(|(name, fault)| Misnamed {
                    place: header,
                    name: name.clone(),
                    fault,
                })
                .collect();
            faults.extend(missing);
        }
        for misnamed in faults {
            if !may_suit_another_release(schema, &misnamed.name, &misnamed.fault) {
                self.raise_misnamed(schema.choice, schema.owner, misnamed);
            }
        }
    }

    fn argument_fault(
        &mut self,
        argument: Written,
        schema: Schema,
        is_written: &impl Fn(&str) -> bool,
    ) -> Option<Misnamed> {
        let name = argument.name;
        let fault = match (schema.block.attribute(name), schema.block.nested(name)) {
            (Some(attribute), _)
                if attribute.usage == Usage::ReadOnly && self.is_surely_set(argument.value) =>
            {
                SchemaFault::ReadOnly
            }
            (Some(_), _) => return None,
            (None, Some(_)) if self.is_json(argument.value.file) => return None,
            (None, Some(_)) => SchemaFault::BlockAsArgument,
            (None, None) => SchemaFault::UnknownArgument {
                suggestion: suggest(schema, name, Form::Argument, is_written),
            },
        };
        Some(Misnamed {
            place: argument.name_place,
            name: name.clone(),
            fault,
        })
    }

    fn raise_misnamed(&mut self, choice: &SchemaChoice, owner: &SmolStr, misnamed: Misnamed) {
        let Misnamed { place, name, fault } = misnamed;
        if choice.is_outgrown_by(self.module) {
            return;
        }
        if let Some(evidence) = severity::for_schema_fault(choice.trust, &fault) {
            let owner = owner.clone();
            self.raise_at(place, Problem::Schema { owner, name, fault }, evidence);
        }
    }

    /// A null may be given to a read-only attribute.
    fn is_surely_set(&mut self, value: ExprRef) -> bool {
        self.run.mark_uncacheable();
        !self
            .attempt(|this| this.evaluate(value))
            .value
            .may_be_null()
    }
}

#[derive(Clone, Copy)]
enum Form {
    Argument,
    Block,
}

fn block_fault<'a>(
    Nested { file, block }: Nested,
    siblings: impl Iterator<Item = Nested<'a>>,
    schema: Schema,
    is_written: &impl Fn(&str) -> bool,
) -> Option<Misnamed> {
    let name = block_name(block);
    let fault = match (schema.block.nested(name), schema.block.attribute(name)) {
        (Some(_), _) if block.kind.text != *name => return None,
        (Some(_), _) => {
            let max = max_blocks(schema.block, name)?;
            let is_earlier = |other: &Nested| {
                other.block.kind.text == *name && other.block.span.start < block.span.start
            };
            if siblings.filter(is_earlier).count() != max as usize {
                return None;
            }
            SchemaFault::TooManyBlocks { max }
        }
        (None, Some(attribute)) if attribute.as_block.is_some() => return None,
        (None, Some(_)) => SchemaFault::ArgumentAsBlock,
        (None, None) => SchemaFault::UnknownBlock {
            suggestion: suggest(schema, name, Form::Block, is_written),
        },
    };
    let label = block
        .labels
        .first()
        .filter(|_| block.kind.text == "dynamic");
    Some(Misnamed {
        place: Place {
            file,
            span: label.unwrap_or(&block.kind).span,
        },
        name: name.clone(),
        fault,
    })
}

pub(super) fn max_blocks(block: &Block, name: &str) -> Option<u32> {
    let nested = block.nested(name)?;
    match nested.nesting {
        Nesting::Single | Nesting::Group => Some(1),
        Nesting::List | Nesting::Set | Nesting::Map => nested.max_items,
    }
}

fn required_names(block: &Block) -> impl Iterator<Item = (&SmolStr, SchemaFault)> {
    let attributes = block.attributes.iter();
    let arguments = attributes
        .filter(|attribute| attribute.usage == Usage::Required)
        .map(|attribute| (&attribute.name, SchemaFault::MissingArgument));
    let blocks = block.blocks.iter().filter(|nested| nested.min_items > 0);
    arguments.chain(blocks.map(|nested| (&nested.name, SchemaFault::MissingBlock)))
}

/// The name that was probably meant: the schema's own, or else one that a neighbouring release has.
fn suggest(
    schema: Schema,
    name: &str,
    form: Form,
    is_written: &impl Fn(&str) -> bool,
) -> Option<SmolStr> {
    let suggest_from = |block: &Block| {
        let attributes = block.attributes.iter();
        let settable = attributes.filter(|attribute| attribute.usage != Usage::ReadOnly);
        let known = settable
            .map(|attribute| attribute.name.as_str())
            .chain(block.blocks.iter().map(|nested| nested.name.as_str()));
        let meant = closest(name, known.filter(|known| !is_written(known)))
            .or_else(|| required_within(block, name, schema.choice, is_written))?;
        // Where a release may have more names, an argument beside a block of a like name is no slip.
        let has_same_form = match form {
            Form::Argument => block.attribute(meant).is_some(),
            Form::Block => takes_block(block, meant),
        };
        (has_same_form || schema.choice.has_all_names()).then(|| SmolStr::new(meant))
    };
    suggest_from(schema.block).or_else(|| schema.in_later_release().and_then(suggest_from))
}

/// The one required name that is missing, and that `name` has with one more word: `role_name` for `role`.
fn required_within<'b>(
    block: &'b Block,
    name: &str,
    choice: &SchemaChoice,
    is_written: &impl Fn(&str) -> bool,
) -> Option<&'b str> {
    // The other provider may well name it so.
    if choice.trust == Trust::Subset {
        return None;
    }
    let without_first = name.split_once('_').map(|(_, rest)| rest);
    // A newer release adds such an alternative, as `name_prefix` to `name`.
    let without_last = name
        .rsplit_once('_')
        .map(|(rest, _)| rest)
        .filter(|_| choice.has_all_names());
    let mut missing = required_names(block)
        .map(|(required, _)| required.as_str())
        .filter(|required| {
            [without_first, without_last].contains(&Some(required)) && !is_written(required)
        });
    missing.next().filter(|_| missing.next().is_none())
}

fn takes_block(block: &Block, name: &str) -> bool {
    let attribute = block.attribute(name);
    block.nested(name).is_some() || attribute.is_some_and(|attribute| attribute.as_block.is_some())
}

/// Whether a release that the root allows, of another major version or newer than ours, may accept it.
pub(super) fn may_suit_another_release(
    schema: Schema,
    name: &SmolStr,
    fault: &SchemaFault,
) -> bool {
    let is_unknown = matches!(
        fault,
        SchemaFault::UnknownArgument { .. } | SchemaFault::UnknownBlock { .. }
    );
    let often_changes = matches!(
        fault,
        SchemaFault::ReadOnly | SchemaFault::ArgumentAsBlock | SchemaFault::TooManyBlocks { .. }
    );
    match schema.choice.older_majors {
        // A provider's settings often stand in a file that is copied to where the constraint is.
        OlderMajors::Unstated if !is_unknown && schema.nature != Nature::Provider => false,
        OlderMajors::Unknown if often_changes => true,
        _ => schema
            .in_neighbours()
            .any(|block| accepts(block, name, fault)),
    }
}

fn accepts(block: &Block, name: &str, fault: &SchemaFault) -> bool {
    let attribute = block.attribute(name);
    match fault {
        SchemaFault::UnknownType { .. } => false,
        SchemaFault::UnknownArgument { .. }
        | SchemaFault::ReadOnly
        | SchemaFault::BlockAsArgument => {
            attribute.is_some_and(|attribute| attribute.usage != Usage::ReadOnly)
        }
        SchemaFault::UnknownBlock { .. } | SchemaFault::ArgumentAsBlock => takes_block(block, name),
        SchemaFault::MissingArgument | SchemaFault::MissingBlock => {
            !required_names(block).any(|(required, _)| required == name)
        }
        SchemaFault::TooManyBlocks { max } => {
            takes_block(block, name) && max_blocks(block, name).is_none_or(|other| other > *max)
        }
    }
}
