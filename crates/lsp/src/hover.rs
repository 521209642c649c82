//! The type, the value and the conversions of what is under the cursor.

use std::mem::discriminant;

use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind, Position};
use tflint_engine::Secrecy;
use tflint_engine::session::Inspection;
use tflint_infer::{Analysis, Conversion, Reference};
use tflint_module::{ExprRef, FileRole, Module, Place};
use tflint_parser::{Body, Expr, ExprId, Span};
use tflint_types::{MappingKinds, SequenceKinds, Shape, Value};

use crate::layout::spread;
use crate::position::Lines;

/// No more conversions than this are told of one expression.
const MAX_CONVERSIONS: usize = 4;

#[derive(Clone, Copy)]
enum Target {
    Expression(ExprRef),
    Variable(usize),
    Local(usize),
    Output(usize),
    LoopVariable,
}

struct Hoverer<'a> {
    inspection: &'a Inspection<'a>,
    module: &'a Module,
    analysis: &'a Analysis,
    secrecy: Secrecy<'a>,
    markup: MarkupKind,
}

pub fn hover(inspection: &Inspection, position: Position, markup: MarkupKind) -> Option<Hover> {
    let module = inspection.program.module(inspection.module);
    let analysis = inspection.program.analysis(inspection.module)?;
    let lines = Lines::new(&module.file(inspection.file).text);
    let offset = lines.offset(position);
    let mut hoverer = Hoverer {
        inspection,
        module,
        analysis,
        secrecy: Secrecy::new(inspection.program),
        markup,
    };
    let (place, target) = hoverer.find(Span::new(offset, offset + 1))?;
    let value = hoverer.describe(place, target)?.join("\n\n");
    let contents = HoverContents::Markup(MarkupContent {
        kind: hoverer.markup,
        value,
    });
    Some(Hover {
        contents,
        range: Some(lines.range(place.span)),
    })
}

