//! `tflint-rs lsp`.

mod client;
mod other_files;

use serde_json::{Value, json};

use crate::support::{CLEAN, UNDECLARED};
use client::{Client, edited};

const MAIN: &str = "main.tf";
const CHILD: &str = "child/main.tf";
const CALLER: &str = "module \"child\" {\n  source = \"./child\"\n  size   = \"large\"\n}\n";
const TAKES_TEXT: &str = "variable \"size\" { type = string }\n";
const TAKES_NUMBER: &str = "variable \"size\" { type = number }\n";

fn editing(text: &str) -> Client {
    let mut client = Client::start(&[(MAIN, CLEAN)]);
    client.open_as(MAIN, text);
    client
}

#[test]
fn diagnostics_follow_the_buffer() {
    let mut client = editing(CLEAN);
    client.expect(MAIN, &[]);
    (0..20).for_each(|length| client.edit(MAIN, &UNDECLARED[..length]));
    client.edit(MAIN, UNDECLARED);
    assert_eq!(
        client.expect(MAIN, &["1 undeclared_reference"])[0]["severity"],
        1
    );
    let range =
        json!({ "start": client.position(MAIN, "var."), "end": client.position(MAIN, " }") });
    client.change(MAIN, json!({ "range": range, "text": "1" }));
    client.expect(MAIN, &[]);
    client.edit(MAIN, UNDECLARED);
    client.expect(MAIN, &["1 undeclared_reference"]);
    client.close(MAIN);
    client.expect(MAIN, &[]);
    assert_eq!(client.project.read(MAIN), CLEAN);
}

#[test]
fn a_file_need_not_be_on_disk() {
    let mut client = editing(UNDECLARED);
    client.expect(MAIN, &["1 undeclared_reference"]);
    client.open_as("my variables.tf", "variable \"nothing\" {}\n");
    client.expect(MAIN, &[]);
    client.close("my variables.tf");
    client.expect(MAIN, &["1 undeclared_reference"]);
    client.open_as("new/main.tf", UNDECLARED);
    client.expect("new/main.tf", &["1 undeclared_reference"]);
}

#[test]
fn callers_are_checked_though_they_are_not_open() {
    let mut client = Client::start(&[(MAIN, CALLER), (CHILD, TAKES_TEXT)]);
    client.open(CHILD);
    client.edit(CHILD, TAKES_NUMBER);
    let found = client.expect(MAIN, &["3 invalid_input"]);
    assert_eq!(
        found[0]["relatedInformation"][0]["location"]["uri"],
        client.uri(CHILD)
    );
    client.edit(CHILD, TAKES_TEXT);
    client.expect(MAIN, &[]);
    client.write_on_disk(
        "other/main.tf",
        "module \"child\" { source = \"../child\" }\n",
    );
    client.expect("other/main.tf", &["1 missing_input"]);
}

#[test]
fn a_call_can_be_typed_and_its_callee_changed_on_disk() {
    let mut client = Client::start(&[(MAIN, CLEAN), (CHILD, TAKES_NUMBER)]);
    client.open(MAIN);
    client.expect(MAIN, &[]);
    for (text, expected) in [
        (&CALLER.replace("./child", "./chi")[..], "2 missing_module"),
        (CALLER, "3 invalid_input"),
        (&CALLER.replace("}", ""), "1 syntax_error"),
        (CALLER, "3 invalid_input"),
    ] {
        client.edit(MAIN, text);
        client.expect(MAIN, &[expected]);
    }
    client.write_on_disk(CHILD, "variable \"size\" {}\n");
    client.expect(MAIN, &[]);
    client.write_on_disk("child/more.tf", "variable \"zone\" {}\n");
    client.expect(MAIN, &["1 missing_input"]);
}

