//! What an expression sees of a resource in a first plan: the arguments that it was given, and
//! the attributes that only apply will tell.

use smallvec::SmallVec;
use tflint_module::{ExprRef, Repetition, Resource, ResourceId, ResourceMode};
use tflint_schemas::{Attribute, Block};
use tflint_types::{AfterApply, Field, Origin, Reason, Refinement, Rest, Shape, Type, Value};

use crate::eval::Evaluator;
use crate::graph::{NodeId, Reference};
use crate::instance::Validity;
use crate::instance::repetition::{gather, instance_in};
use crate::providers::source_of;
use crate::site::origin_of;

/// These plan every argument just as it is written. Providers on the older SDK may respell one.
const FAITHFUL_PROVIDERS: [&str; 5] = [
    "terraform.io/builtin/terraform",
    "hashicorp/null",
    "hashicorp/random",
    "hashicorp/time",
    "hashicorp/tls",
];

impl<'a, 'p: 'a> Evaluator<'a, 'p> {
    /// Any instance, whatever its arguments.
    pub(super) fn instance_of(&self, id: ResourceId) -> Value {
        let resource = &self.module[id];
        let instance = match self.schema_of(id) {
            Some(schema) => {
                let objects = schema.choice.objects(self.module);
                if self.is_created(id) {
                    as_planned(resource, schema.block.planned(objects))
                } else {
                    schema.block.instance(objects).clone()
                }
            }
            None => {
                let attributes = Rest::any_number_of(Value::unknown(Reason::NoSchema));
                Value::open_object(Vec::new(), Some(attributes))
            }
        };
        if resource.mode == ResourceMode::Ephemeral {
            instance.ephemeral()
        } else {
            instance
        }
    }

    /// Whether a first plan leaves its computed attributes open.
    fn is_created(&self, id: ResourceId) -> bool {
        let resource = &self.module[id];
        // The provider works out every attribute from a given time.
        let is_derived = resource.type_name == "time_static" && is_written(resource, "rfc3339");
        resource.mode == ResourceMode::Managed
            && !is_derived
            && !self.graph.read_back.is_imported(id)
    }

    /// The instances of a resource, with the arguments that something reads.
    pub(in crate::instance) fn configured(&mut self, id: ResourceId) -> Option<Value> {
        let resource = &self.module[id];
        let plain = self.values[self.graph.resource(id).index()].as_ref()?;
        // The search is after what a module computes, and never needs an argument.
        let Some(schema) = self.schema_of(id).filter(|_| self.run.probe.is_none()) else {
            return Some(plain.clone());
        };
        let awaited = self.run.postponed_by.or(self.awaited_change());
        let is_plain = match resource.mode {
            ResourceMode::Data => {
                !awaited.is_some()
                    && !self
                        .kept_arguments(id)
                        .any(|(_, value)| value.holds_unknown_at_plan())
            }
            // The state may hold anything in the place of an argument.
            _ => resource
                .declaration
                .nested("lifecycle")
                .any(|lifecycle| lifecycle.argument("ignore_changes").is_some()),
        };
        if is_plain {
            return Some(plain.clone());
        }
        let base = self.instance_of(id);
        let is_faithful =
            FAITHFUL_PROVIDERS.contains(&source_of(self.module, &resource.provider).as_str());
        let rounds = self.resource_rounds(id);
        let count = rounds.len();
        let are_alike = !self.graph.reads_instance(self.node)
            && self.run.program.state_read(self.id, resource).is_none();
        let mut made: SmallVec<[_; 1]> = SmallVec::with_capacity(count);
        for (position, round) in rounds.into_iter().enumerate() {
            let instance = match made.first() {
                Some((_, first)) if are_alike => Value::clone(first),
                _ => {
                    self.run.fuel -= (schema.block.attributes.len() / 8) as i64;
                    let mut arguments = self.arguments_of_instance(id, position, count);
                    if resource.mode == ResourceMode::Data {
                        let unknown = arguments.find(|(_, value)| value.holds_unknown_at_plan());
                        let cause =
                            awaited.or(unknown.map_or(Origin::NONE, |(_, value)| value.origin));
                        let instance =
                            instance_in(plain, resource.repetition, &round).unwrap_or(&base);
                        postponed(resource, schema.block, instance, cause)
                    } else {
                        with_arguments(resource, schema.block, &base, arguments, is_faithful)
                    }
                }
            };
            made.push((round, instance));
        }
        Some(gather(
            resource.repetition,
            self.repetition_value(id),
            &made,
        ))
    }

    /// With its place among the resource's arguments.
    fn kept_arguments(&self, id: ResourceId) -> impl Iterator<Item = (usize, &'a Value)> + use<'a> {
        let values = self.values;
        let nodes = self.graph.arguments(id).enumerate();
        nodes.filter_map(move |(index, node)| Some((index, values[node.index()].as_ref()?)))
    }

    /// An argument that differs between instances has a value for each of the `count` rounds.
    fn arguments_of_instance(
        &self,
        id: ResourceId,
        position: usize,
        count: usize,
    ) -> impl Iterator<Item = (usize, &'a Value)> + use<'a> {
        let graph = self.graph;
        let nodes: Vec<NodeId> = graph.arguments(id).collect();
        self.kept_arguments(id).filter_map(move |(index, value)| {
            if !graph.reads_instance(nodes[index]) {
                return Some((index, value));
            }
            let by_round = value
                .as_sequence()
                .filter(|rounds| rounds.items.len() == count)?;
            Some((index, &by_round.items[position]))
        })
    }

    /// The first reference of this data source or call to something that a first plan surely creates.
    pub(in crate::instance) fn awaited_change(&self) -> Origin {
        let mut awaited = self.graph.read_back.awaited(self.node).iter();
        let found = awaited.find(|reference| self.creates_something(**reference));
        found.map_or(Origin::NONE, |reference| origin_of(self.id, *reference))
    }

    fn creates_something(&self, reference: ExprRef) -> bool {
        let is_one_object = |resource: &Resource| {
            resource.mode == ResourceMode::Managed
                && matches!(resource.repetition, Repetition::Single)
        };
        match self.graph.reference(reference) {
            Some(Reference::Resource(id)) if self.is_created(id) => {
                let instances = self.values[self.graph.resource(id).index()].as_ref();
                is_one_object(&self.module[id])
                    || instances.is_some_and(|instances| {
                        !instances.may_be_null() && instances.find_sure_part(|_| true).is_some()
                    })
            }
            Some(Reference::Call(id))
                if matches!(self.module[id].repetition, Repetition::Single) =>
            {
                self.run.limit_reuse(Validity::UntilEdit);
                let program = self.run.program;
                let callee = program.unit(self.id).callees[id.index()].module();
                callee.is_some_and(|callee| {
                    program.module(callee).resources.iter().any(is_one_object)
                })
            }
            _ => false,
        }
    }
}

fn is_written(resource: &Resource, name: &str) -> bool {
    resource
        .arguments
        .iter()
        .any(|argument| argument.name == name)
}

/// Replaces the attributes for which `change` has a value.
fn with_attributes(instance: &Value, mut change: impl FnMut(&Field) -> Option<Value>) -> Value {
    let Some(object) = instance.as_mapping() else {
        return instance.clone();
    };
    let field = |field: &Field| {
        change(field).map_or_else(|| field.clone(), |value| field.with_value(value))
    };
    let fields = object.fields.iter().map(field).collect();
    instance.reshaped(object.with_parts(fields, object.rest.clone()))
}

/// Adds what is known of particular resources to what their schema says.
fn as_planned(resource: &Resource, instance: &Value) -> Value {
    let (name, may_be_null) = match resource.type_name.as_str() {
        "terraform_data" => ("id", false),
        "random_shuffle" => ("result", true),
        _ => return instance.clone(),
    };
    with_attributes(instance, |field| {
        let unknown = (field.name == name).then(|| AfterApply::computed(&field.value))?;
        Some(
            field
                .value
                .clone()
                .not_null()
                .with_after_apply(unknown.nullable(may_be_null)),
        )
    })
}

/// A data source that is read only during apply, if there is a `cause`.
fn postponed(resource: &Resource, block: &Block, instance: &Value, cause: Origin) -> Value {
    if !cause.is_some() {
        return instance.clone();
    }
    with_attributes(instance, |field| {
        let attribute = block
            .attribute(&field.name)
            .filter(|attribute| attribute.computed && !is_written(resource, &field.name))?;
        let mut unknown = AfterApply::computed(&field.value);
        unknown.provenance.postponed_by = cause;
        if attribute.ty == Type::Dynamic {
            unknown.refinement = Refinement::Dynamic;
        }
        Some(field.value.clone().with_after_apply(unknown))
    })
}

fn with_arguments<'v>(
    resource: &Resource,
    block: &Block,
    instance: &Value,
    arguments: impl Iterator<Item = (usize, &'v Value)>,
    is_faithful: bool,
) -> Value {
    let mut given: SmallVec<[(&str, &Value); 8]> = SmallVec::new();
    for (index, value) in arguments.filter(|(_, value)| !value.holds_failure()) {
        given.extend(
            resource
                .arguments
                .get(index)
                .map(|argument| (argument.name.as_str(), value)),
        );
    }
    given.sort_unstable_by_key(|(name, _)| *name);
    let argument =
        |name: &str| Some(given[given.binary_search_by_key(&name, |(name, _)| *name).ok()?].1);
    with_attributes(instance, |field| {
        if resource.type_name == "terraform_data" && field.name == "output" {
            return argument("input").and_then(stored_input);
        }
        let value = argument(&field.name)?;
        let attribute = block
            .attribute(&field.name)
            .filter(|attribute| !attribute.write_only)?;
        let is_kept = if is_faithful {
            !(value.may_be_null() && attribute.computed)
        } else {
            is_kept_as_written(attribute, value)
        };
        let planned = if let Some(unknown) = value.unknown_at_plan() {
            // We do not know how much of a refinement survives the trip to the provider.
            let typed = if is_kept { value } else { &field.value };
            typed.clone().with_after_apply(
                unknown
                    .result(Refinement::Unsure)
                    .nullable(unknown.may_be_null),
            )
        } else if is_kept {
            value.clone()
        } else {
            field.value.clone().with_after_apply(None)
        };
        Some(planned.derived_from(value).marked_like(&field.value))
    })
}

/// The `output` of a `terraform_data`, which has the type of its `input` and none of its marks.
fn stored_input(input: &Value) -> Option<Value> {
    let refinement = input.unknown_at_plan().map(|unknown| &unknown.refinement);
    if input.may_be_null() && refinement.is_none() {
        return None;
    }
    let output = Value::of_type(&input.ty(), Reason::Computed).revealing(input);
    let mut unknown = AfterApply::computed(&output);
    if refinement == Some(&Refinement::Dynamic) {
        unknown.refinement = Refinement::Dynamic;
    }
    Some(output.with_after_apply(unknown))
}

/// Whether any provider plans `value` as it is. Some take an empty value for none, change the case
/// or the spacing of a string, complete a version, or add to a collection that they compute.
fn is_kept_as_written(attribute: &Attribute, value: &Value) -> bool {
    let is_plain_text = |text: &str| {
        let is_plain = |byte: u8| {
            byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_./".contains(&byte)
        };
        text.bytes().all(is_plain) && text.ends_with(|last: char| last.is_ascii_alphanumeric())
    };
    let is_plain_element = |element: &Value| {
        element.as_str().is_none_or(|text| is_plain_text(text)) && !element.is_null()
    };
    let has_plain_elements = !attribute.computed
        && attribute
            .ty
            .element()
            .is_some_and(|element| element.is_primitive());
    match &value.shape {
        _ if value.may_be_null() => false,
        Shape::String(_) => value.as_str().is_none_or(|text| {
            is_plain_text(text)
                && !(attribute.computed && text.starts_with(|first: char| first.is_ascii_digit()))
        }),
        Shape::Bool(_) | Shape::Number(_) => !attribute.computed,
        Shape::Sequence(list) => {
            has_plain_elements && list.min_len() > 0 && list.parts().all(is_plain_element)
        }
        Shape::Mapping(map) => {
            has_plain_elements && map.is_surely_filled() && !map.parts().any(Value::is_null)
        }
        _ => false,
    }
}
