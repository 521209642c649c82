//! Parses an outline with hcl-edit, and lowers its tree to ours.

use std::ops::Range;

use hcl_edit::expr::{self as hcl, Expression, TraversalOperator};
use hcl_edit::{Decorated, Span as Spanned};

use crate::error::{self, Error, Result, syntax};
use crate::{
    BinaryOperator, Call, Expr, ExprId, For, Loop, MAX_OPERATORS, Name, Notation, Span,
    UnaryOperator,
};

/// An outline's expressions, children first. Ids and spans count within it, names are empty, and each operand is
/// [`Expr::Missing`].
pub type Pattern = Vec<(Expr, Span)>;

type Step = Decorated<TraversalOperator>;

/// The span of an error counts within the outline too.
pub fn read(outline: &str) -> Result<Pattern> {
    let parsed =
        hcl_edit::parser::parse_expr(outline.trim_ascii_end()).map_err(|error| reword(&error))?;
    let mut lowering = Lowering {
        pattern: Vec::new(),
        whole: Span::new(0, outline.len()),
    };
    lowering.expression(&parsed)?;
    Ok(lowering.pattern)
}

/// The scanner has ruled out the mistakes, which leaves hcl-edit's caps. It tells them apart only in words.
fn reword(error: &hcl_edit::parser::Error) -> Error {
    let span = Span::new(error.location().offset(), error.location().offset() + 1);
    if error.message().contains("nested levels") {
        error::too_nested(span)
    } else if error.message().contains("chained binary operators") {
        error::limit(
            span,
            format!("this expression chains more than {MAX_OPERATORS} operators"),
        )
    } else {
        unreadable(span)
    }
}

pub fn unreadable(span: Span) -> Error {
    syntax(span, "this expression cannot be read")
}

struct Lowering {
    pattern: Pattern,
    whole: Span,
}

impl Lowering {
    fn expression(&mut self, expression: &Expression) -> Result<ExprId> {
        let span = self.span(expression);
        let expr = match expression {
            Expression::Variable(_) => Expr::Missing,
            Expression::Traversal(traversal) => {
                let base = self.expression(&traversal.expr)?;
                return self.steps(base, span.start, &traversal.operators);
            }
            Expression::Parenthesis(inner) => Expr::Parenthesized(self.expression(inner.inner())?),
            Expression::FuncCall(call) => Expr::Call(Box::new(self.call(call)?)),
            Expression::ForExpr(it) => Expr::For(Box::new(self.for_expression(it)?)),
            Expression::UnaryOp(unary) => {
                let operator = match *unary.operator {
                    hcl::UnaryOperator::Neg => UnaryOperator::Negate,
                    hcl::UnaryOperator::Not => UnaryOperator::Not,
                };
                Expr::Unary {
                    operator,
                    operand: self.expression(&unary.expr)?,
                }
            }
            Expression::BinaryOp(binary) => {
                let (left, right) = (
                    self.expression(&binary.lhs_expr)?,
                    self.expression(&binary.rhs_expr)?,
                );
                Expr::Binary {
                    operator: binary_operator(*binary.operator),
                    left,
                    right,
                }
            }
            Expression::Conditional(conditional) => {
                let condition = self.expression(&conditional.cond_expr)?;
                let then = self.expression(&conditional.true_expr)?;
                Expr::Conditional {
                    condition,
                    then,
                    otherwise: self.expression(&conditional.false_expr)?,
                }
            }
            _ => return Err(unreadable(self.whole)),
        };
        Ok(self.push(expr, span))
    }

    fn push(&mut self, expr: Expr, span: Span) -> ExprId {
        self.pattern.push((expr, span));
        ExprId(self.pattern.len() as u32 - 1)
    }

    fn span(&self, node: &impl Spanned) -> Span {
        node.span()
            .map_or(self.whole, |Range { start, end }| Span::new(start, end))
    }

    fn name(&self, identifier: &impl Spanned) -> Name {
        Name {
            text: Default::default(),
            span: self.span(identifier),
        }
    }

    fn call(&mut self, call: &hcl::FuncCall) -> Result<Call> {
        let mut name = self.name(&call.name.name);
        if let Some(first) = call.name.namespace.first() {
            name.span = self.span(first).cover(name.span);
        }
        let arguments = call
            .args
            .iter()
            .map(|argument| self.expression(argument))
            .collect::<Result<_>>()?;
        Ok(Call {
            name,
            arguments,
            expands_last: call.args.expand_final(),
        })
    }

    fn for_expression(&mut self, it: &hcl::ForExpr) -> Result<For> {
        let head = Loop {
            key: it.intro.key_var.as_ref().map(|key| self.name(key)),
            value: self.name(&it.intro.value_var),
            collection: self.expression(&it.intro.collection_expr)?,
        };
        let key = it
            .key_expr
            .as_ref()
            .map(|key| self.expression(key))
            .transpose()?;
        let value = self.expression(&it.value_expr)?;
        let filter = it
            .cond
            .as_ref()
            .map(|filter| self.expression(&filter.expr))
            .transpose()?;
        Ok(For {
            head,
            key,
            value,
            groups: it.grouping,
            filter,
        })
    }

    /// hcl-edit lists the steps flat, while a splat owns some of those that follow it.
    fn steps(&mut self, mut base: ExprId, start: u32, mut steps: &[Step]) -> Result<ExprId> {
        while let [step, rest @ ..] = steps {
            steps = rest;
            let span = self.span(step);
            let (expr, end) = match step.value() {
                TraversalOperator::GetAttr(name) => (
                    Expr::Attribute {
                        base,
                        name: self.name(name),
                    },
                    span.end,
                ),
                TraversalOperator::Index(key) => (
                    Expr::Index {
                        base,
                        key: self.expression(key)?,
                        notation: Notation::Brackets,
                    },
                    span.end,
                ),
                TraversalOperator::LegacyIndex(_) => (
                    Expr::Index {
                        base,
                        key: self.push(Expr::Missing, span),
                        notation: Notation::Legacy,
                    },
                    span.end,
                ),
                TraversalOperator::FullSplat(_) | TraversalOperator::AttrSplat(_) => {
                    let (notation, owned) = match step.value() {
                        TraversalOperator::FullSplat(_) => (Notation::Brackets, rest.len()),
                        _ => (Notation::Legacy, self.dotted_steps(rest)?),
                    };
                    steps = &rest[owned..];
                    let item = self.push(Expr::SplatItem, span);
                    let each = self.steps(item, start, &rest[..owned])?;
                    (
                        Expr::Splat {
                            base,
                            each,
                            notation,
                        },
                        self.pattern[each.0 as usize].1.end,
                    )
                }
            };
            base = self.push(expr, Span { start, end });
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
                    return Err(syntax(self.span(step), "`.*` cannot follow another `.*`")
                        .help("write both as `[*]`"));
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
