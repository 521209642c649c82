//! An input travels as `TF_VAR_` text: a string as it is, anything else as JSON. The variable's
//! type decides how Terraform reads that.

use tflint_infer::{Evidence, ModuleId, Reference, Site};
use tflint_module::{ExprRef, ResourceMode, VariableId};
use tflint_parser::{Expr, ParseErrorKind, TemplatePart, parse_expression, parse_template};
use tflint_types::{Class, Field, Origin, Type, Value, convert};

use crate::inputs::unknown;
use crate::problems;
use crate::read::Reader;

/// A variable of the unit's module.
pub(super) struct Receiver<'a> {
    pub module: ModuleId,
    pub variable: VariableId,
    pub constraint: &'a Type,
}

impl Receiver<'_> {
    /// What Terraform has of `value` before it converts that to the variable's type.
    pub fn receive(&self, reader: &mut Reader, expr: ExprRef, value: &Value) -> Value {
        let module = reader.host.program().module(self.module);
        let is_untyped = module[self.variable].constraint.is_none();
        let Some(class) = value.class().filter(|_| !value.is_null()) else {
            // Terragrunt hands a null over in a tfvars file.
            return if value.is_null() {
                value.clone()
            } else {
                unknown()
            };
        };
        let takes_text = is_untyped || *self.constraint == Type::String;
        match class {
            Class::Sequence | Class::Mapping if takes_text => self.as_json(reader, expr, value),
            Class::Sequence | Class::Mapping => self.as_template(reader, expr, value),
            _ if self.constraint.is_primitive() && self.constraint.class() == Some(class) => {
                value.clone()
            }
            _ if *self.constraint == Type::String => value.clone(),
            _ if is_untyped || self.constraint.is_primitive() => {
                convert(value, &Type::String).unwrap_or_else(|_| unknown())
            }
            Class::String => self.as_expression(reader, expr, value),
            _ => value.clone(),
        }
    }

    fn name(&self, reader: &Reader) -> String {
        let module = reader.host.program().module(self.module);
        module[self.variable].name.to_string()
    }

    fn declared_type(&self, reader: &Reader) -> Site {
        let variable = &reader.host.program().module(self.module)[self.variable];
        let anchor = match &variable.constraint {
            Some(annotation) => annotation.expr.into(),
            None => variable.declaration.header().into(),
        };
        let module = self.module;
        Site { module, anchor }
    }

    fn as_json(&self, reader: &mut Reader, expr: ExprRef, value: &Value) -> Value {
        if !self.is_decoded(reader) {
            let name = self.name(reader);
            let mut problem =
                problems::arrives_as_json(expr, &name, value, self.declared_type(reader));
            if let Some(source) =
                Site::of_origin(value.origin).filter(|site| site.module != reader.host.id())
            {
                problem =
                    problem.with_related(source, &format!("it is {} from here", value.noun()));
            }
            // An object in a string is often a policy or another document.
            let element = value.as_sequence().map(|sequence| sequence.element());
            let is_plain_list = element.is_some_and(|element| {
                element.is_none_or(|element| element.class().is_some_and(Class::is_primitive))
            });
            if *self.constraint == Type::String && !is_plain_list {
                problem.evidence = Evidence::MayBeIntended;
            }
            reader.report(problem);
        }
        Value::some_string()
            .with_nullness(value.nullness)
            .derived_from(value)
            .made_at(value.origin)
    }

    /// Whether the module decodes the variable, or never reads it.
    fn is_decoded(&self, reader: &Reader) -> bool {
        let program = reader.host.program();
        let module = program.module(self.module);
        let references = program.analysis(self.module).into_iter();
        let mut reads = references
            .flat_map(|analysis| analysis.references())
            .filter(|(_, reference)| *reference == Reference::Variable(self.variable))
            .peekable();
        let is_decoder = |expr: &Expr| match expr {
            Expr::Call(call) => matches!(call.name.text.as_str(), "jsondecode" | "yamldecode"),
            _ => false,
        };
        reads.peek().is_none()
            || reads.any(|(read, _)| {
                let tree = &module.file(read.file).tree;
                let mut around = std::iter::successors(Some(read.id), |id| tree.parent(*id));
                around.any(|id| is_decoder(tree.expr(id)))
            })
    }

    /// Terraform parses the JSON as an expression, in which each string is a template.
    fn as_template(&self, reader: &mut Reader, expr: ExprRef, value: &Value) -> Value {
        let mut directives = Vec::new();
        find_directives(value, &mut directives);
        if directives.is_empty() {
            return as_written_out(value);
        }
        if let Some(broken) = directives.into_iter().find(|text| is_broken_template(text)) {
            let at = own_expr(reader, broken.origin).unwrap_or(expr);
            let problem = problems::directive_in_text(at, &self.name(reader));
            reader.report(problem);
        }
        unknown()
    }

    fn as_expression(&self, reader: &mut Reader, expr: ExprRef, value: &Value) -> Value {
        let name = self.name(reader);
        let declared = self.declared_type(reader);
        let mut problem = match value.as_str().map(|text| parse_value(text)) {
            Some(Some(parsed)) => return with_origin(&parsed, value.origin).derived_from(value),
            Some(None) => problems::text_is_no_value(expr, &name, declared),
            None if self.constraint.class().is_some() && is_plain_output(reader, value) => {
                problems::output_is_text(expr, &name, declared)
            }
            None => return unknown().derived_from(value),
        };
        if let Some(written) = own_expr(reader, value.origin).filter(|written| *written != expr) {
            problem = problem.with_related(reader.site(written), "the string comes from here");
        }
        reader.report(problem);
        unknown()
    }
}

