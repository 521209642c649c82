//! `--fix`, `--unsafe-fixes` and `--diff`.

use std::collections::BTreeMap;
use std::fs;
use std::path::MAIN_SEPARATOR_STR;

use serde_json::Value;

use crate::support::{NONE, Project};

const MISSPELT: &str = "variable \"name\" {}\noutput \"a\" { value = var.nmae }\n";
const MENDED: &str = "variable \"name\" {}\noutput \"a\" { value = var.name }\n";
const LOSSY: &str = "output \"a\" { value = tolist([1, \"a\"]) }\n";
const UNUSED: &str = "--enable-rule terraform_unused_declarations";

/// What becomes of a file. A second run must change nothing.
#[track_caller]
fn fixed(before: &str, arguments: &str) -> String {
    let project = Project::new(&[("main.tf", before)]);
    project.findings(&format!("--fix {arguments}"));
    let after = project.read("main.tf");
    assert_eq!(project.run(&format!("--diff {arguments}")).stdout, "");
    after
}

fn issues(project: &Project, arguments: &str) -> Vec<Value> {
    let run = project.run(&format!("{arguments} --format json"));
    assert_ne!(run.status, 1, "{run:?}");
    run.json()["issues"].as_array().unwrap().clone()
}

fn fixable(project: &Project, arguments: &str) -> Vec<bool> {
    issues(project, arguments)
        .iter()
        .map(|issue| issue["fixable"] == true)
        .collect()
}

#[test]
fn unsafe_fixes_must_be_asked_for() {
    assert_eq!(fixed(MISSPELT, ""), MENDED);
    assert_eq!(fixed(LOSSY, ""), LOSSY);
    assert_eq!(
        fixed(LOSSY, "--unsafe-fixes"),
        "output \"a\" { value = [1, \"a\"] }\n"
    );
}

#[test]
fn what_remains_is_reported_in_the_new_text() {
    let text = "locals {\n  unused = 1\n}\n\noutput \"a\" { value = var.nothing }\n";
    let project = Project::new(&[("main.tf", text)]);
    let brief = |it: &Value| {
        format!(
            "{} {} {}",
            it["rule"]["name"], it["range"]["start"]["line"], it["fixed"]
        )
    };
    let found: Vec<String> = issues(&project, &format!("--fix {UNUSED}"))
        .iter()
        .map(brief)
        .collect();
    assert_eq!(
        found,
        [
            "\"undeclared_reference\" 1 false",
            "\"terraform_unused_declarations\" 2 true"
        ]
    );
}

#[test]
fn nested_fixes_settle_in_one_run() {
    let before = "output \"a\" { value = \"${\"${\"${\"${1}\"}\"}\"}\" }\n";
    assert_eq!(
        fixed(before, "--enable-rule terraform_deprecated_interpolation"),
        "output \"a\" { value = 1 }\n"
    );
}

#[test]
fn a_repair_that_brings_a_new_finding_is_not_offered() {
    let text = "locals {\n  name = 1\n}\noutput \"a\" { value = local.nmae.id }\noutput \"b\" { value = local.nmae }\n";
    assert_eq!(
        fixable(&Project::new(&[("main.tf", text)]), ""),
        [false, true]
    );
    // Turning the rule off does not make the result work.
    assert_eq!(
        fixed(text, "--disable-rule unsupported_attribute"),
        text.replace("nmae }", "name }")
    );
}

#[test]
fn the_next_repair_is_tried() {
    let text = "output \"a\" { value = (true ? [1] : {}).id }\n";
    assert_eq!(fixed(text, "--unsafe-fixes"), text);
    let text =
        "variable \"on\" { type = bool }\noutput \"a\" { value = keys(var.on ? [] : { a = 1 }) }\n";
    assert_eq!(fixed(text, "--unsafe-fixes"), text.replace("[]", "{}"));
    // The type of the first value would turn the second caller away.
    let project = Project::new(&[
        (
            "m/main.tf",
            "variable \"v\" { type = list(any) }\noutput \"v\" { value = var.v }\n",
        ),
        (
            "a/main.tf",
            "module \"m\" {\n  source = \"../m\"\n  v      = [{ a = 1 }, { a = 2, b = true }]\n}\n",
        ),
        (
            "b/main.tf",
            "module \"m\" {\n  source = \"../m\"\n  v      = [\"x\"]\n}\n",
        ),
    ]);
    project.findings("--fix --unsafe-fixes");
    assert!(
        project
            .read("m/main.tf")
            .starts_with("variable \"v\" { type = any }")
    );
    assert_eq!(project.findings(""), NONE);
}

