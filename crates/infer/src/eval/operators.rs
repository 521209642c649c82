//! Arithmetic, comparison and logic.

use tflint_parser::{BinaryOperator, Expr, ExprId, UnaryOperator};
use tflint_types::{
    Class, Number, NumberError, Refinement, Shape, Type, Value, equals, may_share_type,
};

use super::raised::Attempt;
use super::{Evaluator, Reach, after_apply};
use crate::event::{Evidence, ObserverKind};
use crate::graph::Node;
use crate::problem::{Fault, Problem, Role, Test};
use crate::release::{SHORT_CIRCUIT, Support, support};

fn failed(ty: Type) -> Value {
    Shape::Failed(ty).into()
}

impl Evaluator<'_, '_> {
    pub(super) fn unary(&mut self, operator: UnaryOperator, operand: ExprId) -> Value {
        let (ty, symbol) = match operator {
            UnaryOperator::Negate => (Type::Number, "-"),
            UnaryOperator::Not => (Type::Bool, "!"),
        };
        let value = self.eval_as(operand, &ty, || Role::Operand(symbol));
        let result = match &value.shape {
            Shape::Number(known) => {
                Value::from(Shape::Number(known.as_ref().map(Number::negate))).marked_like(&value)
            }
            Shape::Bool(known) => {
                Value::from(Shape::Bool(known.map(|truth| !truth))).marked_like(&value)
            }
            _ => failed(ty),
        };
        result.with_after_apply(
            value
                .unknown_at_plan()
                .map(|unknown| unknown.result(Refinement::Nothing)),
        )
    }

    pub(super) fn binary(
        &mut self,
        id: ExprId,
        operator: BinaryOperator,
        left: ExprId,
        right: ExprId,
    ) -> Value {
        match operator {
            BinaryOperator::And | BinaryOperator::Or => self.logic(id, operator, left, right),
            BinaryOperator::Equal | BinaryOperator::NotEqual => {
                self.equality(id, operator, left, right)
            }
            _ => self.arithmetic(id, operator, left, right),
        }
    }

    fn arithmetic(
        &mut self,
        id: ExprId,
        operator: BinaryOperator,
        left: ExprId,
        right: ExprId,
    ) -> Value {
        use BinaryOperator::*;
        let role = || Role::Operand(operator.symbol());
        let (a, b) = (self.eval(left), self.eval(right));
        let ty = if matches!(operator, Less | LessOrEqual | Greater | GreaterOrEqual) {
            Type::Bool
        } else {
            Type::Number
        };
        let a = self.expect(left, a, &Type::Number, role);
        // Two strings around a `+` are one mistake.
        let b = if a.holds_failure() {
            b
        } else {
            self.expect(right, b, &Type::Number, role)
        };
        if a.holds_failure() || b.holds_failure() {
            return failed(ty);
        }
        let finish = |result: Value| {
            after_apply::binary(operator, &a, &b, result.marked_like(&a).marked_like(&b))
        };
        let Some((x, y)) = a.as_number().zip(b.as_number()) else {
            self.risk_if(matches!(operator, Divide | Modulo));
            return finish(if ty == Type::Bool {
                Value::some_bool()
            } else {
                Value::some_number()
            });
        };
        let number = |result: Result<Number, NumberError>| result.map(Value::number);
        let result = match operator {
            Less => Ok(Value::bool(x < y)),
            LessOrEqual => Ok(Value::bool(x <= y)),
            Greater => Ok(Value::bool(x > y)),
            GreaterOrEqual => Ok(Value::bool(x >= y)),
            Add => number(x.plus(y)),
            Subtract => number(x.minus(y)),
            Multiply => number(x.times(y)),
            Divide => number(x.divided_by(y)),
            _ => number(x.modulo(y)),
        };
        match result {
            Ok(value) => finish(value),
            Err(NumberError::Inexact) => finish(Value::some_number()),
            Err(NumberError::Invalid) => {
                self.fail(
                    id,
                    Problem::Unfit {
                        role: role(),
                        value: b,
                        fault: Fault::Value("the result is not a number".into()),
                    },
                );
                failed(ty)
            }
        }
    }

