//! Replays Terraform's recorded answers and the labelled cases. `testdata/README.md` describes the files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};
use tflint_engine::settings::Flags;
use tflint_engine::{Checker, Diagnostic, FixSearch, Range, Request, Safety, Settings, Severity};
use tflint_module::Disk;
use tflint_types::Value;

use crate::{FILE_MARK, Project, whole_project};

const CASES_PER_MODULE: usize = 200;
const RECORDED_RELEASE: &str = "terraform {\n  required_version = \">= 1.15\"\n}\n";
const EXPECT_MARK: &str = "# expect: ";
/// Both sides of a comparison of numbers went through a float.
const TOLERANCE: f64 = 1e-12;

#[test]
fn constants_have_terraforms_verdict_type_and_value() {
    let cases = replay(recorded("constants"), "", Inputs::Given);
    let (invalid, valid): (Vec<_>, Vec<_>) =
        cases.iter().partition(|it| it.row.get("error").is_some());
    require([
        share("no false error", 1.0, &valid, |it| !it.has(Severity::Error)),
        share("errors found", 1.0, &invalid, |it| it.has(Severity::Error)),
        share("exact type", 1.0, &valid, |it| {
            it.inferred.ty == it.row["type"]
        }),
        share("exact value", 1.0, &valid, |it| {
            it.inferred.has_value_of(&it.row)
        }),
    ]);
}

#[test]
fn a_conversion_is_reported_when_it_changes_data() {
    let cases = replay(recorded("conversions"), "", Inputs::Given);
    let (lossy, intact): (Vec<_>, Vec<_>) = cases.iter().partition(|it| it.row["lossy"] == true);
    require([
        share("losses found", 0.995, &lossy, |it| {
            it.has(Severity::Warning)
        }),
        share("quiet when intact", 1.0, &intact, |it| !it.is_loud()),
    ]);
}

#[test]
fn programs_are_judged_for_every_input() {
    let cases = replay(
        recorded("programs"),
        &read(&testdata("recorded/variables.tf")),
        Inputs::Any,
    );
    let with = |verdict: &str| {
        cases
            .iter()
            .filter(|it| it.row["verdict"] == verdict)
            .collect::<Vec<_>>()
    };
    let is_sound = |it: &Replayed| {
        it.row["types"]
            .as_array()
            .unwrap()
            .iter()
            .all(|ty| admits(&it.inferred.ty, ty))
    };
    require([
        share("no false error", 1.0, &with("valid"), |it| {
            !it.has(Severity::Error)
        }),
        // "Valid" means that no recorded input fails, so a true warning counts against this.
        share("no warning on valid", 0.96, &with("valid"), |it| {
            !it.has(Severity::Warning)
        }),
        share("sound type", 1.0, &with("valid"), is_sound),
        share("faults found", 1.0, &with("broken"), Replayed::is_loud),
    ]);
}

#[test]
fn fixes_give_the_intended_data() {
    let is_mismatch = |row: &Json| {
        row["error"]
            .as_str()
            .is_some_and(|it| it.starts_with("Inconsistent conditional"))
    };
    let mut rows: Vec<Json> = recorded("conversions")
        .into_iter()
        .filter(|row| row["lossy"] == true)
        .collect();
    rows.extend(recorded("constants").into_iter().filter(is_mismatch));
    // A fix is tried by analysing its module again, so each case gets a module of its own.
    let file = |row: &Json| format!("{}/main.tf", id(row));
    let text: String = rows
        .iter()
        .map(|row| format!("{FILE_MARK}{}\n{}", file(row), source(row)))
        .collect();
    let fixed = Project::new(&text, "").fixed(Flags::default(), Safety::Unsafe);
    for row in &mut rows {
        if fixed[&file(row)] != source(row) {
            row["fixed"] = fixed[&file(row)].clone().into();
        }
    }
    let cases = replay(rows, "", Inputs::Given);
    let is_changed = |it: &Replayed| it.row.get("fixed").is_some();
    let is_right = |it: &Replayed| {
        let is_meant = |value| {
            it.row
                .get("meant")
                .is_none_or(|meant| leaves(meant) == leaves(value))
        };
        !it.has(Severity::Error) && it.inferred.value.as_ref().is_some_and(is_meant)
    };
    require([
        share(
            "fix offered",
            0.9,
            &cases.iter().collect::<Vec<_>>(),
            is_changed,
        ),
        share(
            "fix is right",
            1.0,
            &cases.iter().filter(|it| is_changed(it)).collect::<Vec<_>>(),
            is_right,
        ),
    ]);
}

