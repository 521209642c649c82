//! TOML, HCL and JSON as one tree of plain values, each of which can say where it was written.

use serde_json::Value as Json;
use tflint_parser::{Body, Expr, ExprId, FileKind, Tree};
use tflint_report::RunError;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::text::{Text, unknown};

type Result<T> = std::result::Result<T, RunError>;

/// A value with its key. The items of a list have the list's key.
pub(crate) struct Node<'a> {
    pub key: String,
    file: Text<'a>,
    offset: usize,
    data: Data<'a>,
}

enum Data<'a> {
    Plain(Json),
    List(Vec<Node<'a>>),
    /// In the order of the file. A block is a table with one entry for its label, as JSON writes it.
    Table(Vec<Node<'a>>),
    /// An expression that would have to be evaluated.
    Computed,
}

impl<'a> Node<'a> {
    pub fn from_toml(file: Text<'a>) -> Result<Node<'a>> {
        let table = DeTable::parse(file.text).map_err(|error| {
            file.error(
                error.span().map_or(0, |span| span.start),
                format!("invalid TOML: {}", error.message()),
            )
        })?;
        Ok(Node::new(file, "", 0, toml_table(file, table.get_ref())))
    }

    pub fn from_hcl(file: Text<'a>, kind: FileKind) -> Result<Node<'a>> {
        let tree = tflint_parser::parse(file.text.into(), kind).tree;
        match tree.errors.first() {
            Some(error) => Err(file.error(error.span.start as usize, &error.message)),
            None => Ok(Node::new(file, "", 0, hcl_body(file, &tree, &tree.body))),
        }
    }

    fn new(file: Text<'a>, key: &str, offset: usize, data: Data<'a>) -> Node<'a> {
        Node {
            key: key.to_owned(),
            file,
            offset,
            data,
        }
    }

    pub fn error(&self, message: impl Into<String>) -> RunError {
        self.file.error(self.offset, message)
    }

    pub fn unknown_key<'k>(&self, what: &str, keys: impl IntoIterator<Item = &'k str>) -> RunError {
        self.error(unknown(what, &self.key, keys))
    }

    pub fn must_be(&self, expected: &str) -> RunError {
        self.error(format!("`{}` must be {expected}", self.key.escape_debug()))
    }

    pub fn is_table(&self) -> bool {
        matches!(self.data, Data::Table(_))
    }

    pub fn entries(&self) -> Result<&[Node<'a>]> {
        match &self.data {
            Data::Table(entries) => Ok(entries),
            _ => Err(self.must_be(if self.file.is_toml() {
                "a table"
            } else {
                "a block or an object"
            })),
        }
    }

    pub fn required(&self, key: &str) -> Result<&Node<'a>> {
        let entry = self.entries()?.iter().find(|it| it.key == key);
        entry.ok_or_else(|| self.error(format!("`{}` needs `{key}`", self.key.escape_debug())))
    }

    /// The items of a list. Any other value stands for a list of one.
    pub fn items(&self) -> &[Node<'a>] {
        match &self.data {
            Data::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn text(&self) -> Result<&str> {
        match &self.data {
            Data::Plain(Json::String(text)) => Ok(text),
            _ => Err(self.must_be("a string in quotes")),
        }
    }

    pub fn texts(&self) -> Result<Vec<String>> {
        self.items()
            .iter()
            .map(|item| item.text().map(str::to_owned))
            .collect()
    }

    pub fn flag(&self) -> Result<bool> {
        match &self.data {
            Data::Plain(Json::Bool(flag)) => Some(*flag),
            Data::Plain(Json::String(text)) => text.parse().ok(),
            _ => None,
        }
        .ok_or_else(|| self.must_be("true or false"))
    }

    pub fn choice<T: Copy>(&self, what: &str, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text()?;
        let found = choices
            .iter()
            .find(|(name, _)| *name == text)
            .map(|(_, choice)| *choice);
        found.ok_or_else(|| self.error(unknown(what, text, choices.iter().map(|(name, _)| *name))))
    }

    pub fn to_json(&self) -> Result<Json> {
        match &self.data {
            Data::Plain(value) => Ok(value.clone()),
            Data::List(items) => items.iter().map(Node::to_json).collect(),
            Data::Table(entries) => entries
                .iter()
                .map(|it| Ok((it.key.clone(), it.to_json()?)))
                .collect(),
            Data::Computed => Err(self.must_be("written out, not computed")),
        }
    }
}

fn toml_table<'a>(file: Text<'a>, table: &DeTable) -> Data<'a> {
    let mut entries: Vec<Node> = table
        .iter()
        .map(|(key, value)| toml_node(file, key.get_ref(), key.span().start, value))
        .collect();
    entries.sort_by_key(|entry| entry.offset);
    Data::Table(entries)
}

fn toml_node<'a>(file: Text<'a>, key: &str, offset: usize, value: &Spanned<DeValue>) -> Node<'a> {
    let data = match value.get_ref() {
        DeValue::String(text) => Data::Plain(text.as_ref().into()),
        DeValue::Boolean(flag) => Data::Plain((*flag).into()),
        DeValue::Array(items) => Data::List(
            items
                .iter()
                .map(|it| toml_node(file, key, it.span().start, it))
                .collect(),
        ),
        DeValue::Table(table) => toml_table(file, table),
        _ => number(file.text.get(value.span()).unwrap_or_default()),
    };
    Node::new(file, key, offset, data)
}

fn number<'a>(text: &str) -> Data<'a> {
    text.parse()
        .map_or(Data::Computed, |number| Data::Plain(Json::Number(number)))
}

fn hcl_body<'a>(file: Text<'a>, tree: &Tree, body: &Body) -> Data<'a> {
    let attributes = body.attributes.iter().filter(|it| it.name.text != "//");
    let attributes =
        attributes.map(|it| hcl_node(file, tree, &it.name.text, it.name.span.start, it.value));
    let blocks = body.blocks.iter().map(|block| {
        let innermost = hcl_body(file, tree, &block.body);
        let labelled = block.labels.iter().rfold(innermost, |data, label| {
            Data::Table(vec![Node::new(
                file,
                &label.text,
                label.span.start as usize,
                data,
            )])
        });
        Node::new(
            file,
            &block.kind.text,
            block.kind.span.start as usize,
            labelled,
        )
    });
    Data::Table(attributes.chain(blocks).collect())
}

fn hcl_node<'a>(file: Text<'a>, tree: &Tree, key: &str, offset: u32, expr: ExprId) -> Node<'a> {
    let data = match tree.expr(tree.unwrap(expr)) {
        Expr::Null => Data::Plain(Json::Null),
        Expr::Bool(flag) => Data::Plain((*flag).into()),
        Expr::Number(digits) => number(digits),
        Expr::String(text) => Data::Plain(text.as_str().into()),
        Expr::Tuple(items) => Data::List(
            items
                .iter()
                .map(|it| hcl_node(file, tree, key, tree.span(*it).start, *it))
                .collect(),
        ),
        Expr::Object(items) => {
            let entry = |item: &tflint_parser::ObjectItem| match tree.expr(tree.unwrap(item.key)) {
                Expr::Key(key) | Expr::String(key) => Some(hcl_node(
                    file,
                    tree,
                    key,
                    tree.span(item.key).start,
                    item.value,
                )),
                _ => None,
            };
            let entries = items
                .iter()
                .map(entry)
                .filter(|entry| entry.as_ref().is_none_or(|it| it.key != "//"));
            entries
                .collect::<Option<_>>()
                .map_or(Data::Computed, Data::Table)
        }
        _ => Data::Computed,
    };
    Node::new(file, key, offset as usize, data)
}