impl Hoverer<'_> {
    /// The smallest thing around the cursor that has a type.
    fn find(&self, cursor: Span) -> Option<(Place, Target)> {
        let (module, file, trace) = (self.module, self.inspection.file, self.inspection.trace);
        let tree = &module.file(file).tree;
        let at = |span| Place { file, span };
        let mut found: Vec<(Place, Target)> = Vec::new();
        if module.file(file).role == FileRole::Values {
            found.extend(tree.body.attributes.iter().filter_map(|it| {
                Some((
                    at(it.name.span.cover(tree.span(it.value))),
                    Target::Variable(module.variable_index(&it.name.text)?),
                ))
            }));
        }
        let variables = module
            .variables
            .iter()
            .map(|it| &it.declaration)
            .enumerate();
        found.extend(variables.map(|(index, it)| {
            (
                Place {
                    file: it.file,
                    span: it.block.span,
                },
                Target::Variable(index),
            )
        }));
        found.extend(
            module
                .locals
                .iter()
                .enumerate()
                .map(|(index, it)| (it.name_place(), Target::Local(index))),
        );
        found.extend(
            module
                .outputs
                .iter()
                .enumerate()
                .map(|(index, it)| (it.declaration.header(), Target::Output(index))),
        );
        found.extend(
            trace
                .loop_variables
                .keys()
                .map(|place| (*place, Target::LoopVariable)),
        );
        // An argument's name, or an object's key, stands for its value.
        let mut named = argument_at(&tree.body, cursor)
            .into_iter()
            .collect::<Vec<_>>();
        for (id, expr) in tree
            .exprs()
            .filter(|(id, _)| tree.span(*id).contains(cursor))
        {
            named.push((tree.span(id), id));
            if let Expr::Object(items) = expr {
                named.extend(items.iter().map(|item| (tree.span(item.key), item.value)));
            }
        }
        let expressions = named
            .into_iter()
            .map(|(span, id)| (span, ExprRef { file, id }));
        let traced = expressions.filter(|(_, expr)| trace.expressions.contains_key(expr));
        found.extend(traced.map(|(span, expr)| (at(span), Target::Expression(expr))));
        let around = found
            .into_iter()
            .filter(|(place, _)| place.file == file && place.span.contains(cursor));
        around.min_by_key(|(place, _)| place.span.end - place.span.start)
    }

    /// The paragraphs of the hover.
    fn describe(&mut self, place: Place, target: Target) -> Option<Vec<String>> {
        let (trace, any) = (
            self.inspection.trace,
            self.analysis.declarations_for_any_input(),
        );
        let (value, written) = match target {
            Target::Expression(expr) => (trace.expressions.get(&expr)?, Some(expr)),
            Target::Variable(index) => (&any.variables[index], None),
            Target::Local(index) => (&any.locals[index], Some(self.module.locals[index].value)),
            Target::Output(index) => (&any.outputs[index], self.module.outputs[index].value),
            Target::LoopVariable => (trace.loop_variables.get(&place)?, None),
        };
        let source = written.map_or(place, |expr| self.module.place(expr));
        let value = self.guard(value, source);
        let declaration = self.declaration_behind(target);
        let ty = match declaration {
            Target::Variable(index) if !value.holds_secret() => {
                self.analysis.constraints[index].to_string()
            }
            _ => value.describe(),
        };
        let mut paragraphs = vec![self.block(&ty)];
        let is_literal =
            matches!(target, Target::Expression(expr) if is_literal(self.module.expr(expr)));
        if matches!(value.shape, Shape::Failed(_)) {
            paragraphs.push("This fails to evaluate.".to_owned());
        } else if value.holds_secret() {
            paragraphs.push("The value is sensitive.".to_owned());
        } else if let Some(literal) = value.literal() {
            paragraphs.extend((!is_literal).then(|| format!("Value:\n{}", self.block(&literal))));
        } else if let Some(literal) = self.as_given(declaration, source) {
            paragraphs.push(format!(
                "With the defaults and tfvars:\n{}",
                self.block(&literal)
            ));
        }
        let definition = match declaration {
            Target::Local(index) => Some(self.module.locals[index].value),
            _ => None,
        };
        let mut told: Vec<String> = Vec::new();
        for (operand, conversion) in self.conversions(definition.into_iter().chain(written)) {
            let sentence = self.tell(operand, &conversion, place);
            told.extend((!told.contains(&sentence)).then_some(sentence));
        }
        paragraphs.extend(told.into_iter().take(MAX_CONVERSIONS));
        Some(paragraphs)
    }

    /// The variable or local that an expression names, or else the target itself.
    fn declaration_behind(&self, target: Target) -> Target {
        let Target::Expression(expr) = target else {
            return target;
        };
        match self.analysis.reference(expr) {
            Some(Reference::Variable(id)) => Target::Variable(id.index()),
            Some(Reference::Local(id)) => Target::Local(id.index()),
            _ => target,
        }
    }

    fn guard(&mut self, value: &Value, place: Place) -> Value {
        self.secrecy.guard_at(value, self.inspection.module, place)
    }

    fn as_given(&mut self, declaration: Target, place: Place) -> Option<String> {
        let given = self.analysis.declarations_as_given();
        let value = match declaration {
            Target::Variable(index) => &given.variables[index],
            Target::Local(index) => &given.locals[index],
            Target::Output(index) => &given.outputs[index],
            Target::Expression(_) | Target::LoopVariable => return None,
        };
        self.guard(value, place).literal()
    }

    /// The conversions that these expressions make or undergo, in source order.
    fn conversions(
        &self,
        expressions: impl Iterator<Item = ExprRef>,
    ) -> Vec<(ExprRef, Conversion)> {
        let unwrapped = |expr: ExprRef| expr.with(self.module.file(expr.file).tree.unwrap(expr.id));
        let wanted: Vec<ExprRef> = expressions.map(unwrapped).collect();
        let all = self.inspection.trace.conversions.iter();
        let relevant = all.filter(|(operand, it)| {
            wanted.contains(&unwrapped(**operand)) || wanted.contains(&it.by)
        });
        let mut conversions: Vec<_> = relevant
            .map(|(operand, it)| (*operand, it.clone()))
            .collect();
        conversions.sort_by_key(|(operand, _)| *operand);
        conversions
    }

    fn tell(&mut self, operand: ExprRef, conversion: &Conversion, hovered: Place) -> String {
        let (place, by) = (self.module.place(operand), self.module.place(conversion.by));
        let [before, after] =
            [&conversion.before, &conversion.after].map(|value| self.guard(value, place));
        let is_near = by.file == hovered.file && by.span.contains(hovered.span);
        let agent = match self.module.expr(conversion.by) {
            _ if conversion.by == operand => "the type that is required here".to_owned(),
            Expr::Call(call) => self.code(&format!("{}()", call.name.text)),
            _ if is_near => "this conditional".to_owned(),
            _ => "the conditional that defines it".to_owned(),
        };
        let was = match kind_of(&before) {
            Some(kind) if !is_same_kind(&before, &after) => kind.to_owned(),
            _ => self.code(&before.brief()),
        };
        format!(
            "It was {was}; {agent} makes it {}.",
            self.code(&after.brief())
        )
    }

    fn block(&self, text: &str) -> String {
        if self.markup == MarkupKind::Markdown {
            format!("```terraform\n{}\n```", spread(text))
        } else {
            spread(text)
        }
    }

    fn code(&self, text: &str) -> String {
        if self.markup == MarkupKind::Markdown {
            format!("`{}`", text.replace('`', "'"))
        } else {
            text.to_owned()
        }
    }
}

/// The name and the value of the argument, at any depth, whose name is under the cursor.
fn argument_at(body: &Body, cursor: Span) -> Option<(Span, ExprId)> {
    let own = body
        .attributes
        .iter()
        .find(|it| it.name.span.contains(cursor))
        .map(|it| (it.name.span, it.value));
    own.or_else(|| {
        argument_at(
            &body
                .blocks
                .iter()
                .find(|block| block.span.contains(cursor))?
                .body,
            cursor,
        )
    })
}

fn is_literal(expr: &Expr) -> bool {
    matches!(
        expr,
        Expr::Null | Expr::Bool(_) | Expr::Number(_) | Expr::String(_)
    )
}

fn is_same_kind(first: &Value, second: &Value) -> bool {
    match (&first.shape, &second.shape) {
        (Shape::Sequence(first), Shape::Sequence(second)) => first.kinds == second.kinds,
        (Shape::Mapping(first), Shape::Mapping(second)) => first.kinds == second.kinds,
        (first, second) => discriminant(first) == discriminant(second),
    }
}

fn kind_of(value: &Value) -> Option<&'static str> {
    Some(match &value.shape {
        Shape::Bool(_) => "a bool",
        Shape::Number(_) => "a number",
        Shape::String(_) => "a string",
        Shape::Sequence(it) if it.kinds == SequenceKinds::TUPLE => "a tuple",
        Shape::Sequence(it) if it.kinds == SequenceKinds::LIST => "a list",
        Shape::Sequence(it) if it.kinds == SequenceKinds::SET => "a set",
        Shape::Mapping(it) if it.kinds == MappingKinds::OBJECT => "an object",
        Shape::Mapping(it) if it.kinds == MappingKinds::MAP => "a map",
        _ => return None,
    })
}