#[test]
fn valid_syntax_has_no_error_and_terraforms_values() {
    let files = entries(&testdata("syntax/valid"))
        .into_iter()
        .filter(|it| it.extension().unwrap() == "tf");
    let mut misses = Vec::new();
    for file in files {
        let project = Project::new("", "");
        fs::copy(&file, project.root.join("main.tf")).unwrap();
        let errors = findings(&project)
            .into_iter()
            .filter(|it| it.severity == Severity::Error);
        misses.extend(errors.map(|it| format!("{}: {}", file.display(), it.message)));
        let Ok(answers) = fs::read(file.with_extension("json")) else {
            continue;
        };
        let outputs = outputs(&project, Inputs::Given);
        for (name, answer) in serde_json::from_slice::<BTreeMap<String, Json>>(&answers).unwrap() {
            if !outputs
                .get(&name)
                .is_some_and(|it| it.has_value_of(&answer))
            {
                misses.push(format!(
                    "{}: recorded {answer}, inferred {:?}",
                    file.display(),
                    outputs.get(&name)
                ));
            }
        }
    }
    require(misses.into_iter().map(Err));
}

#[test]
fn core_cases() {
    require_cases("cases/core");
}

#[test]
fn reported_cases() {
    require_cases("cases/reports");
}

#[test]
fn repository_cases() {
    require_cases("cases/repository");
}

#[test]
fn provider_cases() {
    require_cases("cases/providers");
}

#[test]
fn plan_cases() {
    require_cases("cases/plan");
}

#[test]
fn input_cases() {
    require_cases("cases/inputs");
}

#[test]
fn trust_cases() {
    require_cases("cases/trust");
}

#[test]
fn the_demo_has_its_findings() {
    let project = Project::new(&files_as_text(&testdata("demo")), "");
    let report = project.check(Flags::default());
    let line = |it: &Diagnostic| {
        let (range, fix) = (
            &it.primary.range,
            it.fix.as_ref().map_or("no fix", |fix| &fix.title),
        );
        let file = project.name(&range.source.path);
        format!(
            "{file}:{} {} {}: {fix}",
            range.start.line,
            it.severity.name(),
            it.rule.name
        )
    };
    assert_eq!(report.errors, []);
    assert_eq!(
        report.diagnostics.iter().map(line).collect::<Vec<_>>(),
        [
            "main.tf:8 warning dropped_attribute: write nat_gateway",
            "main.tf:19 warning lossy_concat: write flatten([local.web_rules, local.admin_rules])",
            "modules/network/main.tf:2 error inconsistent_conditional: write flatten([var.peers])",
            "modules/network/main.tf:10 error unsupported_attribute: write cidr",
        ]
    );
}

/// Every `bad` module has the finding that its case names at one of its marks, and no `good` one has an error or a
/// warning.
fn require_cases(folder: &str) {
    let modules = entries(&testdata(folder))
        .into_iter()
        .flat_map(|case| [case.join("bad"), case.join("good")]);
    require(
        modules
            .filter(|module| module.is_dir())
            .map(|module| replay_case(&module)),
    );
}

fn replay_case(module: &Path) -> Result<(), String> {
    let marked = files_as_text(module);
    let unmarked = marked
        .lines()
        .flat_map(|line| [line.split(EXPECT_MARK).next().unwrap(), "\n"]);
    let project = Project::new(&unmarked.collect::<String>(), "");
    let found = findings(&project);
    let failure = |wanted: &str| format!("{}: wanted {wanted}{}", module.display(), listed(&found));
    if module.ends_with("good") {
        let is_quiet = found
            .iter()
            .all(|finding| finding.severity == Severity::Notice);
        return is_quiet
            .then_some(())
            .ok_or_else(|| failure("notices at most"));
    }
    let case: Json = serde_json::from_str(&read(&module.with_file_name("case.json"))).unwrap();
    let Some(wanted) = case["finding"].as_str() else {
        return Err(failure("a key \"finding\": \"LEVEL RULE\" in case.json"));
    };
    let marks = marks(&marked);
    let is_marked = |range: &Range| {
        let lines = range.start.line..=range.end.line;
        let name = project.name(&range.source.path);
        marks
            .iter()
            .any(|(file, line)| *file == name && lines.contains(line))
    };
    let is_wanted = |finding: &Diagnostic| {
        format!("{} {}", finding.severity.name(), finding.rule.name) == wanted
            && ranges(finding).chain(&finding.callers).any(is_marked)
    };
    found
        .iter()
        .any(is_wanted)
        .then_some(())
        .ok_or_else(|| failure(wanted))
}

/// The file and line of each mark.
fn marks(text: &str) -> Vec<(String, usize)> {
    let mut marks = Vec::new();
    for (file, text) in crate::split_files(text) {
        let marked = text
            .lines()
            .zip(1..)
            .filter(|(line, _)| line.contains(EXPECT_MARK));
        marks.extend(marked.map(|(_, number)| (file.clone(), number)));
    }
    marks
}

