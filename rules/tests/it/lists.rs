//! The two lists of type rules name every rule in `rules/src`. With `UPDATE=1` this test adds those that they lack.

use std::fs;
use std::path::Path;

const RULES_START: &str = "static TYPE_RULES: &[&Rule] = &[\n";
const FAILING_TABLE_END: &str = "\n## Terraform stays silent";

/// Each by its name, with the first sentence of its page.
fn pages(directory: &Path) -> Vec<(String, String)> {
    let mut pages = Vec::new();
    for path in fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if path.extension().is_some_and(|extension| extension == "md") {
            let page = fs::read_to_string(&path).unwrap();
            let summary = page.split("\n\n").nth(1).unwrap().replace('\n', " ");
            let sentence = summary.split_inclusive(". ").next().unwrap().trim_end();
            let name = path.file_stem().unwrap().to_str().unwrap();
            pages.push((name.to_owned(), sentence.to_owned()));
        }
    }
    pages.sort();
    pages
}

/// A new rule goes first, since it is narrower than any older one that would take its events.
fn with_rule(library: String, name: &str) -> String {
    let declaration = format!("mod {name};\n");
    if library.contains(&format!("\n{declaration}")) {
        return library;
    }
    let (head, list) = library.split_once(RULES_START).unwrap();
    let mut lines: Vec<&str> = head.split_inclusive('\n').collect();
    let is_module = |line: &&str| line.starts_with("mod ");
    let end = lines.iter().rposition(is_module).unwrap() + 1;
    let start = lines[..end]
        .iter()
        .rposition(|line| !is_module(line))
        .unwrap()
        + 1;
    lines.insert(end, &declaration);
    lines[start..=end].sort_unstable();
    format!("{}{RULES_START}    &{name}::RULE,\n{list}", lines.concat())
}

fn with_row(table: String, name: &str, summary: &str) -> String {
    let link = format!("| [`{name}`](../rules/src/{name}.md) |");
    if table.contains(&link) {
        return table;
    }
    table.replacen(
        FAILING_TABLE_END,
        &format!("{link} {summary} |\n{FAILING_TABLE_END}"),
        1,
    )
}

#[test]
fn every_rule_is_listed() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let paths = [root.join("src/lib.rs"), root.join("../docs/rules.md")];
    let before = paths
        .each_ref()
        .map(|path| fs::read_to_string(path).unwrap());
    let [mut library, mut table] = before.clone();
    for (name, summary) in pages(&root.join("src")) {
        library = with_rule(library, &name);
        table = with_row(table, &name, &summary);
    }
    for ((path, old), new) in paths.iter().zip(before).zip([library, table]) {
        if old != new {
            let may_update = std::env::var_os("UPDATE").is_some();
            assert!(
                may_update,
                "{} lacks a rule; run this test with UPDATE=1",
                path.display()
            );
            fs::write(path, new).unwrap();
        }
    }
}
