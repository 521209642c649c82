//! The Markdown files of `testdata/spec`: each fence is a project, and its comments say what is expected.
//!
//! `# error: rule`, `# warning: rule` and `# notice: rule` name the findings that start on that line, and there may be
//! no others. `# type: ...` and `# value: ...` describe the local or output on that line of main.tf, for any input.
//! A fence marked `shared` is added to each later project of its file.

use std::fs;
use std::path::{Path, PathBuf};

use tflint_engine::settings::Flags;
use tflint_engine::{Checker, Settings};
use tflint_module::Disk;

use crate::Project;

pub(crate) struct Example {
    pub title: String,
    pub text: String,
}

pub(crate) fn examples() -> Vec<Example> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata/spec");
    let mut paths: Vec<_> = fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    examples_in(paths)
}

pub(crate) fn examples_in(paths: Vec<PathBuf>) -> Vec<Example> {
    let mut examples = Vec::new();
    for path in paths {
        let (page, mut heading, mut shared) = (
            fs::read_to_string(&path).unwrap(),
            String::new(),
            String::new(),
        );
        for (index, part) in page.split("```").enumerate() {
            match part.split_once('\n').filter(|_| index % 2 == 1) {
                Some(("hcl shared", text)) if text.starts_with(crate::FILE_MARK) => {
                    shared = text.to_owned()
                }
                Some(("hcl shared", text)) => shared = format!("# file: shared.tf\n{text}"),
                Some((_, text)) => examples.push(Example {
                    title: heading.clone(),
                    text: format!("{text}{shared}"),
                }),
                None => part
                    .lines()
                    .filter_map(|line| line.strip_prefix("## "))
                    .for_each(|it| heading = it.to_owned()),
            }
        }
    }
    examples
}

/// Each `# key: text` comment with one of `keys`, as `file:line key: text`.
pub(crate) fn expectations(project: &Project, keys: &[&str]) -> Vec<String> {
    let lines = project
        .files
        .iter()
        .flat_map(|(name, text)| text.lines().zip(1..).map(move |it| (name, it)));
    let mut found = Vec::new();
    for (name, (line, number)) in lines {
        let comments = line.split("# ").skip(1).filter(|it| {
            it.split_once(':')
                .is_some_and(|(key, _)| keys.contains(&key))
        });
        found.extend(comments.map(|comment| format!("{name}:{number} {}", comment.trim())));
    }
    found.sort();
    found
}

pub(crate) fn findings(project: &Project) -> Vec<String> {
    let report = project.check(Flags::default());
    let errors = report.errors.iter().map(|error| error.to_string());
    let findings = report.diagnostics.iter().map(|it| {
        let range = &it.primary.range;
        format!(
            "{}:{} {}: {}",
            project.name(&range.source.path),
            range.start.line,
            it.severity.name(),
            it.rule.name
        )
    });
    let mut all: Vec<String> = findings.chain(errors).collect();
    all.sort();
    all
}

fn inferences(project: &Project) -> Vec<String> {
    let settings = Settings::plain(&project.root);
    let checker = Checker::new(&settings, &Disk, tflint_rules::all());
    let (group, _) = checker.analyse(std::slice::from_ref(&project.root));
    let id = group.find(&project.root).unwrap();
    let (module, values) = (
        group.program.module(id),
        group
            .program
            .analysis(id)
            .unwrap()
            .declarations_for_any_input(),
    );
    let locals = module
        .locals
        .iter()
        .map(|it| Some(it.value))
        .zip(values.locals);
    let mut all = Vec::new();
    for (expr, value) in locals.chain(module.outputs.iter().map(|it| it.value).zip(values.outputs))
    {
        let Some(place) = expr
            .map(|it| module.place(it))
            .filter(|it| module.file(it.file).path.ends_with("main.tf"))
        else {
            continue;
        };
        let line = 1 + module.file(place.file).text[..place.span.start as usize]
            .matches('\n')
            .count();
        all.push(format!("main.tf:{line} type: {}", value.describe()));
        all.push(format!(
            "main.tf:{line} value: {}",
            value.literal().unwrap_or_else(|| "?".to_owned())
        ));
    }
    all
}

#[test]
fn every_example_gives_what_its_comments_say() {
    let (examples, mut misses) = (examples(), Vec::new());
    assert!(examples.len() > 30);
    for Example { title, text } in examples {
        let project = Project::new(&text, "");
        let (wanted, found) = (
            expectations(&project, &["error", "warning", "notice"]),
            findings(&project),
        );
        misses.extend(
            wanted
                .iter()
                .filter(|it| !found.contains(it))
                .map(|it| format!("{title}: missing {it}")),
        );
        misses.extend(
            found
                .iter()
                .filter(|it| !wanted.contains(it))
                .map(|it| format!("{title}: unexpected {it}")),
        );
        let inferred = inferences(&project);
        for wanted in expectations(&project, &["type", "value"])
            .iter()
            .filter(|it| !inferred.contains(it))
        {
            let got = inferred
                .iter()
                .find(|it| it.split(": ").next() == wanted.split(": ").next());
            misses.push(format!("{title}: wanted {wanted}, got {got:?}"));
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn files_as_people_save_them_give_the_same_findings() {
    let variants: [fn(&str) -> String; 3] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{}", text.trim_end()),
        |text| text.replace("\n  ", "\n\t"),
    ];
    for (Example { title, text }, variant) in examples().into_iter().zip(variants.iter().cycle()) {
        let project = Project::new(&text, "");
        let clean = findings(&project);
        for (name, text) in project
            .files
            .iter()
            .filter(|(name, _)| name.contains(".tf") && !name.ends_with(".tftpl"))
        {
            fs::write(project.root.join(name), variant(text)).unwrap();
        }
        assert_eq!(findings(&project), clean, "{title}");
    }
}