#[derive(Clone, Copy)]
enum Inputs {
    Any,
    Given,
}

#[derive(Debug)]
struct Inferred {
    ty: Json,
    value: Option<Json>,
}

impl Inferred {
    fn of(value: &Value) -> Inferred {
        let ty = if value.holds_failure() {
            json!("dynamic")
        } else {
            value.ty().to_json()
        };
        Inferred {
            ty,
            value: value.to_json(),
        }
    }

    fn has_value_of(&self, answer: &Json) -> bool {
        self.value
            .as_ref()
            .is_some_and(|it| is_same(it, &answer["value"], &answer["type"]))
    }
}

/// A recorded case, and what we say of it.
struct Replayed {
    row: Json,
    findings: Vec<Diagnostic>,
    inferred: Inferred,
}

impl Replayed {
    fn has(&self, severity: Severity) -> bool {
        self.findings.iter().any(|it| it.severity == severity)
    }

    fn is_loud(&self) -> bool {
        self.has(Severity::Error) || self.has(Severity::Warning)
    }

    fn describe(&self) -> String {
        let value = self
            .inferred
            .value
            .as_ref()
            .map_or_else(|| "unknown".to_owned(), Json::to_string);
        format!(
            "\n{}\n  inferred: {value}, of type {}{}",
            self.row,
            self.inferred.ty,
            listed(&self.findings)
        )
    }
}

fn replay(rows: Vec<Json>, variables: &str, inputs: Inputs) -> Vec<Replayed> {
    let mut replayed = Vec::new();
    for batch in rows.chunks(CASES_PER_MODULE) {
        let (mut text, mut owner_by_line) = (String::new(), Vec::new());
        for (index, source) in batch.iter().map(source).enumerate() {
            owner_by_line.extend(source.lines().map(|_| index));
            text += &source;
        }
        let project = Project::new(
            &format!("{text}{FILE_MARK}variables.tf\n{RECORDED_RELEASE}{variables}"),
            "",
        );
        let (mut outputs, first) = (outputs(&project, inputs), replayed.len());
        for row in batch {
            replayed.push(Replayed {
                row: row.clone(),
                findings: Vec::new(),
                inferred: outputs.remove(id(row)).unwrap(),
            });
        }
        for finding in findings(&project) {
            let range = ranges(&finding).find(|it| it.source.path.ends_with("main.tf"));
            let line = range
                .unwrap_or_else(|| panic!("no case causes this: {}", finding.message))
                .start
                .line;
            replayed[first + owner_by_line[line - 1]]
                .findings
                .push(finding);
        }
    }
    replayed
}

/// An output that is named after the case. A case with a type constraint is the default of a variable.
fn source(row: &Json) -> String {
    let (id, expr) = (id(row), row["expr"].as_str().unwrap());
    match (row["fixed"].as_str(), row["constraint"].as_str()) {
        (Some(fixed), _) => fixed.to_owned(),
        (None, None) => format!("output \"{id}\" {{ value = {expr} }}\n"),
        (None, Some(ty)) => {
            format!(
                "variable \"{id}\" {{\n  type    = {ty}\n  default = {expr}\n}}\noutput \"{id}\" {{ value = var.{id} }}\n"
            )
        }
    }
}

fn id(row: &Json) -> &str {
    row["id"].as_str().unwrap()
}

fn settings(project: &Project) -> Settings {
    Settings::load(&project.root, Flags::default(), tflint_rules::all())
        .map(Settings::without_downloads)
        .unwrap()
}

fn findings(project: &Project) -> Vec<Diagnostic> {
    let request = Request {
        fixes: FixSearch::Skipped,
        ..whole_project()
    };
    let report = Checker::new(&settings(project), &Disk, tflint_rules::all()).check(&request);
    assert_eq!(report.errors, []);
    report
        .diagnostics
        .into_iter()
        .filter(|it| it.rule.style().is_none())
        .collect()
}

fn outputs(project: &Project, inputs: Inputs) -> BTreeMap<String, Inferred> {
    let settings = settings(project);
    let checker = Checker::new(&settings, &Disk, tflint_rules::all());
    let (group, errors) = checker.analyse(std::slice::from_ref(&project.root));
    assert_eq!(errors, []);
    let id = group.find(&project.root).unwrap();
    let analysis = group.program.analysis(id).unwrap();
    let values = match inputs {
        Inputs::Any => analysis.declarations_for_any_input(),
        Inputs::Given => analysis.declarations_as_given(),
    };
    let names = group
        .program
        .module(id)
        .outputs
        .iter()
        .map(|it| it.name.to_string());
    names.zip(values.outputs.iter().map(Inferred::of)).collect()
}