    fn equality(
        &mut self,
        id: ExprId,
        operator: BinaryOperator,
        left: ExprId,
        right: ExprId,
    ) -> Value {
        let (a, b) = (self.eval(left), self.eval(right));
        if a.holds_failure() || b.holds_failure() {
            return failed(Type::Bool);
        }
        let is_null_test = a.is_null() || b.is_null();
        let is_affordable = is_null_test || (self.can_afford(&a) && self.can_afford(&b));
        if !is_affordable {
            return Value::some_bool().derived_from(&a).derived_from(&b);
        }
        if is_null_test {
            self.check_null_test(
                id,
                if a.is_null() {
                    (right, &b, left)
                } else {
                    (left, &a, right)
                },
            );
        } else {
            self.check_comparison(id, &a, &b, Test::Operator(operator));
        }
        let result = equals(&a, &b).map(|equal| equal == (operator == BinaryOperator::Equal));
        let marks = a.marks.inherited() | b.marks.inherited() | a.deep_marks() | b.deep_marks();
        after_apply::binary(
            operator,
            &a,
            &b,
            Value::from(Shape::Bool(result)).with_marks(marks),
        )
    }

    /// Notes a comparison that a conversion spoils, or that its operands' types decide.
    pub fn check_comparison(&mut self, id: ExprId, a: &Value, b: &Value, test: Test) {
        // Whoever compares with a string expects one.
        let spoils = |value: &Value, other: &Value| {
            value.holds_change() && other.class().is_some_and(|class| class != Class::String)
        };
        let spoilt = [(a, b), (b, a)].map(|(x, y)| spoils(x, y).then_some(x));
        spoilt
            .iter()
            .flatten()
            .for_each(|value| self.observe(id, value, ObserverKind::Comparison));
        let is_explained =
            spoilt.iter().any(Option::is_some) && a.class().is_some_and(Class::is_primitive);
        if !is_explained && !may_share_type(a, b) && !is_data_comparison(a, b) {
            self.raise(
                id,
                Problem::NeverEqual {
                    left: a.clone(),
                    right: b.clone(),
                    test,
                },
                Evidence::NeverWorks,
            );
        }
    }

    fn check_null_test(
        &mut self,
        id: ExprId,
        (operand_id, operand, null_id): (ExprId, &Value, ExprId),
    ) {
        if operand.may_be_null()
            || operand.is_wholly_known()
            || *self.tree().expr(null_id) != Expr::Null
        {
            return;
        }
        let is_variable = matches!(
            self.referenced_node(self.tree().unwrap(operand_id)),
            Some(Node::Variable(_))
        );
        // Whoever tests what `merge` or its kin built means "is it empty". A spare test of a variable does no harm.
        let is_built = matches!(
            self.expr_at(operand.origin),
            Some(Expr::Call(call)) if matches!(call.name.text.as_str(), "merge" | "concat" | "flatten" | "compact" | "distinct" | "keys" | "values")
        );
        if is_variable || is_built {
            let evidence = if is_variable {
                Evidence::MayBeIntended
            } else {
                Evidence::NeverWorks
            };
            self.raise(
                id,
                Problem::NeverNull {
                    operand: operand.clone(),
                    is_variable,
                },
                evidence,
            );
        }
    }

