//! What each kind of expression asks of its operands, given how its own value is used.

use std::collections::BTreeSet;

use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;
use tflint_module::ExprRef;
use tflint_parser::{
    BinaryOperator, Expr, ExprId, For, Loop, ObjectItem, TemplatePart, UnaryOperator,
};
use tflint_types::Type;

use super::literal::constant;
use super::misuse::Misuse;
use super::tree::{Demand, Form, Reach, Read};
use super::walk::Walker;
use crate::event::{Event, Evidence};
use crate::graph::Reference;
use crate::problem::Problem;

impl<'a> Walker<'a> {
    pub fn visit(&mut self, at: ExprRef, demand: &Demand) {
        if self.budget.is_spent() {
            return;
        }
        if let Some(reference) = self.analysis.reference(at) {
            return self.use_reference(at, reference, &[], demand);
        }
        match self.module.expr(at) {
            Expr::Missing
            | Expr::Null
            | Expr::Bool(_)
            | Expr::Number(_)
            | Expr::String(_)
            | Expr::Key(_)
            | Expr::Name(_) => {}
            Expr::SplatItem => self.use_splat_item(demand),
            Expr::Parenthesized(inner) | Expr::Interpolation(inner) => {
                self.visit(at.with(*inner), demand)
            }
            Expr::Template(parts) => self.template(at, parts),
            Expr::Tuple(items) if items.is_empty() => {}
            Expr::Tuple(items) => {
                let element = demand.any_part(self.budget);
                for item in items {
                    self.visit(at.with(*item), &element);
                }
            }
            Expr::Object(items) => self.object(at, items, demand),
            Expr::Attribute { base, name } => self.read(at, at.with(*base), &name.text, demand),
            Expr::Index { base, key, .. } => self.index(at, at.with(*base), at.with(*key), demand),
            Expr::Splat { base, each, .. } => self.splat(at.with(*base), at.with(*each), demand),
            Expr::Call(call) => self.function(at, call, demand),
            Expr::Unary { operator, operand } => {
                let ty = if *operator == UnaryOperator::Not {
                    Type::Bool
                } else {
                    Type::Number
                };
                self.visit_as(at.with(*operand), ty);
            }
            Expr::Binary {
                operator,
                left,
                right,
            } => self.binary(*operator, [at.with(*left), at.with(*right)]),
            Expr::Conditional {
                condition,
                then,
                otherwise,
            } => {
                self.visit_as(at.with(*condition), Type::Bool);
                self.under(Reach::Guarded, |walker| {
                    walker.visit(at.with(*then), demand);
                    walker.visit(at.with(*otherwise), demand);
                });
            }
            Expr::For(each) => self.for_expression(at, each, demand),
        }
    }

    pub fn visit_primitive(&mut self, at: ExprRef) {
        self.visit(at, &self.need(Form::Primitive, at));
    }

    /// `at` reads the attribute `name` of `base`.
    fn read(&mut self, at: ExprRef, base: ExprRef, name: &SmolStr, demand: &Demand) {
        let site = self.site(at);
        let mut reads: SmallVec<[Read; 4]> = smallvec![Read { name, site }];
        let mut root = base;
        loop {
            if let Some(reference) = self.analysis.reference(root) {
                return self.use_reference(root, reference, &reads, demand);
            }
            let Expr::Attribute { base, name } = self.module.expr(root) else {
                break;
            };
            let (name, site) = (&name.text, self.site(root));
            reads.push(Read { name, site });
            root = root.with(*base);
        }
        let mut whole = Demand::default();
        whole.absorb_at(&reads, demand, Reach::Sure, self.budget);
        self.visit(root, &whole);
    }

