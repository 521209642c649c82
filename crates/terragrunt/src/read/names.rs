//! What `local`, `dependency` and the other names mean in a file.

use std::path::PathBuf;

use smol_str::SmolStr;
use tflint_infer::{Failure, Scope};
use tflint_module::{ExprRef, Place, closest, normalize};
use tflint_parser::{Expr, ExprId};
use tflint_types::{Field, Value};

use super::{Frame, Reader, Stage, functions};
use crate::inputs::{object_of, unknown};
use crate::problems;

const NAMES: [&str; 5] = ["local", "dependency", "include", "feature", "values"];

pub(super) struct FileScope<'a> {
    pub reader: &'a Reader<'a>,
    pub frame: &'a Frame,
}

/// For a tfvars file, which can use no name and no function.
pub(super) struct Constants;

/// A step `.name` or `["name"]`.
struct Member<'a> {
    name: &'a SmolStr,
    place: Place,
    id: ExprId,
}

impl Scope for FileScope<'_> {
    fn variable(&self, at: ExprRef, name: &str) -> Result<Value, Failure> {
        match (name, self.frame.stage) {
            ("local" | "dependency", Stage::Includes) => {
                Err(problems::not_yet_known(at, name, "include").into())
            }
            ("dependency", Stage::Locals) => {
                Err(problems::not_yet_known(at, name, "locals").into())
            }
            ("local", _) => self.local(at),
            ("dependency", _) => self.dependency(at),
            ("include", _) => self.include(at),
            ("feature", _) => Ok(self.frame.features.clone()),
            ("values", _) => Ok(self.frame.values.clone().unwrap_or_else(|| {
                self.reader.lacks_values.set(true);
                unknown()
            })),
            // Stacks and repeated blocks have these in newer releases.
            ("each" | "count" | "unit" | "stack", _) => Ok(unknown()),
            _ => Err(problems::undefined_name(at, name, closest(name, NAMES)).into()),
        }
    }

    fn has_function(&self, name: &str) -> bool {
        functions::is_answered_here(name)
    }

    fn call(&self, at: ExprRef, name: &str, arguments: &[Value]) -> Result<Value, Failure> {
        self.call_function(at, name, arguments)
    }

    fn file_path(&self, path: &str) -> Option<PathBuf> {
        if path.starts_with('~') {
            return None;
        }
        let path = normalize(&self.frame.file_directory.join(path));
        let path = self.reader.locate(&path);
        self.reader.data_files.borrow_mut().push(path.clone());
        Some(path)
    }
}

impl FileScope<'_> {
    /// What is read from the expression `base`, if a name is.
    fn member(&self, base: ExprId) -> Option<Member<'_>> {
        let tree = &self.frame.source.tree;
        let id = tree.parent(base)?;
        let (name, span) = match tree.expr(id) {
            Expr::Attribute { name, .. } => (&name.text, name.span),
            Expr::Index { key, .. } => match tree.expr(*key) {
                Expr::String(name) => (name, tree.span(*key)),
                _ => return None,
            },
            _ => return None,
        };
        let place = self.frame.place(span);
        Some(Member { name, place, id })
    }

    /// A name with all that is read from it.
    fn traversal_from(&self, root: ExprId) -> Place {
        let steps = std::iter::successors(Some(root), |id| Some(self.member(*id)?.id));
        let last = steps.last().unwrap_or(root);
        self.frame.place(self.frame.source.tree.span(last))
    }

    fn local(&self, at: ExprRef) -> Result<Value, Failure> {
        let locals = &self.frame.locals;
        let Some(member) = self.member(at.id) else {
            return Ok(locals.object.clone().unwrap_or_else(unknown));
        };
        match locals.declared.get(member.name) {
            Some((_, value)) => Ok(member.holding(value.clone())),
            None if self.frame.lost.may_hold("locals") => Ok(unknown()),
            None => Err(member.undeclared("local", locals.declared.keys())),
        }
    }

    fn dependency(&self, at: ExprRef) -> Result<Value, Failure> {
        let Some(dependencies) = &self.frame.dependencies else {
            return Ok(unknown());
        };
        let Some(label) = self.member(at.id) else {
            return Ok(dependencies.to_value());
        };
        let dependency = match dependencies.by_label.get(label.name) {
            Some(dependency) => dependency,
            None if dependencies.is_open => return Ok(unknown()),
            None => return Err(label.undeclared("dependency", dependencies.by_label.keys())),
        };
        if let Some(module) = dependency.module() {
            let mut uses = self.reader.output_reads.borrow_mut();
            uses.push((self.traversal_from(at.id), module));
        }
        let outputs = self.member(label.id).filter(|step| step.name == "outputs");
        if let Some(output) = outputs.and_then(|outputs| self.member(outputs.id)) {
            dependency.check_output(label.name, output.name, output.place)?;
        }
        Ok(label.holding(dependency.to_value(false)))
    }

    fn include(&self, at: ExprRef) -> Result<Value, Failure> {
        let includes = &self.frame.includes;
        if self.frame.stage == Stage::Includes || self.frame.lost.may_hold("include") {
            return Ok(unknown());
        }
        let hidden = |header| problems::not_exposed(at, self.reader.site(header)).into();
        if let [only] = &includes[..]
            && only.label.is_empty()
        {
            return only.exposed.clone().ok_or_else(|| hidden(only.header));
        }
        let Some(label) = self.member(at.id) else {
            return Ok(object_of(Vec::new(), true));
        };
        let Some(include) = includes.iter().find(|include| include.label == *label.name) else {
            let labels = includes.iter().map(|include| &include.label);
            return Err(label.undeclared("include", labels));
        };
        match &include.exposed {
            Some(value) => Ok(label.holding(value.clone())),
            None => Err(hidden(include.header)),
        }
    }
}

impl Member<'_> {
    /// An object with this member alone, since no other is read.
    fn holding(&self, value: Value) -> Value {
        Value::object(vec![Field::new(self.name.clone(), value)])
    }

    fn undeclared<'n>(&self, root: &str, names: impl Iterator<Item = &'n SmolStr>) -> Failure {
        /// A file that declares more gets no suggestion, since each would compare them all.
        const MAX_COMPARED: usize = 1000;

        let is_small = names.size_hint().0 <= MAX_COMPARED;
        let meant = is_small.then(|| closest(self.name, names.map(SmolStr::as_str)));
        problems::undeclared(self.place, root, self.name, meant.flatten()).into()
    }
}

impl Scope for Constants {
    fn variable(&self, at: ExprRef, _: &str) -> Result<Value, Failure> {
        Err(problems::not_constant(at).into())
    }

    fn has_function(&self, _: &str) -> bool {
        true
    }

    fn call(&self, at: ExprRef, _: &str, _: &[Value]) -> Result<Value, Failure> {
        Err(problems::not_constant(at).into())
    }

    fn file_path(&self, _: &str) -> Option<PathBuf> {
        None
    }
}
