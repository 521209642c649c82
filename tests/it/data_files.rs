//! Mistakes in YAML, JSON and CSV files.

use crate::support::{NONE, Project};

pub const READER: &str = r#"locals {
  teams = yamldecode(file("${path.module}/teams.yaml"))
}
resource "terraform_data" "t" {
  for_each = local.teams
  input    = { owner = each.value.owner, members = join(",", each.value.members) }
}
"#;
pub const TEAMS: &str =
    "web:\n  owner: ann\n  members: [a, b]\ndata:\n  ownr: bob\n  members: [c]\n";
const SLIP: &str = "teams.yaml:5 error unsupported_attribute";

fn with_teams(teams: &str) -> Project {
    Project::new(&[("main.tf", READER), ("teams.yaml", teams)])
}

#[test]
fn a_slip_is_shown_at_its_key_however_the_file_is_saved() {
    let saved = [
        TEAMS.to_owned(),
        TEAMS.replace('\n', "\r\n"),
        format!("\u{feff}{TEAMS}"),
        TEAMS.trim_end().to_owned(),
    ];
    for teams in saved {
        let project = with_teams(&teams);
        assert_eq!(project.findings(""), [SLIP]);
        let said = project.run("").stdout;
        assert!(said.contains("teams.yaml:5:3"), "{said}");
        assert!(said.contains("did you mean `owner`?"), "{said}");
        assert!(!said.contains("--fix"), "{said}");
    }
}

#[test]
fn each_entry_has_its_own_finding() {
    let teams = format!("{TEAMS}ops:\n  members: []\nqa:\n  owner: cy\n  members: d\n");
    assert_eq!(
        with_teams(&teams).findings(""),
        [
            SLIP,
            "teams.yaml:8 error unsupported_attribute",
            "teams.yaml:11 error invalid_argument"
        ]
    );
}

#[test]
fn a_key_that_no_entry_has_is_the_slip_of_the_reader() {
    let project = with_teams(&TEAMS.replace("ownr", "owner"));
    project.write("main.tf", READER.replace("value.owner", "value.onwer"));
    assert_eq!(
        project.findings(""),
        ["main.tf:6 error unsupported_attribute"]
    );
}

#[test]
fn json_and_csv_have_lines_too() {
    let json = "{\n  \"a\": {\"owner\": \"x\", \"members\": []},\n  \"b\": {\"ownr\": \"y\", \"members\": []}\n}\n";
    let reader = READER.replace("yaml", "json");
    let project = Project::new(&[("main.tf", &reader), ("teams.json", json)]);
    assert_eq!(
        project.findings(""),
        ["teams.json:3 error unsupported_attribute"]
    );

    let reader = "output \"o\" {\n  value = [for row in csvdecode(file(\"${path.module}/a.csv\")) : row.size + 1]\n}\n";
    let rows = "name,size\r\na,1\r\n\"b\r\nc\",2\r\nd,big\r\n";
    let project = Project::new(&[("main.tf", reader), ("a.csv", rows)]);
    assert_eq!(project.findings(""), ["a.csv:5 error invalid_operand"]);
}

#[test]
fn a_syntax_error_is_shown_at_its_line_and_hides_nothing() {
    let project = with_teams("web:\n  owner: ann\n members: []\n");
    project.write("other.tf", crate::support::UNDECLARED);
    assert_eq!(
        project.findings(""),
        [
            "other.tf:1 error undeclared_reference",
            "teams.yaml:3 error invalid_argument"
        ]
    );
}

#[test]
fn a_number_that_loses_its_spelling_is_shown_where_it_is_written() {
    let reader = "output \"o\" {\n  value = \"id-${yamldecode(file(\"${path.module}/a.yaml\")).account}\"\n}\n";
    let project = Project::new(&[("main.tf", reader), ("a.yaml", "name: a\naccount: 0123\n")]);
    assert_eq!(project.findings(""), ["a.yaml:2 warning lossy_conversion"]);
    for account in ["\"0123\"", "123"] {
        project.write("a.yaml", format!("account: {account}\n"));
        assert_eq!(project.findings(""), NONE);
    }
}

#[test]
fn a_key_that_a_type_drops_is_shown_in_the_file() {
    let caller = "module \"m\" {\n  source = \"./m\"\n  v = yamldecode(file(\"${path.module}/v.yaml\"))\n}\n";
    let callee =
        "variable \"v\" {\n  type = object({ name = string, size = optional(number) })\n}\n";
    let project = Project::new(&[
        ("main.tf", caller),
        ("m/main.tf", callee),
        ("v.yaml", "name: a\nsiez: 2\n"),
    ]);
    assert_eq!(project.findings(""), ["v.yaml:2 warning dropped_attribute"]);
}

#[test]
fn the_file_alone_selects_what_its_readers_find_in_it() {
    let reader = READER.replace("/teams.yaml", "/../data/teams.yaml");
    let project = Project::new(&[
        ("app/main.tf", &reader),
        ("app/other.tf", crate::support::UNDECLARED),
        ("data/teams.yaml", TEAMS),
        ("data/unread.yaml", "not: [yaml"),
    ]);
    assert_eq!(
        project.findings("data/teams.yaml"),
        [format!("data/{SLIP}")]
    );
    assert_eq!(project.findings("data/unread.yaml"), NONE);
}

#[test]
fn a_comment_in_the_file_or_at_the_reader_hides_it() {
    let comment = "  # tflint-ignore: unsupported_attribute\n";
    let project = with_teams(&TEAMS.replace("  ownr", &format!("{comment}  ownr")));
    assert_eq!(project.findings(""), NONE);
    let project = with_teams(TEAMS);
    project.write(
        "main.tf",
        READER.replace("  input", &format!("{comment}  input")),
    );
    assert_eq!(project.findings(""), NONE);
}

#[test]
fn the_baseline_holds_it_by_its_entry_or_by_its_reader() {
    let project = with_teams(TEAMS);
    project.run("--write-baseline known.json");
    project.write("teams.yaml", format!("# Moved down.\n{TEAMS}"));
    assert_eq!(project.findings("--baseline known.json"), NONE);

    // Without another entry, the same finding lies at the reader.
    project.write("teams.yaml", "data:\n  ownr: bob\n  members: [c]\n");
    project.run("--write-baseline known.json");
    project.write("teams.yaml", TEAMS);
    assert_eq!(project.findings("--baseline known.json"), NONE);
}

#[test]
fn no_value_is_printed_where_one_may_be_a_secret() {
    let project =
        with_teams("web: {owner: ann, members: []}\ndata: {ownr: hunter2, members: [hunter2]}\n");
    project.write(
        "secret.tf",
        "output \"s\" {\n  sensitive = true\n  value = local.teams.data.members\n}\n",
    );
    for format in ["default", "json", "sarif"] {
        let run = project.run(&format!("--format {format}"));
        assert!(run.stdout.contains("teams.yaml"), "{run:?}");
        assert!(!run.stdout.contains("hunter2"), "{run:?}");
    }
}
