//! Taking over earlier results changes no finding, and none of its causes.

use std::path::{Path, PathBuf};

use tflint_engine::{Checker, Diagnostic, FixSearch, STACK_BYTES, Settings};
use tflint_infer::Reuse;
use tflint_module::MemoryFiles;

use crate::mutations::mutate;
use crate::random::{Random, rounds};
use crate::{Texts, split_files};

fn findings(root: &Path, project: &Texts, reuse: Reuse) -> Vec<String> {
    let mut files = MemoryFiles::default();
    for (name, text) in project {
        files.insert(root.join(name), text.as_str());
    }
    let settings = Settings::plain(root);
    let checker = Checker::new(&settings, &files, tflint_rules::all());
    let (mut group, _) = checker.analyse(&[root.to_owned()]);

    let program = &group.program;
    let mut environment = program.environment.clone();
    environment.reuse = reuse;
    let units = program.ids().map(|id| (id, program.unit(id).clone()));
    group.program = program.with_units(environment, units.collect());
    for id in group.program.ids() {
        group.program.analyse(id);
    }
    let report = group.report(FixSearch::Skipped);
    report.diagnostics.iter().map(describe).collect()
}

fn describe(finding: &Diagnostic) -> String {
    let labels = [&finding.primary].into_iter().chain(&finding.related);
    let ranges = labels.map(|label| &label.range).chain(&finding.callers);
    let places: Vec<_> = ranges
        .map(|range| (&range.source.path, range.span))
        .collect();
    let level = finding.severity.name();
    format!(
        "{level}: {} {:?} {places:?}",
        finding.message, finding.notes
    )
}

/// Calls each module a second time with the same arguments.
fn with_equal_calls(text: &str) -> String {
    let tree = tflint_parser::parse(text.into(), tflint_parser::FileKind::Native).tree;
    let calls = tree.body.blocks_named("module");
    let copies = calls.map(|call| text[call.span.range()].replacen(" \"", " \"copy_of_", 1));
    copies.fold(text.to_owned(), |all, copy| format!("{copy}\n{all}"))
}

fn run() {
    let examples = crate::spec::examples();
    let projects: Vec<Texts> = examples
        .iter()
        .map(|example| split_files(&example.text))
        .collect();
    let root = PathBuf::from("/project");
    let mut random = Random(17);
    let mut count = 0;
    for _ in 0..rounds(300) {
        let mut project = random.pick(&projects).clone();
        let names: Vec<String> = project.keys().cloned().collect();
        for _ in 0..random.below(4) {
            let name = random.pick(&names);
            let donor = &project[random.pick(&names)];
            let mutated = mutate(&mut random, &project[name], donor);
            project.insert(name.clone(), mutated);
        }
        if let Some(main) = project.get_mut("main.tf") {
            *main = with_equal_calls(main);
        }
        let with_reuse = findings(&root, &project, Reuse::On);
        assert_eq!(
            with_reuse,
            findings(&root, &project, Reuse::Off),
            "{project:#?}"
        );
        count += with_reuse.len();
    }
    assert!(count > 0);
}

#[test]
fn turning_reuse_off_changes_nothing() {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(run).unwrap().join().unwrap();
}
