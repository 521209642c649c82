//! Parses a masked expression with hcl-edit, and lowers its tree to ours.

use std::ops::Range;
use std::slice;

use hcl_edit::expr::{self as hcl, Expression, TraversalOperator};
use hcl_edit::{Decorated, Span as Spanned};

use crate::builder::Builder;
use crate::encoding::normalized;
use crate::error::{self, Error, Result, syntax};
use crate::{BinaryOperator, Call, Expr, ExprId, For, Loop, MAX_OPERATORS, Name, Notation, Span, UnaryOperator};

type Step = Decorated<TraversalOperator>;

/// `operands` are what the masked names and numbers in `span` stand for, in source order.
pub fn lower(builder: &mut Builder, text: &str, mask: &[u8], span: Span, operands: &[ExprId]) -> Result<ExprId> {
    let masked = str::from_utf8(&mask[span.range()]).map_err(|_| unreadable(span))?;
    let parsed = hcl_edit::parser::parse_expr(masked.trim_ascii_end()).map_err(|error| reword(&error, text, span))?;
    Lowering { builder, text, whole: span, operands: operands.iter() }.expression(&parsed)
}

/// The scanner has ruled out the mistakes, which leaves hcl-edit's caps. It tells them apart only in words.
fn reword(error: &hcl_edit::parser::Error, text: &str, whole: Span) -> Error {
    let span = error::character_at(text, text.floor_char_boundary(whole.start as usize + error.location().offset()));
    if error.message().contains("nested levels") {
        error::too_nested(span)
    } else if error.message().contains("chained binary operators") {
        error::limit(span, format!("this expression chains more than {MAX_OPERATORS} operators"))
    } else {
        unreadable(span)
    }
}

fn unreadable(span: Span) -> Error {
    syntax(span, "this expression cannot be read")
}

struct Lowering<'a> {
    builder: &'a mut Builder,
    text: &'a str,
    whole: Span,
    operands: slice::Iter<'a, ExprId>,
}

