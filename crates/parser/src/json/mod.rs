//! Terraform's JSON syntax, read into the blocks that the native syntax would give.

mod reader;
mod shape;
mod value;

use std::slice;
use std::sync::Arc;

use reader::{Member, Node, Value};
use shape::{Meaning, Shape, Strings};

use crate::builder::Builder;
use crate::encoding::normalized;
use crate::error::{character_at, syntax};
use crate::{Attribute, Block, Body, Name, Span, Tree};

const COMMENT_KEY: &str = "//";

pub fn configuration(text: &str) -> Tree {
    file(text, Shape::Root)
}

pub fn values(text: &str) -> Tree {
    file(text, Shape::Literals)
}

fn file(text: &str, shape: Shape) -> Tree {
    let root = match reader::read(text) {
        Ok(root) => root,
        Err(error) => return Tree::failed(*error),
    };
    if !matches!(
        (&root.value, shape),
        (Value::Object(_), _) | (Value::Array(_), Shape::Root)
    ) {
        return Tree::failed(*syntax(
            first_character(text, &root),
            "the file must hold one JSON object",
        ));
    }
    let mut lowering = Lowering {
        text,
        builder: Builder::default(),
    };
    let comments = members(&root)
        .filter(|it| it.key == COMMENT_KEY && matches!(it.node.value, Value::String(_)));
    lowering.builder.tree.comments = comments.map(|comment| comment.node.span).collect();
    let body = lowering.body(&root, shape);
    lowering.builder.finish(body)
}

struct Lowering<'a> {
    text: &'a str,
    builder: Builder,
}

impl Lowering<'_> {
    fn body(&mut self, node: &Node, shape: Shape) -> Body {
        let mut body = Body::default();
        self.expect_objects(node);
        for member in members(node).filter(|member| member.key != COMMENT_KEY) {
            let name = key_name(member);
            match meaning(shape, member) {
                Meaning::Argument(strings) => {
                    body.attributes.push(Attribute {
                        name,
                        value: self.value(&member.node, strings),
                    });
                }
                Meaning::Block { labels, shape } => {
                    let mut header = Header {
                        kind: name,
                        labels: Vec::new(),
                        label_count: labels,
                        shape,
                    };
                    self.blocks(&mut header, &member.node, &mut body.blocks);
                }
            }
        }
        self.builder.drop_repeats(&mut body.attributes);
        body
    }

    /// Each level of keys below the block's type is one label.
    fn blocks(&mut self, header: &mut Header, node: &Node, blocks: &mut Vec<Arc<Block>>) {
        if header.labels.len() < header.label_count {
            if self.expect_objects(node) && members(node).next().is_none() {
                let message = format!("this `{}` has no label", header.kind.text);
                self.builder.report(
                    *syntax(node.span, message)
                        .help("add a key that names the block, or remove it"),
                );
            }
            for member in members(node) {
                header.labels.push(key_name(member));
                self.blocks(header, &member.node, blocks);
                header.labels.pop();
            }
        } else if !matches!(node.value, Value::Null) {
            // Many blocks share the key of their type, so each points at the last key that is its own.
            let key = header.labels.last().unwrap_or(&header.kind).span;
            for content in elements(node) {
                let body = self.body(content, header.shape);
                let kind = Name {
                    text: header.kind.text.clone(),
                    span: key,
                };
                if matches!(
                    content.value,
                    Value::Null | Value::Object(_) | Value::Array(_)
                ) {
                    let span = key.cover(content.span);
                    blocks.push(Arc::new(Block {
                        kind,
                        labels: header.labels.clone(),
                        body,
                        span,
                    }));
                }
            }
        }
    }

    /// Reports a value that is not an object, an array of objects or null.
    fn expect_objects(&mut self, node: &Node) -> bool {
        let stray = elements(node)
            .iter()
            .find(|element| !matches!(element.value, Value::Object(_)));
        let Some(stray) = stray.filter(|_| !matches!(node.value, Value::Null)) else {
            return true;
        };
        let error = syntax(first_character(self.text, stray), "expected a JSON object");
        self.builder.report(
            *error.help("a block, and each of its labels, is an object or an array of objects"),
        );
        false
    }
}

struct Header {
    kind: Name,
    labels: Vec<Name>,
    label_count: usize,
    shape: Shape,
}

/// A provider's blocks cannot be told from its arguments, unless they are or hold a `dynamic` block.
fn meaning(shape: Shape, member: &Member) -> Meaning {
    match shape.meaning(&member.key) {
        Meaning::Argument(Strings::ProvidedTemplate) if is_dynamic(member) => Meaning::Block {
            labels: 1,
            shape: Shape::Dynamic,
        },
        Meaning::Argument(Strings::ProvidedTemplate) if holds_dynamic(&member.node) => {
            Meaning::Block {
                labels: 0,
                shape: Shape::Provided,
            }
        }
        known => known,
    }
}

/// Without `for_each` and `content` two levels down, "dynamic" is an argument or a key of a map.
fn is_dynamic(member: &Member) -> bool {
    member.key == "dynamic"
        && members(&member.node).any(|label| {
            ["for_each", "content"]
                .iter()
                .all(|key| members(&label.node).any(|it| it.key == *key))
        })
}

fn holds_dynamic(node: &Node) -> bool {
    members(node).any(|member| is_dynamic(member) || holds_dynamic(&member.node))
}

/// The items of an array, or else the node itself.
fn elements<'n, 'a>(node: &'n Node<'a>) -> &'n [Node<'a>] {
    if let Value::Array(items) = &node.value {
        items
    } else {
        slice::from_ref(node)
    }
}

/// The members of an object, or of all objects in an array.
fn members<'n, 'a>(node: &'n Node<'a>) -> impl Iterator<Item = &'n Member<'a>> {
    elements(node).iter().flat_map(|element| {
        if let Value::Object(members) = &element.value {
            &**members
        } else {
            &[]
        }
    })
}

fn key_name(member: &Member) -> Name {
    Name {
        text: normalized(&member.key),
        span: member.key_span,
    }
}

fn first_character(text: &str, node: &Node) -> Span {
    character_at(text, node.span.start as usize)
}
