//! Trees and errors as text.

use tflint_parser::*;

pub fn read(text: &str, kind: FileKind) -> Parsed {
    parse(text.into(), kind)
}

fn joined(words: impl IntoIterator<Item = String>) -> String {
    words.into_iter().collect::<Vec<_>>().join(" ")
}

pub fn body(tree: &Tree, body: &Body) -> String {
    let attributes = body
        .attributes
        .iter()
        .map(|it| format!("{}={}", it.name.text, expr(tree, it.value)));
    let blocks = body.blocks.iter().map(|block| {
        let labels: String = block
            .labels
            .iter()
            .map(|label| format!(":{}", label.text))
            .collect();
        format!(
            "{}{labels}<{}>",
            block.kind.text,
            self::body(tree, &block.body)
        )
    });
    joined(attributes.chain(blocks))
}

pub fn expr(tree: &Tree, id: ExprId) -> String {
    let show = |id: &ExprId| expr(tree, *id);
    let dot = |notation: &Notation| {
        if *notation == Notation::Legacy {
            "."
        } else {
            ""
        }
    };
    match tree.expr(id) {
        Expr::Missing => "missing".into(),
        Expr::Null => "null".into(),
        Expr::SplatItem => "item".into(),
        Expr::Bool(value) => value.to_string(),
        Expr::Number(text) | Expr::Name(text) => text.to_string(),
        Expr::Key(text) => format!("'{text}"),
        Expr::String(text) => format!("{text:?}"),
        Expr::Template(parts) => format!("(template {})", template(tree, parts)),
        Expr::Interpolation(inner) => format!("(interpolation {})", show(inner)),
        Expr::Parenthesized(inner) => format!("(parens {})", show(inner)),
        Expr::Tuple(items) => format!("[{}]", joined(items.iter().map(show))),
        Expr::Object(items) => {
            format!(
                "{{{}}}",
                joined(items.iter().map(|item| format!(
                    "{}={}",
                    show(&item.key),
                    show(&item.value)
                )))
            )
        }
        Expr::Attribute { base, name } => format!("{}.{}", show(base), name.text),
        Expr::Index {
            base,
            key,
            notation,
        } => format!("{}{}[{}]", show(base), dot(notation), show(key)),
        Expr::Splat {
            base,
            each,
            notation,
        } => format!("({}splat {} {})", dot(notation), show(base), show(each)),
        Expr::Call(call) => {
            let dots = if call.expands_last { "..." } else { "" };
            format!(
                "{}({}{dots})",
                call.name.text,
                joined(call.arguments.iter().map(show))
            )
        }
        Expr::Unary {
            operator: UnaryOperator::Negate,
            operand,
        } => format!("(- {})", show(operand)),
        Expr::Unary {
            operator: UnaryOperator::Not,
            operand,
        } => format!("(! {})", show(operand)),
        Expr::Binary {
            operator,
            left,
            right,
        } => format!("({} {} {})", operator.symbol(), show(left), show(right)),
        Expr::Conditional {
            condition,
            then,
            otherwise,
        } => {
            format!("(? {} {} {})", show(condition), show(then), show(otherwise))
        }
        Expr::For(it) => {
            let key = it
                .key
                .map(|key| format!("{} => ", show(&key)))
                .unwrap_or_default();
            let filter = it
                .filter
                .map(|filter| format!(" if {}", show(&filter)))
                .unwrap_or_default();
            let dots = if it.groups { "..." } else { "" };
            format!(
                "({} {key}{}{dots}{filter})",
                loop_head(tree, &it.head),
                show(&it.value)
            )
        }
    }
}

fn loop_head(tree: &Tree, head: &Loop) -> String {
    let key = head
        .key
        .as_ref()
        .map(|key| format!("{},", key.text))
        .unwrap_or_default();
    format!(
        "for {key}{} {}",
        head.value.text,
        expr(tree, head.collection)
    )
}

fn template(tree: &Tree, parts: &[TemplatePart]) -> String {
    joined(parts.iter().map(|part| match part {
        TemplatePart::Text(text) => format!("{text:?}"),
        TemplatePart::Interpolation(inner) => expr(tree, *inner),
        TemplatePart::If {
            condition,
            then,
            otherwise,
        } => {
            format!(
                "(if {} [{}] [{}])",
                expr(tree, *condition),
                template(tree, then),
                template(tree, otherwise)
            )
        }
        TemplatePart::For { head, body } => {
            format!("({} {})", loop_head(tree, head), template(tree, body))
        }
    }))
}

/// One `line:column message` for each error.
pub fn errors(parsed: &Parsed) -> Vec<String> {
    let show = |error: &ParseError| {
        let lines: Vec<_> = parsed.text[..error.span.start as usize]
            .split('\n')
            .collect();
        format!(
            "{}:{} {}",
            lines.len(),
            lines[lines.len() - 1].chars().count() + 1,
            error.message
        )
    };
    parsed.tree.errors.iter().map(show).collect()
}

/// The text of each expression, children first.
pub fn spans(text: &str, tree: &Tree) -> String {
    tree.exprs()
        .map(|(id, _)| &text[tree.span(id).range()])
        .collect::<Vec<_>>()
        .join(" | ")
}
