//! One configuration file, as the rules about expressions read and edit it.

use tflint_infer::Reference;
use tflint_module::{ExprRef, FileId, Module, Place, SourceFile};
use tflint_parser::{Expr, ExprId, FileKind, Span, Tree};
use tflint_rule_api::{Context, Location, Repair, Safety};

pub(super) struct Code<'a> {
    cx: Context<'a>,
    pub id: FileId,
    pub file: &'a SourceFile,
    pub tree: &'a Tree,
}

/// The module's files, without those that only hold values.
pub(super) fn files<'a>(cx: &Context<'a>) -> impl Iterator<Item = Code<'a>> + use<'a> {
    let cx = *cx;
    cx.module
        .file_ids()
        .map(move |id| Code::new(&cx, id))
        .filter(|code| code.file.role.is_configuration())
}

pub(super) fn native_files<'a>(cx: &Context<'a>) -> impl Iterator<Item = Code<'a>> + use<'a> {
    files(cx).filter(Code::is_native)
}

/// Whether every file was read to its end. If not, what seems missing or unused may not be.
pub(super) fn is_whole(module: &Module) -> bool {
    !module.has_unread_declarations
        && module
            .files
            .iter()
            .all(|file| !file.role.is_configuration() || file.tree.errors.is_empty())
}

impl<'a> Code<'a> {
    pub fn new(cx: &Context<'a>, id: FileId) -> Self {
        let file = cx.module.file(id);
        Code {
            cx: *cx,
            id,
            file,
            tree: &file.tree,
        }
    }

    pub fn is_native(&self) -> bool {
        self.file.kind == FileKind::Native
    }

    /// Whether this is `STEM.tf`, or OpenTofu's `STEM.tofu`.
    pub fn is_named(&self, stem: &str) -> bool {
        self.is_native() && self.file.path.file_stem().is_some_and(|it| it == stem)
    }

    pub fn at(&self, span: Span) -> Location {
        self.cx.at(Place {
            file: self.id,
            span,
        })
    }

    pub fn at_expr(&self, id: ExprId) -> Location {
        self.at(self.tree.span(id))
    }

    pub fn top(&self) -> Location {
        self.at(Span::default())
    }

    pub fn text(&self, span: Span) -> &'a str {
        self.file.text.get(span.range()).unwrap_or_default()
    }

    pub fn before(&self, offset: u32) -> &'a str {
        self.text(Span {
            start: 0,
            end: offset,
        })
    }

    pub fn after(&self, offset: u32) -> &'a str {
        self.file.text.get(offset as usize..).unwrap_or_default()
    }

    /// The white space before `offset`, if nothing else is before it on its line.
    pub fn indent(&self, offset: u32) -> Option<&'a str> {
        let before = self.before(offset);
        let rest = before.trim_end_matches([' ', '\t']);
        (matches!(rest, "" | "\u{feff}") || rest.ends_with('\n')).then(|| &before[rest.len()..])
    }

    pub fn parent(&self, id: ExprId) -> Option<ExprId> {
        self.tree.parent(id)
    }

    /// What the expression refers to, if it is a whole reference.
    pub fn reference(&self, id: ExprId) -> Option<Reference> {
        self.cx.analysis()?.reference(ExprRef { file: self.id, id })
    }

    /// `root.name`, such as `terraform.workspace`, unless the root is a loop variable.
    pub fn qualified_name(&self, id: ExprId) -> Option<(&'a str, &'a str)> {
        let Expr::Attribute { base, name } = self.tree.expr(id) else {
            return None;
        };
        let Expr::Name(root) = self.tree.expr(*base) else {
            return None;
        };
        let is_shadowed = matches!(self.reference(*base), Some(Reference::LoopVariable { .. }));
        (!is_shadowed).then_some((root, &name.text))
    }

    /// What a step such as `.name`, `[key]` or `[*]` is applied to.
    pub fn base(&self, id: ExprId) -> Option<ExprId> {
        match self.tree.expr(id) {
            Expr::Attribute { base, .. } | Expr::Index { base, .. } | Expr::Splat { base, .. } => {
                Some(*base)
            }
            _ => None,
        }
    }

    /// The expression, then its base, and so on to the root.
    pub fn bases(&self, id: ExprId) -> impl Iterator<Item = ExprId> {
        std::iter::successors(Some(id), |id| self.base(*id))
    }

    pub fn root(&self, id: ExprId) -> &'a Expr {
        self.tree.expr(self.bases(id).last().unwrap_or(id))
    }

    pub fn is_followed_by_step(&self, id: ExprId) -> bool {
        self.parent(id)
            .is_some_and(|parent| self.base(parent) == Some(id))
    }

    /// Whether it needs parentheses to take a step. A splat would apply the step to each element.
    pub fn is_loose(&self, id: ExprId) -> bool {
        self.has_operator(id)
            || self
                .bases(id)
                .any(|it| matches!(self.tree.expr(it), Expr::Splat { .. }))
    }

    pub fn has_operator(&self, id: ExprId) -> bool {
        matches!(
            self.tree.expr(id),
            Expr::Unary { .. } | Expr::Binary { .. } | Expr::Conditional { .. }
        )
    }

    /// Whether it may have a line break that only the brackets around it allow.
    pub fn needs_brackets(&self, id: ExprId) -> bool {
        (self.has_operator(id) || self.base(id).is_some())
            && self.text(self.tree.span(id)).contains('\n')
    }

    /// A heredoc ends with its line, so nothing can be put right after it.
    pub fn is_heredoc(&self, id: ExprId) -> bool {
        self.text(self.tree.span(id)).starts_with("<<")
    }

    pub fn has_comment(&self, span: Span) -> bool {
        let first = self
            .tree
            .comments
            .partition_point(|comment| comment.start < span.start);
        self.tree
            .comments
            .get(first)
            .is_some_and(|comment| comment.start < span.end)
    }

    /// `None` if an edit would delete a comment.
    pub fn repair<T: Into<String>>(
        &self,
        safety: Safety,
        title: &str,
        edits: impl IntoIterator<Item = (Span, T)>,
    ) -> Option<Repair> {
        let edits = edits
            .into_iter()
            .map(|(span, text)| (!self.has_comment(span)).then(|| (self.at(span), text.into())));
        Some(Repair {
            title: title.to_owned(),
            safety,
            edits: edits.collect::<Option<_>>()?,
        })
    }
}

pub(super) fn between(start: u32, end: u32) -> Span {
    Span { start, end }
}