#[test]
fn a_failure_inside_a_callee_shows_at_the_argument() {
    let mut client = Client::start(&[
        (MAIN, CALLER),
        (
            CHILD,
            "variable \"size\" {}\noutput \"a\" { value = var.size + 1 }\n",
        ),
    ]);
    client.open(MAIN);
    client.expect(CHILD, &["2 invalid_operand"]);
    client.expect(MAIN, &["3 invalid_operand"]);
    let (_, ignoring) = client.actions(MAIN, "large").pop().unwrap();
    client.edit(MAIN, &ignoring);
    client.expect(CHILD, &[]);
}

#[test]
fn a_module_that_calls_much_code_gets_its_findings_in_two_steps() {
    let child = format!(
        "variable \"size\" {{}}\noutput \"a\" {{ value = var.size + 1 }}\n# {}\n",
        "x".repeat(200_000)
    );
    let mut client = Client::start(&[(MAIN, &format!("{CALLER}{UNDECLARED}")), (CHILD, &child)]);
    client.open(MAIN);
    client.expect(MAIN, &["5 undeclared_reference"]);
    client.expect(MAIN, &["3 invalid_operand", "5 undeclared_reference"]);
    client.edit(MAIN, &CALLER.replace("large", "1"));
    client.expect(MAIN, &[]);
    client.expect(CHILD, &[]);
}

#[test]
fn a_large_module_is_searched_in_a_second_step() {
    let failing = "variable \"on\" { default = true }\n\
                   resource \"terraform_data\" \"a\" { count = var.on ? 1 : 0 }\n\
                   locals { id = terraform_data.a[0].id }\n";
    let text = format!("{failing}{UNDECLARED}# {}\n", "x".repeat(300_000));
    let mut client = editing(&text);
    client.expect(MAIN, &["4 undeclared_reference"]);
    client.expect(MAIN, &["3 invalid_index", "4 undeclared_reference"]);
}

#[test]
fn a_half_typed_block_gives_one_error() {
    let text = "terraform { required_version = \">= 1.5\" }\n\
                variable \"a\" { type = string }\n\
                output \"b\" { value = local.b }\n\
                locals {\n  b = var.a\n}\n";
    let mut client = Client::start(&[
        (MAIN, text),
        (".tflint-rs.toml", "preset = \"recommended\"\n"),
    ]);
    client.open(MAIN);
    client.expect(MAIN, &[]);
    for (whole, half, expected) in [
        ("var.a", "var.", "5 syntax_error"),
        ("string }", "string", "2 syntax_error"),
    ] {
        client.edit(MAIN, &text.replace(whole, half));
        client.expect(MAIN, &[expected]);
    }
}

#[test]
fn columns_count_utf16_units() {
    let mut client =
        editing("locals {\r\n  a = [\"é😀\", sensitive(\"ü😀\"), var.nothing, 12]\r\n}\r\n");
    let end = client.position(MAIN, ", 12");
    assert_eq!(
        client.expect(MAIN, &["2 undeclared_reference"])[0]["range"]["end"],
        end
    );
    assert_eq!(client.hover(MAIN, "12"), "number");
}

#[test]
fn configuration_is_read_again() {
    let mut client = editing(UNDECLARED);
    client.expect(MAIN, &["1 undeclared_reference"]);
    client.write_on_disk(
        ".tflint-rs.toml",
        "[rules]\nundeclared_reference = \"off\"\n",
    );
    client.expect(MAIN, &[]);
    client.write_on_disk(".tflint-rs.toml", "[rules");
    client.edit(MAIN, &format!("{UNDECLARED}\n"));
    client.expect(MAIN, &[]);
    assert!(
        matches!(&client.messages[..], [message] if message.contains(".tflint-rs.toml:1:")),
        "{:?}",
        client.messages
    );
    client.write_on_disk(".tflint-rs.toml", "");
    client.expect(MAIN, &["1 undeclared_reference"]);
}

