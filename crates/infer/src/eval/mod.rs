//! Evaluates expressions over known, partly known and unknown values.

mod access;
pub(crate) mod after_apply;
mod conditional;
mod dead_fallback;
mod fallback;
mod in_place;
mod loops;
mod losses;
mod operators;
mod raised;
mod template;

use std::path::Path;
use std::sync::Arc;

use smol_str::SmolStr;
use tflint_module::{ExprRef, FileId, Module, Place};
use tflint_parser::{Expr, ExprId, ObjectItem, Span, Tree};
use tflint_types::{
    Class, Field, Number, Origin, Reason, Refinement, Rest, Shape, Text, Type, Value, convert,
    join, join_all,
};

pub(crate) use fallback::is_slip;
pub(crate) use loops::{Element, Elements};
pub(crate) use raised::{Raised, Reach};

use crate::environment::Template;
use crate::external::Scope;
use crate::graph::{Graph, Node, NodeId, Resolution};
use crate::instance::Run;
use crate::problem::{Fault, Problem, Role};
use crate::site::{ModuleId, origin_of};

/// A value heavier than this is not taken apart once the budget is spent.
const HEAVY: u32 = 256;

/// What the expressions being evaluated are part of.
#[derive(Clone, Copy)]
pub(crate) enum ExprContext<'a> {
    Configuration,
    /// A default or a tfvars value, which may not refer to anything.
    Constant,
    /// A template file, rendered by the call at `call`.
    Template {
        template: &'a Template,
        call: ExprRef,
    },
}

pub(crate) struct Evaluator<'a, 'p> {
    pub run: &'a mut Run<'p>,
    pub id: ModuleId,
    pub module: &'a Module,
    pub graph: &'a Graph,
    /// By node. Those on a cycle may not be there yet.
    pub values: &'a [Option<Value>],
    pub node: NodeId,
    pub context: ExprContext<'a>,
    file: FileId,
    tree: &'a Tree,
    resolutions: &'a [Resolution],
    pub scope: Vec<(SmolStr, Value)>,
    /// Set in another tool's file.
    pub external: Option<&'a dyn Scope>,
    /// The base of the innermost splat, if that is a map or an object.
    splat_base: Option<ExprId>,
    pub raised: Vec<Raised>,
    /// Counts the steps that may fail for some input, so that a caller can tell whether an expression has any.
    pub risks: u32,
    /// Those of them that cannot fail before apply, because a plan does not know their operands.
    postponed_risks: u32,
}

impl<'a, 'p> Evaluator<'a, 'p> {
    pub fn new(
        run: &'a mut Run<'p>,
        id: ModuleId,
        graph: &'a Graph,
        values: &'a [Option<Value>],
        node: NodeId,
    ) -> Self {
        static NO_TREE: std::sync::LazyLock<Tree> = std::sync::LazyLock::new(Tree::default);
        let module = run.program.module(id);
        Evaluator {
            run,
            id,
            module,
            graph,
            values,
            node,
            context: ExprContext::Configuration,
            file: FileId(0),
            tree: &NO_TREE,
            resolutions: &[],
            scope: Vec::new(),
            external: None,
            splat_base: None,
            raised: Vec::new(),
            risks: 0,
            postponed_risks: 0,
        }
    }

    pub fn enter_file(&mut self, file: FileId) {
        (self.file, self.tree, self.resolutions) = (
            file,
            &self.module.file(file).tree,
            self.graph.resolutions(file),
        );
    }

    pub fn enter_template(&mut self, template: &'a Template, call: ExprRef) {
        (self.context, self.tree, self.resolutions) = (
            ExprContext::Template { template, call },
            &template.tree,
            &[],
        );
    }

