use tflint_infer::{Cause, Event, Problem, VariableRef};
use tflint_module::VariableId;
use tflint_rule_api::{Check, Context, Draft, Rule, Safety};
use tflint_types::{Attribute, Class, Requirement, Type, Value, is_plain_name, wrap};

use crate::support::{
    allows_optional_attributes, describe_losses, label_at, variable_type, worst_loss,
};

pub(crate) static RULE: Rule = Rule {
    name: "any_collapse",
    page: include_str!("any_collapse.md"),
    check: Check::Event(check),
};

fn check(cx: &Context, event: &Event) -> Option<Draft> {
    let Problem::Loss {
        cause: Cause::Variable {
            variable, value, ..
        },
        losses,
    } = &event.problem
    else {
        return None;
    };
    let declared = variable_type(cx, variable)?;
    let message = format!(
        "the type of `{}` {}",
        variable.name,
        describe_losses(losses, std::slice::from_ref(value))
    );
    let draft = Draft::new(cx.at_site(event.site), message)
        .label(label_at(value, &worst_loss(losses)?.path))
        .related(
            declared.location(),
            "this `any` stands for one type, shared by all elements",
        )
        .note("Terraform finds that type by converting the values, and does not say so.");
    Some(offer_precise_type(cx, draft, variable, value))
}

/// Offers the type that the uses of the variable ask for, then the type that the value has, then `any`.
pub(crate) fn offer_precise_type(
    cx: &Context,
    mut draft: Draft,
    variable: &VariableRef,
    value: &Value,
) -> Draft {
    let Some(declared) = variable_type(cx, variable) else {
        return draft;
    };
    if cx.is_remote(variable.module) {
        return draft.help("give every element the same attributes, each with the same type");
    }
    let constraint = cx
        .in_module(variable.module)
        .analysis()
        .map(|analysis| &analysis.constraints[variable.index]);
    // A type with defaults or required attributes says more than one value does.
    let Some(constraint) = constraint.filter(|ty| is_only_collections(ty)) else {
        return draft.help(
            "replace that `any` with the exact type, using optional() for attributes that only some elements have",
        );
    };
    let used = cx
        .in_module(variable.module)
        .suggested_type(VariableId::new(variable.index));
    let inferred = common_type(&[value], Some(constraint)).filter(|_| !value.holds_secret());
    let may_be_optional = allows_optional_attributes(declared.module());
    let types = [used, inferred, Some(Type::Dynamic)];
    for ty in types
        .into_iter()
        .flatten()
        .filter(|ty| may_be_optional || !ty.has_optional())
    {
        let title = format!("declare type = {}", ty.brief());
        draft
            .help
            .get_or_insert_with(|| format!("to keep the values as they are, {title}"));
        let indent = declared.indent();
        let text = wrap(&ty.to_string(), indent.len() + "type = ".len(), indent);
        draft = draft.repair(
            declared
                .rewrite(|_| text.clone())
                .repair(Safety::Unsafe, &title),
        );
    }
    draft
}

fn is_only_collections(ty: &Type) -> bool {
    ty.element()
        .map_or(*ty == Type::Dynamic, is_only_collections)
}

/// A type that holds all of `values` unchanged, of the same kind as `declared` where that can be kept.
fn common_type(values: &[&Value], declared: Option<&Type>) -> Option<Type> {
    let values: Vec<&Value> = values
        .iter()
        .copied()
        .filter(|value| !value.is_bare_null())
        .collect();
    let first = values.first()?;
    let class = first
        .class()
        .filter(|class| values.iter().all(|value| value.class() == Some(*class)))?;
    let element = declared.and_then(Type::element);
    match class {
        Class::Bool | Class::Number | Class::String => Some((*first).clone().not_null().ty()),
        Class::Sequence => {
            let elements: Vec<&Value> = values
                .iter()
                .filter_map(|value| value.as_sequence())
                .flat_map(|it| it.parts())
                .collect();
            let collection = if matches!(declared, Some(Type::Set(_))) {
                Type::set
            } else {
                Type::list
            };
            common_type(&elements, element).map(collection)
        }
        Class::Mapping => {
            let mappings: Vec<_> = values
                .iter()
                .filter_map(|value| value.as_mapping())
                .collect();
            let elements: Vec<&Value> = mappings.iter().flat_map(|it| it.parts()).collect();
            let is_map = matches!(declared, Some(Type::Map(_)))
                || mappings.iter().any(|it| it.rest.is_some());
            if let Some(element) = is_map.then(|| common_type(&elements, element)).flatten() {
                return Some(Type::map(element));
            }
            let names: std::collections::BTreeSet<_> = mappings
                .iter()
                .flat_map(|it| &it.fields)
                .map(|field| &field.name)
                .collect();
            let attribute = |name: &&smol_str::SmolStr| {
                let given: Vec<&Value> = mappings
                    .iter()
                    .filter_map(|it| it.field(name))
                    .map(|field| &field.value)
                    .collect();
                // Other callers may leave out what this value has.
                Some(Attribute {
                    requirement: Requirement::Optional,
                    ..Attribute::required((*name).clone(), common_type(&given, None)?)
                })
            };
            let attributes = names.iter().map(attribute).collect::<Option<Vec<_>>>();
            let can_be_declared = mappings.iter().all(|it| it.rest.is_none())
                && names.iter().all(|name| is_plain_name(name));
            attributes.filter(|_| can_be_declared).map(Type::object)
        }
    }
}