#[test]
fn the_baseline_applies() {
    let mut client = Client::spawn(
        &[
            (MAIN, UNDECLARED),
            (".tflint-rs.toml", "baseline = \"known.json\"\n"),
        ],
        "--langserver",
    );
    assert_eq!(client.project.run("--write-baseline known.json").status, 0);
    client.request("initialize", json!({ "rootUri": null, "capabilities": {} }));
    client.open_as(
        MAIN,
        &format!("{UNDECLARED}output \"b\" {{ value = local.other }}\n"),
    );
    client.expect(MAIN, &["2 undeclared_reference"]);
}

#[test]
fn values_files() {
    let mut client = Client::start(&[(MAIN, TAKES_NUMBER), ("terraform.tfvars", "size = 1\n")]);
    client.open_as("terraform.tfvars", "size = \"large\"\n");
    client.expect("terraform.tfvars", &["1 invalid_input"]);
    client.open_as("unmapped.tfvars", "size = \n");
    client.expect("unmapped.tfvars", &["1 syntax_error"]);
    client.edit("unmapped.tfvars", "size = \"large\"\n");
    client.expect("unmapped.tfvars", &[]);
}

const TYPED: &str = r#"variable "flag" {
  type    = bool
  default = true
}
locals {
  zones = var.flag ? ["a"] : []
  sum   = 1 + 2
  named = { for index, zone in local.zones : zone => index }
  wide  = { first_attribute = 1, second_attribute = 2, third_attribute = { inner = [true] } }
}
output "zones" { value = toset(local.zones) }
"#;

#[test]
fn hover() {
    let mut client = editing(TYPED);
    let converted = "It was a tuple; this conditional makes it list(string).";
    for (needle, expected) in [
        ("+ 2", "number / Value:\n3"),
        ("sum", "number / Value:\n3"),
        ("var.flag", "bool / With the defaults and tfvars:\ntrue"),
        (
            "[\"a\"]",
            &format!("tuple([string]) / Value:\n[\"a\"] / {converted}"),
        ),
        ("? ", &format!("list(string) / {converted}")),
        ("zone in", "string / Value:\n\"a\""),
        (
            "local.zones :",
            "list(string) / With the defaults and tfvars:\n[\"a\"] / It was a tuple; the conditional that defines it makes it list(string).",
        ),
        (
            "toset",
            "set(string) / It was a list; toset() makes it set(string).",
        ),
        ("inner", "tuple([bool]) / Value:\n[true]"),
        ("locals", ""),
    ] {
        assert_eq!(client.hover(MAIN, needle), expected, "{needle}");
    }
    let spread = "object({\n  first_attribute  = number\n  second_attribute = number\n  third_attribute  = object({ inner";
    assert!(client.hover(MAIN, "wide").starts_with(spread));
}

#[test]
fn hover_shows_no_secret() {
    let text = r#"variable "password" {
  sensitive = true
  type      = object({ pin = optional(string, "hunter2"), words = list(string) })
  default   = { words = ["hunter2"] }
}
variable "token" { sensitive = true }
locals {
  plain   = "hunter2"
  marked  = sensitive({ hunter2 = local.plain })
  derived = [upper(var.token), var.password]
}
output "secret" {
  sensitive = true
  value     = lower("hunter2")
}
"#;
    let values = "token = \"hunter2\"\n";
    let mut client = Client::start(&[(MAIN, text), ("terraform.tfvars", values)]);
    for (file, text) in [(MAIN, text), ("terraform.tfvars", values)] {
        client.open(file);
        for offset in 0..text.len() - 1 {
            let shown = client.hover(file, &text[offset..]);
            assert!(
                !shown.to_lowercase().contains("hunter2"),
                "{shown} at {}",
                &text[offset..]
            );
        }
    }
    assert_eq!(
        client.hover(MAIN, "upper"),
        "string / The value is sensitive."
    );
}

