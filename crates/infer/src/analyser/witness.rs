//! Legal inputs that are likely to show a fault, chosen from the variables' types.
//!
//! Evaluating the module for a real null respects every guard that Terraform would, so none needs recognising.

use tflint_module::Variable;
use tflint_types::{
    Attribute, Mapping, MappingKinds, Reason, Requirement, Rest, Sequence, SequenceKinds, Type,
    Value,
};

use super::Analyser;
use crate::event::{Circumstance, Evidence, Input, InputSource};
use crate::instance::Bindings;
use crate::problem::Problem;
use crate::severity::is_placeholder;
use crate::site::Site;
use tflint_module::{ExprRef, VariableId};
use tflint_parser::Expr;
use tflint_types::Marks;

/// No more flags than this are tried, one at a time, in one module.
const MAX_FLAGS: usize = 64;

impl Analyser<'_> {
    pub(super) fn try_witnesses(&mut self) {
        self.try_omitting(Omit::All);
        self.try_omitting(Omit::Innermost);
        let mut flags = Vec::new();
        for id in self.module.variable_ids() {
            let constraint = &self.analysis.constraints[id.index()];
            let values = flag_values(&self.module[id], constraint, self.analysis.default(id));
            flags.extend(values.iter().map(|value| (id, *value)));
        }
        for (id, value) in flags.into_iter().take(MAX_FLAGS) {
            self.try_flag(id, Value::bool(value));
        }
    }

    fn try_omitting(&mut self, omit: Omit) {
        let mut bindings = Bindings::new();
        for id in self.module.variable_ids() {
            let ty = &self.analysis.constraints[id.index()];
            if can_omit(ty, omit) {
                let value = sparse_value(ty, omit).marked_like(&self.analysis.any_value(id));
                bindings.push((id, value));
            }
        }
        if bindings.is_empty() {
            return;
        }
        let instance = self.evaluate(&bindings);
        for caused in self.events_of(&instance.evaluation, instance.raised) {
            let culprit = caused.event.problem.culprit();
            let Some(null) =
                culprit.filter(|value| value.is_null() && value.marks.contains(Marks::OMITTED))
            else {
                continue;
            };
            let may_be_ruled_out = caused.variables.iter().any(|id| {
                let validation = self.analysis.graph.validation(*id);
                let verdict =
                    validation.and_then(|node| instance.evaluation.values[node.index()].as_ref());
                verdict.is_some_and(|verdict| verdict.as_bool().is_none())
                    && self.validates(*id, null)
            });
            let is_doubtful =
                caused.event.evidence == Evidence::FailsSometimes(Circumstance::Reached);
            if !may_be_ruled_out && !is_doubtful && self.is_new(&caused.event) {
                self.add_possible(caused);
            }
        }
    }

    /// Whether a validation of the variable reads the attribute that `null` stands in for.
    fn validates(&self, variable: VariableId, null: &Value) -> bool {
        let site = Site::of_origin(null.origin).filter(|site| site.module == self.id);
        let key = site.and_then(|site| site.anchor.expr());
        let Some(Expr::Key(name) | Expr::String(name)) = key.map(|key| self.module.expr(key))
        else {
            return true;
        };
        let validations = self.module[variable].validations.iter();
        let mut pending: Vec<ExprRef> =
            validations.map(|validation| validation.condition).collect();
        while let Some(expr) = pending.pop() {
            match self.module.expr(expr) {
                Expr::Attribute { name: read, .. } if read.text == *name => return true,
                Expr::String(key) if key == name => return true,
                other => other.for_each_child(&mut |child| pending.push(expr.with(child))),
            }
        }
        false
    }

    fn try_flag(&mut self, id: VariableId, value: Value) {
        let instance = self.evaluate(&vec![(id, value.clone())]);
        let mut raised = instance.raised.iter();
        if raised.any(|raised| {
            matches!(raised.event.problem, Problem::Validation { .. }) && self.is_new(&raised.event)
        }) {
            return;
        }
        for mut caused in self.events_of(&instance.evaluation, instance.raised) {
            // With the flag off, the user is often meant to fill in what is empty by default.
            let mut defaults = caused
                .variables
                .iter()
                .filter_map(|id| self.analysis.default(*id));
            if caused.event.evidence.is_certain()
                && self.is_new(&caused.event)
                && !defaults.any(is_placeholder)
            {
                caused.event.inputs = vec![Input {
                    variable: self.module[id].name.clone(),
                    value: value.clone(),
                    source: InputSource::Flag,
                    site: self.site(self.module[id].declaration.header()),
                }];
                self.add_possible(caused);
            }
        }
    }
}