fn own_expr(reader: &Reader, origin: Origin) -> Option<ExprRef> {
    let site = Site::of_origin(origin).filter(|site| site.module == reader.host.id())?;
    site.anchor.expr()
}

/// Whether a string is a dependency's output, and nothing there says that it may hold JSON.
fn is_plain_output(reader: &Reader, value: &Value) -> bool {
    let site = Site::of_origin(value.origin).filter(|site| site.module != reader.host.id());
    let Some((site, expr)) = site.and_then(|site| Some((site, site.anchor.expr()?))) else {
        return false;
    };
    let program = reader.host.program();
    let module = program.module(site.module);
    let analysis = program.analysis(site.module);
    let reference = analysis.and_then(|analysis| analysis.reference(expr));
    match (module.expr(expr), reference) {
        (Expr::Template(parts), _) => match parts.first() {
            Some(TemplatePart::Text(text)) => text.starts_with(char::is_alphanumeric),
            _ => false,
        },
        // A data source often reads a document.
        (_, Some(Reference::Resource(id))) => module[id].mode == ResourceMode::Managed,
        _ => false,
    }
}

/// `None` when Terraform rejects the text as a variable's value.
fn parse_value(text: &str) -> Option<Value> {
    let (tree, _) = parse_expression(text);
    if let Some(error) = tree.errors.first() {
        return (error.kind == ParseErrorKind::Limit).then(unknown);
    }
    let mut exprs = tree.exprs().map(|(_, expr)| expr);
    if exprs.any(|expr| matches!(expr, Expr::For(_) | Expr::Template(_))) {
        return Some(unknown());
    }
    let mut exprs = tree.exprs().map(|(_, expr)| expr);
    if exprs.any(|expr| matches!(expr, Expr::Name(_) | Expr::Call(_))) {
        return None;
    }
    let decoder = tflint_builtins::find("provider::terraform::decode_tfvars");
    let Some(decode) = decoder.and_then(|decoder| decoder.evaluate) else {
        return Some(unknown());
    };
    let decoded = decode(&[Value::string(format!("v = (\n{text}\n)\n"))]);
    let only_value = |file: Value| Some(file.as_mapping()?.fields.first()?.value.clone());
    Some(decoded.ok().and_then(only_value).unwrap_or_else(unknown))
}

fn with_origin(value: &Value, origin: Origin) -> Value {
    value
        .map_parts(|part| with_origin(part, origin))
        .made_at(origin)
}

fn find_directives<'v>(value: &'v Value, found: &mut Vec<&'v Value>) {
    if value.as_str().is_some_and(|text| text.contains("%{")) {
        found.push(value);
    }
    value.for_each_part(|part| find_directives(part, found));
}

fn is_broken_template(value: &Value) -> bool {
    let text = value.as_str().map(|text| text.replace("${", "$${"));
    let (tree, _) = parse_template(&text.unwrap_or_default());
    let mut errors = tree.errors.iter();
    errors.any(|error| error.kind == ParseErrorKind::Syntax)
}

/// The value once it is written as text and read again, which leaves only tuples and objects.
pub(crate) fn as_written_out(value: &Value) -> Value {
    let rewritten = if value.is_null() {
        Value::bare_null()
    } else if let Some(sequence) = value.as_sequence() {
        let items = sequence.items.iter().map(as_written_out).collect();
        let rest = sequence.rest.as_ref().map(|rest| rest.map(as_written_out));
        Value::open_tuple(items, rest)
    } else if let Some(mapping) = value.as_mapping() {
        let rewrite = |field: &Field| field.with_value(as_written_out(&field.value));
        let fields = mapping.fields.iter().map(rewrite).collect();
        let rest = mapping.rest.as_ref().map(|rest| rest.map(as_written_out));
        Value::open_object(fields, rest)
    } else if value.members().len() > 1 {
        unknown()
    } else {
        return as_stored(value);
    };
    as_stored(&value.reshaped(rewritten.shape))
}

/// An output as it comes out of the state: applied, and no longer sensitive to Terraform.
pub(super) fn as_stored(output: &Value) -> Value {
    fn applied(value: &Value) -> Value {
        match value.holds_unknown_at_plan() {
            true => value.map_parts(applied).with_after_apply(None),
            false => value.clone(),
        }
    }
    applied(output).unmarked()
}
