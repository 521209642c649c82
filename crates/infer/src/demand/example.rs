//! A small value that suits the uses of an untyped input, for the search to try.

use tflint_module::VariableId;
use tflint_types::{Class, Field, Type, Value};

use super::tree::{Budget, Demand, Form, Need, Reach};
use super::uses;
use crate::analysis::Analysis;
use crate::program::Program;
use crate::search::{Fill, barest, keyed};
use crate::site::ModuleId;

/// The parts of demands that may be copied for one example.
const BUDGET: usize = 5_000;
const MAX_DEPTH: usize = 6;

pub(crate) struct Examples<'a> {
    program: &'a Program<'a>,
    id: ModuleId,
    analysis: &'a Analysis,
}

impl<'a> Examples<'a> {
    pub fn new(program: &'a Program<'a>, id: ModuleId, analysis: &'a Analysis) -> Self {
        Examples {
            program,
            id,
            analysis,
        }
    }

    /// For the part of a variable at `path`, in which `None` is any element. `class` is what the
    /// value is known to be. `None` if nothing is known of it.
    pub fn of(
        &self,
        variable: VariableId,
        path: &[Option<&str>],
        class: Option<Class>,
        fill: Fill,
    ) -> Option<Value> {
        let budget = Budget::new(BUDGET);
        let uses = uses(self.program, self.id, self.analysis);
        let mut demand = uses.variables.get(variable.index())?.clone();
        for step in path {
            demand = match step {
                Some(name) => demand.attribute(name, &budget).into_owned(),
                None => demand.any_part(&budget),
            };
        }
        let builder = Builder { budget };
        Some(builder.example(&demand, class, fill, 0))
    }
}

struct Builder {
    budget: Budget,
}

impl Builder {
    fn example(&self, demand: &Demand, class: Option<Class>, fill: Fill, depth: usize) -> Value {
        if let Some(ty) = demand.types().next().filter(|_| !demand.has_parts()) {
            return barest(ty, fill.copy());
        }
        let class = class.unwrap_or_else(|| class_of(demand));
        if class.is_primitive() || depth > MAX_DEPTH {
            return barest(&Type::String, fill.copy());
        }
        if class == Class::Mapping && (demand.element.is_none() || !demand.attributes.is_empty()) {
            return Value::object(self.required_fields(demand, fill, depth));
        }
        let element = demand.any_part(&self.budget);
        let mut items = vec![self.example(&element, None, fill, depth + 1)];
        if fill == Fill::Uneven {
            items.extend(self.with_optional_block(&element, depth + 1));
        }
        match class {
            Class::Mapping => Value::object(keyed(items.into_iter()).collect()),
            _ => Value::tuple(items),
        }
    }

    fn required_fields(&self, object: &Demand, fill: Fill, depth: usize) -> Vec<Field> {
        let mut fields = Vec::new();
        for (name, attribute) in &object.attributes {
            if !attribute.is_optional() {
                let value = self.example(attribute, None, fill, depth + 1);
                fields.push(Field::new(name.clone(), value));
            }
        }
        fields
    }

    /// An object that also has one optional attribute, of a kind that no string can share a type with.
    fn with_optional_block(&self, object: &Demand, depth: usize) -> Option<Value> {
        let mut attributes = object.attributes.iter();
        let (name, block) = attributes.find(|(_, attribute)| {
            attribute.is_optional() && !class_of(attribute).is_primitive()
        })?;
        let fill = Fill::Copy(1);
        let mut fields = self.required_fields(object, fill, depth);
        let value = self.example(block, None, fill, depth + 1);
        fields.push(Field::new(name.clone(), value));
        Some(Value::object(fields))
    }
}

/// The simplest class that the surest uses admit.
fn class_of(demand: &Demand) -> Class {
    let is_iterated =
        |need: &Need| need.reach < Reach::Merged && matches!(need.form, Form::Collection);
    if demand.is_flattened && demand.needs.iter().any(is_iterated) {
        return Class::Sequence;
    }
    if !demand.attributes.is_empty() {
        return Class::Mapping;
    }
    let surest = demand.needs.iter().map(|need| need.reach).min();
    let needs = demand
        .needs
        .iter()
        .filter(|need| need.reach < Reach::Tolerated || Some(need.reach) == surest);
    let forms: Vec<&Form> = needs.map(|need| &need.form).collect();
    [Class::String, Class::Sequence, Class::Mapping]
        .into_iter()
        .find(|class| forms.iter().all(|form| form.admits(*class)))
        .unwrap_or(Class::String)
}
