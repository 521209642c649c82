//! Type constraints, and what happens to a value on its way into a variable.

use smol_str::SmolStr;
use tflint_module::{AttributeType, ExprRef, Module, Suggester, TypeExpr, Variable, VariableId};
use tflint_parser::Expr;
use tflint_types::{
    Attribute, Converter, Loss, LossKind, Presence, Reason, Requirement, Type, Value,
};

use super::Validity;
use crate::eval::Evaluator;
use crate::event::{Evidence, ObserverKind};
use crate::problem::{Cause, Fault, Giver, Problem, Role, VariableRef, type_at};
use crate::site::{Anchor, ModuleId, Site, origin_of};

/// A variable that is about to be given a value.
pub(crate) struct Receiver<'r> {
    pub variable: VariableRef,
    pub declaration: &'r Variable,
    pub constraint: &'r Type,
    /// The converted default.
    pub default: Option<&'r Value>,
}

impl<'r> Receiver<'r> {
    pub fn new(
        id: ModuleId,
        module: &'r Module,
        variable: VariableId,
        constraint: &'r Type,
        default: Option<&'r Value>,
    ) -> Self {
        let declaration = &module[variable];
        let variable = VariableRef {
            module: id,
            index: variable.index(),
            name: declaration.name.clone(),
        };
        Receiver {
            variable,
            declaration,
            constraint,
            default,
        }
    }

    /// Any value that the variable can have.
    pub fn any_value(&self) -> Value {
        let value = Value::of_type(self.constraint, Reason::AnyInput);
        self.finish(if self.declaration.nullable {
            value
        } else {
            value.not_null()
        })
    }

    /// What the variable holds when it is given `value`, whose type we do not know.
    pub fn any_value_for(&self, value: &Value) -> Value {
        let typed = self.any_value().derived_from(value);
        let Some(unknown) = value.unknown_at_plan() else {
            return typed;
        };
        let converted = tflint_types::convert(value, self.constraint).ok();
        let unknown = converted
            .as_ref()
            .map_or(Some(unknown), Value::unknown_at_plan);
        typed.with_after_apply(unknown.cloned())
    }

    /// The converted `value` as the variable holds it.
    pub fn finish(&self, value: Value) -> Value {
        let declared = self
            .declaration
            .constraint
            .as_ref()
            .map(|it| origin_of(self.variable.module, it.expr));
        let value = value.made_at(declared.unwrap_or_default());
        let value = if self.declaration.sensitive {
            value.sensitive()
        } else {
            value
        };
        if self.declaration.ephemeral {
            value.ephemeral()
        } else {
            value
        }
    }
}

impl Evaluator<'_, '_> {
    pub(crate) fn constraint(&mut self, ty: &TypeExpr) -> Type {
        match ty {
            TypeExpr::Invalid => Type::Unknown,
            TypeExpr::Any => Type::Dynamic,
            TypeExpr::Bool => Type::Bool,
            TypeExpr::Number => Type::Number,
            TypeExpr::String => Type::String,
            TypeExpr::List(element) => Type::list(self.constraint(element)),
            TypeExpr::Set(element) => Type::set(self.constraint(element)),
            TypeExpr::Map(element) => Type::map(self.constraint(element)),
            TypeExpr::Tuple(elements) => Type::tuple(
                elements
                    .iter()
                    .map(|it| self.constraint(it))
                    .collect::<Vec<_>>(),
            ),
            TypeExpr::Object(attributes) => Type::object(
                attributes
                    .iter()
                    .map(|it| self.attribute_type(it))
                    .collect::<Vec<_>>(),
            ),
        }
    }

    fn attribute_type(&mut self, attribute: &AttributeType) -> Attribute {
        let ty = self.constraint(&attribute.ty);
        let requirement = match attribute.default {
            Some(default) => {
                Requirement::Defaulted(self.attribute_default(&attribute.name, default, &ty))
            }
            None if attribute.optional => Requirement::Optional,
            None => Requirement::Required,
        };
        Attribute {
            name: attribute.name.clone(),
            ty,
            requirement,
            origin: origin_of(self.id, attribute.key),
        }
    }

    fn attribute_default(&mut self, name: &SmolStr, default: ExprRef, ty: &Type) -> Value {
        let value = self.evaluate_constant(default);
        let role = || Role::AttributeDefault {
            attribute: name.clone(),
        };
        let mut converter = Converter::at(self.origin(default.id));
        match converter.convert(&value, ty) {
            _ if value.holds_failure() => Value::of_type(ty, Reason::Computed),
            Ok(converted) => {
                self.note_respellings(default.id, &converter.losses, role);
                // `optional(string, false)` reads as "off by default", but gives the text "false".
                if let (Some(flag), Type::String) = (value.as_bool(), ty) {
                    let problem = Problem::Respelt {
                        before: flag.to_string(),
                        after: converted.clone(),
                        role: role(),
                    };
                    self.raise(default.id, problem, Evidence::ChangesData);
                }
                converted.without_changes()
            }
            Err(mismatch) => {
                self.fail(
                    default.id,
                    Problem::Unfit {
                        role: role(),
                        value,
                        fault: Fault::Mismatch(mismatch),
                    },
                );
                Value::of_type(ty, Reason::Computed)
            }
        }
    }