#[test]
fn code_that_holds_another_error_is_not_rewritten() {
    let text = "output \"a\" { value = tolist([\"x\"]) ? 1 : { a = 1 } }\n";
    assert_eq!(fixed(text, "--unsafe-fixes"), text);
}

#[test]
fn a_declaration_whose_use_is_misspelt_stays() {
    let text = "locals {\n  name = 1\n}\noutput \"a\" { value = local.nmae }\n";
    assert_eq!(
        fixable(&Project::new(&[("main.tf", text)]), UNUSED),
        [false, true]
    );
    assert_eq!(fixed(text, UNUSED), text.replace("nmae", "name"));
    let text = text.replace("nmae", "names");
    assert!(fixed(&text, UNUSED).starts_with("locals {\n  name = 1"));
}

#[test]
fn a_variable_that_a_file_sets_stays() {
    let mapping = "[[tfvars]]\nfiles = \"env/*.tfvars\"\nmodule = \"app\"\n";
    for (path, text, is_fixable) in [
        ("app/terraform.tfvars", "zone = 1", false),
        ("app/prod.tfvars.json", "{\"zone\": 1}", false),
        ("env/prod.tfvars", "zone = 1", false),
        (
            "app/tests/a.tftest.hcl",
            "run \"a\" {\n  variables { zone = 1 }\n}",
            false,
        ),
        ("app/prod.tfvars", "# zone = 1", true),
    ] {
        let module = "variable \"zone\" { default = 0 }\n";
        let project = Project::new(&[
            (".tflint-rs.toml", mapping),
            ("app/main.tf", module),
            (path, text),
        ]);
        assert_eq!(fixable(&project, UNUSED), [is_fixable], "{path}");
    }
}

#[test]
fn fixes_that_hold_only_apart_are_not_all_applied() {
    let text = "variable \"v\" {}\nlocals {\n  a = var.v\n  b = var.v\n}\n";
    assert_eq!(
        fixable(&Project::new(&[("main.tf", text)]), UNUSED),
        [true, true]
    );
    assert_eq!(
        fixed(text, UNUSED),
        "variable \"v\" {}\nlocals {\n  b = var.v\n}\n"
    );
}

#[test]
fn callers_outside_the_given_path_count() {
    let callee = "variable \"given\" {}\n\nvariable \"spare\" { default = 1 }\n";
    for path in ["m", "m/main.tf", "--chdir m"] {
        let caller = format!("module \"m\" {{\n  source = \"../m\"\n  given  = 1\n}}\n{MISSPELT}");
        let project = Project::new(&[("m/main.tf", callee), ("a/main.tf", &caller)]);
        let found = project.findings(&format!("{path} --fix --unsafe-fixes {UNUSED}"));
        assert_eq!(
            (found.len(), project.read("m/main.tf")),
            (2, "variable \"given\" {}\n".to_owned()),
            "{path}"
        );
        assert_eq!(project.read("a/main.tf"), caller);
    }
}

#[test]
fn only_what_was_asked_for_is_edited() {
    let callee = "variable \"v\" { type = list(any) }\noutput \"v\" { value = var.v }\n";
    let caller =
        |source| format!("module \"m\" {{\n  source = \"{source}\"\n  v      = [1, \"a\"]\n}}\n");
    let (installed, excluded) = (".terraform/modules/m/main.tf", "c/old.tf");
    let project = Project::new(&[
        (".tflint-rs.toml", "exclude = [\"old.tf\"]\n"),
        ("m/main.tf", callee),
        ("a/main.tf", &caller("../m")),
        (installed, callee),
        ("b/main.tf", &caller("../.terraform/modules/m")),
        (excluded, callee),
        ("c/main.tf", ""),
        ("d/main.tf", &caller("../c")),
    ]);
    assert_eq!(
        project
            .findings("a b c d .terraform/modules/m --fix --unsafe-fixes")
            .len(),
        3
    );
    assert_eq!(
        ["m/main.tf", installed, excluded].map(|path| project.read(path)),
        [callee; 3]
    );
    project.findings("a m --fix --unsafe-fixes");
    assert_ne!(project.read("m/main.tf"), callee);
}

