//! How a value and its parts are used.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;
use smol_str::SmolStr;
use tflint_types::{Class, Type, Value};

use crate::problem::VariableRef;
use crate::site::Site;

/// The default is a value that is evaluated and not looked at. Equal parts are shared.
#[derive(Clone, Debug, Default)]
pub(crate) struct Demand {
    pub(super) needs: SmallVec<[Need; 1]>,
    /// The attributes that are read by name.
    pub(super) attributes: BTreeMap<SmolStr, Arc<Demand>>,
    /// Of every element, if it is iterated or indexed by something computed.
    pub(super) element: Option<Arc<Demand>>,
    /// How surely an attribute is read from the value around it.
    pub(super) reach: Option<Reach>,
    pub(super) absence: Absence,
    /// Some read of it allows for its absence.
    pub(super) may_be_absent: bool,
    /// The whole value goes where we cannot follow: into an output, an encoder or an unknown function.
    pub(super) escapes: bool,
    /// Its number of keys is looked at, which optional attributes would change.
    pub(super) is_counted: bool,
    /// It may also be a list, at any depth, of values that are used this way.
    pub(super) is_flattened: bool,
    /// The variable of a called module whose demand this is.
    pub(super) reader: Option<Arc<VariableRef>>,
}

/// An attribute that is read by name.
pub(super) struct Read<'n> {
    pub name: &'n SmolStr,
    pub site: Site,
}

/// Something that a value must be for one use to work.
#[derive(Clone, Debug)]
pub(super) struct Need {
    pub form: Form,
    pub reach: Reach,
    pub site: Site,
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    Primitive,
    Sequence,
    Mapping,
    /// A sequence or a mapping.
    Collection,
    /// It is converted to this type, which has no `any`; by this variable, if it is a module's argument.
    Typed(Type, Option<Arc<VariableRef>>),
}

/// When a use happens, from always to never with any effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reach {
    Sure,
    /// For each instance or element of something else, of which there may be none.
    Repeated,
    /// Under a condition.
    Guarded,
    /// Another argument of `merge` may supply it, or `flatten` may find it further down.
    Merged,
    /// A failure is caught, so the use is only a hint.
    Tolerated,
}

/// What happens when an attribute is not there.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Absence {
    /// The same as when it is null.
    #[default]
    LikeNull,
    /// This constant takes its place.
    Default(Value),
    /// Something that `optional()` cannot say.
    Observed,
}

/// How many more parts of demands may be copied. A chain of locals can double them at each step.
pub(super) struct Budget(Cell<usize>);

impl Budget {
    pub fn new(parts: usize) -> Budget {
        Budget(Cell::new(parts))
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }

    fn spend(&self) -> bool {
        self.0.set(self.0.get().saturating_sub(1));
        !self.is_spent()
    }
}

impl Form {
    /// Whether some value other than null has both forms.
    pub fn overlaps(&self, other: &Form) -> bool {
        let classes = [Class::String, Class::Sequence, Class::Mapping];
        classes
            .into_iter()
            .any(|class| self.admits(class) && other.admits(class))
    }

    pub fn admits(&self, class: Class) -> bool {
        match self {
            Form::Primitive => class.is_primitive(),
            Form::Sequence => class == Class::Sequence,
            Form::Mapping => class == Class::Mapping,
            Form::Collection => !class.is_primitive(),
            Form::Typed(ty, _) if ty.is_primitive() => class.is_primitive(),
            Form::Typed(ty, _) => ty.class() == Some(class),
        }
    }