#[test]
fn inlay_hints() {
    let mut client = editing(TYPED);
    let range =
        json!({ "start": { "line": 6, "character": 0 }, "end": { "line": 99, "character": 0 } });
    let response = client.request(
        "textDocument/inlayHint",
        json!({ "textDocument": { "uri": client.uri(MAIN) }, "range": range }),
    );
    let edit = |it: &Value| json!({ "range": { "start": it["position"], "end": it["position"] }, "newText": format!("‹{}›", it["label"].as_str().unwrap()) });
    let shown = edited(
        TYPED,
        &response["result"]
            .as_array()
            .unwrap()
            .iter()
            .map(edit)
            .collect::<Vec<_>>(),
    );
    for expected in [
        "  zones = ",
        "sum‹: number›",
        "index‹: number›, zone‹: string› in",
        "wide‹: object({…})›",
        "output \"zones\"‹: set(string)›",
    ] {
        assert!(shown.contains(expected), "{expected} in {shown}");
    }
}

#[test]
fn quick_fixes() {
    let text = "variable \"names\" { type = list(string) }\n\
                resource \"terraform_data\" \"a\" {\n  for_each = var.names\n}\n\
                output \"b\" { value = [\"😀\", var.names == []] }\n";
    let mut client = editing(text);
    for (wrong, right, is_safe) in [
        ("var.names\n", "toset(var.names)\n", true),
        ("var.names == []", "length(var.names) == 0", false),
    ] {
        let (title, fixed) = client.actions(MAIN, wrong).remove(0);
        assert_eq!(
            title.ends_with("(unsafe: may change a value or a type)"),
            !is_safe,
            "{title}"
        );
        assert_eq!(fixed, text.replace(wrong, right));
    }
    assert_eq!(client.actions(MAIN, "list(string)"), []);
}

#[test]
fn ignore_comments() {
    let mut client = editing(CLEAN);
    for (before, after) in [
        (
            "locals {\n\ta = var.x\n}\n",
            "locals {\n\t# tflint-ignore: undeclared_reference\n\ta = var.x\n}\n",
        ),
        (
            "locals { a = var.x }\r\n",
            "# tflint-ignore: undeclared_reference\r\nlocals { a = var.x }\r\n",
        ),
        (
            "// tflint-ignore: aws_rule # why\nlocals { a = var.x }",
            "// tflint-ignore: aws_rule, undeclared_reference # why\nlocals { a = var.x }",
        ),
        (
            "locals { a = var.x } /* tflint-ignore: aws_rule */",
            "locals { a = var.x } /* tflint-ignore: aws_rule, undeclared_reference */",
        ),
        (
            "locals {\n  a = <<END\n${var.x}\nEND\n}\n",
            "# tflint-ignore-file: undeclared_reference\nlocals {\n  a = <<END\n${var.x}\nEND\n}\n",
        ),
    ] {
        client.edit(MAIN, before);
        assert_eq!(client.actions(MAIN, "var.x").pop().unwrap().1, after);
        client.edit(MAIN, after);
        client.expect(MAIN, &[]);
    }
}

