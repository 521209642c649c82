//! The expression under a finding.

use tflint_infer::{Event, Reference, Site, VariableRef};
use tflint_module::{ExprRef, Module, Place};
use tflint_parser::{Call, Expr, ExprId, FileKind, Span, Tree};
use tflint_rule_api::{Context, Location};
use tflint_types::{Origin, Path, Step};

/// An expression of some module.
#[derive(Clone, Copy)]
pub(crate) struct Code<'a> {
    cx: Context<'a>,
    at: ExprRef,
}

impl<'a> Code<'a> {
    /// The expression at which the event happened. Inside a template file there is none to show.
    pub fn of(cx: &Context<'a>, event: &Event) -> Option<Self> {
        Code::at(cx, event.site).filter(|_| event.template.is_none())
    }

    pub fn at(cx: &Context<'a>, site: Site) -> Option<Self> {
        Some(Code {
            cx: cx.in_module(site.module),
            at: site.anchor.expr()?,
        })
    }

    /// An expression of the module that is being checked.
    pub fn new(cx: &Context<'a>, at: ExprRef) -> Self {
        Code { cx: *cx, at }
    }

    pub fn module(self) -> &'a Module {
        self.cx.module
    }

    pub fn is_native(self) -> bool {
        self.cx.module.file(self.at.file).kind == FileKind::Native
    }

    /// What it refers to, if it is a whole reference.
    pub fn reference(self) -> Option<Reference> {
        self.cx.analysis()?.reference(self.inner().at)
    }

    /// Whether the two are the same code, whatever their layout.
    pub fn is_like(self, other: Code) -> bool {
        self.tree().normal_form(self.at.id) == other.tree().normal_form(other.at.id)
    }

    /// Whether this expression, or one inside it, passes the test.
    pub fn holds(self, test: &impl Fn(&Expr) -> bool) -> bool {
        let mut found = test(self.expr());
        self.expr()
            .for_each_child(&mut |child| found = found || self.with(child).holds(test));
        found
    }

    /// The expressions around it, from the inside out.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |code| code.parent())
    }

    /// The text from the end of this expression to the start of a later one.
    pub fn text_up_to(self, later: Code) -> &'a str {
        let start = self.location().place.span.end;
        let end = later.location().place.span.start;
        self.cx.text(self.location_of(Span { start, end }))
    }

    /// The white space at the start of its first line.
    pub fn indent(self) -> &'a str {
        let end = self.location().place.span.start;
        let before = self.cx.text(self.location_of(Span { start: 0, end }));
        let line = before.rsplit('\n').next().unwrap_or_default();
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    fn tree(self) -> &'a Tree {
        &self.cx.module.file(self.at.file).tree
    }

    pub fn with(self, id: ExprId) -> Self {
        Code {
            at: self.at.with(id),
            ..self
        }
    }

    pub fn expr(self) -> &'a Expr {
        self.tree().expr(self.at.id)
    }

    /// Without the parentheses or `"${...}"` around it.
    pub fn inner(self) -> Self {
        self.with(self.tree().unwrap(self.at.id))
    }

    pub fn parent(self) -> Option<Self> {
        self.tree().parent(self.at.id).map(|id| self.with(id))
    }

    /// With the parentheses around it, if there are any.
    pub fn outer(self) -> Self {
        self.parent()
            .filter(|parent| matches!(parent.expr(), Expr::Parenthesized(_)))
            .unwrap_or(self)
    }

    pub fn call(self) -> Option<&'a Call> {
        match self.expr() {
            Expr::Call(call) => Some(call),
            _ => None,
        }
    }

    pub fn arguments(self) -> Vec<Self> {
        self.call()
            .iter()
            .flat_map(|call| &call.arguments)
            .map(|id| self.with(*id))
            .collect()
    }

    /// The argument, if this is a call to one of `functions` with exactly one.
    pub fn argument_of(self, functions: &[&str]) -> Option<Self> {
        let call = self
            .inner()
            .call()
            .filter(|call| functions.contains(&call.name.text.as_str()) && !call.expands_last)?;
        (call.arguments.len() == 1).then(|| self.with(call.arguments[0]))
    }

    pub fn location(self) -> Location {
        self.cx.at_expr(self.at)
    }

    pub fn location_of(self, span: Span) -> Location {
        self.cx.at(Place {
            file: self.at.file,
            span,
        })
    }

    pub fn text(self) -> &'a str {
        self.cx.text(self.location())
    }

    /// The text on one short line, or a stand-in for it.
    pub fn brief(self) -> String {
        const MAX_CHARS: usize = 48;
        match (self.text(), self.expr()) {
            (text, _) if !text.contains('\n') && text.chars().count() <= MAX_CHARS => {
                text.to_owned()
            }
            (_, Expr::Tuple(_)) => "[...]".to_owned(),
            (_, Expr::Object(_)) => "{...}".to_owned(),
            (_, Expr::For(it)) => if it.key.is_some() {
                "{for ...}"
            } else {
                "[for ...]"
            }
            .to_owned(),
            (_, Expr::Call(call)) => format!("{}(...)", call.name.text),
            _ => "...".to_owned(),
        }
    }

    /// `name` in backticks if this is a short reference, else `otherwise`.
    pub fn named_or(self, otherwise: &str) -> String {
        let is_reference = matches!(
            self.expr(),
            Expr::Name(_) | Expr::Attribute { .. } | Expr::Index { .. }
        );
        match self.expr() {
            _ if is_reference
                && self.brief() == self.text()
                && !self.holds(&|expr| *expr == Expr::SplatItem) =>
            {
                format!("`{}`", self.text())
            }
            Expr::Attribute { name, .. } => format!("`...{}`", name.text),
            _ => otherwise.to_owned(),
        }
    }

    /// Whether an operator or a traversal applied to it needs parentheses around it.
    pub fn needs_parentheses(self) -> bool {
        matches!(
            self.expr(),
            Expr::Binary { .. } | Expr::Conditional { .. } | Expr::Unary { .. }
        )
    }

    pub fn is_empty_literal(self) -> bool {
        match self.inner().expr() {
            Expr::Tuple(items) => items.is_empty(),
            Expr::Object(items) => items.is_empty(),
            _ => false,
        }
    }

    /// A name for a loop variable that this expression does not use.
    pub fn fresh_name(self, wanted: &[&'static str]) -> &'static str {
        let is_used =
            |name: &str| self.holds(&|expr| matches!(expr, Expr::Name(used) if used == name));
        wanted
            .iter()
            .copied()
            .find(|name| !is_used(name))
            .unwrap_or("each_item")
    }

    /// Follows `path` through tuples and objects that are written out, as far as they go.
    pub fn part_at(self, path: &Path) -> Self {
        self.follow(path).unwrap_or_else(|reached| reached)
    }

    /// The part at `path`, or else the last on the way there that is written out.
    pub fn follow(self, path: &Path) -> Result<Self, Self> {
        let step_into = |code: Self, step: &Step| match (code.inner().expr(), step) {
            (Expr::Tuple(items), Step::Index(index)) => {
                items.get(*index).map(|id| code.with(*id)).ok_or(code)
            }
            (Expr::Object(items), Step::Key(name)) => {
                let is_key = |id| matches!(code.with(id).expr(), Expr::Key(key) | Expr::String(key) if key == name);
                items
                    .iter()
                    .rfind(|item| is_key(item.key))
                    .map(|item| code.with(item.value))
                    .ok_or(code)
            }
            _ => Err(code),
        };
        path.0.iter().try_fold(self, step_into)
    }
}

/// Where a value was made, unless that lies within what the finding already shows.
pub(crate) fn origin_of(cx: &Context, origin: Origin, shown: Location) -> Option<Location> {
    let location = cx.at_site(Site::of_origin(origin)?);
    let overlaps = location.module == shown.module
        && location.place.file == shown.place.file
        && (shown.place.span.contains(location.place.span)
            || location.place.span.contains(shown.place.span));
    (!overlaps).then_some(location)
}

/// The `type` of a variable.
pub(crate) fn variable_type<'a>(cx: &Context<'a>, variable: &VariableRef) -> Option<Code<'a>> {
    let constraint = cx.in_module(variable.module).module.variables[variable.index]
        .constraint
        .as_ref()?;
    Code::at(
        cx,
        Site {
            module: variable.module,
            anchor: constraint.expr.into(),
        },
    )
}
