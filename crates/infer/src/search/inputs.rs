//! A module's inputs as the search sees them: each with a few telling values.

use std::ops::Range;

use tflint_module::VariableId;
use tflint_types::{Attribute, Number, Origin, Requirement, Type, Value, convert, equals};

use super::forwarded::Forwarded;
use super::hints::Hint;
use super::tag::{InputId, Relation, Tag};
use crate::analysis::Analysis;
use crate::severity::is_placeholder;

/// No more literals than this are tried for one input.
const MAX_LITERALS: usize = 48;

/// A variable, or an attribute or the elements of one. All elements of a collection are alike.
pub(super) struct Input<'a> {
    pub variable: VariableId,
    pub parent: Option<InputId>,
    pub children: Range<u32>,
    /// For an untyped variable, the type that its default suggests.
    pub ty: &'a Type,
    pub attribute: Option<&'a Attribute>,
    /// What it holds unless someone sets it.
    pub default: Option<Value>,
    /// Leaving the attribute out gives that default.
    pub is_default_implied: bool,
    pub can_be_null: bool,
    pub is_null_tested: bool,
    pub is_compared: bool,
    /// Some value of it is treated specially, be it only the default.
    is_singled_out: bool,
    is_length_tested: bool,
    /// Its length is compared with more than zero.
    pub is_length_counted: bool,
    literals: Vec<Value>,
}

/// What the search has settled about an input.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Choice {
    #[default]
    Open,
    /// Not null, and otherwise open.
    Present,
    Null,
    Default,
    Literal(Value),
    /// A value that the module does not mention.
    Invented,
    Length(u8),
}

impl Choice {
    pub fn is_identical_to(&self, other: &Choice) -> bool {
        match (self, other) {
            (Choice::Literal(own), Choice::Literal(other)) => own.is_identical_to(other),
            _ => self == other,
        }
    }
}

pub(super) struct Inputs<'a> {
    /// The variables come first, in their order.
    pub all: Vec<Input<'a>>,
}

impl<'a> Inputs<'a> {
    pub fn new(analysis: &'a Analysis, forwarded: Option<Forwarded<'a>>) -> Self {
        let mut all = Vec::new();
        for variable in analysis.module.variable_ids() {
            let (declared, default) = match forwarded.filter(|it| it.variable == variable) {
                Some(forwarded) => (forwarded.ty, forwarded.default),
                None => (
                    &analysis.constraints[variable.index()],
                    analysis.default(variable),
                ),
            };
            let ty = match (declared, default) {
                (Type::Dynamic, Some(default)) if default.as_bool().is_some() => &Type::Bool,
                (Type::Dynamic, Some(default)) if default.as_str().is_some() => &Type::String,
                (declared, _) => declared,
            };
            let mut input = Input::new(variable, ty, default.cloned());
            input.can_be_null = analysis.module[variable].nullable;
            all.push(input);
        }
        let mut next = 0;
        while let Some(parent) = all.get(next) {
            let children = parent.parts(InputId(next as u32));
            let start = all.len() as u32;
            all.extend(children);
            all[next].children = start..all.len() as u32;
            next += 1;
        }
        Inputs { all }
    }

    pub fn get(&self, id: InputId) -> &Input<'a> {
        &self.all[id.index()]
    }

    /// The input, and each that it is part of.
    pub fn lineage(&self, id: InputId) -> impl Iterator<Item = InputId> {
        std::iter::successors(Some(id), |id| self.get(*id).parent)
    }

    /// The attributes that lead to it from its variable. `None` is any element.
    pub fn path(&self, id: InputId) -> Vec<Option<&str>> {
        let parts = self
            .lineage(id)
            .map(|id| self.get(id))
            .filter(|input| input.parent.is_some());
        let mut path: Vec<_> = parts
            .map(|part| Some(part.attribute?.name.as_str()))
            .collect();
        path.reverse();
        path
    }

    pub fn take_hint(&mut self, id: InputId, hint: Hint) {
        let input = &mut self.all[id.index()];
        match hint {
            Hint::NullTest => input.is_null_tested = true,
            Hint::Fragment(fragment) => {
                // It is no key of any table.
                let origin = Tag::new(id, Relation::Invented).origin();
                input.add_literal(Value { origin, ..fragment });
            }
            Hint::LengthTest(length) => {
                input.is_length_tested = true;
                input.is_length_counted |= length
                    .as_number()
                    .and_then(Number::to_i64)
                    .is_some_and(|length| length > 0);
                input.add_literal(Value::string(""));
            }
            Hint::Compared(other) => input.compare_with(other),
            Hint::ComparedIndirectly(other) if *input.ty == Type::String => {
                input.add_literal(other)
            }
            Hint::KeyOf(table) if *input.ty == Type::String => input.add_keys(&table, Origin::NONE),
            // The key is only a guess at the input, which may lack a prefix that the key has.
            Hint::KeyOfIndirectly(table) if *input.ty == Type::String => {
                input.add_keys(&table, Tag::new(id, Relation::Invented).origin());
            }
            Hint::Contains(element) if input.ty.element().is_some() => {
                let elements = input.children.start as usize;
                self.all[elements].compare_with(element);
            }
            _ => {}
        }
    }
}

impl<'a> Input<'a> {
    fn new(variable: VariableId, ty: &'a Type, default: Option<Value>) -> Self {
        Input {
            variable,
            parent: None,
            children: 0..0,
            ty,
            attribute: None,
            default,
            is_default_implied: true,
            can_be_null: true,
            is_null_tested: false,
            is_compared: false,
            is_singled_out: false,
            is_length_tested: false,
            is_length_counted: false,
            literals: Vec::new(),
        }
    }