    /// The default as written, after the types that an override file replaces.
    pub(crate) fn default_value(&mut self, variable: VariableId, default: ExprRef) -> Value {
        let mut value = self.evaluate_constant(default);
        for ty in self.module.earlier_types(variable) {
            // What is wrong in a type is raised for the variable's own.
            let raised = self.raised.len();
            let ty = self.constraint(ty);
            self.raised.truncate(raised);
            if let Ok(converted) = tflint_types::convert(&value.with_defaults(&ty), &ty) {
                value = converted.without_changes();
            }
        }
        self.enter_file(default.file);
        value
    }

    /// What the variable holds when it is given `value`, which is written at `expr` in this module.
    pub(crate) fn give(
        &mut self,
        receiver: &Receiver,
        expr: ExprRef,
        value: Value,
        giver: Giver,
    ) -> Value {
        self.enter_file(expr.file);
        let role = || Role::Input {
            variable: receiver.variable.clone(),
            giver,
        };
        let ty = receiver.constraint;
        if value.holds_failure() || value.is_unknown() {
            return receiver.any_value_for(&value);
        }
        let value = if receiver.declaration.sensitive {
            value.sensitive()
        } else {
            value
        };
        let kept = value.without_changes_under(ty);
        self.observe(expr.id, &value, ObserverKind::Argument);
        self.observe(expr.id, &kept, ObserverKind::AnyInput);
        let mut converter = Converter::at(self.origin(expr.id));
        let converted = match converter.convert(&kept.with_defaults(ty), ty) {
            Ok(converted) => converted,
            Err(mismatch) => {
                let certainty = mismatch.certainty;
                self.fail_unless(
                    expr.id,
                    Problem::Unfit {
                        role: role(),
                        value,
                        fault: Fault::Mismatch(mismatch),
                    },
                    certainty,
                );
                return receiver.any_value();
            }
        };
        self.trace_conversion(expr.id, expr.id, &value, &converted);
        let is_reordered = converted.changed_by.is_some() && converted.as_sequence().is_some();
        let mut result = match self.note_stringified_records(receiver, expr, &converter.losses) {
            true => converted.clone(),
            false => converted.without_changes_under(ty),
        };
        if is_reordered {
            result.changed_by = converted.changed_by;
        }
        if !converter.losses.is_empty() {
            self.note_input_losses(receiver, expr, &value, converter.losses, giver);
        }
        match receiver.default.filter(|_| !receiver.declaration.nullable) {
            _ if receiver.declaration.nullable || !result.may_be_null() => receiver.finish(result),
            Some(default) if result.is_null() => default.clone(),
            Some(default) => {
                // A plan cannot tell whether the default replaces an unknown.
                let unknown = result.unknown_at_plan().cloned();
                receiver.finish(
                    tflint_types::join(&result.not_null(), default).with_after_apply(unknown),
                )
            }
            None if result.is_null() && giver != Giver::Default => {
                self.fail(
                    expr.id,
                    Problem::Unfit {
                        role: role(),
                        value,
                        fault: Fault::Null,
                    },
                );
                receiver.any_value()
            }
            None if result.is_null() => receiver.any_value(),
            None => receiver.finish(result.not_null()),
        }
    }

    /// A list of `map(string)` often stands in for a list of objects, whose numbers and flags were
    /// not meant as text. Returns whether some of them changed.
    fn note_stringified_records(
        &mut self,
        receiver: &Receiver,
        expr: ExprRef,
        losses: &[Loss],
    ) -> bool {
        let is_list_of_records = matches!(receiver.constraint, Type::List(record) if matches!(&**record, Type::Map(field) if **field == Type::String));
        let changed = losses
            .iter()
            .filter(|loss| matches!(loss.kind, LossKind::Stringified));
        if !is_list_of_records || receiver.declaration.sensitive || changed.clone().next().is_none()
        {
            return false;
        }
        let problem = Problem::StringifiedRecords {
            variable: receiver.variable.clone(),
            losses: changed.cloned().collect(),
        };
        self.raise(expr.id, problem, Evidence::ChangesData);
        true
    }