#[test]
fn a_path_outside_the_repository_is_not_fixed_and_the_user_is_told() {
    let project = Project::new(&[("../other/main.tf", MISSPELT)]);
    let advice =
        "nothing outside the repository of the working directory is fixed; use --chdir to fix it";
    assert_eq!(
        project.run("--fix ../other").stderr,
        format!("notice: ../other: {advice}\n").replace('/', MAIN_SEPARATOR_STR)
    );
    assert_eq!(project.read("../other/main.tf"), MISSPELT);
    assert_eq!(project.run("--fix --chdir ../other").stderr, "");
    assert_eq!(project.read("../other/main.tf"), MENDED);
}

#[test]
fn hidden_findings_are_not_fixed() {
    let ignored = MISSPELT.replace("output", "# tflint-ignore: undeclared_reference\noutput");
    assert_eq!(fixed(&ignored, ""), ignored);
    let project = Project::new(&[("a/main.tf", MISSPELT), ("b/main.tf", MISSPELT)]);
    project.findings("--fix --filter a/main.tf");
    assert_eq!(
        [project.read("a/main.tf"), project.read("b/main.tf")],
        [MENDED, MISSPELT]
    );
}

#[test]
fn comments_are_kept() {
    let inside = "output \"a\" { value = tolist([1, /* one */ \"a\"]) }\n";
    assert_eq!(
        fixed(inside, "--unsafe-fixes"),
        "output \"a\" { value = [1, /* one */ \"a\"] }\n"
    );
    let in_the_way = "output \"a\" { value = tolist( /* why */ [1, \"a\"]) }\n";
    assert_eq!(fixed(in_the_way, "--unsafe-fixes"), in_the_way);
}

#[test]
fn other_bytes_are_kept() {
    let file = |open: &str, close: &str| {
        let start = format!("\u{feff}output \"a\" {{\r\n\tvalue  =  {open}[\r\n1, # caf");
        [
            start.as_bytes(),
            b"\xe9\r\n\"a\"]",
            close.as_bytes(),
            b"\r\n} # \xff",
        ]
        .concat()
    };
    let project = Project::new(&[]);
    project.write("main.tf", file("tolist(", ")"));
    project.findings("--fix --unsafe-fixes");
    assert_eq!(fs::read(project.path("main.tf")).unwrap(), file("", ""));
}

#[test]
fn new_lines_get_the_line_ending_and_layout_of_the_file() {
    let before = "terraform {\n  required_providers {\n    aws    = \"~> 5.0\"\n    random = { source = \"hashicorp/random\", version = \"3.0\" }\n  }\n}\nprovider \"aws\" {}\n";
    let arguments = "--enable-rule terraform_required_providers";
    let after = fixed(before, arguments);
    assert!(
        after.contains(
            "    aws = {\n      source  = \"hashicorp/aws\"\n      version = \"~> 5.0\"\n    }\n"
        ),
        "{after}"
    );
    assert_eq!(
        fixed(&before.replace('\n', "\r\n"), arguments),
        after.replace('\n', "\r\n")
    );
}

#[test]
fn neighbours_are_realigned() {
    let callee = "variable \"names\" {}\nvariable \"location\" {}\n";
    let caller =
        "module \"m\" {\n  source  = \"./m\" # here\n  name    = 1     # one\n  locaton = 2\n}\n";
    let project = Project::new(&[("m/main.tf", callee), ("main.tf", caller)]);
    project.findings("--fix --unsafe-fixes");
    assert_eq!(
        project.read("main.tf"),
        "module \"m\" {\n  source   = \"./m\" # here\n  names    = 1     # one\n  location = 2\n}\n"
    );
}

