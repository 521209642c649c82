//! Writes the comment that hides a finding.

use tflint_module::SourceFile;
use tflint_parser::{Expr, FileKind, Span};

const LINE_KEYWORD: &str = "tflint-ignore: ";
const FILE_KEYWORD: &str = "tflint-ignore-file: ";

pub struct Insertion {
    pub title: String,
    pub offset: usize,
    pub text: String,
}

/// Hides `rule` on the line of `offset` or, where no comment can stand above that line, in the whole file.
pub fn ignore_comment(file: &SourceFile, rule: &str, offset: usize) -> Option<Insertion> {
    if file.kind != FileKind::Native {
        return None;
    }
    let (text, tree) = (file.text.as_str(), &file.tree);
    let top = text.len() - text.trim_start_matches('\u{feff}').len();
    let start_of_line =
        |offset: usize| Some(text.get(..offset)?.rfind('\n').map_or(top, |at| at + 1));
    let line_start = start_of_line(offset)?;
    let line_end = text[line_start..]
        .find('\n')
        .map_or(text.len(), |at| line_start + at);
    let line_break = if text
        .split('\n')
        .next()
        .is_some_and(|line| line.ends_with('\r'))
    {
        "\r\n"
    } else {
        "\n"
    };
    let extend = |keyword: &str, starts: std::ops::RangeInclusive<usize>| {
        let mut comments = tree
            .comments
            .iter()
            .filter(|comment| starts.contains(&(comment.start as usize)));
        let end = comments.find_map(|it| {
            Some(it.start as usize + end_of_list(text.get(it.range())?, keyword)?)
        })?;
        Some((end, format!(", {rule}")))
    };

    let is_text = |expr: &Expr| {
        matches!(
            expr,
            Expr::String(_) | Expr::Template(_) | Expr::Interpolation(_)
        )
    };
    let strings = tree
        .exprs()
        .filter(|(_, expr)| is_text(expr))
        .map(|(id, _)| tree.span(id));
    let encloses_line =
        |span: Span| (span.start as usize) < line_start && line_start < span.end as usize;
    // A comment for the whole file works only at the very top, so nothing may go above it.
    let is_at_file_comment = line_start == top && extend(FILE_KEYWORD, top..=top).is_some();
    if is_at_file_comment
        || strings
            .chain(tree.comments.iter().copied())
            .any(encloses_line)
    {
        let (offset, text) = extend(FILE_KEYWORD, top..=top)
            .unwrap_or((top, format!("# {FILE_KEYWORD}{rule}{line_break}")));
        return Some(Insertion {
            title: format!("Ignore {rule} in this file"),
            offset,
            text,
        });
    }
    let line_above = line_start
        .checked_sub(1)
        .and_then(start_of_line)
        .unwrap_or(line_start);
    let indent: String = text[line_start..]
        .chars()
        .take_while(|it| matches!(it, ' ' | '\t'))
        .collect();
    let new_comment = (
        line_start,
        format!("{indent}# {LINE_KEYWORD}{rule}{line_break}"),
    );
    let (offset, text) = extend(LINE_KEYWORD, line_above..=line_end).unwrap_or(new_comment);
    Some(Insertion {
        title: format!("Ignore {rule} on this line"),
        offset,
        text,
    })
}

/// Just past the last name that follows `keyword`, and before any reason. `None` unless they are all plain names.
fn end_of_list(comment: &str, keyword: &str) -> Option<usize> {
    let start = comment.find(keyword)? + keyword.len();
    let list = comment[start..]
        .split(['\n', '*', '/', '#'])
        .next()?
        .trim_end();
    list.split(',')
        .all(|name| tflint_parser::is_identifier(name.trim()))
        .then_some(start + list.len())
}