/// Which optional attributes a witness leaves out.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Omit {
    All,
    /// Those that hold no optional attribute themselves, so that the inner ones are reached.
    Innermost,
}

/// Whether leaving attributes out in this way gives a null that no earlier way gave.
pub(crate) fn can_omit(ty: &Type, omit: Omit) -> bool {
    match ty {
        _ if !ty.has_optional() => false,
        Type::Object(attributes) => attributes.iter().any(|it| match (omit, &it.requirement) {
            (Omit::All, Requirement::Optional) => true,
            (Omit::Innermost, Requirement::Optional | Requirement::Defaulted(_)) => {
                can_omit(&it.ty, Omit::All) || can_omit(&it.ty, omit)
            }
            _ => can_omit(&it.ty, omit),
        }),
        Type::Tuple(elements) => elements.iter().any(|it| can_omit(it, omit)),
        _ => ty.element().is_some_and(|element| can_omit(element, omit)),
    }
}

/// A value of `ty` whose collections of objects have an element, and whose optional attributes are left out.
pub(crate) fn sparse_value(ty: &Type, omit: Omit) -> Value {
    let any = || Value::of_type(ty, Reason::AnyInput).not_null();
    if !ty.has_optional() {
        return any();
    }
    let filled = |element: &Type| {
        Some(Rest {
            value: sparse_value(element, omit),
            at_least_one: true,
        })
    };
    let element_type = ty.element().map_or(Type::Unknown, Type::of_any_value);
    match ty {
        Type::List(element) => Sequence::shape(
            SequenceKinds::LIST,
            element_type,
            Vec::new(),
            filled(element),
        )
        .into(),
        Type::Set(element) => Sequence::shape(
            SequenceKinds::SET,
            element_type,
            Vec::new(),
            filled(element),
        )
        .into(),
        Type::Map(element) => {
            Mapping::shape(MappingKinds::MAP, element_type, Vec::new(), filled(element)).into()
        }
        Type::Tuple(elements) => {
            Value::tuple(elements.iter().map(|it| sparse_value(it, omit)).collect())
        }
        Type::Object(attributes) => Value::object(
            attributes
                .iter()
                .map(|it| it.field(sparse_attribute(it, omit)))
                .collect(),
        ),
        _ => any(),
    }
}

fn sparse_attribute(attribute: &Attribute, omit: Omit) -> Value {
    match &attribute.requirement {
        Requirement::Required => sparse_value(&attribute.ty, omit),
        _ if omit == Omit::Innermost && attribute.ty.has_optional() => {
            sparse_value(&attribute.ty, omit)
        }
        Requirement::Optional => attribute.omitted(),
        Requirement::Defaulted(default) => {
            let default = default.with_defaults(&attribute.ty);
            tflint_types::convert(&default, &attribute.ty).unwrap_or(default)
        }
    }
}

/// The values worth trying for a flag. Turning one on often needs other inputs; turning one off should not.
pub(crate) fn flag_values(
    variable: &Variable,
    constraint: &Type,
    default: Option<&Value>,
) -> &'static [bool] {
    match (constraint, default.map(Value::as_bool)) {
        _ if variable.sensitive => &[],
        (Type::Bool, None) => &[false, true],
        (Type::Bool | Type::Dynamic, Some(Some(true))) => &[false],
        _ => &[],
    }
}
