//! The choices made so far, and the values that they give the variables.

use std::cell::OnceCell;

use tflint_module::VariableId;
use tflint_types::{
    Field, Mapping, MappingKinds, Nullness, Reason, Requirement, Rest, Sequence, SequenceKinds,
    Shape, Type, Value,
};

use super::inputs::{Choice, Input, Inputs};
use super::made_up::{Fill, invent, keyed, without_omitted};
use super::tag::{InputId, Relation, Tag};
use crate::demand::Examples;

pub(super) struct Assignment<'a> {
    pub inputs: Inputs<'a>,
    /// Until the hints are in, any input that can be null may be.
    allows_any_null: bool,
    /// By input.
    choices: Vec<Choice>,
    /// By input, how many refinements lie at or below it.
    refinements_within: Vec<u32>,
    /// By input, its value while none does.
    untouched: Vec<OnceCell<Value>>,
    /// Each refined input with what it was before, from the first refinement on.
    trail: Vec<(InputId, Choice)>,
}

impl<'a> Assignment<'a> {
    pub fn new(inputs: Inputs<'a>) -> Self {
        Assignment {
            choices: vec![Choice::Open; inputs.all.len()],
            refinements_within: vec![0; inputs.all.len()],
            untouched: vec![OnceCell::new(); inputs.all.len()],
            inputs,
            allows_any_null: true,
            trail: Vec::new(),
        }
    }

    /// From now on only the nulls that count are allowed.
    pub fn restrict_nulls(&mut self) {
        self.allows_any_null = false;
        self.untouched.fill(OnceCell::new());
    }

    pub fn push(&mut self, id: InputId, choice: Choice) {
        for around in self.inputs.lineage(id) {
            self.refinements_within[around.index()] += 1;
        }
        let before = std::mem::replace(&mut self.choices[id.index()], choice);
        self.trail.push((id, before));
    }

    pub fn pop(&mut self) {
        if let Some((id, before)) = self.trail.pop() {
            self.choices[id.index()] = before;
            for around in self.inputs.lineage(id) {
                self.refinements_within[around.index()] -= 1;
            }
        }
    }

    /// The ways to refine `id` or, once it is settled, the nearest input around it.
    pub fn next_refinement(&self, id: InputId) -> Option<(InputId, Vec<Choice>)> {
        let input = self.inputs.get(id);
        let choices = input.refinements(&self.choices[id.index()]);
        if choices.is_empty() {
            return self.next_refinement(input.parent?);
        }
        Some((id, choices))
    }

    /// An input that is still open, and around one that is refined.
    pub fn open_container(&self) -> Option<InputId> {
        let mut parents = self.refined().filter_map(|id| self.inputs.get(id).parent);
        parents.find(|parent| self.next_refinement(*parent).is_some())
    }

    /// In the order in which they were first refined.
    pub fn refined(&self) -> impl Iterator<Item = InputId> {
        let firsts = self
            .trail
            .iter()
            .filter(|(_, before)| *before == Choice::Open);
        firsts.map(|(id, _)| *id)
    }

    pub fn is_changed(&self, id: InputId) -> bool {
        self.inputs.get(id).is_changed_by(&self.choices[id.index()])
    }

    /// How many defaults the choices replace.
    pub fn cost(&self) -> usize {
        self.refined().filter(|id| self.is_changed(*id)).count()
    }

    /// What is known of the variable's value, with each open part tagged.
    pub fn partial_value(&self, variable: VariableId) -> Value {
        self.partial(InputId(variable.index() as u32), 0)
    }

    /// `copy` tells the elements of a collection apart.
    fn partial(&self, id: InputId, copy: u8) -> Value {
        let input = self.inputs.get(id);
        let invented = Tag::new(id, Relation::Invented).origin();
        match &self.choices[id.index()] {
            _ if self.refinements_within[id.index()] == 0 => self.untouched[id.index()]
                .get_or_init(|| self.open(id, copy))
                .clone(),
            Choice::Open | Choice::Present => self.open(id, copy),
            Choice::Null => null_of(input),
            Choice::Default => input.default.clone().unwrap_or_else(Value::failed),
            Choice::Literal(literal) => literal.clone(),
            Choice::Invented => invent(input.ty, copy).made_at(invented),
            Choice::Length(length) => {
                let element_type = input.ty.element().map_or(Type::Unknown, Type::of_any_value);
                let items =
                    (0..*length).map(|copy| self.partial(InputId(input.children.start), copy));
                let collection = match input.ty {
                    Type::Set(_) => Value::set(element_type, items.collect(), None),
                    Type::List(_) => Value::list(element_type, items.collect()),
                    _ => {
                        let tagged = |field| Field {
                            origin: invented,
                            ..field
                        };
                        Value::map(element_type, keyed(items).map(tagged).collect())
                    }
                };
                // The module itself asks whether it is empty.
                if *length == 0 {
                    collection
                } else {
                    collection.made_at(invented)
                }
            }
        }
    }