#[test]
fn json_is_fixed_if_the_result_holds() {
    let callee = "variable \"name\" {}\n";
    let caller = "{\"module\": {\"m\": {\"source\": \"./m\", \"nmae\": 1}}}";
    let project = Project::new(&[("m/main.tf", callee), ("main.tf.json", caller)]);
    project.findings("--fix");
    assert_eq!(project.read("main.tf.json"), caller.replace("nmae", "name"));
}

#[test]
fn diff_prints_a_patch_and_writes_nothing() {
    let project = Project::new(&[("a/main.tf", MISSPELT)]);
    let patch = "--- a/a/main.tf\n+++ b/a/main.tf\n@@ -1,2 +1,2 @@\n variable \"name\" {}\n-output \"a\" { value = var.nmae }\n+output \"a\" { value = var.name }\n";
    assert_eq!(project.run("--diff").stdout, patch);
    assert_eq!(project.read("a/main.tf"), MISSPELT);
}

#[test]
fn no_fix_shows_a_secret() {
    let text = "variable \"name\" {}\nlocals {\n  a = sensitive(\"hunter2\")\n  b = var.nmae\n  e = 1\n  f = var.nmae\n  c = [var.nmae, sensitive(\"hunter2\")]\n  d = tolist([1,\n    sensitive(\"hunter2\"),\n  \"a\"])\n}\noutput \"d\" {\n  value     = local.d\n  sensitive = true\n}\n";
    let project = Project::new(&[
        ("main.tf", text),
        ("m/main.tf", "variable \"password\" { sensitive = true }\n"),
    ]);
    project.write(
        "call.tf",
        "module \"m\" {\n  source  = \"./m\"\n  pasword = \"hunter3\"\n}\n",
    );
    let patch = project.run("--diff --unsafe-fixes").stdout;
    assert!(
        patch.contains("+  b = var.name\n") && !patch.contains("hunter"),
        "{patch}"
    );
    // `git apply` would need the next line as context.
    assert!(!patch.contains("+  f"), "{patch}");
    assert!(!project.run("--format sarif").stdout.contains("hunter2"));
}

#[test]
fn a_line_like_one_with_a_secret_does_not_mislead_the_patch() {
    let variable = |name, sensitive| {
        format!("variable \"{name}\" {{\n  sensitive = {sensitive}\n  default   = 1\n}}\n")
    };
    let text = [
        &variable("name", false),
        "output \"a\" { value = var.nmae }\n",
        &variable("key", true),
    ]
    .concat();
    let patch = Project::new(&[("main.tf", &text)]).run("--diff").stdout;
    assert_eq!(
        patch
            .lines()
            .filter(|line| line.starts_with(['-', '+']))
            .count(),
        4,
        "{patch}"
    );
}

#[test]
fn thousands_of_findings_are_fixed() {
    let locals: String = (1000..3000)
        .map(|number| format!("  a{number} = var.nmae\n"))
        .collect();
    let text = format!("variable \"name\" {{}}\nlocals {{\n{locals}}}\n");
    assert!(fixed(&text, "") == text.replace("nmae", "name"));
}

#[test]
fn fewer_findings_get_a_fix_in_a_very_long_block() {
    let locals: String = (0..400)
        .map(|index| format!("  a{index:03} = \"${{1}}\"\n"))
        .collect();
    let project = Project::new(&[(
        "main.tf",
        &format!("locals {{\n{locals}{}}}\n", "\n".repeat(60_000)),
    )]);
    let fixable = fixable(&project, "--enable-rule terraform_deprecated_interpolation");
    assert_eq!(
        (fixable.len(), fixable.iter().filter(|it| **it).count()),
        (400, 316)
    );
}