fn ranges(finding: &Diagnostic) -> impl Iterator<Item = &Range> {
    [&finding.primary]
        .into_iter()
        .chain(&finding.related)
        .map(|label| &label.range)
}

fn listed(findings: &[Diagnostic]) -> String {
    let line = |it: &Diagnostic| {
        format!(
            "\n  {}[{}]: {}",
            it.severity.name(),
            it.rule.name,
            it.message
        )
    };
    if findings.is_empty() {
        "\n  no finding".to_owned()
    } else {
        findings.iter().map(line).collect()
    }
}

/// Fails, with every miss, if less than `least` of the cases hold.
fn share(
    label: &str,
    least: f64,
    cases: &[&Replayed],
    holds: impl Fn(&Replayed) -> bool,
) -> Result<(), String> {
    let misses: Vec<String> = cases
        .iter()
        .filter(|it| !holds(it))
        .map(|it| it.describe())
        .collect();
    let (held, total) = (cases.len() - misses.len(), cases.len());
    println!("{label}: {held} of {total}");
    if total > 0 && held as f64 >= least * total as f64 {
        return Ok(());
    }
    Err(format!(
        "{label}: {held} of {total}, under {}%{}",
        100.0 * least,
        misses.concat()
    ))
}

fn require(results: impl IntoIterator<Item = Result<(), String>>) {
    let failures: Vec<String> = results.into_iter().filter_map(Result::err).collect();
    assert!(failures.is_empty(), "\n{}\n", failures.join("\n\n"));
}

/// Whether `actual` is `inferred` with each "dynamic" filled in.
fn admits(inferred: &Json, actual: &Json) -> bool {
    match (inferred, actual) {
        (Json::Array(a), Json::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| admits(a, b))
        }
        (Json::Object(a), Json::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(key, a)| b.get(key).is_some_and(|b| admits(a, b)))
        }
        _ => inferred == "dynamic" || inferred == actual,
    }
}

/// Equality of two values of type `ty`, whatever the order of a set.
fn is_same(a: &Json, b: &Json, ty: &Json) -> bool {
    let (kind, inner) = (&ty[0], &ty[1]);
    match (a, b) {
        (Json::Array(a), Json::Array(b)) if kind == "set" => {
            a.len() == b.len() && b.iter().all(|b| a.iter().any(|a| is_same(a, b, inner)))
        }
        (Json::Array(a), Json::Array(b)) => {
            let ty = |index: usize| {
                if kind == "tuple" {
                    &inner[index]
                } else {
                    inner
                }
            };
            a.len() == b.len() && (0..a.len()).all(|index| is_same(&a[index], &b[index], ty(index)))
        }
        (Json::Object(a), Json::Object(b)) => {
            let ty = |key: &str| if kind == "object" { &inner[key] } else { inner };
            a.len() == b.len()
                && a.iter()
                    .all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b, ty(key))))
        }
        (Json::Number(a), Json::Number(b)) => {
            a == b
                || a.as_f64()
                    .zip(b.as_f64())
                    .is_some_and(|(a, b)| (a - b).abs() <= TOLERANCE * b.abs())
        }
        _ => a == b,
    }
}

/// Each scalar after its keys, whatever the order and repeats. Nulls are left out, as `optional()` adds them.
fn leaves(value: &Json) -> BTreeSet<String> {
    match value {
        Json::Null => BTreeSet::new(),
        Json::Array(items) => items.iter().flat_map(leaves).collect(),
        Json::Object(items) => items
            .iter()
            .flat_map(|(key, it)| {
                leaves(it)
                    .into_iter()
                    .map(move |leaf| format!("{key:?}.{leaf}"))
            })
            .collect(),
        scalar => BTreeSet::from([scalar.to_string()]),
    }
}

fn testdata(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .with_file_name("testdata")
        .join(path)
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn recorded(suite: &str) -> Vec<Json> {
    let text = read(&testdata(&format!("recorded/{suite}.jsonl")));
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn entries(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.retain(|it| !it.file_name().unwrap().to_string_lossy().starts_with('.'));
    paths.sort();
    assert!(!paths.is_empty(), "{} is empty", directory.display());
    paths
}

/// Everything under a directory, in the form that `Project::new` takes.
fn files_as_text(top: &Path) -> String {
    let (mut text, mut pending) = (String::new(), entries(top));
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(entries(&path));
        } else {
            let name = path
                .strip_prefix(top)
                .unwrap()
                .to_string_lossy()
                .replace('\\', "/");
            text += &format!("{FILE_MARK}{name}\n{}\n", read(&path).trim_end());
        }
    }
    text
}
