//! The expression under a finding, and rewrites of it.

use tflint_infer::{Event, Evidence, Site, VariableRef};
use tflint_module::{ExprRef, Place};
use tflint_parser::{Call, Expr, ExprId, FileKind, Span, Tree};
use tflint_rule_api::{Context, Draft, Location, Repair, Safety};
use tflint_types::{Origin, Path, Step};

/// An expression of some module.
#[derive(Clone, Copy)]
pub(crate) struct Code<'a> {
    cx: Context<'a>,
    at: ExprRef,
}

/// New code for an expression: in full for the repair, and with long parts left out for the advice.
pub(crate) struct Rewrite {
    location: Location,
    full: String,
    pub brief: String,
    is_editable: bool,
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
            _ if is_reference && self.brief() == self.text() && !self.text().contains('*') => {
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
        let is_used = |name: &str| {
            self.text()
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .any(|word| word == name)
        };
        wanted
            .iter()
            .copied()
            .find(|name| !is_used(name))
            .unwrap_or("each_item")
    }

    /// Follows `path` through tuples and objects that are written out, as far as they go.
    pub fn part_at(self, path: &Path) -> Self {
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
        path.0
            .iter()
            .try_fold(self, step_into)
            .unwrap_or_else(|reached| reached)
    }

    /// Builds replacement code from the text of other expressions, which `write` gets through its argument.
    pub fn rewrite(self, write: impl Fn(&dyn Fn(Code) -> String) -> String) -> Rewrite {
        Rewrite {
            location: self.location(),
            full: write(&|code| code.text().to_owned()),
            brief: write(&|code| code.brief()),
            is_editable: self.cx.module.file(self.at.file).kind == FileKind::Native,
        }
    }

    pub fn wrapped(self, before: &str, after: &str) -> Rewrite {
        self.rewrite(|text| format!("{before}{}{after}", text(self)))
    }

    /// Mending what always fails changes no working input, unless something around it was catching the failure.
    pub fn safety_of_mending(self, event: &Event) -> Safety {
        let catches = |code: &Code| {
            matches!(code.expr(), Expr::Conditional { .. } | Expr::Binary { .. })
                || code
                    .call()
                    .is_some_and(|call| matches!(call.name.text.as_str(), "try" | "can"))
        };
        let is_caught =
            std::iter::successors(self.parent(), |code| code.parent()).any(|code| catches(&code));
        if event.evidence == Evidence::AlwaysFails && !is_caught {
            Safety::Safe
        } else {
            Safety::Unsafe
        }
    }
}

impl Rewrite {
    pub fn repair(&self, safety: Safety, title: &str) -> Option<Repair> {
        self.is_editable
            .then(|| Repair::replace(safety, title, self.location, self.full.clone()))
    }

    /// Adds the repair and, unless there is advice already, says "{purpose}, write {code}".
    pub fn offer(&self, draft: Draft, safety: Safety, purpose: &str) -> Draft {
        let advice = format!("{purpose}, write {}", self.brief);
        let repair = self.repair(safety, &format!("write {}", self.brief));
        if draft.help.is_some() {
            draft
        } else {
            draft.help(advice)
        }
        .repair(repair)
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