    fn note_input_losses(
        &mut self,
        receiver: &Receiver,
        expr: ExprRef,
        value: &Value,
        losses: Vec<Loss>,
        giver: Giver,
    ) {
        let given = Site {
            module: self.id,
            anchor: expr.into(),
        };
        let (mut implicit, mut declared) = (Vec::new(), Vec::new());
        let mut suggester = Suggester::default();
        for loss in losses {
            let is_under_any = matches!(type_at(receiver.constraint, &loss.path), Type::Dynamic);
            match &loss.kind {
                LossKind::Dropped { .. } if !is_under_any => {
                    self.note_dropped_attribute(receiver, expr, &loss, &mut suggester)
                }
                LossKind::Stringified | LossKind::Parsed if !is_under_any => declared.push(loss),
                _ => implicit.push(loss),
            }
        }
        if !receiver.declaration.sensitive {
            self.note_respellings(expr.id, &declared, || Role::Input {
                variable: receiver.variable.clone(),
                giver,
            });
        }
        self.note_losses(expr.id, implicit, || Cause::Variable {
            variable: receiver.variable.clone(),
            value: value.clone(),
            given,
        });
    }

    /// Handing over a larger object than is needed is an idiom, so a drop counts only when it looks like a slip.
    fn note_dropped_attribute(
        &mut self,
        receiver: &Receiver,
        expr: ExprRef,
        loss: &Loss,
        suggester: &mut Suggester,
    ) {
        let (
            LossKind::Dropped {
                name,
                key,
                target: Type::Object(attributes),
            },
            Some(object),
        ) = (&loss.kind, loss.value.as_mapping())
        else {
            return;
        };
        let Some(field) = object.field(name).filter(|field| !field.value.is_null()) else {
            return;
        };
        let is_unset = |attribute: &&Attribute| {
            object
                .field(&attribute.name)
                .is_none_or(|it| it.origin == attribute.origin)
        };
        let suggestion = suggester
            .closest(
                name,
                attributes
                    .iter()
                    .filter(is_unset)
                    .map(|it| it.name.as_str()),
            )
            .map(SmolStr::new);
        let given = Site {
            module: self.id,
            anchor: expr.into(),
        };
        let written = Site::of_origin(*key).filter(|_| {
            field.presence != Presence::Declared
                && matches!(self.expr_at(*key), Some(Expr::Key(_) | Expr::String(_)))
        });
        let is_in_place = written.is_some_and(|site| {
            let (key, whole) = (
                site.anchor.place(self.run.program.module(site.module)),
                self.module.place(expr),
            );
            site.module == self.id && key.file == whole.file && whole.span.contains(key.span)
        });
        let is_from_type = written.is_some_and(|site| {
            let module = self.run.program.module(site.module);
            let key = site.anchor.place(module);
            let mut types = module
                .variables
                .iter()
                .filter_map(|it| Some(module.place(it.constraint.as_ref()?.expr)));
            types.any(|ty| ty.file == key.file && ty.span.contains(key.span))
        });
        let written = written.filter(|_| !is_from_type);
        let is_data = field.presence == Presence::Written
            && (written.is_some_and(|site| site.module == self.id)
                || !key.is_some()
                || crate::data_files::is_data(*key));
        // `_note` and `$schema` are not meant for the module.
        if name.starts_with(['_', '$'])
            || suggestion.is_none()
                && !is_in_place
                && !(is_data && self.run.depth == 0 && !self.is_read_anywhere(name))
        {
            return;
        }
        let anchor: Anchor = written
            .filter(|site| site.module == self.id)
            .map_or(expr.into(), |site| site.anchor);
        let path = if receiver.declaration.sensitive {
            loss.path.without_keys()
        } else {
            loss.path.clone()
        };
        let (name, variable) = (name.clone(), receiver.variable.clone());
        let problem = match crate::data_files::is_data(*key) && !receiver.declaration.sensitive {
            true => Problem::DroppedDataKey {
                name,
                key: *key,
                path,
                suggestion,
                variable,
            },
            false => Problem::DroppedAttribute {
                name,
                path,
                suggestion,
                variable,
                given,
            },
        };
        self.raise_at(anchor, problem, Evidence::ChangesData);
    }

    /// Whether this module may use an attribute of that name for something else.
    fn is_read_anywhere(&mut self, name: &str) -> bool {
        self.run.limit_reuse(Validity::UntilEdit);
        let exprs = self.module.files.iter().flat_map(|file| file.tree.exprs());
        self.run.fuel -= self
            .module
            .files
            .iter()
            .map(|file| file.tree.expr_count() as i64)
            .sum::<i64>()
            / 16;
        !self.run.has_fuel()
            || exprs.into_iter().any(|(_, expr)| match expr {
                Expr::Attribute { name: read, .. } => read.text == name,
                Expr::String(text) => text == name,
                _ => false,
            })
    }
}