impl Lowering<'_> {
    /// A masked operand can end before the real one, so an expression that ends in a child takes its end from there.
    fn expression(&mut self, expression: &Expression) -> Result<ExprId> {
        let span = self.span(expression);
        let (expr, last) = match expression {
            Expression::Variable(_) | Expression::Number(_) => return self.operand(),
            Expression::Traversal(traversal) => {
                let base = self.expression(&traversal.expr)?;
                return self.steps(base, span.start, &traversal.operators);
            }
            Expression::Parenthesis(inner) => (Expr::Parenthesized(self.expression(inner.inner())?), None),
            Expression::FuncCall(call) => (Expr::Call(Box::new(self.call(call)?)), None),
            Expression::ForExpr(it) => (Expr::For(Box::new(self.for_expression(it)?)), None),
            Expression::UnaryOp(unary) => {
                let negates = self.text[span.range()].starts_with('-');
                let operator = if negates { UnaryOperator::Negate } else { UnaryOperator::Not };
                let operand = self.expression(&unary.expr)?;
                (Expr::Unary { operator, operand }, Some(operand))
            }
            Expression::BinaryOp(binary) => {
                let (left, right) = (self.expression(&binary.lhs_expr)?, self.expression(&binary.rhs_expr)?);
                (Expr::Binary { operator: binary_operator(*binary.operator), left, right }, Some(right))
            }
            Expression::Conditional(conditional) => {
                let condition = self.expression(&conditional.cond_expr)?;
                let then = self.expression(&conditional.true_expr)?;
                let otherwise = self.expression(&conditional.false_expr)?;
                (Expr::Conditional { condition, then, otherwise }, Some(otherwise))
            }
            _ => return Err(unreadable(self.whole)),
        };
        let end = last.map_or(span.end, |last| self.builder.tree.span(last).end);
        self.builder.node(expr, Span { start: span.start, end })
    }

    fn operand(&mut self) -> Result<ExprId> {
        self.operands.next().copied().ok_or_else(|| unreadable(self.whole))
    }

    fn span(&self, node: &impl Spanned) -> Span {
        let offset = self.whole.start as usize;
        node.span().map_or(self.whole, |Range { start, end }| Span::new(offset + start, offset + end))
    }

    fn name(&self, identifier: &impl Spanned) -> Name {
        let span = self.span(identifier);
        Name { text: normalized(&self.text[span.range()]), span }
    }

    fn call(&mut self, call: &hcl::FuncCall) -> Result<Call> {
        let mut name = self.name(&call.name.name);
        if let Some(first) = call.name.namespace.first() {
            let parts = call.name.namespace.iter().map(|part| self.name(part).text).chain([name.text]);
            name = Name { text: parts.collect::<Vec<_>>().join("::").into(), span: self.span(first).cover(name.span) };
        }
        let arguments = call.args.iter().map(|argument| self.expression(argument)).collect::<Result<_>>()?;
        Ok(Call { name, arguments, expands_last: call.args.expand_final() })
    }

    fn for_expression(&mut self, it: &hcl::ForExpr) -> Result<For> {
        let head = Loop {
            key: it.intro.key_var.as_ref().map(|key| self.name(key)),
            value: self.name(&it.intro.value_var),
            collection: self.expression(&it.intro.collection_expr)?,
        };
        let key = it.key_expr.as_ref().map(|key| self.expression(key)).transpose()?;
        let value = self.expression(&it.value_expr)?;
        let filter = it.cond.as_ref().map(|filter| self.expression(&filter.expr)).transpose()?;
        Ok(For { head, key, value, groups: it.grouping, filter })
    }

    /// hcl-edit lists the steps flat, while a splat owns some of those that follow it.
    fn steps(&mut self, mut base: ExprId, start: u32, mut steps: &[Step]) -> Result<ExprId> {
        while let [step, rest @ ..] = steps {
            steps = rest;
            let span = self.span(step);
            let (expr, end) = match step.value() {
                TraversalOperator::GetAttr(name) => (Expr::Attribute { base, name: self.name(name) }, span.end),
                TraversalOperator::Index(key) => {
                    (Expr::Index { base, key: self.expression(key)?, notation: Notation::Brackets }, span.end)
                }
                TraversalOperator::LegacyIndex(_) => {
                    let key = self.operand()?;
                    (Expr::Index { base, key, notation: Notation::Legacy }, self.builder.tree.span(key).end)
                }
                TraversalOperator::FullSplat(_) | TraversalOperator::AttrSplat(_) => {
                    let (notation, owned) = match step.value() {
                        TraversalOperator::FullSplat(_) => (Notation::Brackets, rest.len()),
                        _ => (Notation::Legacy, self.dotted_steps(rest)?),
                    };
                    steps = &rest[owned..];
                    let item = self.builder.leaf(Expr::SplatItem, span);
                    let each = self.steps(item, start, &rest[..owned])?;
                    (Expr::Splat { base, each, notation }, self.builder.tree.span(each).end)
                }
            };
            base = self.builder.node(expr, Span { start, end })?;
        }
        Ok(base)
    }

    /// How many of the steps a `.*` before them applies to each element.
    fn dotted_steps(&self, steps: &[Step]) -> Result<usize> {
        for (count, step) in steps.iter().enumerate() {
            match step.value() {
                TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_) => {}
                TraversalOperator::Index(_) | TraversalOperator::FullSplat(_) => return Ok(count),
                TraversalOperator::AttrSplat(_) => {
                    return Err(syntax(self.span(step), "`.*` cannot follow another `.*`").help("write both as `[*]`"));
                }
            }
        }
        Ok(steps.len())
    }
}

fn binary_operator(operator: hcl::BinaryOperator) -> BinaryOperator {
    match operator {
        hcl::BinaryOperator::Or => BinaryOperator::Or,
        hcl::BinaryOperator::And => BinaryOperator::And,
        hcl::BinaryOperator::Eq => BinaryOperator::Equal,
        hcl::BinaryOperator::NotEq => BinaryOperator::NotEqual,
        hcl::BinaryOperator::Less => BinaryOperator::Less,
        hcl::BinaryOperator::LessEq => BinaryOperator::LessOrEqual,
        hcl::BinaryOperator::Greater => BinaryOperator::Greater,
        hcl::BinaryOperator::GreaterEq => BinaryOperator::GreaterOrEqual,
        hcl::BinaryOperator::Plus => BinaryOperator::Add,
        hcl::BinaryOperator::Minus => BinaryOperator::Subtract,
        hcl::BinaryOperator::Mul => BinaryOperator::Multiply,
        hcl::BinaryOperator::Div => BinaryOperator::Divide,
        hcl::BinaryOperator::Mod => BinaryOperator::Modulo,
    }
}
