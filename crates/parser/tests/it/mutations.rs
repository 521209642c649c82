//! Damages files at random, and checks what every tree promises.

use tflint_parser::*;

use crate::suite;

/// Set `MUTATIONS` for a longer run.
const DEFAULT_ROUNDS: usize = 15_000;

const JSON: &str = r#"{"//": "c", "variable": {"v": {"type": "map(any)", "default": {"é": -1.5e3}}},
"resource": [{"t": {"n": {"a": "\u00e9\ud83d\ude00 ${f(\"x\")[*].b} %{ for k, v in c ~}\n${k}%{ endfor }",
"dynamic": {"d": {"for_each": [null, true], "content": {}}}, "depends_on": ["a.b"]}}}]}"#;

const FRAGMENTS: &str = "{ } [ ] ( ) \" ${ %{ ~} $${ \\ \\u <<E\n \nE\n <<- \n \r \r\n # /* */ , . ... :: : ? = => \
                         - ! * .* [*] 0 1e for in if é \u{feff} \u{2003} \0";

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }
}

#[test]
fn damaged_native_files_give_sound_trees() {
    damage(&native_files(), FileKind::Native);
}

#[test]
fn damaged_json_files_give_sound_trees() {
    damage(&[JSON.into()], FileKind::JsonConfig);
}

fn native_files() -> Vec<Vec<u8>> {
    let paths = ["valid", "invalid"].into_iter().flat_map(suite::files);
    paths.map(|path| std::fs::read(path).unwrap()).collect()
}

fn damage(originals: &[Vec<u8>], kind: FileKind) {
    let files = native_files();
    let fragments: Vec<_> = FRAGMENTS.split(' ').chain([" "]).collect();
    let rounds =
        std::env::var("MUTATIONS").map_or(DEFAULT_ROUNDS, |rounds| rounds.parse().unwrap());
    let mut random = Random(1);
    for _ in 0..rounds {
        let mut bytes = originals[random.below(originals.len())].clone();
        for _ in 0..=random.below(3) {
            let start = random.below(bytes.len() + 1);
            let end = bytes.len().min(start + random.below(3));
            let insert = match random.below(8) {
                0 => &[],
                1 => &files[random.below(files.len())][..],
                _ => fragments[random.below(fragments.len())].as_bytes(),
            };
            bytes.splice(start..end, insert.iter().copied());
        }
        let length = bytes.len();
        let Parsed { text, tree } = parse(bytes, kind);
        assert_eq!(text.len(), length);
        assert_sound(&text, &tree);
        assert_sound(&text, &parse_template(&text).0);
    }
}

fn assert_sound(text: &str, tree: &Tree) {
    let assert_fits =
        |span: Span| assert!(text.get(span.range()).is_some(), "{span:?} in {text:?}");
    let mut parents = vec![0; tree.expr_count()];
    for (id, expr) in tree.exprs() {
        assert_fits(tree.span(id));
        expr.for_each_child(&mut |child| {
            assert!(
                child < id && tree.span(id).contains(tree.span(child)),
                "{text:?}"
            );
            parents[child.0 as usize] += 1;
        });
    }
    assert!(parents.iter().all(|count| *count <= 1), "{text:?}");
    assert!(
        tree.comments
            .is_sorted_by(|first, second| first.end <= second.start),
        "{text:?}"
    );
    tree.comments.iter().copied().for_each(assert_fits);
    tree.body
        .blocks
        .iter()
        .for_each(|block| assert_fits(block.span));
    for error in &tree.errors {
        assert_fits(error.span);
        // Whatever the scanner lets through, hcl-edit must take.
        assert_ne!(error.message, "this expression cannot be read", "{text:?}");
    }
}
