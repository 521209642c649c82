//! The names in a body that its schema lacks, and those that it requires.

use smol_str::SmolStr;
use tflint_module::{ExprRef, Place, Resource, closest};
use tflint_schemas::{Nesting, Usage};

use super::{Nature, Nested, Schema, Written, block_name};
use crate::eval::Evaluator;
use crate::event::Evidence;
use crate::problem::{Problem, SchemaFault};
use crate::providers::{Trust, kind_of};

impl<'a, 'p: 'a> Evaluator<'a, 'p> {
    pub(super) fn check_type_name(&mut self, resource: &Resource) {
        if let Ok((provider, trust)) = self.run.program.provider(self.id, &resource.provider)
            && let Some(label) = resource.declaration.block.labels.first()
        {
            let suggestion = closest(&resource.type_name, provider.type_names(kind_of(resource)))
                .map(SmolStr::new);
            let place = Place {
                file: resource.declaration.file,
                span: label.span,
            };
            if trust == Trust::Exact || (suggestion.is_some() && trust != Trust::Subset) {
                let fault = SchemaFault::UnknownType { suggestion };
                let problem = Problem::Schema {
                    owner: provider.source.clone(),
                    name: resource.type_name.clone(),
                    fault,
                };
                self.raise_at(place, problem, evidence_for(trust));
            }
        }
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
            arguments.clone().any(|it| it.name == name)
                || blocks.clone().any(|it| block_name(it.block) == name)
        };
        let suggest = |name: &str| {
            let settable = schema
                .block
                .attributes
                .iter()
                .filter(|it| it.usage != Usage::ReadOnly)
                .map(|it| it.name.as_str());
            let known = settable.chain(schema.block.blocks.iter().map(|it| it.name.as_str()));
            closest(name, known.filter(|it| !is_written(it))).map(SmolStr::new)
        };
        let mut faults: Vec<(Place, SmolStr, SchemaFault)> = Vec::new();
        for argument in arguments.clone() {
            let fault = match (
                schema.block.attribute(argument.name),
                schema.block.nested(argument.name),
            ) {
                (Some(attribute), _)
                    if attribute.usage == Usage::ReadOnly && self.is_surely_set(argument.value) =>
                {
                    SchemaFault::ReadOnly
                }
                (Some(_), _) => continue,
                (None, Some(_)) if self.is_json(argument.value.file) => continue,
                (None, Some(_)) => SchemaFault::BlockAsArgument,
                (None, None) => SchemaFault::UnknownArgument {
                    suggestion: suggest(argument.name),
                },
            };
            faults.push((argument.name_place, argument.name.clone(), fault));
        }
        for Nested { file, block } in blocks.clone() {
            let name = block_name(block);
            let written_before = || {
                blocks
                    .clone()
                    .filter(|it| {
                        it.block.kind.text == *name && it.block.span.start < block.span.start
                    })
                    .count()
            };
            let fault = match (schema.block.nested(name), schema.block.attribute(name)) {
                (Some(nested), _) => {
                    let max = if matches!(nested.nesting, Nesting::Single | Nesting::Group) {
                        Some(1)
                    } else {
                        nested.max_items
                    };
                    match max
                        .filter(|max| block.kind.text == *name && written_before() == *max as usize)
                    {
                        Some(max) => SchemaFault::TooManyBlocks { max },
                        None => continue,
                    }
                }
                (None, Some(attribute)) if attribute.as_block.is_some() => continue,
                (None, Some(_)) => SchemaFault::ArgumentAsBlock,
                (None, None) => SchemaFault::UnknownBlock {
                    suggestion: suggest(name),
                },
            };
            let span = block
                .labels
                .first()
                .filter(|_| block.kind.text == "dynamic")
                .unwrap_or(&block.kind)
                .span;
            faults.push((Place { file, span }, name.clone(), fault));
        }
        if schema.nature == Nature::Block {
            let attributes = schema
                .block
                .attributes
                .iter()
                .filter(|it| it.usage == Usage::Required);
            let nested = schema.block.blocks.iter().filter(|it| it.min_items > 0);
            let required = attributes
                .map(|it| (&it.name, SchemaFault::MissingArgument))
                .chain(nested.map(|it| (&it.name, SchemaFault::MissingBlock)));
            // A misspelt name is one mistake, not also a missing one.
            let missing: Vec<_> = required
                .filter(|(name, _)| {
                    !is_written(name)
                        && !faults
                            .iter()
                            .any(|(.., it)| suggestion_of(it) == Some(name))
                })
                .collect();
            faults.extend(
                missing
                    .into_iter()
                    .map(|(name, fault)| (header, name.clone(), fault)),
            );
        }
        for (place, name, fault) in faults {
            if schema.can_tell(&fault) {
                self.raise_at(
                    place,
                    Problem::Schema {
                        owner: schema.owner.clone(),
                        name,
                        fault,
                    },
                    evidence_for(schema.trust),
                );
            }
        }
    }

    /// A null may be given to a read-only attribute.
    fn is_surely_set(&mut self, value: ExprRef) -> bool {
        self.run.mark_uncacheable();
        !self.attempt(|it| it.evaluate(value)).value.may_be_null()
    }
}

impl Schema<'_> {
    /// Whether the fault is worth saying, given how far the release in use may be from this schema.
    fn can_tell(self, fault: &SchemaFault) -> bool {
        match (self.trust, fault) {
            (Trust::Exact, _) | (_, SchemaFault::BlockAsArgument) => true,
            // What it adds may stand in for what the schema requires.
            (Trust::Subset, _) => false,
            (_, SchemaFault::MissingArgument | SchemaFault::MissingBlock) => true,
            (_, SchemaFault::UnknownArgument { suggestion }) => suggestion
                .as_ref()
                .is_some_and(|it| self.block.attribute(it).is_some()),
            (_, SchemaFault::UnknownBlock { suggestion }) => suggestion
                .as_ref()
                .is_some_and(|it| self.nested(it).is_some()),
            (trust, _) => trust == Trust::SameMajor,
        }
    }
}

fn suggestion_of(fault: &SchemaFault) -> Option<&SmolStr> {
    match fault {
        SchemaFault::UnknownArgument { suggestion } | SchemaFault::UnknownBlock { suggestion } => {
            suggestion.as_ref()
        }
        _ => None,
    }
}

fn evidence_for(trust: Trust) -> Evidence {
    if trust == Trust::Exact {
        Evidence::AlwaysFails
    } else {
        Evidence::FailsWithKnownSchema
    }
}
