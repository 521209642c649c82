use super::*;

/// What `terraform fmt` made of a file with every kind of token.
const FORMATTED: &str = include_str!("formatted.hcl");

fn untidy_lines(text: &str) -> Vec<&str> {
    let layout = Layout::new(text);
    layout
        .lines
        .iter()
        .zip(&layout.is_tidy)
        .filter(|(_, it)| !**it)
        .map(|(line, _)| &text[line.span.range()])
        .collect()
}

/// Replaces the first `old` of each pair, and completes the layout.
fn edit(text: &str, pairs: &[(&str, &str)]) -> String {
    let splice = |(old, new): &(&str, &str)| {
        let start = text.find(old).unwrap();
        Splice {
            span: Span::new(start, start + old.len()),
            text: (*new).to_owned(),
        }
    };
    let splices: Vec<Splice> = pairs.iter().map(splice).collect();
    apply_to_text(
        text,
        Span::new(0, text.len()),
        &Layout::new(text).complete(text, &splices),
    )
}

#[test]
fn knows_formatted_code() {
    assert_eq!(untidy_lines(FORMATTED), [""; 0]);
    assert_eq!(untidy_lines(&FORMATTED.replace('\n', "\r\n")), [""; 0]);
    assert_eq!(
        untidy_lines("a = 1\nbb = 2\n\nc = 3\nd {\n\te = [ 1]\n} \n"),
        ["a = 1\n", "bb = 2\n", "\te = [ 1]\n", "} \n"]
    );
}

#[test]
fn realigns_after_a_rename() {
    let before = "x {\n  a  = 1 # one\n  bb = 2 # two\n\n  c = 3\n}\n";
    assert_eq!(
        edit(before, &[("bb", "long")]),
        "x {\n  a    = 1 # one\n  long = 2 # two\n\n  c = 3\n}\n"
    );
    assert_eq!(
        edit(before, &[("1", "f(1)")]),
        "x {\n  a  = f(1) # one\n  bb = 2    # two\n\n  c = 3\n}\n"
    );
    assert_eq!(
        edit(before, &[("a ", "aaa "), ("bb", "b")]),
        "x {\n  aaa = 1 # one\n  b   = 2 # two\n\n  c = 3\n}\n"
    );
}

#[test]
fn realigns_when_lines_come_and_go() {
    let before = "a    = 1\nlong = 2\nb    = 3\n";
    assert_eq!(edit(before, &[("long = 2\n", "")]), "a = 1\nb = 3\n");
    assert_eq!(
        edit(before, &[("2", "{\nk = 1\nkey = 2\n}")]),
        "a = 1\nlong = {\n  k   = 1\n  key = 2\n}\nb = 3\n"
    );
    assert_eq!(
        edit("a = 1\nlong = [\n]\nb = 3", &[("[\n]", "2")]),
        "a    = 1\nlong = 2\nb    = 3"
    );
}

#[test]
fn indents_the_lines_between_new_brackets() {
    let before = "a = [\n  1,\n  <<-X\n    ${b}\n  X\n]\n";
    assert_eq!(
        edit(before, &[("[", "f(\n["), ("]", "]\n)")]),
        "a = f(\n  [\n    1,\n    <<-X\n    ${b}\n  X\n  ]\n)\n"
    );
}

#[test]
fn spaces_new_text() {
    assert_eq!(
        edit("a = x\n", &[("x", "{for k, v in y: k => v if (b || c)}")]),
        "a = { for k, v in y : k => v if(b || c) }\n"
    );
    assert_eq!(
        edit("a = \"${\n  x\n} ${y}\"\n", &[("y", "{b=1}.b")]),
        "a = \"${\n  x\n} ${ { b = 1 }.b}\"\n"
    );
}

#[test]
fn leaves_untidy_code_alone() {
    assert_eq!(
        edit("x {\n    a = 1\n    bb  =  2\n}\n", &[("bb", "long")]),
        "x {\n    a = 1\n    long  =  2\n}\n"
    );
    assert_eq!(
        edit("a=1\n\nb  = 1\ncc = 2\n", &[("cc", "c")]),
        "a=1\n\nb = 1\nc = 2\n"
    );
}
