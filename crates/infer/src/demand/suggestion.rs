//! The precise type for an untyped variable, from its uses and from the values that it is given.
//!
//! A part stays `any` wherever a type could change what the module makes of a value.

use std::collections::BTreeSet;

use smol_str::SmolStr;
use tflint_module::{ExprRef, FileRole, VariableId};
use tflint_types::{
    Attribute, Class, Converter, LossKind, Requirement, SequenceKinds, Type, Value, is_plain_name,
};

use super::literal::example;
use super::tree::{Absence, Budget, Demand, Form, Reach};
use crate::analysis::Analysis;
use crate::program::Program;
use crate::site::ModuleId;

/// The parts of demands that may be copied for one variable.
const BUDGET: usize = 20_000;
const MAX_DEPTH: usize = 12;

impl Program<'_> {
    /// A more precise type for a variable whose own has `any`, if there is one that changes no caller's result.
    pub fn suggested_type(&self, id: ModuleId, variable: VariableId) -> Option<Type> {
        let analysis = self.analysis(id)?;
        let declared = &analysis.constraints[variable.index()];
        let demand = self
            .demands(id)?
            .variables
            .get(variable.index())
            .filter(|_| is_only_collections(declared))?;
        let examples = self.values_given(id, analysis, variable);
        // Their keys would show in the type.
        let declaration = &analysis.module[variable];
        let is_secret = declaration.sensitive
            || declaration.ephemeral
            || examples.iter().any(Value::holds_secret);
        let inference = Inference {
            budget: Budget::new(BUDGET),
            is_secret,
        };
        let ty = inference.infer(demand, &examples.iter().collect::<Vec<_>>(), declared, 0);
        let is_better = ty != Type::Dynamic && ty != *declared && !inference.budget.is_spent();
        (is_better && examples.iter().all(|value| survives(value, &ty))).then_some(ty)
    }

    /// The default, the tfvars and the arguments of the calls that are loaded.
    fn values_given(&self, id: ModuleId, analysis: &Analysis, variable: VariableId) -> Vec<Value> {
        let module = &analysis.module;
        let name = &module[variable].name;
        let mut values = Vec::from_iter(
            module[variable]
                .default
                .map(|default| example(analysis, default)),
        );
        for file in module
            .file_ids()
            .filter(|file| module.file(*file).role == FileRole::Values)
        {
            if let Some(assignment) = module.file(file).tree.body.attribute(name) {
                let id = assignment.value;
                values.push(example(analysis, ExprRef { file, id }));
            }
        }
        for (caller, call) in self.calls_to(id) {
            let Some(caller) = self.analysis(*caller) else {
                continue;
            };
            let arguments = caller.module[*call].arguments.iter();
            let own = arguments.filter(|argument| argument.name == *name);
            values.extend(own.map(|argument| example(caller, argument.value)));
        }
        values
    }
}

fn is_only_collections(ty: &Type) -> bool {
    ty.element()
        .map_or(*ty == Type::Dynamic, is_only_collections)
}

/// Whether it converts with no change but the loss of keys, which nothing reads.
fn survives(value: &Value, ty: &Type) -> bool {
    let mut converter = Converter::at(tflint_types::Origin(1));
    let converts = converter.convert(&value.with_defaults(ty), ty).is_ok();
    converts
        && converter
            .losses
            .iter()
            .all(|loss| matches!(loss.kind, LossKind::Dropped { .. }))
}

struct Inference {
    budget: Budget,
    is_secret: bool,
}

impl Inference {
    /// `declared` says which kind of collection it is already. [`Type::Dynamic`] means that no more can be said.
    fn infer(&self, demand: &Demand, given: &[&Value], declared: &Type, depth: usize) -> Type {
        let mut examples: Vec<&Value> = given
            .iter()
            .copied()
            .filter(|value| !value.is_null())
            .collect();
        if let Absence::Default(default) = &demand.absence {
            examples.extend(Some(default).filter(|default| !default.is_null()));
        }
        // What we cannot see may be anything that the module takes, and here it takes everything.
        let has_unknown = examples.iter().any(|value| value.class().is_none());
        let is_open = demand.escapes && has_unknown && demand.needs.is_empty();
        if depth > MAX_DEPTH || is_open || demand.is_flattened {
            return Type::Dynamic;
        }
        examples.retain(|value| value.class().is_some());
        match family(demand, &examples, declared) {
            None => Type::Dynamic,
            Some(Class::Sequence) => self.sequence(demand, &examples, declared, depth),
            Some(Class::Mapping) => self.mapping(demand, &examples, declared, depth),
            Some(_) => primitive(demand, &examples),
        }
    }