    fn is_same(&self, other: &Form) -> bool {
        match (self, other) {
            (Form::Typed(first, _), Form::Typed(second, _)) => first == second,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Demand {
    pub(super) fn whole() -> Demand {
        Demand {
            escapes: true,
            ..Demand::default()
        }
    }

    pub(super) fn counted() -> Demand {
        Demand {
            is_counted: true,
            ..Demand::default()
        }
    }

    pub(super) fn has_parts(&self) -> bool {
        !self.attributes.is_empty() || self.element.is_some()
    }

    /// Whether the module works without this attribute.
    pub(super) fn is_optional(&self) -> bool {
        self.may_be_absent || self.reach == Some(Reach::Tolerated)
    }

    /// Whether some keys are read by name and by nothing else, and this is none of them.
    pub(super) fn never_reads(&self, name: &str) -> bool {
        let is_by_name = !self.escapes && self.element.is_none() && self.types().next().is_none();
        is_by_name && !self.attributes.is_empty() && !self.attributes.contains_key(name)
    }

    pub(super) fn needing(mut self, form: Form, reach: Reach, site: Site) -> Demand {
        self.add_need(Need { form, reach, site });
        self
    }

    pub(super) fn of_elements(element: Demand) -> Demand {
        Demand {
            element: Some(Arc::new(element)),
            ..Demand::default()
        }
    }

    pub(super) fn of_attribute(name: SmolStr, mut attribute: Demand, reach: Reach) -> Demand {
        attribute.reach = Some(reach);
        Demand {
            attributes: BTreeMap::from([(name, Arc::new(attribute))]),
            ..Demand::default()
        }
    }

    fn add_need(&mut self, need: Need) {
        match self
            .needs
            .iter_mut()
            .find(|known| known.form.is_same(&need.form))
        {
            Some(known) if need.reach < known.reach => *known = need,
            Some(_) => {}
            None => self.needs.push(need),
        }
    }

    /// Adds the uses of `other`, none of them surer than `reach`.
    pub(super) fn absorb(&mut self, other: &Demand, reach: Reach, budget: &Budget) {
        if !budget.spend() {
            return;
        }
        for need in &other.needs {
            self.add_need(Need {
                reach: need.reach.max(reach),
                ..need.clone()
            });
        }
        for (name, attribute) in &other.attributes {
            match self.attributes.get_mut(name) {
                Some(own) => absorb_part(own, attribute, reach, budget),
                None => {
                    _ = self
                        .attributes
                        .insert(name.clone(), weakened_part(attribute, reach, budget))
                }
            }
        }
        match (&mut self.element, &other.element) {
            (Some(own), Some(element)) => absorb_part(own, element, reach, budget),
            (None, Some(element)) => self.element = Some(weakened_part(element, reach, budget)),
            (_, None) => {}
        }
        let other_reach = other.reach.map(|own| own.max(reach));
        self.reach = self.reach.into_iter().chain(other_reach).min();
        self.absence = match (std::mem::take(&mut self.absence), &other.absence) {
            (Absence::LikeNull, other) => other.clone(),
            (own, other) if *other == Absence::LikeNull || own == *other => own,
            _ => Absence::Observed,
        };
        self.may_be_absent |= other.may_be_absent;
        self.escapes |= other.escapes;
        self.is_counted |= other.is_counted;
        self.is_flattened |= other.is_flattened;
        if self.reader.is_none() {
            self.reader.clone_from(&other.reader);
        }
    }

    /// As [`Demand::absorb`], for the part that `reads` lead to, from the last to the first.
    pub(super) fn absorb_at(
        &mut self,
        reads: &[Read],
        other: &Demand,
        reach: Reach,
        budget: &Budget,
    ) {
        let mut part = self;
        for &Read { name, site } in reads.iter().rev() {
            let form = Form::Mapping;
            part.add_need(Need { form, reach, site });
            part = Arc::make_mut(part.attributes.entry(name.clone()).or_default());
            part.reach = Some(part.reach.map_or(reach, |own| own.min(reach)));
        }
        part.absorb(other, reach, budget);
    }

    pub(super) fn weakened(&self, reach: Reach, budget: &Budget) -> Demand {
        if reach == Reach::Sure {
            return self.clone();
        }
        let mut copy = Demand::default();
        copy.absorb(self, reach, budget);
        copy
    }

    /// Whether going through it stays within the budget. Shared parts can double at each level.
    pub(super) fn fits(&self, budget: &Budget) -> bool {
        self.is_as_weak_as(Reach::Sure, budget)
    }

    /// Whether none of its uses is surer than `reach`. False once the budget is spent.
    fn is_as_weak_as(&self, reach: Reach, budget: &Budget) -> bool {
        let mut parts = self.attributes.values().chain(&self.element);
        self.reach.is_none_or(|own| own >= reach)
            && self.needs.iter().all(|need| need.reach >= reach)
            && budget.spend()
            && parts.all(|part| part.is_as_weak_as(reach, budget))
    }

    /// The types that it is converted to.
    pub(super) fn types(&self) -> impl Iterator<Item = &Type> {
        self.needs.iter().filter_map(|need| match &need.form {
            Form::Typed(ty, _) => Some(ty),
            _ => None,
        })
    }

    /// How the attribute of that name is used.
    pub(super) fn attribute(&self, name: &str, budget: &Budget) -> Cow<'_, Demand> {
        let named = self.attributes.get(name);
        let is_only_named =
            !self.escapes && self.element.is_none() && self.types().next().is_none();
        if let Some(named) = named.filter(|_| is_only_named) {
            return Cow::Borrowed(named);
        }
        let mut part = self.inherited(budget, |ty| match ty {
            Type::Object(attributes) => attributes.named(name).map(|attribute| &attribute.ty),
            _ => ty.element(),
        });
        if let Some(named) = named {
            part.absorb(named, Reach::Sure, budget);
        }
        Cow::Owned(part)
    }

    /// How a part may be used whose key or position is not known.
    pub(super) fn any_part(&self, budget: &Budget) -> Demand {
        let mut part = self.inherited(budget, Type::element);
        for attribute in self.attributes.values() {
            part.absorb(attribute, Reach::Tolerated, budget);
        }
        if self.is_flattened {
            part.absorb(self, Reach::Merged, budget);
        }
        part.escapes |= self
            .types()
            .any(|ty| matches!(ty, Type::Object(_) | Type::Tuple(_)));
        part
    }

    /// What holds for every part. `part_of` gives its type within a type that the whole is converted to.
    fn inherited(&self, budget: &Budget, part_of: impl Fn(&Type) -> Option<&Type>) -> Demand {
        let mut part = Demand {
            escapes: self.escapes,
            ..Demand::default()
        };
        if let Some(element) = &self.element {
            part.absorb(element, Reach::Sure, budget);
        }
        for need in &self.needs {
            if let Form::Typed(ty, variable) = &need.form
                && let Some(ty) = part_of(ty)
            {
                part = part.needing(
                    Form::Typed(ty.clone(), variable.clone()),
                    need.reach,
                    need.site,
                );
            }
        }
        part
    }

    /// Parts in which no key can go unread stay shared.
    pub(super) fn set_reader(&mut self, reader: &Arc<VariableRef>) {
        self.reader = Some(reader.clone());
        let parts = self.attributes.values_mut().chain(&mut self.element);
        for part in parts.filter(|part| part.has_parts() && !part.escapes) {
            Arc::make_mut(part).set_reader(reader);
        }
    }
}

fn absorb_part(own: &mut Arc<Demand>, other: &Arc<Demand>, reach: Reach, budget: &Budget) {
    if !Arc::ptr_eq(own, other) {
        Arc::make_mut(own).absorb(other, reach, budget);
    }
}

fn weakened_part(part: &Arc<Demand>, reach: Reach, budget: &Budget) -> Arc<Demand> {
    if reach == Reach::Sure || part.is_as_weak_as(reach, budget) {
        return part.clone();
    }
    Arc::new(part.weakened(reach, budget))
}

pub(super) fn has_object(ty: &Type) -> bool {
    matches!(ty, Type::Object(_)) || ty.element().is_some_and(has_object)
}
