//! Quick fixes, and the action that adds an ignore comment.

use lsp_types::{
    CodeAction, CodeActionKind, Diagnostic, NumberOrString, Range, TextEdit, Uri, WorkspaceEdit,
};
use tflint_engine::session::{Session, Subject};
use tflint_engine::{Fix, Safety};

use crate::diagnostics::Converter;
use crate::document::{Document, Documents};
use crate::ignore::ignore_comment;
use crate::position::Lines;

/// What these report is better mended than hidden.
const NOT_IGNORABLE: [&str; 2] = ["syntax_error", "unused_ignore"];

/// The actions for those of a document's diagnostics that touch `range`. Fixes are verified only now.
pub fn code_actions(
    session: &mut Session,
    subject: &Subject,
    documents: &Documents,
    document: &Document,
    shown: &[Diagnostic],
    range: Range,
) -> Vec<CodeAction> {
    let lines = Lines::new(&document.text);
    let wanted = lines.span(range);
    let touches = |it: &&Diagnostic| {
        lines.span(it.range).start <= wanted.end && wanted.start <= lines.span(it.range).end
    };
    let shown: Vec<&Diagnostic> = shown.iter().filter(touches).collect();
    if shown.is_empty() {
        return Vec::new();
    }
    let findings = session.fixes(subject, &document.real_path, wanted);
    let mut converter = Converter::new(session, subject, documents);
    let mut actions: Vec<CodeAction> = Vec::new();
    for (finding, fix) in findings
        .iter()
        .filter_map(|finding| Some((finding, finding.fix.as_ref()?)))
    {
        let found = converter.diagnostic(finding);
        let diagnostic = shown
            .iter()
            .find(|it| (it.range, &it.code) == (found.range, &found.code));
        actions
            .extend(diagnostic.and_then(|diagnostic| quick_fix(&mut converter, diagnostic, fix)));
    }
    for diagnostic in shown {
        let Some(NumberOrString::String(rule)) = &diagnostic.code else {
            continue;
        };
        let file = session
            .file(subject, &document.real_path)
            .filter(|_| !NOT_IGNORABLE.contains(&rule.as_str()));
        if let Some(insertion) =
            file.and_then(|file| ignore_comment(file, rule, lines.offset(diagnostic.range.start)))
        {
            let at = lines.position(insertion.offset);
            let edit = (
                document.uri.clone(),
                TextEdit::new(Range::new(at, at), insertion.text),
            );
            let ignore = action(insertion.title, diagnostic, vec![edit]);
            actions.extend(
                actions
                    .iter()
                    .all(|known| known.edit != ignore.edit)
                    .then_some(ignore),
            );
        }
    }
    actions
}

fn quick_fix(converter: &mut Converter, diagnostic: &Diagnostic, fix: &Fix) -> Option<CodeAction> {
    let edits = fix.edits.iter().map(|edit| {
        let location = converter.location(&edit.range)?;
        Some((
            location.uri,
            TextEdit::new(location.range, edit.text.clone()),
        ))
    });
    let mut letters = fix.title.chars();
    let title: String = letters.next()?.to_uppercase().chain(letters).collect();
    let title = match fix.safety {
        Safety::Safe => title,
        Safety::Unsafe => format!("{title} (unsafe: may change a value or a type)"),
    };
    let is_preferred = Some(fix.safety == Safety::Safe);
    Some(CodeAction {
        is_preferred,
        ..action(title, diagnostic, edits.collect::<Option<_>>()?)
    })
}

fn action(title: String, diagnostic: &Diagnostic, edits: Vec<(Uri, TextEdit)>) -> CodeAction {
    let mut edit = WorkspaceEdit::default();
    edits.into_iter().for_each(|(uri, it)| {
        edit.changes
            .get_or_insert_default()
            .entry(uri)
            .or_default()
            .push(it)
    });
    let (kind, diagnostics) = (
        Some(CodeActionKind::QUICKFIX),
        Some(vec![diagnostic.clone()]),
    );
    CodeAction {
        title,
        kind,
        diagnostics,
        edit: Some(edit),
        ..CodeAction::default()
    }
}
