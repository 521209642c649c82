//! Tells whether two expressions are written alike.

use std::fmt::Write;

use crate::tree::{Expr, ExprId, Loop, TemplatePart, Tree};

/// The same for two expressions that differ only in layout, comments, parentheses and notation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NormalForm(String);

impl Tree {
    pub fn normal_form(&self, id: ExprId) -> NormalForm {
        let mut text = String::new();
        self.write_normal_form(id, &mut text);
        NormalForm(text)
    }

    fn write_normal_form(&self, id: ExprId, out: &mut String) {
        let expr = self.expr(self.unwrap(id));
        match expr {
            Expr::String(text) | Expr::Key(text) => _ = write!(out, "{text:?}"),
            Expr::Attribute { name, .. } => _ = write!(out, ".{}", name.text),
            Expr::Call(call) => _ = write!(out, "{} {}", call.name.text, call.expands_last),
            Expr::Unary { operator, .. } => _ = write!(out, "{operator:?}"),
            Expr::Binary { operator, .. } => out.push_str(operator.symbol()),
            Expr::Tuple(_) => out.push('['),
            Expr::Object(_) => out.push('{'),
            Expr::Index { .. } => out.push('@'),
            Expr::Splat { .. } => out.push('*'),
            Expr::Conditional { .. } => out.push('?'),
            Expr::Template(parts) => write_template(parts, out),
            Expr::For(each) => {
                write_loop(&each.head, out);
                _ = write!(out, "{} {}", each.key.is_some(), each.groups);
            }
            leaf => _ = write!(out, "{leaf:?}"),
        }
        out.push('(');
        expr.for_each_child(&mut |child| self.write_normal_form(child, out));
        out.push(')');
    }
}

/// Without the expressions in it.
fn write_template(parts: &[TemplatePart], out: &mut String) {
    out.push('<');
    for part in parts {
        match part {
            TemplatePart::Text(text) => _ = write!(out, "{text:?}"),
            TemplatePart::Interpolation(_) => out.push('$'),
            TemplatePart::If {
                then, otherwise, ..
            } => {
                write_template(then, out);
                write_template(otherwise, out);
            }
            TemplatePart::For { head, body } => {
                write_loop(head, out);
                write_template(body, out);
            }
        }
    }
    out.push('>');
}

fn write_loop(head: &Loop, out: &mut String) {
    let key = head.key.as_ref().map_or("", |key| &key.text);
    _ = write!(out, "for {key},{} ", head.value.text);
}

#[cfg(test)]
mod tests {
    #[test]
    fn layout_does_not_count_and_text_does() {
        let form = |text| {
            let (tree, root) = crate::parse_expression(text);
            tree.normal_form(root)
        };
        assert_eq!(form("f( a.b,/* c */(1) )"), form("f(a.b, 1)"));
        assert_eq!(form("a.0"), form("a[0]"));
        assert_ne!(form("\"a b\""), form("\"ab\""));
        assert_ne!(form("\"${a}b\""), form("\"b${a}\""));
        assert_ne!(form("(a + b) * c"), form("a + b * c"));
    }
}
