//! `generate` blocks, and the backend file that `remote_state` writes.

use std::path::{Path, PathBuf};

use smol_str::{SmolStr, format_smolstr};
use tflint_module::{ExprRef, normalize};
use tflint_parser::Expr;
use tflint_types::quote;

use super::spelling::definition;
use super::{Frame, Reader};
use crate::completion::{Content, Generator, IfExists};
use crate::config::{Block, Config, Generate, text_of};
use crate::layout::UNIT;

const IF_EXISTS: [&str; 4] = ["overwrite", "overwrite_terragrunt", "skip", "error"];

impl Reader<'_> {
    pub(super) fn read_generation(&mut self, frame: &Frame, config: &mut Config) {
        let blocks = self.read_blocks(frame, &UNIT, "generate");
        self.check_labels(&blocks);
        for block in blocks {
            let content = match block.flag("disable", false) {
                Some(true) => None,
                Some(false) => Some(self.content(frame, &block)),
                None => Some(Content::Unknown),
            };
            let generate = Generate {
                header: block.header,
                path: block.text("path").map(|path| tidied(&path)),
                if_exists: if_exists(self.choice(&block, "if_exists", &IF_EXISTS)),
                content,
            };
            config.generated.insert(block.label, generate);
        }
        for block in self.read_blocks(frame, &UNIT, "remote_state") {
            config.backend = Some(backend_file(frame, &block));
        }
    }

    fn content(&mut self, frame: &Frame, block: &Block) -> Content {
        let Some((expr, value)) = block.argument("contents") else {
            return Content::Unknown;
        };
        match text_of(value) {
            Some(text) => match self.copied_file(frame, expr) {
                Some(path) => Content::Copy(path),
                None => Content::Text(text, generator(frame, block)),
            },
            None => self
                .sketch(frame, expr.id)
                .map_or(Content::Unknown, Content::Sketch),
        }
    }

    /// The path in `contents = file(PATH)`.
    fn copied_file(&mut self, frame: &Frame, contents: ExprRef) -> Option<PathBuf> {
        let Expr::Call(call) = frame.source.tree.expr(definition(frame, contents.id)) else {
            return None;
        };
        let ("file", [argument]) = (call.name.text.as_str(), &*call.arguments) else {
            return None;
        };
        let path = text_of(&self.try_evaluate(frame, *argument).0)?;
        Some(self.locate(&normalize(&frame.file_directory.join(path.as_str()))))
    }
}

/// Its settings are left out, so that units still share their module.
fn backend_file(frame: &Frame, remote_state: &Block) -> Option<Generate> {
    let settings = remote_state.value("generate")?.as_mapping()?;
    let setting = |name| text_of(&settings.field(name)?.value);
    let backend = quote(&remote_state.text("backend")?);
    let text = format_smolstr!("terraform {{\n  backend {backend} {{}}\n}}\n");
    Some(Generate {
        header: remote_state.header,
        path: Some(tidied(&setting("path")?)),
        if_exists: if_exists(setting("if_exists").as_deref()),
        content: Some(Content::Text(text, generator(frame, remote_state))),
    })
}

fn generator(frame: &Frame, block: &Block) -> Generator {
    Generator {
        file: frame.source.clone(),
        header: block.header.span,
    }
}

fn tidied(path: &str) -> SmolStr {
    normalize(Path::new(path)).to_string_lossy().into()
}

fn if_exists(text: Option<&str>) -> IfExists {
    match text {
        Some("overwrite") => IfExists::Overwrite,
        Some("overwrite_terragrunt") => IfExists::OverwriteOwn,
        Some("skip") => IfExists::Skip,
        Some("error") => IfExists::Fail,
        _ => IfExists::Unknown,
    }
}