    fn sequence(
        &self,
        demand: &Demand,
        examples: &[&Value],
        declared: &Type,
        depth: usize,
    ) -> Type {
        let sequences: Vec<_> = examples
            .iter()
            .filter_map(|value| value.as_sequence())
            .collect();
        let elements: Vec<&Value> = sequences
            .iter()
            .flat_map(|sequence| sequence.parts())
            .collect();
        let is_set = matches!(declared, Type::Set(_))
            || sequences
                .iter()
                .any(|sequence| sequence.kinds == SequenceKinds::SET);
        match self.element(demand, &elements, declared, depth) {
            Type::Dynamic => Type::Dynamic,
            element if is_set => Type::set(element),
            element => Type::list(element),
        }
    }

    fn element(&self, demand: &Demand, elements: &[&Value], declared: &Type, depth: usize) -> Type {
        let mut demand = demand.any_part(&self.budget);
        demand.absence = Absence::LikeNull;
        let element = self.infer(
            &demand,
            elements,
            declared.element().unwrap_or(&Type::Dynamic),
            depth + 1,
        );
        // An `any` in a collection would have to be the same in every element.
        if element.has_dynamic() {
            Type::Dynamic
        } else {
            element
        }
    }

    fn mapping(&self, demand: &Demand, examples: &[&Value], declared: &Type, depth: usize) -> Type {
        let mut names: BTreeSet<&SmolStr> = demand.attributes.keys().collect();
        for ty in demand.types() {
            if let Type::Object(attributes) = ty {
                names.extend(attributes.iter().map(|attribute| &attribute.name));
            }
        }
        let is_map = names.is_empty()
            || demand.element.is_some()
            || demand.types().any(|ty| ty.element().is_some());
        if is_map {
            let mappings = examples.iter().filter_map(|value| value.as_mapping());
            let elements: Vec<&Value> = mappings.flat_map(|mapping| mapping.parts()).collect();
            return match self.element(demand, &elements, declared, depth) {
                Type::Dynamic => Type::Dynamic,
                element => Type::map(element),
            };
        }
        // An object type drops other keys and adds nulls, which these would see.
        if demand.escapes || demand.is_counted {
            return Type::Dynamic;
        }
        let attributes = names
            .into_iter()
            .map(|name| self.attribute(name, demand, examples, depth));
        attributes
            .collect::<Option<Vec<_>>>()
            .map_or(Type::Dynamic, Type::object)
    }

    fn attribute(
        &self,
        name: &SmolStr,
        object: &Demand,
        examples: &[&Value],
        depth: usize,
    ) -> Option<Attribute> {
        let demand = object.attribute(name, &self.budget);
        let fields: Vec<_> = examples
            .iter()
            .filter_map(|value| value.as_mapping()?.field(name))
            .collect();
        let is_always_given =
            fields.len() == examples.len() && fields.iter().all(|field| field.is_sure());
        let requirement = match &demand.absence {
            _ if demand.reach == Some(Reach::Sure) && is_always_given => Requirement::Required,
            Absence::Observed => return None,
            // A null that is given would now get the default too.
            Absence::Default(_) if fields.iter().any(|field| field.value.is_null()) => return None,
            Absence::Default(default) if !default.is_null() && self.is_secret => return None,
            Absence::Default(default) if !default.is_null() => {
                Requirement::Defaulted(default.clone())
            }
            Absence::Default(_) | Absence::LikeNull => Requirement::Optional,
        };
        let values: Vec<&Value> = fields.iter().map(|field| &field.value).collect();
        let ty = self.infer(&demand, &values, &Type::Dynamic, depth + 1);
        is_plain_name(name).then(|| Attribute {
            requirement,
            ..Attribute::required(name.clone(), ty)
        })
    }
}

/// The one class that the uses and the examples agree on, with [`Class::String`] for any primitive.
fn family(demand: &Demand, examples: &[&Value], declared: &Type) -> Option<Class> {
    let mut classes = vec![Class::String, Class::Sequence, Class::Mapping];
    let known = examples
        .iter()
        .filter_map(|value| value.class())
        .chain(declared.class());
    for class in known {
        classes.retain(|candidate| *candidate == class.max(Class::String));
    }
    // A hint yields to the examples, but not to another use: that means several types on purpose.
    let is_decided = classes.len() == 1;
    for need in &demand.needs {
        let is_hint = need.reach >= Reach::Merged
            && matches!(need.form, Form::Sequence | Form::Mapping)
            && demand.attributes.is_empty();
        if !(is_hint && is_decided) {
            classes.retain(|class| need.form.admits(*class));
        }
    }
    match classes[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// The examples keep their own type, so that nothing is converted. Else the narrowest that a use asks for.
fn primitive(demand: &Demand, examples: &[&Value]) -> Type {
    let types: Vec<Type> = examples
        .iter()
        .map(|value| (*value).clone().not_null().ty())
        .collect();
    match &types[..] {
        [first, others @ ..] if others.iter().all(|other| other == first) => first.clone(),
        [_, ..] => Type::Dynamic,
        [] => {
            let mut needed = demand.types().filter(|ty| **ty != Type::String);
            match (needed.next(), needed.next()) {
                (Some(only), None) => only.clone(),
                (None, _) if !demand.escapes || demand.types().next().is_some() => Type::String,
                _ => Type::Dynamic,
            }
        }
    }
}
