//! Functions that read the repository's files. A file that is not there may be generated, so it is only unknown.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use smol_str::SmolStr;
use tflint_module::{closest, normalize};
use tflint_parser::ParseErrorKind;
use tflint_types::{Mapping, Reason, Rest, Shape, Text, Type, Value};

use super::{Call, Outcome, derived_from};
use crate::environment::{Template, Unavailable};
use crate::eval::{Evaluator, Reach};
use crate::event::{Evidence, TemplateLine};
use crate::problem::Problem;

/// Templates that render templates, this many deep.
const MAX_TEMPLATE_DEPTH: u32 = 4;
/// `fileset` looks at no more directory entries than this.
const MAX_FILESET_ENTRIES: usize = 10_000;

impl Evaluator<'_, '_> {
    /// A relative path starts where Terraform runs.
    pub(super) fn file_path(&self, value: &Value) -> Option<PathBuf> {
        match &value.shape {
            _ if let Some(scope) = self.external => scope.file_path(value.as_str()?),
            Shape::String(Text::Path(path)) => Some(normalize(Path::new(&**path))),
            Shape::String(Text::Known(path)) if !path.starts_with('~') => Some(normalize(
                &self.run.working_directory()?.join(path.as_str()),
            )),
            _ => None,
        }
        .filter(|_| self.run.has_fuel())
    }

    fn if_available<T>(&mut self, result: Result<T, Unavailable>) -> Option<T> {
        self.run.fuel -= 100;
        self.run.has_hit_limit |= matches!(result, Err(Unavailable::TooLarge));
        result.ok()
    }

    pub(super) fn read_text(&mut self, path: &Value) -> Option<Value> {
        let path = self.file_path(path)?;
        let program = self.run.program;
        let text = Value::string(self.if_available(program.environment.text(&path))??);
        Some(match tflint_module::is_data_file(&path) {
            true => text.made_at(program.data_files().add(&path)),
            false => text,
        })
    }

    fn render_template(
        &mut self,
        call: &Call,
        template: &Template,
        path: &Path,
        variables: &Mapping,
    ) -> Value {
        let (start, at) = (self.raised.len(), self.at(call.id));
        let mut inner = Evaluator::new(self.run, self.id, self.graph, &[], self.node);
        inner.enter_template(template, at);
        inner.run.template_depth += 1;
        let result = inner.render_root(template, variables);
        inner.run.template_depth -= 1;
        let (mut raised, risks) = (inner.raised, inner.risks);
        // A template may serve other calls too, and its conditions may be what tells them apart.
        raised.retain(|it| !(it.event.evidence.is_failure() && it.reach == Reach::Guarded));
        self.raised.append(&mut raised);
        self.risks += risks;
        for line in self.raised[start..]
            .iter_mut()
            .filter_map(|raised| raised.event.template.as_mut())
        {
            if line.path.as_os_str().is_empty() {
                line.path = path.to_owned();
            }
        }
        result
    }

    fn render_root(&mut self, template: &Template, variables: &Mapping) -> Value {
        if let Some(error) = template.tree.errors.first() {
            if error.kind == ParseErrorKind::Limit {
                self.risks += 1;
                return Value::unknown(Reason::Limit);
            }
            let at = self.at(template.root);
            self.raise_at(
                at,
                Problem::TemplateSyntax {
                    message: error.message.clone(),
                },
                Evidence::AlwaysFails,
            );
            let line = TemplateLine {
                path: PathBuf::new(),
                line: template.line_at(error.span.start),
            };
            self.raised
                .iter_mut()
                .for_each(|raised| raised.event.template = Some(line.clone()));
            self.risks += 1;
            return Value::failed();
        }
        // Terraform checks the names first, in the branches that do not run as well.
        for &(id, ref name) in &template.free_names {
            let field = variables.field(name);
            self.risk_if(!field.is_some_and(|field| field.is_sure()));
            match field
                .map(|field| &field.value)
                .or(variables.rest.as_ref().map(|rest| &rest.value))
            {
                Some(value) => self.scope.push((name.clone(), value.clone())),
                None => {
                    let suggestion =
                        closest(name, variables.fields.iter().map(|it| it.name.as_str()))
                            .map(SmolStr::new);
                    return self.fail(
                        id,
                        Problem::TemplateVariable {
                            name: name.clone(),
                            suggestion,
                        },
                    );
                }
            }
        }
        let result = self.eval(template.root);
        if result.holds_failure() {
            Value::failed()
        } else {
            result
        }
    }
}