    pub fn tree(&self) -> &'a Tree {
        self.tree
    }

    /// Evaluates a whole argument. If it surely fails, nothing of its value is kept.
    pub fn evaluate(&mut self, expr: ExprRef) -> Value {
        self.enter_file(expr.file);
        let value = self.eval(expr.id);
        if value.holds_failure() {
            Value::failed()
        } else {
            value
        }
    }

    pub fn evaluate_constant(&mut self, expr: ExprRef) -> Value {
        let outer = std::mem::replace(&mut self.context, ExprContext::Constant);
        let value = self.evaluate(expr);
        self.context = outer;
        value
    }

    /// The expression that the user is shown for `id`: inside a template file, the call that renders it.
    pub fn at(&self, id: ExprId) -> ExprRef {
        match self.context {
            ExprContext::Template { call, .. } => call,
            _ => ExprRef {
                file: self.file,
                id,
            },
        }
    }

    pub fn place(&self, span: Span) -> Place {
        Place {
            file: self.file,
            span,
        }
    }

    pub fn origin(&self, id: ExprId) -> Origin {
        origin_of(self.id, self.at(id))
    }

    pub fn eval(&mut self, id: ExprId) -> Value {
        match self.run.probe {
            Some(_) => self.probed(id),
            None => self.eval_plain(id),
        }
    }

    pub(crate) fn eval_plain(&mut self, id: ExprId) -> Value {
        self.run.fuel -= 1;
        let mut value = match self.resolutions.get(id.0 as usize) {
            None | Some(Resolution::Nothing | Resolution::Bound(_) | Resolution::Instance) => {
                self.compute(id)
            }
            Some(resolved) => self.referenced(*resolved),
        };
        if !value.origin.is_some() {
            value.origin = self.origin(id);
        }
        if let Some(unknown) = &mut value.after_apply
            && !unknown.provenance.source.is_some()
        {
            Arc::make_mut(unknown).provenance.source = self.origin(id);
        }
        if self.run.trace.is_some() {
            self.trace_expression(id, &value);
        }
        value
    }

    /// The declaration that `id` is a whole reference to.
    fn referenced_node(&self, id: ExprId) -> Option<Node> {
        match self.resolutions.get(id.0 as usize)? {
            Resolution::Node(node) => Some(match self.graph.node(*node) {
                Node::Configured(resource) => Node::Resource(resource),
                other => other,
            }),
            _ => None,
        }
    }

    fn referenced(&mut self, resolved: Resolution) -> Value {
        let path =
            |directory: &Path| Shape::String(Text::Path(directory.to_string_lossy().into())).into();
        match resolved {
            Resolution::Node(node) => match &self.values[node.index()] {
                Some(value) => value.clone(),
                None => self.value_on_cycle(node),
            },
            Resolution::ModulePath => path(&self.module.directory),
            Resolution::RootPath => self
                .run
                .working_directory()
                .map_or_else(Value::some_string, path),
            Resolution::SomeString => Value::some_string(),
            Resolution::Invalid => Value::failed(),
            _ => Value::unknown(Reason::Computed),
        }
    }

    fn compute(&mut self, id: ExprId) -> Value {
        match self.tree.expr(id) {
            Expr::Missing => Value::failed(),
            Expr::Null => Value::bare_null(),
            Expr::Bool(value) => Value::bool(*value),
            Expr::Number(digits) => Shape::Number(Number::parse(digits).ok()).into(),
            Expr::String(text) | Expr::Key(text) => Value::string(text.clone()),
            Expr::Template(parts) => self.template(parts),
            Expr::Interpolation(inner) | Expr::Parenthesized(inner) => self.eval(*inner),
            Expr::Tuple(items) => Value::tuple(items.iter().map(|item| self.eval(*item)).collect()),
            Expr::Object(items) => self.object(id, items),
            Expr::Name(name) => self.name(id, name),
            Expr::SplatItem => self.name(id, access::SPLAT_ITEM),
            Expr::Attribute { base, name } => self.attribute(id, *base, &name.text),
            Expr::Index { base, key, .. } => self.index(id, *base, *key),
            Expr::Splat { base, each, .. } => self.splat(*base, *each),
            Expr::Call(_) if matches!(self.context, ExprContext::Constant) => {
                self.fail(id, Problem::NotConstant)
            }
            Expr::Call(call) => match self.external {
                Some(scope) if scope.has_function(&call.name.text) => {
                    self.external_call(scope, id, call)
                }
                _ => self.call(id, call),
            },
            Expr::Unary { operator, operand } => self.unary(*operator, *operand),
            Expr::Binary {
                operator,
                left,
                right,
            } => self.binary(id, *operator, *left, *right),
            Expr::Conditional {
                condition,
                then,
                otherwise,
            } => self.conditional(id, *condition, *then, *otherwise),
            Expr::For(syntax) => self.for_expression(id, syntax),
        }
    }

    fn bound(&self, name: &str) -> Option<&Value> {
        let (_, value) = self.scope.iter().rfind(|(bound, _)| bound == name)?;
        Some(value)
    }

    fn name(&mut self, id: ExprId, name: &str) -> Value {
        match self.bound(name) {
            Some(value) => value.clone(),
            None if matches!(self.context, ExprContext::Constant) => {
                self.fail(id, Problem::NotConstant)
            }
            None => match self.external {
                Some(scope) => self.external_name(scope, id, name),
                None => Value::unknown(Reason::Computed),
            },
        }
    }

    fn object(&mut self, id: ExprId, items: &[ObjectItem]) -> Value {
        let mut fields: Vec<Field> = Vec::with_capacity(items.len());
        let mut unnamed: Vec<Value> = Vec::new();
        let mut marks = Value::bare_null();
        let mut has_failed_key = false;
        let mut unknown = None;
        for item in items {
            let key = match self.tree.expr(item.key) {
                Expr::Key(name) => {
                    fields.push(Field {
                        origin: self.origin(item.key),
                        ..Field::new(name.clone(), self.eval(item.value))
                    });
                    continue;
                }
                _ if self.is_ambiguous_key(item.key) => self.fail(item.key, Problem::AmbiguousKey),
                _ => self.eval_as(item.key, &Type::String, || Role::Key),
            };
            let value = self.eval(item.value);
            has_failed_key |= key.holds_failure();
            marks = marks.marked_like(&key);
            if let Some(key) = key.unknown_at_plan() {
                unknown = Some(key.result(Refinement::Dynamic).widened_at(self.origin(id)));
            }
            match key.as_str() {
                Some(name) => fields.push(Field {
                    origin: self.origin(item.key),
                    ..Field::new(name.clone(), value)
                }),
                None => {
                    // The unknown key may be one of those before it.
                    self.run.fuel -= fields.len() as i64;
                    if !self.run.has_fuel() {
                        return Value::unknown(Reason::Limit);
                    }
                    fields
                        .iter_mut()
                        .for_each(|field| field.value = join(&field.value, &value));
                    unnamed.push(value);
                }
            }
        }
        if has_failed_key {
            return Value::failed();
        }
        Value::open_object(
            fields,
            join_all(&unnamed).map(|value| Rest {
                value,
                at_least_one: true,
            }),
        )
        .marked_like(&marks)
        .with_after_apply(unknown)
    }

    fn is_ambiguous_key(&self, key: ExprId) -> bool {
        let mut root = key;
        while let Expr::Attribute { base, .. } = self.tree.expr(root) {
            root = *base;
        }
        root != key && matches!(self.tree.expr(root), Expr::Name(_))
    }

    pub fn eval_as(&mut self, id: ExprId, wanted: &Type, role: impl FnOnce() -> Role) -> Value {
        let value = self.eval(id);
        self.expect(id, value, wanted, role)
    }

    /// Converts the value of `id` to a primitive that must not be null.
    pub fn expect(
        &mut self,
        id: ExprId,
        value: Value,
        wanted: &Type,
        role: impl FnOnce() -> Role,
    ) -> Value {
        if value.holds_failure() {
            return Value::failed();
        }
        if value.is_null() {
            return self.fail(
                id,
                Problem::Unfit {
                    role: role(),
                    value,
                    fault: Fault::Null,
                },
            );
        }
        self.risk_on(&value, value.may_be_null());
        if value.class() == wanted.class() {
            return value.not_null();
        }
        let value = value.not_null();
        match convert(&value, wanted) {
            Ok(converted) => {
                let always_converts =
                    *wanted == Type::String && value.class().is_some_and(Class::is_primitive);
                self.risk_on(&value, !always_converts && !converted.is_wholly_known());
                if always_converts {
                    self.note_respelt_data(id, &value, role);
                }
                converted.not_null()
            }
            Err(mismatch) => self.fail(
                id,
                Problem::Unfit {
                    role: role(),
                    value,
                    fault: Fault::Mismatch(mismatch),
                },
            ),
        }
    }

    pub fn risk_if(&mut self, may_fail: bool) {
        self.risks += u32::from(may_fail);
    }

    /// As [`Self::risk_if`], for a step that a plan takes only if it knows `operand`.
    fn risk_on(&mut self, operand: &Value, may_fail: bool) {
        self.risk_if(may_fail);
        self.postponed_risks += u32::from(may_fail && operand.after_apply.is_some());
    }

    /// Charges for going through `value`. False when it is too heavy for what is left of the budget.
    pub fn can_afford(&mut self, value: &Value) -> bool {
        let weight = value.weight();
        self.run.fuel -= i64::from(weight / 16);
        weight <= HEAVY || self.run.has_fuel()
    }

    fn is_traced(&self) -> bool {
        self.run.depth == 0 && !matches!(self.context, ExprContext::Template { .. })
    }

    fn trace_expression(&mut self, id: ExprId, value: &Value) {
        let (at, is_traced) = (self.at(id), self.is_traced());
        if let Some(trace) = self.run.trace.as_mut().filter(|_| is_traced) {
            crate::trace::record(&mut trace.expressions, at, value);
        }
    }

    /// Brings a loop variable or an iterator into scope.
    pub fn bind(&mut self, name: &SmolStr, span: Span, value: Value) {
        let (place, is_traced) = (self.place(span), self.is_traced());
        if let Some(trace) = self.run.trace.as_mut().filter(|_| is_traced) {
            crate::trace::record(&mut trace.loop_variables, place, &value);
        }
        self.scope.push((name.clone(), value));
    }

    pub fn trace_conversion(&mut self, operand: ExprId, by: ExprId, before: &Value, after: &Value) {
        let (operand, by, is_traced) = (self.at(operand), self.at(by), self.is_traced());
        if let Some(trace) = self.run.trace.as_mut().filter(|_| is_traced)
            && !before.is_null()
            && !before.is_unknown()
            && changes_type(before, after)
        {
            trace.conversions.insert(
                operand,
                crate::Conversion {
                    by,
                    before: before.clone(),
                    after: after.clone(),
                },
            );
        }
    }
}

/// Whether a conversion gave the value, or some part of it, another type.
fn changes_type(before: &Value, after: &Value) -> bool {
    let differ = |(before, after)| changes_type(before, after);
    match (&before.shape, &after.shape) {
        _ if before.has_exact_type() && after.has_exact_type() => before.ty() != after.ty(),
        (Shape::Sequence(a), Shape::Sequence(b)) => {
            a.kinds != b.kinds || a.parts().zip(b.parts()).any(differ)
        }
        (Shape::Mapping(a), Shape::Mapping(b)) => {
            a.kinds != b.kinds
                || a.fields.len() != b.fields.len()
                || a.parts().zip(b.parts()).any(differ)
        }
        _ => before.class() != after.class(),
    }
}