    /// Both sides are evaluated and type-checked. A side that decides the result hides the other's failure.
    fn logic(
        &mut self,
        id: ExprId,
        operator: BinaryOperator,
        left: ExprId,
        right: ExprId,
    ) -> Value {
        let decisive = operator == BinaryOperator::Or;
        let role = || Role::Operand(operator.symbol());
        let (mut a, mut b) = (
            self.attempt(|it| it.eval(left)),
            self.attempt(|it| it.eval(right)),
        );
        let mut is_ill_typed = a.is_poisoned() || b.is_poisoned();
        for (side, at) in [(&mut a, left), (&mut b, right)] {
            if !side.value.is_null() && !side.value.holds_failure() {
                side.value = self
                    .expect(at, side.value.clone(), &Type::Bool, role)
                    .with_nullness(side.value.nullness);
                is_ill_typed |= side.value.holds_failure();
            } else if side
                .value
                .class()
                .is_some_and(|class| !matches!(class, Class::Bool | Class::String))
            {
                is_ill_typed |= self
                    .expect(at, side.value.clone(), &Type::Bool, role)
                    .holds_failure();
            }
        }
        let short_circuit = support(self.module, SHORT_CIRCUIT);
        let is_eager = matches!(short_circuit, Support::TooNew(_));
        // With short-circuiting, a null counts as false.
        let truth = |side: &Attempt| {
            if side.value.is_null() && !is_eager {
                Some(false)
            } else {
                side.value.as_bool()
            }
        };
        let (x, y) = (truth(&a), truth(&b));
        let operands = [a.value.clone(), b.value.clone()];
        let finish = |result: Value| {
            let [left, right] = &operands;
            after_apply::binary(
                operator,
                left,
                right,
                result.derived_from(left).derived_from(right),
            )
        };
        if is_ill_typed {
            return failed(Type::Bool);
        }
        if !is_eager && (x == Some(decisive) || y == Some(decisive)) {
            let (deciding, hidden) = if x == Some(decisive) { (a, b) } else { (b, a) };
            if hidden.surely_fails() && matches!(short_circuit, Support::NewestOnly(_)) {
                let problem = Problem::NoShortCircuit {
                    operator,
                    dialect: self.module.dialect,
                };
                self.raise(id, problem, Evidence::FailsOnOlderRelease);
            }
            self.keep_remarks(hidden);
            self.accept(deciding, Reach::Sure);
            return finish(Value::bool(decisive));
        }
        let null = [(left, &a), (right, &b)]
            .into_iter()
            .find(|(_, it)| it.value.is_null())
            .map(|(at, it)| (at, it.value.clone()));
        let reach_beside = |other: Option<bool>, failed: bool| {
            if is_eager || other.is_some() || failed {
                Reach::Sure
            } else {
                Reach::Guarded
            }
        };
        let (left_reach, right_reach) = (reach_beside(y, b.surely_fails()), reach_beside(x, false));

        let (a, b) = (self.accept(a, left_reach), self.accept(b, right_reach));
        match (x.zip(y), null) {
            _ if a.holds_failure() || b.holds_failure() => failed(Type::Bool),
            (known, Some((at, value))) if known.is_some() || is_eager => {
                self.fail(
                    at,
                    Problem::Unfit {
                        role: role(),
                        value,
                        fault: Fault::Null,
                    },
                );
                failed(Type::Bool)
            }
            (Some((x, y)), _) => finish(Value::bool(if decisive { x || y } else { x && y })),
            (None, _) if x == Some(decisive) || y == Some(decisive) => {
                finish(Value::bool(decisive))
            }
            (None, null) => {
                self.risk_if(null.is_some());
                finish(Value::some_bool())
            }
        }
    }

    /// Keeps what an expression whose failures are hidden says about the code.
    fn keep_remarks(&mut self, attempt: Attempt) {
        self.raised.extend(attempt.raised.into_iter().filter(|it| {
            it.event.problem.must_hold_for_all_inputs() && !it.event.evidence.is_failure()
        }));
    }
}

/// Two tuples or two objects differ in type whenever their data differs in shape, and that is what is being asked.
fn is_data_comparison(a: &Value, b: &Value) -> bool {
    match (&a.shape, &b.shape) {
        (Shape::Sequence(x), Shape::Sequence(y)) => {
            x.kinds == y.kinds && x.kinds == tflint_types::SequenceKinds::TUPLE
        }
        (Shape::Mapping(x), Shape::Mapping(y)) => {
            x.kinds == y.kinds
                && x.kinds == tflint_types::MappingKinds::OBJECT
                && !x.is_declared()
                && !y.is_declared()
        }
        _ => false,
    }
}