pub(super) fn template_file(evaluator: &mut Evaluator, call: &Call) -> Outcome {
    let path = evaluator
        .file_path(&call.arguments[0])
        .filter(|_| evaluator.run.template_depth < MAX_TEMPLATE_DEPTH);
    let template = path
        .as_ref()
        .and_then(|path| evaluator.if_available(evaluator.run.program.environment.template(path)));
    let Some((path, template)) = path.zip(template) else {
        evaluator.check_file_exists(call);
        evaluator.risks += 1;
        // A template that is one interpolation gives that value, of any type.
        return Ok(Value::unknown(Reason::Computed));
    };
    let result = evaluator.render_template(call, &template, &path, call.mapping(1)?);
    derived_from(result, call)
}

pub(super) fn template_string(evaluator: &mut Evaluator, call: &Call) -> Outcome {
    let text = call.arguments[0]
        .as_str()
        .filter(|_| evaluator.run.template_depth < MAX_TEMPLATE_DEPTH && evaluator.run.has_fuel());
    let Some(text) = text else {
        return derived_from(Value::some_string(), call);
    };
    let result = evaluator.render_template(
        call,
        &Template::parse(text.to_string()),
        Path::new("the template"),
        call.mapping(1)?,
    );
    derived_from(
        tflint_types::convert(&result, &Type::String).unwrap_or_else(|_| Value::some_string()),
        call,
    )
}

pub(super) fn file_exists(evaluator: &mut Evaluator, call: &Call) -> Outcome {
    let path = evaluator.file_path(&call.arguments[0]);
    let is_file = path.is_some_and(|path| {
        evaluator.run.program.environment.text(&path) != Err(Unavailable::Absent)
    });
    evaluator.risk_if(!is_file);
    derived_from(Shape::Bool(is_file.then_some(true)), call)
}

pub(super) fn file_set(evaluator: &mut Evaluator, call: &Call) -> Outcome {
    // No match is no answer: the directory may be filled before Terraform runs.
    let names = matching_files(evaluator, call).filter(|names| !names.is_empty());
    evaluator.risk_if(names.is_none());
    let result = match names {
        Some(names) => Value::set(
            Type::String,
            names.into_iter().map(Value::string).collect(),
            None,
        ),
        None => Value::set(
            Type::String,
            Vec::new(),
            Some(Rest::any_number_of(Value::some_string())),
        ),
    };
    derived_from(result, call)
}

fn matching_files(evaluator: &mut Evaluator, call: &Call) -> Option<Vec<String>> {
    let environment = &evaluator.run.program.environment;
    let base = environment.locate(&evaluator.file_path(&call.arguments[0])?)?;
    let pattern = call.arguments[1].as_str()?.trim_start_matches("./");
    if pattern
        .split('/')
        .any(|part| matches!(part, "" | "." | "..") || (part.contains("**") && part != "**"))
    {
        return None;
    }
    let matcher = GlobBuilder::new(pattern)
        .literal_separator(true)
        .build()
        .ok()?
        .compile_matcher();
    let max_depth = if pattern.contains("**") {
        usize::MAX
    } else {
        pattern.matches('/').count()
    };
    let (mut names, mut pending, mut seen) = (Vec::new(), vec![(String::new(), 0)], 0);
    while let Some((prefix, depth)) = pending.pop() {
        for entry in environment
            .files
            .list(&environment.locate(&base.join(&prefix))?)
            .ok()?
        {
            let name = format!("{prefix}{}", entry.name.to_str()?);
            seen += 1;
            if !entry.is_directory && matcher.is_match(&name) {
                names.push(name);
            } else if entry.is_directory && depth < max_depth {
                pending.push((name + "/", depth + 1));
            }
        }
        evaluator.run.fuel -= 100;
        if seen > MAX_FILESET_ENTRIES {
            evaluator.run.has_hit_limit = true;
            return None;
        }
    }
    Some(names)
}