    fn parts(&self, id: InputId) -> Vec<Input<'a>> {
        let part = |ty, default| Input {
            parent: Some(id),
            ..Input::new(self.variable, ty, default)
        };
        let Type::Object(attributes) = self.ty else {
            return self
                .ty
                .element()
                .map(|ty| part(ty, None))
                .into_iter()
                .collect();
        };
        let outer_default = self.default.as_ref().and_then(Value::as_mapping);
        let of_attribute = |attribute: &'a Attribute| {
            let inherited = outer_default.and_then(|object| object.field(&attribute.name));
            let implied = implied_value(attribute);
            let default = inherited
                .map(|field| field.value.clone())
                .or(implied.clone());
            let replaces_null = matches!(&attribute.requirement, Requirement::Defaulted(default) if !default.is_null());
            Input {
                attribute: Some(attribute),
                can_be_null: !replaces_null,
                is_default_implied: default
                    .as_ref()
                    .zip(implied.as_ref())
                    .is_some_and(|(a, b)| equals(a, b) == Some(true)),
                ..part(&attribute.ty, default)
            }
        };
        attributes.iter().map(of_attribute).collect()
    }

    fn compare_with(&mut self, other: Value) {
        self.is_compared = true;
        // Together they lie on both sides of any bound.
        if let Some(number) = other.as_number().and_then(Number::to_i64) {
            self.add_literal(Value::number(number.saturating_sub(1).max(0)));
            self.add_literal(Value::number(number.saturating_add(1)));
        }
        self.add_literal(other);
    }

    fn add_keys(&mut self, table: &Value, origin: Origin) {
        let fields = table.as_mapping().map_or(&[][..], |table| &table.fields);
        for field in fields.iter().filter(|_| !table.holds_secret()) {
            self.add_literal(Value::string(field.name.clone()).made_at(origin));
        }
    }

    fn add_literal(&mut self, literal: Value) {
        let fits = match self.ty {
            Type::String => literal.as_str().is_some(),
            Type::Dynamic => self.is_compared && literal.as_str().is_some(),
            Type::Number => literal.as_number().is_some(),
            _ => false,
        };
        self.is_singled_out |= fits;
        let is_same = |known: &Value| equals(known, &literal) == Some(true);
        let is_known = self.literals.iter().chain(&self.default).any(is_same);
        let origin = Tag::of(literal.origin).map_or(Origin::NONE, Tag::origin);
        // What was a guess is now a value that the module names.
        if origin == Origin::NONE
            && let Some(known) = self.literals.iter_mut().find(|known| is_same(known))
        {
            known.origin = origin;
        }
        if fits && !is_known && !literal.holds_secret() && self.literals.len() < MAX_LITERALS {
            self.literals
                .push(Value::from(literal.shape).made_at(origin));
        }
    }

    pub fn has_null_default(&self) -> bool {
        self.default.as_ref().is_some_and(Value::is_null)
    }

    /// A null counts where it is the default, or the module tests for one. One that is merely
    /// allowed does not.
    pub fn admits_null(&self) -> bool {
        let is_optional = self
            .attribute
            .is_some_and(|attribute| matches!(attribute.requirement, Requirement::Optional));
        self.can_be_null && (self.has_null_default() || self.is_null_tested || is_optional)
    }

    /// The ways to settle more about the input, with the one that keeps the default first.
    pub fn refinements(&self, current: &Choice) -> Vec<Choice> {
        match current {
            Choice::Open if self.admits_null() && self.has_null_default() => {
                vec![Choice::Null, Choice::Present]
            }
            Choice::Open if self.admits_null() => vec![Choice::Present, Choice::Null],
            Choice::Open | Choice::Present => self.values(),
            _ => Vec::new(),
        }
    }

    fn values(&self) -> Vec<Choice> {
        // An object is settled attribute by attribute.
        if matches!(self.ty, Type::Object(_)) {
            return Vec::new();
        }
        let default = self.default.as_ref().filter(|default| !default.is_null());
        let mut choices = Vec::from_iter(default.map(|_| Choice::Default));
        choices.extend(self.literals.iter().cloned().map(Choice::Literal));
        match self.ty {
            Type::Bool => {
                let others = [false, true].into_iter();
                let others = others.filter(|flag| default.and_then(Value::as_bool) != Some(*flag));
                choices.extend(others.map(|flag| Choice::Literal(Value::bool(flag))));
            }
            // One value that nothing singles out is as good as another.
            Type::String | Type::Number
                if default.is_none_or(is_placeholder) || self.is_singled_out =>
            {
                choices.push(Choice::Invented)
            }
            Type::List(_) | Type::Set(_) | Type::Map(_) => {
                choices.extend([Choice::Length(1), Choice::Length(2)]);
                if self.is_length_tested && !default.is_some_and(is_placeholder) {
                    choices.push(Choice::Length(0));
                }
            }
            _ => {}
        }
        choices
    }

    /// Whether the choice rules out the default.
    pub fn is_changed_by(&self, choice: &Choice) -> bool {
        match choice {
            Choice::Open | Choice::Default => false,
            Choice::Present => self.has_null_default(),
            Choice::Null => !self.has_null_default(),
            Choice::Literal(_) | Choice::Invented | Choice::Length(_) => self.default.is_some(),
        }
    }
}

/// What the attribute holds when it is left out.
fn implied_value(attribute: &Attribute) -> Option<Value> {
    match &attribute.requirement {
        Requirement::Required => None,
        Requirement::Optional => Some(attribute.omitted()),
        Requirement::Defaulted(default) => {
            let filled = default.with_defaults(&attribute.ty);
            Some(convert(&filled, &attribute.ty).unwrap_or(filled))
        }
    }
}
