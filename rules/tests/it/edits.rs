//! Checking again after an edit, which takes over much of the last analysis, gives what a fresh check gives.

use std::path::Path;

use tflint_engine::session::{Scope, Session, Subject};
use tflint_engine::{Diagnostic, STACK_BYTES, Settings};
use tflint_parser::FileKind;

use crate::mutations::mutate;
use crate::random::{Random, rounds};
use crate::{FILE_MARK, Project, Texts, split_files};

const EDITS_PER_PROJECT: usize = 4;

/// An edit spares only other files, so each block gets its own.
fn one_file_per_block(text: &str) -> String {
    let mut project = String::new();
    for (name, text) in split_files(text) {
        let tree = tflint_parser::parse(text.clone().into_bytes(), FileKind::Native).tree;
        match name.strip_suffix(".tf").filter(|_| tree.errors.is_empty()) {
            Some(stem) => tree
                .body
                .blocks
                .iter()
                .enumerate()
                .for_each(|(index, block)| {
                    project += &format!(
                        "{FILE_MARK}{stem}{index:03}.tf\n{}\n",
                        &text[block.span.range()]
                    );
                }),
            None => project += &format!("{FILE_MARK}{name}\n{text}"),
        }
    }
    project
}

fn open(root: &Path, texts: &Texts) -> Session {
    let mut session = Session::new(Settings::plain(root), tflint_rules::all());
    texts
        .iter()
        .for_each(|(name, text)| session.set_text(&root.join(name), Some(text.as_str().into())));
    session
}

fn findings(session: &mut Session, root: &Path) -> Vec<String> {
    let report = session
        .check(
            &Subject::Module(root.to_owned()),
            Scope::WithCallers,
            || false,
        )
        .unwrap();
    assert!(report.errors.is_empty(), "{:?}", report.errors);
    let describe = |it: &Diagnostic| {
        let ranges = [&it.primary]
            .into_iter()
            .chain(&it.related)
            .map(|label| &label.range)
            .chain(&it.callers);
        let places: Vec<_> = ranges
            .map(|range| (&range.source.path, range.span))
            .collect();
        format!(
            "{} {}: {} {places:?}",
            it.severity.name(),
            it.rule.name,
            it.message
        )
    };
    report.diagnostics.iter().map(describe).collect()
}

fn run() {
    let examples: Vec<String> = crate::spec::examples()
        .into_iter()
        .map(|example| example.text)
        .collect();
    let (mut random, mut changes) = (Random(5), 0);
    for _ in 0..rounds(200) {
        let project = Project::new(&one_file_per_block(random.pick(&examples).as_str()), "");
        let (root, mut texts) = (&project.root, project.files.clone());
        let names: Vec<String> = texts
            .keys()
            .filter(|name| name.ends_with(".tf"))
            .cloned()
            .collect();
        let mut session = open(root, &texts);
        let mut before = findings(&mut session, root);
        for _ in 0..EDITS_PER_PROJECT {
            let (name, donor) = (random.pick(&names), random.pick(&names));
            let is_undone = texts[name] != project.files[name] && random.below(2) == 0;
            let text = if is_undone {
                project.files[name].clone()
            } else {
                mutate(&mut random, &texts[name], &texts[donor])
            };
            session.set_text(&root.join(name), Some(text.as_str().into()));
            texts.insert(name.clone(), text);
            let after = findings(&mut session, root);
            assert_eq!(
                after,
                findings(&mut open(root, &texts), root),
                "after an edit of {name}: {texts:#?}"
            );
            changes += usize::from(after != before);
            before = after;
        }
    }
    assert!(changes > 0);
}

#[test]
fn an_edited_project_gives_what_a_fresh_one_gives() {
    std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(run)
        .unwrap()
        .join()
        .unwrap();
}
