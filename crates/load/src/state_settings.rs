//! The settings of backends and of their readers, as far as the text tells before anything is evaluated.

use tflint_module::{
    ExprRef, Module, Resource, StateReaderKind, StateSettings, TextPattern, backend_settings,
};
use tflint_parser::{Body, Call, Expr, TemplatePart, Tree};

/// No more expressions than this are looked at for one setting.
const MAX_STEPS: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Variables {
    Unknown,
    /// From an automatic tfvars file, else the default.
    AsGiven,
}

/// Of a `backend` or `cloud` block, or of a `-backend-config` file.
pub(crate) fn written_settings(tree: &Tree, body: &Body) -> StateSettings {
    let mut settings = StateSettings::new();
    for name in backend_settings() {
        let attribute = match name.split_once('.') {
            Some((block, name)) => body
                .blocks_named(block)
                .find_map(|block| block.body.attribute(name)),
            None => body.attribute(name),
        };
        let text = match attribute.map(|attribute| tree.expr(attribute.value)) {
            None => continue,
            Some(Expr::String(text)) => TextPattern::literal(text),
            Some(_) => TextPattern::anything(),
        };
        settings.insert(name, text);
    }
    settings
}

pub(crate) fn reader_settings(
    module: &Module,
    reader: &Resource,
    kind: StateReaderKind,
    variables: Variables,
) -> StateSettings {
    let mut settings = StateSettings::new();
    for (setting, path) in kind.settings() {
        let mut sketch = Sketch {
            module,
            variables,
            steps_left: MAX_STEPS,
        };
        let argument = reader
            .arguments
            .iter()
            .find(|argument| argument.name == path[0]);
        if let Some(text) =
            argument.and_then(|argument| sketch.attribute(argument.value, &path[1..]))
        {
            settings.insert(setting, text);
        }
    }
    settings
}

/// Follows literals, templates and locals. Everything else may be anything.
struct Sketch<'a> {
    module: &'a Module,
    variables: Variables,
    steps_left: usize,
}

impl<'a> Sketch<'a> {
    /// `None` if the object surely lacks it.
    fn attribute(&mut self, object: ExprRef, path: &[&str]) -> Option<TextPattern> {
        let Some((name, rest)) = path.split_first() else {
            return Some(self.text(object));
        };
        let object = self.definition(object);
        let Expr::Object(items) = self.module.expr(object) else {
            return Some(TextPattern::anything());
        };
        let item = items.iter().rfind(|item| {
            matches!(self.module.expr(object.with(item.key)), Expr::Key(key) | Expr::String(key) if key == name)
        })?;
        self.attribute(object.with(item.value), rest)
    }

    fn text(&mut self, expr: ExprRef) -> TextPattern {
        let expr = self.definition(expr);
        match (self.module.expr(expr), self.reference(expr)) {
            _ if self.steps_left == 0 => TextPattern::anything(),
            (_, Some(("terraform", "workspace"))) => TextPattern::name(),
            (_, Some(("path", "module" | "root"))) => {
                TextPattern::literal(&self.module.directory.to_string_lossy())
            }
            (Expr::String(text), _) => TextPattern::literal(text),
            (Expr::Template(parts), _) => {
                let part = |part: &TemplatePart| match part {
                    TemplatePart::Text(text) => TextPattern::literal(text),
                    TemplatePart::Interpolation(inner) => self.text(expr.with(*inner)),
                    _ => TextPattern::anything(),
                };
                TextPattern::concat(&parts.iter().map(part).collect::<Vec<_>>())
            }
            (Expr::Call(call), _) if call.name.text == "format" => self
                .formatted(expr, call)
                .unwrap_or_else(TextPattern::anything),
            _ => TextPattern::anything(),
        }
    }

    /// For a format with no verb but `%s`.
    fn formatted(&mut self, expr: ExprRef, call: &Call) -> Option<TextPattern> {
        let (format, arguments) = call.arguments.split_first()?;
        let format = self.text(expr.with(*format));
        let mut arguments = arguments.iter();
        let mut parts = Vec::new();
        for (index, text) in format.as_literal()?.split("%s").enumerate() {
            if text.contains('%') || call.expands_last {
                return None;
            }
            if index > 0 {
                parts.push(self.text(expr.with(*arguments.next()?)));
            }
            parts.push(TextPattern::literal(text));
        }
        Some(TextPattern::concat(&parts))
    }

    /// Looks through parentheses, locals and the variables that count as known.
    fn definition(&mut self, mut expr: ExprRef) -> ExprRef {
        while self.steps_left > 0 {
            self.steps_left -= 1;
            expr = expr.with(self.module.file(expr.file).tree.unwrap(expr.id));
            let next = match self.reference(expr) {
                Some(("local", name)) => self.module.local_id(name).map(|id| self.module[id].value),
                Some(("var", name)) if self.variables == Variables::AsGiven => {
                    self.given_value(name)
                }
                _ => None,
            };
            match next {
                Some(next) => expr = next,
                None => break,
            }
        }
        expr
    }

    fn given_value(&self, name: &str) -> Option<ExprRef> {
        let in_file = self.module.automatic_values.iter().rev().find_map(|&file| {
            let id = self.module.file(file).tree.body.attribute(name)?.value;
            Some(ExprRef { file, id })
        });
        let value = in_file.or(self.module[self.module.variable_id(name)?].default)?;
        let is_placeholder =
            matches!(self.module.expr(value), Expr::String(text) if text.is_empty());
        (!is_placeholder).then_some(value)
    }

    fn reference(&self, expr: ExprRef) -> Option<(&'a str, &'a str)> {
        let Expr::Attribute { base, name } = self.module.expr(expr) else {
            return None;
        };
        let Expr::Name(root) = self.module.expr(expr.with(*base)) else {
            return None;
        };
        Some((root, &name.text))
    }
}