    fn open(&self, id: InputId, copy: u8) -> Value {
        let input = self.inputs.get(id);
        let mut children = input
            .children
            .clone()
            .map(|child| self.partial(InputId(child), copy));
        let element_type = input.ty.element().map_or(Type::Unknown, Type::of_any_value);
        let shape = match input.ty {
            Type::Object(attributes) => {
                let fields = attributes
                    .iter()
                    .zip(children)
                    .map(|(attribute, value)| attribute.field(value));
                Value::object(fields.collect()).shape
            }
            Type::List(_) | Type::Set(_) => {
                let is_list = matches!(input.ty, Type::List(_));
                let kind = if is_list {
                    SequenceKinds::LIST
                } else {
                    SequenceKinds::SET
                };
                Sequence::shape(
                    kind,
                    element_type,
                    Vec::new(),
                    children.next().map(Rest::any_number_of),
                )
            }
            Type::Map(_) => {
                let rest = children.next().map(Rest::any_number_of);
                Mapping::shape(MappingKinds::MAP, element_type, Vec::new(), rest)
            }
            other => Value::of_type(other, Reason::AnyInput).shape,
        };
        let admits_null = if self.allows_any_null {
            input.can_be_null
        } else {
            input.admits_null()
        };
        let nullness = match shape {
            _ if !admits_null || self.choices[id.index()] == Choice::Present => Nullness::Never,
            Shape::Unknown(_) => Nullness::Untyped,
            _ => Nullness::Allowed,
        };
        Value::from(shape)
            .with_nullness(nullness)
            .made_at(Tag::new(id, Relation::Is).origin())
    }

    /// The variable's value as a user would write it, with each open part at its default.
    /// `None` if it need not be written.
    pub fn written_value(&self, variable: VariableId, examples: &Examples) -> Option<Value> {
        let id = InputId(variable.index() as u32);
        let needs_writing = self.inputs.get(id).default.is_none() || self.holds_change(id);
        needs_writing.then(|| self.written(id, 0, examples))
    }

    fn holds_change(&self, id: InputId) -> bool {
        let mut children = self.inputs.get(id).children.clone();
        // A part is settled before what holds it, which may then turn out to hold nothing.
        let has_parts = !matches!(
            self.choices[id.index()],
            Choice::Null | Choice::Default | Choice::Length(0)
        );
        self.is_changed(id) || has_parts && children.any(|child| self.holds_change(InputId(child)))
    }

    fn written(&self, id: InputId, copy: u8, examples: &Examples) -> Value {
        let input = self.inputs.get(id);
        if let Some(default) = input.default.as_ref().filter(|_| !self.holds_change(id)) {
            return without_omitted(default);
        }
        let length = match &self.choices[id.index()] {
            Choice::Null => return Value::bare_null(),
            Choice::Literal(literal) => return literal.clone(),
            Choice::Length(length) => *length,
            _ => 1,
        };
        let items =
            (0..length).map(|copy| self.written(InputId(input.children.start), copy, examples));
        match input.ty {
            Type::List(_) | Type::Set(_) => Value::tuple(items.collect()),
            Type::Map(_) => Value::object(keyed(items).collect()),
            Type::Object(_) => {
                let fields = input
                    .children
                    .clone()
                    .filter_map(|child| self.written_attribute(InputId(child), copy, examples));
                Value::object(fields.collect())
            }
            Type::Dynamic => {
                let example = examples.of(
                    input.variable,
                    &self.inputs.path(id),
                    None,
                    Fill::Copy(copy),
                );
                example.unwrap_or_else(|| invent(input.ty, copy))
            }
            _ => invent(input.ty, copy),
        }
    }

    /// `None` if leaving it out says the same.
    fn written_attribute(&self, id: InputId, copy: u8, examples: &Examples) -> Option<Field> {
        let input = self.inputs.get(id);
        let attribute = input.attribute?;
        let value = self.written(id, copy, examples);
        let is_implied = match &attribute.requirement {
            Requirement::Required => false,
            Requirement::Optional => value.is_null(),
            Requirement::Defaulted(_) => input.is_default_implied && !self.holds_change(id),
        };
        (!is_implied).then(|| Field::new(attribute.name.clone(), value))
    }
}

fn null_of(input: &Input) -> Value {
    match input.attribute {
        _ if input.has_null_default() => input.default.clone().unwrap_or_else(Value::bare_null),
        Some(attribute) if !matches!(attribute.requirement, Requirement::Required) => {
            attribute.omitted()
        }
        _ => Value::null(input.ty.without_optional()),
    }
}
