//! Lowers a JSON value to an expression.

use super::reader::{Member, Node, Value, source_offsets};
use super::shape::Strings;
use super::{COMMENT_KEY, Lowering};
use crate::encoding::normalized;
use crate::{Expr, ExprId, ObjectItem, Span, UnaryOperator, native};

impl Lowering<'_> {
    /// Whatever is wrong in the value is reported, and becomes [`Expr::Missing`].
    pub fn value(&mut self, node: &Node, strings: Strings) -> ExprId {
        let expr = match &node.value {
            Value::Null => Expr::Null,
            Value::Bool(value) => Expr::Bool(*value),
            Value::Number => self.number(node.span),
            Value::String(text) => return self.string(text, node.span, strings),
            Value::Array(items) => {
                Expr::Tuple(items.iter().map(|item| self.value(item, strings)).collect())
            }
            Value::Object(members) => {
                let is_item = |member: &&Member| {
                    strings != Strings::ProvidedTemplate || member.key != COMMENT_KEY
                };
                Expr::Object(
                    members
                        .iter()
                        .filter(is_item)
                        .map(|member| self.item(member, strings))
                        .collect(),
                )
            }
        };
        self.builder.node(expr, node.span).unwrap_or_else(|error| {
            self.builder.report(*error);
            self.builder.leaf(Expr::Missing, node.span)
        })
    }

    fn number(&mut self, span: Span) -> Expr {
        let written = &self.text[span.range()];
        let Some(digits) = written.strip_prefix('-') else {
            return Expr::Number(written.into());
        };
        let operand = self.builder.leaf(
            Expr::Number(digits.into()),
            Span {
                start: span.start + 1,
                ..span
            },
        );
        Expr::Unary {
            operator: UnaryOperator::Negate,
            operand,
        }
    }

    fn item(&mut self, member: &Member, strings: Strings) -> ObjectItem {
        let key = match strings {
            Strings::Expression if native::is_identifier(&member.key) => self
                .builder
                .leaf(Expr::Key(normalized(&member.key)), member.key_span),
            _ => self.string(&member.key, member.key_span, strings),
        };
        let holds_aliases =
            strings == Strings::Requirement && member.key == "configuration_aliases";
        ObjectItem {
            key,
            value: self.value(
                &member.node,
                if holds_aliases {
                    Strings::Expression
                } else {
                    strings
                },
            ),
        }
    }

    fn string(&mut self, text: &str, span: Span, strings: Strings) -> ExprId {
        let read = match strings {
            Strings::Expression => native::expression,
            Strings::Template | Strings::ProvidedTemplate if text.contains('{') => native::template,
            _ => return self.builder.leaf(Expr::String(normalized(text)), span),
        };
        let offsets = source_offsets(self.text, span);
        let place = |inner: Span| Span {
            start: offsets[inner.start as usize],
            end: offsets[inner.end as usize],
        };
        let count = self.builder.tree.expr_count();
        match read(text, &mut self.builder) {
            Ok(root) => {
                self.builder.relocate(count, &place);
                if strings != Strings::Expression {
                    self.builder.tree.spans[root.0 as usize] = span;
                }
                root
            }
            Err(mut error) => {
                error.span = place(error.span);
                if strings == Strings::Expression && text.starts_with("${") {
                    error.message = "this argument is an expression, not a template".to_owned();
                }
                self.builder.truncate(count);
                self.builder.report(*error);
                self.builder.leaf(Expr::Missing, span)
            }
        }
    }
}
