//! Follows secret expressions to the places where their text is written.

use std::mem::{Discriminant, discriminant};

use rustc_hash::FxHashSet;
use tflint_infer::{Analysis, ModuleId, Program, Reference};
use tflint_module::{ExprRef, FileRole, Module, Place, TypeExpr, VariableId};
use tflint_parser::{Expr, ObjectItem};

use super::receivers::{Extent, Given};

pub(super) fn written_in<'a>(program: &'a Program, id: ModuleId, given: Given<'a>) -> Vec<Place> {
    let module = program.module(id);
    let mut walk = Walk {
        module,
        analysis: program.analysis(id),
        pending: given,
        seen: FxHashSet::default(),
        places: Vec::new(),
    };
    // With no names resolved, any local may be the one that is given.
    if walk.analysis.is_none() && !walk.pending.is_empty() {
        let locals = module.locals.iter();
        walk.pending
            .extend(locals.map(|local| (local.value, Extent::Literals)));
    }
    while let Some((expr, extent)) = walk.pending.pop() {
        if walk.seen.insert((expr, discriminant(&extent))) {
            walk.visit(expr, extent);
        }
    }
    walk.places
}

struct Walk<'a> {
    module: &'a Module,
    analysis: Option<&'a Analysis>,
    pending: Given<'a>,
    seen: FxHashSet<(ExprRef, Discriminant<Extent<'a>>)>,
    places: Vec<Place>,
}

impl<'a> Walk<'a> {
    fn visit(&mut self, at: ExprRef, extent: Extent<'a>) {
        match self.analysis.and_then(|analysis| analysis.reference(at)) {
            Some(Reference::Local(local)) => {
                return self.pending.push((self.module[local].value, extent));
            }
            Some(Reference::Variable(variable)) => return self.visit_variable(variable, extent),
            Some(_) => return,
            None => {}
        }
        let is_in_values = self.module.file(at.file).role == FileRole::Values;
        match (self.module.expr(at), extent) {
            (Expr::String(_), _) => self.hide(at),
            (Expr::Null | Expr::Bool(_), _) => {}
            (Expr::Parenthesized(inner) | Expr::Interpolation(inner), _) if !is_in_values => {
                self.pending.push((at.with(*inner), extent));
            }
            (
                Expr::Conditional {
                    then, otherwise, ..
                },
                Extent::WholeString,
            ) => {
                self.pending.push((at.with(*then), extent));
                self.pending.push((at.with(*otherwise), extent));
            }
            (Expr::Name(_), Extent::WholeString) if is_in_values => self.hide(at),
            (_, Extent::WholeString) => {}
            (Expr::Object(items), _) => {
                for item in items {
                    self.visit_item(at, item, extent);
                }
            }
            (Expr::Tuple(items), _) => {
                let element = element_of(extent);
                self.pending
                    .extend(items.iter().map(|item| (at.with(*item), element)));
            }
            (Expr::Number(_) | Expr::Template(_), _) => self.hide(at),
            // A value that has lost its quotes reads as a name, or as any other expression.
            _ if is_in_values => self.hide(at),
            (Expr::Name(_), _) if self.is_bare_word(at) => self.hide(at),
            (Expr::Index { base, .. }, _) => self.pending.push((at.with(*base), extent)),
            (other, _) => {
                other.for_each_child(&mut |child| self.pending.push((at.with(child), extent)))
            }
        }
    }

    /// A variable that is not secret itself mostly is a name or a flag, unless it is all that a credential is given.
    fn visit_variable(&mut self, id: VariableId, extent: Extent<'a>) {
        if !matches!(extent, Extent::WholeString) {
            return;
        }
        let variable = &self.module[id];
        self.pending
            .extend(variable.default.map(|default| (default, extent)));
        for file in self.module.file_ids() {
            let source = self.module.file(file);
            if source.role == FileRole::Values
                && let Some(assignment) = source.tree.body.attribute(&variable.name)
            {
                let id = assignment.value;
                self.pending.push((ExprRef { file, id }, extent));
            }
        }
    }

    fn visit_item(&mut self, object: ExprRef, item: &ObjectItem, extent: Extent<'a>) {
        let key = object.with(item.key);
        let value_extent = match (extent, self.module.expr(key)) {
            (Extent::Data(TypeExpr::Object(attributes)), Expr::Key(name) | Expr::String(name)) => {
                let attribute = attributes.iter().find(|attribute| attribute.name == *name);
                Extent::Data(attribute.map_or(&TypeExpr::Any, |attribute| &attribute.ty))
            }
            (Extent::Data(_), Expr::Key(_)) => {
                self.hide(key);
                element_of(extent)
            }
            (Extent::Data(_), _) => {
                self.pending.push((key, Extent::Literals));
                element_of(extent)
            }
            _ => extent,
        };
        self.pending.push((object.with(item.value), value_extent));
    }

    /// Whether this name, which refers to nothing, is not the start of a misspelt reference either.
    fn is_bare_word(&self, name: ExprRef) -> bool {
        let tree = &self.module.file(name.file).tree;
        let parent = tree.parent(name.id).map(|parent| tree.expr(parent));
        !matches!(parent, Some(Expr::Attribute { .. }))
    }

    fn hide(&mut self, at: ExprRef) {
        let mut place = self.module.place(at);
        let text = self.module.text(place);
        if text.len() >= 2 && text.starts_with('"') && text.ends_with('"') {
            place.span.start += 1;
            place.span.end -= 1;
        }
        self.places.push(place);
        // Without quotes, a `#` in a value starts a comment.
        let comments = &self.module.file(at.file).tree.comments;
        if let Ok(index) = comments.binary_search_by_key(&place.span.end, |comment| comment.start) {
            let span = comments[index];
            self.places.push(Place { span, ..place });
        }
    }
}

fn element_of(extent: Extent) -> Extent {
    match extent {
        Extent::Data(TypeExpr::List(element) | TypeExpr::Set(element) | TypeExpr::Map(element)) => {
            Extent::Data(element)
        }
        Extent::Data(_) => Extent::Data(&TypeExpr::Any),
        other => other,
    }
}
