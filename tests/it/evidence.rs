//! What a finding says about the inputs and the schemas behind it.

use crate::support::Project;

/// The default format's text for one file.
fn printed(code: &str) -> String {
    Project::new(&[("main.tf", code)]).run("check").stdout
}

#[test]
fn a_label_says_what_an_input_holds() {
    let cases = [
        ("default = false", "[1][var.v ? 0 : 1]", "is false here"),
        ("default = []", "var.v[0]", "is an empty list here"),
        ("default = [1]", "var.v[1]", "is a list here"),
        ("default = {}", "var.v.a", "is an empty object here"),
        (
            "default = \"\"",
            "{ a = 1 }[var.v]",
            "is an empty string here",
        ),
        (
            "default = []\nsensitive = true",
            "var.v[0]",
            "is a list here",
        ),
    ];
    for (declaration, expression, label) in cases {
        let text = printed(&format!(
            "variable \"v\" {{\n{declaration}\n}}\nlocals {{\n  a = {expression}\n}}\n"
        ));
        assert!(text.contains(label), "{text}");
    }
}

#[test]
fn fetch_is_offered_only_for_a_schema_that_it_can_bring() {
    let cases = [
        ("terraform_data", "inptu = 1", "1", false),
        ("terraform_data", "", "terraform_data.a.outptu", false),
        ("null_resource", "trigegrs = {}", "1", true),
        ("null_resource", "", "null_resource.a.trigegrs", true),
    ];
    for (type_name, argument, read, is_offered) in cases {
        let text = printed(&format!(
            "resource \"{type_name}\" \"a\" {{\n{argument}\n}}\nlocals {{\n  a = {read}\n}}\n"
        ));
        assert!(text.contains("This goes by the"), "{text}");
        assert_eq!(text.contains("brings your own"), is_offered, "{text}");
    }
}