#[test]
fn a_read_only_file_keeps_its_content() {
    let project = Project::new(&[("a/main.tf", MISSPELT), ("b/main.tf", MISSPELT)]);
    let mut permissions = fs::metadata(project.path("a/main.tf"))
        .unwrap()
        .permissions();
    permissions.set_readonly(true);
    fs::set_permissions(project.path("a/main.tf"), permissions).unwrap();
    assert!(
        project
            .error("--fix")
            .contains("main.tf: cannot fix this file: it is read-only")
    );
    assert_eq!(
        [project.read("a/main.tf"), project.read("b/main.tf")],
        [MISSPELT, MENDED]
    );
    assert_eq!(fs::read_dir(project.path("a")).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_fixed_only_if_the_fix_holds_everywhere() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let shared = "output \"a\" { value = local.nmae }\n";
    for (other, expected) in [
        ("name", shared.replace("nmae", "name")),
        ("nmae", shared.to_owned()),
    ] {
        let declare = |name| format!("locals {{\n  {name} = 1\n}}\n");
        let project = Project::new(&[
            ("common.hcl", shared),
            ("a/main.tf", &declare("name")),
            ("b/main.tf", &declare(other)),
        ]);
        fs::set_permissions(
            project.path("common.hcl"),
            fs::Permissions::from_mode(0o640),
        )
        .unwrap();
        ["a/common.tf", "b/common.tf"]
            .iter()
            .for_each(|link| symlink("../common.hcl", project.path(link)).unwrap());
        project.findings("a --fix");
        assert_eq!(project.read("common.hcl"), expected);
        assert!(project.path("a/common.tf").is_symlink());
        assert_eq!(
            fs::metadata(project.path("common.hcl"))
                .unwrap()
                .permissions()
                .mode()
                & 0o777,
            0o640
        );
    }
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_repository_is_not_followed() {
    let project = Project::new(&[("../outside.tf", MISSPELT)]);
    std::os::unix::fs::symlink("../outside.tf", project.path("main.tf")).unwrap();
    assert_eq!(fixable(&project, "--fix"), [false]);
    assert_eq!(project.read("../outside.tf"), MISSPELT);
}

/// Words and marks are one space apart, so that mutations can move them.
const SPECIMEN: &str = r#"variable "name" { type = string }
variable "on" { type = bool }
variable "items" {
  type = list(any)
  default = [ 1 , "a" ]
}
locals {
  typo = var.nmae // why
  mixed = tolist( [ 1 , "é" , true ] )
  joined = concat( tolist([1]) , tolist(["a"]) )
  choice = ( var.on ? [ 1 ] : { } )
  either = var.on ? 1 : { a = "${var.name}" }
  empty = tolist([var.name]) == [ ]
  old = list( 1 , lookup( { a = 1 } , "a" ) )
  text = <<-EOT
    ${ uper( var.name ) } ${ var.items.0 }
  EOT
}
resource "terraform_data" "a" {
  for_each = [ "a" , "b" ]
  inptu = each.valeu
}
output "all" {
  value = [ local.typo , local.mixed , local.joined , local.choice , local.either , local.empty , local.old , local.text ]
}
"#;

fn mutated(random: &mut fastrand::Rng) -> String {
    let mut words: Vec<String> = SPECIMEN.split(' ').map(str::to_owned).collect();
    for _ in 0..random.usize(1..4) {
        let (at, other) = (
            random.usize(..words.len()),
            words[random.usize(..words.len())].clone(),
        );
        words[at] = match random.u8(..10) {
            0 => other,
            1 => String::new(),
            2 => format!("tolist([{}, 1])", words[at]),
            3 => format!("\"${{{}}}\"", words[at]),
            4 | 5 => format!("{} # kept\n", words[at]),
            _ => format!("/* kept */ {}", words[at]),
        };
    }
    words
        .join(" ")
        .replace('\n', if random.bool() { "\n" } else { "\r\n" })
}

/// `MUTATIONS=N` tries N modules.
#[test]
fn mutated_modules_only_get_better() {
    const MODULES_PER_RUN: u64 = 24;
    let total: u64 = std::env::var("MUTATIONS").map_or(MODULES_PER_RUN, |it| it.parse().unwrap());
    for seed in 0..total.div_ceil(MODULES_PER_RUN) {
        let mut random = fastrand::Rng::with_seed(seed);
        let project = Project::new(&[(
            ".tflint-rs.toml",
            "preset = \"all\"\n[rules]\nterraform_unused_declarations = \"off\"\n",
        )]);
        let modules: Vec<_> = (0..MODULES_PER_RUN)
            .map(|it| (format!("m{it}/main.tf"), mutated(&mut random)))
            .collect();
        modules
            .iter()
            .for_each(|(path, text)| project.write(path, text));
        let tally = |issues: &[Value]| {
            let mut counts: BTreeMap<String, usize> = BTreeMap::new();
            let remaining = issues.iter().filter(|it| it["fixed"] == false);
            remaining.for_each(|it| {
                *counts
                    .entry(format!(
                        "{} {}",
                        it["range"]["filename"], it["rule"]["name"]
                    ))
                    .or_default() += 1
            });
            counts
        };
        let (before, reported) = (
            tally(&issues(&project, "")),
            tally(&issues(&project, "--fix --unsafe-fixes")),
        );
        let again = issues(&project, "--fix --unsafe-fixes");
        assert!(
            again.iter().all(|it| it["fixed"] == false),
            "seed {seed}: a second run changed something"
        );
        assert_eq!(tally(&again), reported, "seed {seed}");
        // A file with a syntax error gets no fix, and by chance each may have one.
        let are_all_broken = before
            .keys()
            .filter(|it| it.contains("syntax_error"))
            .count()
            == modules.len();
        let is_better = reported.values().sum::<usize>() < before.values().sum();
        assert!(
            is_better || are_all_broken,
            "seed {seed}: nothing was fixed"
        );
        for (finding, count) in &reported {
            assert!(
                before.get(finding).is_some_and(|it| count <= it),
                "seed {seed}: {finding} is new"
            );
        }
        for (path, old) in &modules {
            let new = project.read(path);
            let is_crlf = |text: &str| text.matches("\r\n").count() == text.matches('\n').count();
            assert!(
                new.matches("kept").count() >= old.matches("kept").count(),
                "seed {seed}:\n{old}\n{new}"
            );
            assert_eq!(is_crlf(&new), is_crlf(old), "seed {seed}:\n{old}\n{new}");
        }
    }
}

#[cfg(unix)]
#[test]
fn an_interrupted_fix_leaves_no_temporary_file() {
    use std::process::{Command, Stdio};

    const FILES: usize = 300;
    let project = Project::new(&[("variables.tf", "variable \"name\" {}\n")]);
    for index in 0..FILES {
        project.write(
            &format!("{index}.tf"),
            format!("output \"a{index}\" {{ value = var.nmae }}\n"),
        );
    }
    let temporary_files = || {
        let names = fs::read_dir(project.path(""))
            .unwrap()
            .flatten()
            .map(|entry| entry.file_name());
        names
            .filter(|name| name.to_string_lossy().starts_with(".tflint-rs-"))
            .count()
    };
    let mut process = project
        .command("--fix")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while process.try_wait().unwrap().is_none() {
        if temporary_files() > 0 {
            let interrupt = format!("kill -INT {}", process.id());
            Command::new("sh")
                .args(["-c", &interrupt])
                .status()
                .unwrap();
            break;
        }
    }
    process.wait().unwrap();
    assert_eq!(temporary_files(), 0);
    assert_eq!(project.findings(""), NONE);
}

#[test]
fn the_default_format_does_not_try_the_fixes_of_a_large_module() {
    let project = Project::new(&[("main.tf", MISSPELT)]);
    assert!(
        project
            .run("")
            .stdout
            .contains("1 finding can be fixed safely with --fix.")
    );
    project.write("large.tf", "# A comment.\n".repeat(12_000));
    let text = project.run("").stdout;
    assert!(
        text.contains("1 finding may have a fix, which --fix would try."),
        "{text}"
    );
    assert!(!text.contains("fix: "), "{text}");
    assert_eq!(fixable(&project, ""), [true]);
}

#[test]
fn one_failing_repair_holds_back_none_in_other_modules() {
    let project = Project::new(&[("m/main.tf", "output \"name\" { value = 1 }\n")]);
    for (directory, step) in [("a", ""), ("b", ".id"), ("c", "")] {
        let text = format!(
            "module \"m\" {{ source = \"../m\" }}\noutput \"o\" {{ value = module.m.nmae{step} }}\n"
        );
        project.write(&format!("{directory}/main.tf"), text);
    }
    assert_eq!(fixable(&project, ""), [true, false, true]);
    project.findings("--fix");
    assert_eq!(
        project.findings(""),
        ["b/main.tf:2 error unsupported_attribute"]
    );
}
