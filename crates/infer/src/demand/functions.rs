//! What a function asks of its arguments. One that is not named here uses each as its signature says, or else whole.

use std::sync::Arc;

use smallvec::SmallVec;
use tflint_module::ExprRef;
use tflint_parser::{Call, Expr};
use tflint_types::{Type, Value};

use super::literal::constant;
use super::tree::{Absence, Demand, Form, Reach};
use super::walk::Walker;

/// Only the last so many arguments of `merge` are looked at for the keys that they supply.
const MAX_EXCUSING_ARGUMENTS: usize = 4;

impl Walker<'_> {
    pub fn function(&mut self, at: ExprRef, call: &Call, demand: &Demand) {
        let name = call.name.text.as_str();
        let name = name.strip_prefix("core::").unwrap_or(name);
        let arguments: SmallVec<[ExprRef; 4]> =
            call.arguments.iter().map(|id| at.with(*id)).collect();
        match (name, &arguments[..], call.expands_last) {
            ("try", [attempts @ .., last], false) => self.attempts(attempts, *last, demand),
            ("can", [attempt], false) => {
                let probe = Demand {
                    absence: Absence::Observed,
                    may_be_absent: true,
                    ..Demand::default()
                };
                self.under(Reach::Tolerated, |walker| walker.visit(*attempt, &probe));
            }
            ("lookup", [map, key], false) => self.lookup(at, *map, *key, None, demand),
            ("lookup", [map, key, default], false) => {
                self.lookup(at, *map, *key, Some(*default), demand)
            }
            ("length", [value], false) => self.length(*value),
            _ => {
                for (index, argument) in arguments.iter().enumerate() {
                    let mut demand = self.argument_demand(name, index, *argument, demand);
                    if call.expands_last && index + 1 == arguments.len() {
                        let is_uniform = matches!(name, "merge" | "concat" | "coalesce");
                        demand = if is_uniform {
                            Demand::of_elements(demand)
                        } else {
                            Demand::whole()
                        };
                        demand = demand.needing(Form::Sequence, Reach::Sure, self.site(*argument));
                    }
                    if name == "merge" {
                        self.excuse_written_keys(&mut demand, &arguments);
                    }
                    self.visit(*argument, &demand);
                }
            }
        }
    }

    /// An argument of `merge` need not have the keys that another one writes out.
    fn excuse_written_keys(&self, demand: &mut Demand, arguments: &[ExprRef]) {
        if demand.attributes.is_empty() {
            return;
        }
        for argument in arguments.iter().rev().take(MAX_EXCUSING_ARGUMENTS) {
            let Expr::Object(items) = self.module.expr(*argument) else {
                continue;
            };
            for item in items {
                if let Expr::Key(name) | Expr::String(name) =
                    self.module.expr(argument.with(item.key))
                    && let Some(attribute) = demand.attributes.get_mut(name)
                {
                    Arc::make_mut(attribute).may_be_absent = true;
                }
            }
        }
    }

    /// That of the argument at `index`, if the result of the function is used as `result`.
    fn argument_demand(
        &self,
        function: &str,
        index: usize,
        argument: ExprRef,
        result: &Demand,
    ) -> Demand {
        let site = self.site(argument);
        let budget = self.budget;
        let collection =
            |form, element| Demand::of_elements(element).needing(form, Reach::Sure, site);
        let typed = |ty| self.need(Form::Typed(ty, None), argument);
        match (function, index) {
            ("merge", _) => {
                // Any key may come from another argument, and a null here would replace that one's value.
                let mut demand = result.weakened(Reach::Merged, budget);
                for attribute in demand.attributes.values_mut() {
                    Arc::make_mut(attribute).absence = Absence::Observed;
                }
                demand.is_counted = true;
                demand.needing(Form::Mapping, Reach::Sure, site)
            }
            ("coalesce" | "coalescelist", _) => result.weakened(Reach::Guarded, budget),
            ("sensitive" | "nonsensitive" | "ephemeralasnull" | "tomap", 0) => {
                result.weakened(Reach::Sure, budget)
            }
            ("concat" | "setunion", _)
            | ("tolist" | "toset" | "distinct" | "reverse" | "slice", 0)
            | ("zipmap", 1) => collection(Form::Sequence, result.any_part(budget)),
            ("one" | "element", 0) => {
                collection(Form::Sequence, result.weakened(Reach::Guarded, budget))
            }
            ("flatten", 0) => {
                let mut demand = result.any_part(budget).weakened(Reach::Merged, budget);
                demand.is_flattened = true;
                collection(Form::Sequence, demand)
            }
            ("values", 0) => collection(Form::Mapping, result.any_part(budget)),
            ("keys", 0) => collection(Form::Mapping, Demand::default()),
            ("contains" | "index", 0) => collection(Form::Sequence, Demand::whole()),
            ("alltrue" | "anytrue", 0) => typed(Type::list(Type::Bool)),
            ("sum", 0) => typed(Type::list(Type::Number)),
            ("join", 1..) | ("compact" | "sort" | "zipmap", 0) => typed(Type::list(Type::String)),
            ("element" | "slice", _) | ("tonumber", 0) => typed(Type::Number),
            ("tobool", 0) => typed(Type::Bool),
            ("tostring" | "format" | "join", 0) => self.need(Form::Primitive, argument),
            _ => {
                let builtin = tflint_builtins::find(function);
                let parameter = builtin.and_then(|builtin| {
                    builtin.parameters.get(index).or(builtin.variadic.as_ref())
                });
                match parameter.map(|parameter| parameter.ty()) {
                    None | Some(Type::Dynamic) => Demand::whole(),
                    Some(ty) => typed(ty),
                }
            }
        }
    }

    fn attempts(&mut self, attempts: &[ExprRef], last: ExprRef, demand: &Demand) {
        for (index, attempt) in attempts.iter().enumerate() {
            let mut demand = demand.weakened(Reach::Sure, self.budget);
            demand.may_be_absent = true;
            demand.absence = if index + 1 == attempts.len() {
                self.absence_with(last)
            } else {
                Absence::Observed
            };
            self.under(Reach::Tolerated, |walker| walker.visit(*attempt, &demand));
        }
        self.under(Reach::Guarded, |walker| walker.visit(last, demand));
    }

    fn absence_with(&self, fallback: ExprRef) -> Absence {
        let value = constant(self.module, fallback).filter(Value::is_wholly_known);
        value.map_or(Absence::Observed, Absence::Default)
    }

    fn lookup(
        &mut self,
        at: ExprRef,
        map: ExprRef,
        key: ExprRef,
        default: Option<ExprRef>,
        demand: &Demand,
    ) {
        let mut part = demand.weakened(Reach::Guarded, self.budget);
        let map_demand = match (self.constant_key(key), default) {
            (Some(name), Some(default)) => {
                part.absence = self.absence_with(default);
                part.may_be_absent = true;
                Demand::of_attribute(name.clone(), part, Reach::Tolerated)
            }
            (Some(name), None) => Demand::of_attribute(name.clone(), part, Reach::Sure),
            (None, _) => Demand::of_elements(part),
        };
        self.visit(
            map,
            &map_demand.needing(Form::Mapping, Reach::Sure, self.site(at)),
        );
        self.visit_primitive(key);
        if let Some(default) = default {
            self.under(Reach::Guarded, |walker| walker.visit(default, demand));
        }
    }

    /// `length(keys(x))` asks no more of the keys than `length(x)` does.
    fn length(&mut self, value: ExprRef) {
        match self.module.expr(value) {
            Expr::Call(call)
                if call.name.text == "keys" && call.arguments.len() == 1 && !call.expands_last =>
            {
                let demand =
                    Demand::counted().needing(Form::Mapping, Reach::Sure, self.site(value));
                self.visit(value.with(call.arguments[0]), &demand);
            }
            _ => self.visit(value, &Demand::counted()),
        }
    }
}