    fn index(&mut self, at: ExprRef, base: ExprRef, key: ExprRef, demand: &Demand) {
        if let Some(name) = self.constant_key(key) {
            return self.read(at, base, name, demand);
        }
        self.visit_primitive(key);
        // Two indexes may pick different elements of a tuple, so neither says what all of them are.
        let element = demand.weakened(Reach::Guarded, self.budget);
        let site = self.site(at);
        let mut demand = Demand::of_elements(element).needing(Form::Collection, Reach::Sure, site);
        if self.is_position(key) {
            demand = demand.needing(Form::Sequence, Reach::Tolerated, site);
        }
        self.visit(base, &demand);
    }

    /// A string that can be no position in a list.
    pub fn constant_key(&self, key: ExprRef) -> Option<&'a SmolStr> {
        match self.module.expr(key) {
            Expr::String(name) if name.parse::<f64>().is_err() => Some(name),
            _ => None,
        }
    }

    fn is_position(&self, key: ExprRef) -> bool {
        match self.module.expr(key) {
            Expr::Number(_) => true,
            Expr::Attribute { base, name } => {
                name.text == "index"
                    && self.analysis.reference(key.with(*base)) == Some(Reference::Instance)
            }
            _ => false,
        }
    }

    /// A splat takes one value as well as a list of them.
    fn splat(&mut self, base: ExprRef, each: ExprRef, demand: &Demand) {
        let result = demand.any_part(self.budget);
        let item = self.for_each(&[&SmolStr::default()], |walker| walker.visit(each, &result));
        let mut demand = item.weakened(Reach::Tolerated, self.budget);
        demand.is_flattened = true;
        self.visit(base, &demand);
    }

    fn binary(&mut self, operator: BinaryOperator, operands: [ExprRef; 2]) {
        for (operand, other) in [(operands[0], operands[1]), (operands[1], operands[0])] {
            match operator {
                // Either side may keep the other from failing.
                BinaryOperator::And | BinaryOperator::Or => {
                    self.under(Reach::Guarded, |walker| {
                        walker.visit_as(operand, Type::Bool)
                    });
                }
                BinaryOperator::Equal | BinaryOperator::NotEqual => {
                    self.visit(operand, &self.comparison(operand, other));
                }
                _ => self.visit_as(operand, Type::Number),
            }
        }
    }

    fn comparison(&self, operand: ExprRef, other: ExprRef) -> Demand {
        let hint = |ty| {
            Demand::default().needing(Form::Typed(ty, None), Reach::Tolerated, self.site(operand))
        };
        match self.module.expr(other) {
            Expr::Null => Demand::default(),
            Expr::Bool(_) => hint(Type::Bool),
            Expr::Number(_) => hint(Type::Number),
            Expr::String(_) | Expr::Template(_) => hint(Type::String),
            Expr::Tuple(items) if items.is_empty() => Demand::counted(),
            Expr::Object(items) if items.is_empty() => Demand::counted(),
            _ => Demand::whole(),
        }
    }

    fn template(&mut self, at: ExprRef, parts: &[TemplatePart]) {
        for part in parts {
            match part {
                TemplatePart::Text(_) => {}
                TemplatePart::Interpolation(inner) => self.visit_primitive(at.with(*inner)),
                TemplatePart::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    self.visit_as(at.with(*condition), Type::Bool);
                    self.under(Reach::Guarded, |walker| {
                        walker.template(at, then);
                        walker.template(at, otherwise);
                    });
                }
                TemplatePart::For { head, body } => {
                    self.looping(at, head, |walker| walker.template(at, body))
                }
            }
        }
    }

    fn for_expression(&mut self, at: ExprRef, each: &For, demand: &Demand) {
        let mut result = demand.any_part(self.budget);
        if each.groups {
            result = result.any_part(self.budget);
        }
        let body = |walker: &mut Self| {
            if let Some(key) = each.key {
                walker.visit_primitive(at.with(key));
            }
            walker.visit(at.with(each.value), &result);
        };
        self.looping(at, &each.head, |walker| match each.filter {
            Some(filter) => {
                walker.visit_as(at.with(filter), Type::Bool);
                walker.under(Reach::Guarded, body);
            }
            None => body(walker),
        });
    }

    fn looping(&mut self, at: ExprRef, head: &Loop, body: impl FnOnce(&mut Self)) {
        let names: Vec<&SmolStr> = head
            .key
            .iter()
            .chain([&head.value])
            .map(|name| &name.text)
            .collect();
        let element = self.for_each(&names, body);
        let collection = at.with(head.collection);
        let demand = Demand::of_elements(element).needing(
            Form::Collection,
            Reach::Sure,
            self.site(collection),
        );
        self.visit(collection, &demand);
    }

    fn object(&mut self, at: ExprRef, items: &[ObjectItem], demand: &Demand) {
        let module = self.module;
        let name_of = |key: ExprId| match module.expr(at.with(key)) {
            Expr::Key(name) | Expr::String(name) => Some(name),
            _ => None,
        };
        let mut unset = None;
        for item in items {
            let (key, value) = (at.with(item.key), at.with(item.value));
            let Some(name) = name_of(item.key) else {
                self.visit_primitive(key);
                self.visit(value, &demand.any_part(self.budget));
                continue;
            };
            if demand.never_reads(name) && *module.expr(value) != Expr::Null {
                let unset = unset.get_or_insert_with(|| {
                    let mut unset = demand
                        .attributes
                        .keys()
                        .map(SmolStr::as_str)
                        .collect::<BTreeSet<_>>();
                    for written in items.iter().filter_map(|item| name_of(item.key)) {
                        unset.remove(written.as_str());
                    }
                    unset
                });
                self.note_unread_key([key, value], name, demand, unset);
            }
            if !matches!(
                module.expr(value),
                Expr::Bool(_) | Expr::Number(_) | Expr::String(_)
            ) {
                self.visit(value, &demand.attribute(name, self.budget));
            }
        }
    }

    /// Handing over a larger object than is needed is an idiom, so a key counts only where it is written for this call,
    /// or looks like a slip. `unset` are the keys that the module reads and the object lacks.
    fn note_unread_key(
        &mut self,
        [key, value]: [ExprRef; 2],
        name: &SmolStr,
        demand: &Demand,
        unset: &BTreeSet<&str>,
    ) {
        let Some(reader) = &demand.reader else { return };
        let unset_names = || unset.iter().copied();
        let suggestion = self.suggester.closest(name, unset_names());
        let renamed = || with_same_words(name, unset_names());
        let suggestion = suggestion.or_else(|| (!self.suggester.is_spent()).then(renamed)?);
        // `_note` and `$schema` are not meant for the module.
        if name.starts_with(['_', '$']) || suggestion.is_none() && !self.is_in_argument {
            return;
        }
        // A setting that is written out may be an option under a wrong name. A reference is more often left-over wiring.
        let may_be_misnamed = !unset.is_empty() && constant(self.module, value).is_some();
        let evidence = if suggestion.is_some() || may_be_misnamed {
            Evidence::ChangesData
        } else {
            Evidence::MayBeIntended
        };
        let misuse = Misuse::UnreadKey {
            name: name.clone(),
            suggestion: suggestion.map(SmolStr::new),
            variable: (**reader).clone(),
        };
        self.events.push(Event::new(
            self.site(key),
            Problem::Misuse(misuse),
            evidence,
        ));
    }
}

/// The one long name that ends in all but the first word of `name`, as when an option is
/// renamed.
fn with_same_words<'n>(name: &str, candidates: impl Iterator<Item = &'n str>) -> Option<&'n str> {
    const MIN_SHARED_WORDS: usize = 3;
    let needed = MIN_SHARED_WORDS.max(name.split('_').count() - 1);
    let mut alike = candidates.filter(|candidate| {
        let endings = name.rsplit('_').zip(candidate.rsplit('_'));
        endings.take_while(|(own, other)| own == other).count() >= needed
    });
    alike.next().filter(|_| alike.next().is_none())
}