#[test]
fn nothing_malformed_ends_the_server() {
    let mut client = Client::spawn(&[(MAIN, UNDECLARED)], "lsp");
    let code = |response: Value| response["error"]["code"].as_i64();
    assert_eq!(
        code(client.request("textDocument/hover", json!({}))),
        Some(-32002)
    );
    assert!(
        client.request("initialize", json!({ "capabilities": 1.5 }))["result"]["capabilities"]
            .is_object()
    );
    for (body, expected) in [
        ("{\"id\":", -32700),
        (&"[".repeat(100_000), -32700),
        ("[]", -32600),
        ("{\"id\":1,\"method\":2}", -32600),
    ] {
        client.send(body);
        assert_eq!(code(client.receive()), Some(expected));
    }
    for frame in [
        &b"Content-Length: 2\r\n\r\n\xff\xfe"[..],
        b"Content-Length: 3\r\n\r\n{\"cut\":1}",
        b"Content-Length: 99999999999\r\n\r\n{}",
    ] {
        client.write(frame);
        assert_eq!(code(client.receive()), Some(-32700));
    }
    client.write(format!(
        "Content-Length: many\r\n\r\n{{}}\nno header\r\n\r\n{}",
        "x".repeat(10_000)
    ));
    assert_eq!(code(client.request("no/such", Value::Null)), Some(-32601));
    assert_eq!(
        code(client.request("textDocument/hover", json!({ "position": 1 }))),
        Some(-32602)
    );
    client.notify("no/such", Value::Null);
    client.notify("textDocument/didOpen", json!([]));
    client.notify(
        "textDocument/didOpen",
        json!({ "textDocument": { "uri": "untitled:a.tf", "languageId": "", "version": 1, "text": "" } }),
    );
    client.open(MAIN);
    let far = json!({ "line": 4_000_000_000_u32, "character": 4_000_000_000_u32 });
    client.change(
        MAIN,
        json!({ "range": { "start": far, "end": far }, "text": "\n" }),
    );
    for uri in [
        "untitled:a.tf".to_owned(),
        client.uri("closed.tf"),
        client.uri(MAIN),
    ] {
        let response = client.request(
            "textDocument/hover",
            json!({ "textDocument": { "uri": uri }, "position": far }),
        );
        assert_eq!(response.get("result"), Some(&Value::Null));
    }
    client.expect(MAIN, &["1 undeclared_reference"]);
    assert_eq!(client.messages, [""; 0]);
    client.request("shutdown", Value::Null);
    assert_eq!(client.exit(), Some(0));
}

#[test]
fn an_exit_without_a_shutdown_fails() {
    assert_eq!(Client::start(&[]).exit(), Some(1));
}

#[test]
fn a_tfvars_file_in_a_folder_is_checked_against_its_module() {
    const VALUES: &str = "env/prod/terraform.tfvars";
    let mut client = Client::start(&[(MAIN, TAKES_NUMBER), (VALUES, "size = 1\n")]);
    client.open(VALUES);
    client.edit(VALUES, "size = []\n");
    client.expect(VALUES, &["1 invalid_input"]);
    client.edit(VALUES, "size = 2\n");
    client.expect(VALUES, &[]);
}

#[test]
fn renaming_an_output_shows_in_the_readers_of_the_state() {
    const READER: &str = "app/main.tf";
    let reader = "data \"terraform_remote_state\" \"top\" {\n  backend = \"local\"\n  \
        config = { path = \"../terraform.tfstate\" }\n}\n\
        output \"b\" { value = data.terraform_remote_state.top.outputs.a }\n";
    let mut client = Client::start(&[(MAIN, CLEAN), (READER, reader)]);
    client.open(MAIN);
    client.edit(MAIN, &CLEAN.replace("\"a\"", "\"renamed\""));
    client.expect(READER, &["5 unsupported_attribute"]);
    client.edit(MAIN, CLEAN);
    client.expect(READER, &[]);
}

#[test]
fn terragrunt_files_are_served() {
    const UNIT: &str = "live/app/terragrunt.hcl";
    const MODULE: &str = "modules/network/main.tf";
    let mut client = Client::start(&crate::terragrunt::FILES);
    let unit = client.project.read(UNIT);
    client.open_as(UNIT, &unit.replace("size ", "szie "));
    client.expect(UNIT, &["6 unknown_input"]);
    client.edit(UNIT, &unit.replace("= 2", "="));
    client.expect(UNIT, &["6 syntax_error"]);
    client.edit(UNIT, &unit);
    client.expect(UNIT, &[]);
    let module = client.project.read(MODULE);
    client.open_as(MODULE, &module.replace("network_id", "id"));
    client.expect(UNIT, &["5 unsupported_attribute"]);
    client.edit(MODULE, &module);
    client.expect(UNIT, &[]);
}
