//! Finds the literals in a file that are given to something sensitive, so that no snippet shows them.

use tflint_infer::{Callee, ModuleId, Program};
use tflint_module::{ExprRef, FileId, FileRole, Module};
use tflint_parser::{Expr, ExprId, FileKind, Span, Tree};

/// Sorted, and without the quotes around a string.
pub fn secrets_in(program: &Program, id: ModuleId, file: FileId) -> Vec<Span> {
    let module = program.module(id);
    let source = module.file(file);
    let mut roots: Vec<ExprRef> = Vec::new();
    if source.role == FileRole::Values {
        // A name that this module does not declare may be sensitive in another.
        let is_open = |name: &str| {
            module
                .variable_index(name)
                .is_some_and(|it| !module.variables[it].sensitive)
        };
        roots.extend(
            source
                .tree
                .body
                .attributes
                .iter()
                .filter(|it| !is_open(&it.name.text))
                .map(|it| ExprRef { file, id: it.value }),
        );
    }
    roots.extend(
        module
            .variables
            .iter()
            .filter(|it| it.sensitive)
            .filter_map(|it| it.default),
    );
    for (call, callee) in module.calls.iter().zip(&program.unit(id).callees) {
        let Callee::Module(callee) = callee else {
            continue;
        };
        let callee = program.module(*callee);
        let is_sensitive = |name: &str| {
            callee
                .variable_index(name)
                .is_some_and(|it| callee.variables[it].sensitive)
        };
        roots.extend(
            call.arguments
                .iter()
                .filter(|it| is_sensitive(&it.name))
                .map(|it| it.value),
        );
    }
    roots.extend(
        module
            .outputs
            .iter()
            .filter(|it| it.sensitive)
            .filter_map(|it| it.value),
    );
    // JSON may spell a name with escapes.
    let may_call = |id: &FileId| {
        module.file(*id).kind != FileKind::Native || module.file(*id).text.contains("sensitive")
    };
    for (file, (_, expr)) in module
        .file_ids()
        .filter(may_call)
        .flat_map(|id| module.file(id).tree.exprs().map(move |it| (id, it)))
    {
        if let Expr::Call(call) = expr
            && call.name.text == "sensitive"
        {
            roots.extend(call.arguments.iter().map(|id| ExprRef { file, id: *id }));
        }
    }
    let mut spans = unparsed_secrets(&source.text, &source.tree, source.role);
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(root) = roots.pop() {
        if seen.insert(root) {
            literals(
                module,
                root,
                root.id,
                &mut |span| spans.extend((root.file == file).then_some(span)),
                &mut roots,
            );
        }
    }
    spans.sort();
    spans
}

/// Visits the literals under `id`, and adds the locals that it reads to `locals`.
fn literals(
    module: &Module,
    root: ExprRef,
    id: ExprId,
    visit: &mut dyn FnMut(Span),
    locals: &mut Vec<ExprRef>,
) {
    let tree = &module.file(root.file).tree;
    match tree.expr(id) {
        Expr::String(_) | Expr::Template(_) | Expr::Number(_) => {
            let span = tree.span(id);
            let is_quoted = module.text(module.place(root.with(id))).starts_with('"')
                && span.end - span.start >= 2;
            visit(if is_quoted {
                Span {
                    start: span.start + 1,
                    end: span.end - 1,
                }
            } else {
                span
            });
        }
        Expr::Attribute { base, name } if matches!(tree.expr(*base), Expr::Name(root) if root == "local") =>
        {
            locals.extend(
                module
                    .local_index(&name.text)
                    .map(|index| module.locals[index].value),
            );
        }
        Expr::Object(items) => items
            .iter()
            .for_each(|item| literals(module, root, item.value, visit, locals)),
        Expr::Index { base, .. } => literals(module, root, *base, visit, locals),
        other => other.for_each_child(&mut |child| literals(module, root, child, visit, locals)),
    }
}

/// Where the parser gave up nothing says what is sensitive, so every value there counts as such.
fn unparsed_secrets(text: &str, tree: &Tree, role: FileRole) -> Vec<Span> {
    if tree.errors.is_empty() {
        return Vec::new();
    }
    let attributes = tree
        .body
        .attributes
        .iter()
        .map(|it| it.name.span.cover(tree.span(it.value)));
    let mut parsed: Vec<Span> = attributes
        .chain(tree.body.blocks.iter().map(|block| block.span))
        .collect();
    parsed.push(Span::new(text.len(), text.len()));
    parsed.sort();
    let (mut spans, mut start) = (Vec::new(), 0);
    for span in parsed {
        let gap = text.get(start..span.start as usize).unwrap_or_default();
        if role == FileRole::Values || gap.contains("sensitive") {
            let mut line_start = start;
            for line in gap.split_inclusive('\n') {
                spans.extend(
                    value_in(line)
                        .map(|value| Span::new(line_start + value.start, line_start + value.end)),
                );
                line_start += line.len();
            }
        }
        start = start.max(span.end as usize);
    }
    spans
}

/// What follows `name =` on a line, or else the whole line, without the brackets and quotes at its ends.
fn value_in(line: &str) -> Option<std::ops::Range<usize>> {
    let is_name = |text: &str| tflint_parser::is_identifier(text.trim().trim_matches('"'));
    let start = line
        .find(['=', ':'])
        .filter(|at| is_name(&line[..*at]))
        .map_or(0, |at| at + 1);
    let is_frame = |c: char| c.is_whitespace() || "\"[]{},".contains(c);
    let end = line.trim_end_matches(is_frame).len();
    let start = line.len() - line[start..].trim_start_matches(is_frame).len();
    (start < end).then_some(start..end)
}

pub(crate) fn masked(text: &str, secrets: &[Span]) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for span in secrets
        .iter()
        .filter(|span| text.get(span.range()).is_some())
    {
        bytes[span.range()]
            .iter_mut()
            .filter(|byte| !matches!(byte, b'\n' | b'\r'))
            .for_each(|byte| *byte = b'*');
    }
    String::from_utf8(bytes).unwrap_or_default()
}
