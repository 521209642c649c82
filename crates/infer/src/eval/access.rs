//! Attributes, indexes and splats.

use smallvec::SmallVec;
use smol_str::SmolStr;
use tflint_module::closest;
use tflint_parser::{Expr, ExprId};
use tflint_types::{
    AfterApply, Mapping, MappingKinds, Marks, Presence, Reason, Rest, Sequence, SequenceKinds,
    Shape, Type, Value, convert, join_all,
};

use super::{Evaluator, Reach, after_apply};
use crate::event::{Circumstance, Evidence, ObserverKind};
use crate::graph::Node;
use crate::problem::{Fault, IndexFault, Problem, Role};

/// The name under which a splat's element is in scope. No identifier is spelt so.
pub(super) const SPLAT_ITEM: &str = "*";

impl Evaluator<'_, '_> {
    pub(super) fn attribute(&mut self, id: ExprId, base_id: ExprId, name: &SmolStr) -> Value {
        if let Some(value) = self.attribute_in_place(base_id, name) {
            return value;
        }
        let base = self.eval(base_id);
        let unknown = base.unknown_at_plan().cloned();
        self.read_part(unknown, |this| this.attribute_of(id, base_id, base, name))
    }

    /// `unknown` is set if a plan does not know the base or the key, and so reads nothing.
    fn read_part(
        &mut self,
        unknown: Option<AfterApply>,
        read: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let start = self.checkpoint();
        let part = read(self);
        let Some(unknown) = unknown else {
            return part;
        };
        self.postpone_risks(start);
        let unknown = unknown.part(&part);
        part.with_after_apply(unknown)
    }

    fn attribute_of(&mut self, id: ExprId, base_id: ExprId, base: Value, name: &SmolStr) -> Value {
        if let Some(result) = self.unreadable(base_id, &base) {
            return result;
        }
        let Some(mapping) = base.members().iter().find_map(Value::as_mapping) else {
            return self.fail(
                id,
                Problem::Attribute {
                    base,
                    name: name.clone(),
                },
            );
        };
        if let Some(field) = mapping.field(name) {
            self.risk_if(!field.is_sure());
            return field.value.clone().marked_like(&base).made_at(base.origin);
        }
        if is_lacking_in_schema(mapping, name) {
            return self.fail_with(
                id,
                Problem::Attribute {
                    base,
                    name: name.clone(),
                },
                Evidence::FailsWithKnownSchema,
            );
        }
        if self.skips_the_key(base_id, mapping, name) {
            let evidence = Evidence::FailsSometimes(Circumstance::NoSuchKey);
            return self.fail_with(
                id,
                Problem::Attribute {
                    base,
                    name: name.clone(),
                },
                evidence,
            );
        }
        self.risks += 1;
        match &mapping.rest {
            Some(rest) => rest.value.clone().marked_like(&base).made_at(base.origin),
            None => self.fail(
                id,
                Problem::Attribute {
                    base,
                    name: name.clone(),
                },
            ),
        }
    }

    /// Whether `name` is an attribute of the elements, read from the whole map as in `map[*].name` or `module.each.name`.
    fn skips_the_key(&self, base_id: ExprId, mapping: &Mapping, name: &str) -> bool {
        let Some(element) = mapping
            .rest
            .as_ref()
            .and_then(|rest| rest.value.as_mapping())
        else {
            return false;
        };
        let is_declared = element
            .field(name)
            .is_some_and(|field| field.presence == Presence::Declared);
        let splat_base = || match self.tree().expr(base_id) {
            Expr::SplatItem => self.splat_base,
            _ => None,
        };
        match (self.referenced_node(base_id), splat_base()) {
            (Some(Node::Call(_)), _) => is_declared,
            (_, Some(base)) => {
                is_declared
                    || matches!(
                        self.referenced_node(base),
                        Some(Node::Resource(_) | Node::Call(_))
                    )
            }
            _ => false,
        }
    }

    /// The result of reading from `base`, if that does not depend on what is read.
    fn unreadable(&mut self, base_id: ExprId, base: &Value) -> Option<Value> {
        self.risk_if(base.may_be_null() || base.class().is_none());
        match base.shape {
            _ if base.holds_failure() => Some(Value::failed()),
            Shape::Unknown(reason) => Some(Value::unknown(reason).marked_like(base)),
            Shape::Null(_) => Some(self.fail(
                base_id,
                Problem::Unfit {
                    role: Role::Container,
                    value: base.clone(),
                    fault: Fault::Null,
                },
            )),
            _ => None,
        }
    }

    fn entry(&mut self, mapping: &Mapping, name: &str) -> Option<Value> {
        let field = mapping.field(name);
        self.risk_if(!field.is_some_and(|field| field.is_sure()));
        field
            .map(|field| &field.value)
            .or(mapping.rest.as_ref().map(|rest| &rest.value))
            .cloned()
    }

    pub(super) fn index(&mut self, id: ExprId, base_id: ExprId, key_id: ExprId) -> Value {
        let base = self.eval(base_id);
        let key = self.eval(key_id);
        let unknown = base.unknown_at_plan().or(key.unknown_at_plan()).cloned();
        self.read_part(unknown, |this| {
            this.index_of(id, (base_id, base), (key_id, key))
        })
    }

    fn index_of(
        &mut self,
        id: ExprId,
        (base_id, base): (ExprId, Value),
        (key_id, key): (ExprId, Value),
    ) -> Value {
        if key.holds_failure() {
            return Value::failed();
        }
        if key.is_null() && !base.holds_failure() && !base.is_null() {
            return self.fail(
                key_id,
                Problem::Unfit {
                    role: Role::Key,
                    value: key,
                    fault: Fault::Null,
                },
            );
        }
        if let Some(result) = self.unreadable(base_id, &base) {
            return result.revealing(&key);
        }
        self.risk_if(key.may_be_null());
        let key = key.not_null();
        let mut fault = IndexFault::NotIndexable;
        let mut found: SmallVec<[Value; 2]> = SmallVec::new();
        for member in base.members() {
            let result = match &member.shape {
                Shape::Sequence(sequence) => self.nth(sequence, &key),
                Shape::Mapping(mapping) => self.keyed(mapping, &key),
                _ => continue,
            };
            result.map_or_else(|it| fault = it, |value| found.push(value));
        }
        if base.changed_by.is_some() && key.is_wholly_known() {
            self.observe_whole(id, &base, ObserverKind::Position);
        }
        // Terraform drops the marks of a key into an object.
        let may_be_object = base
            .members()
            .iter()
            .filter_map(Value::as_mapping)
            .any(|mapping| mapping.kinds != MappingKinds::MAP);
        let key_marks = if may_be_object {
            Marks::empty()
        } else {
            key.marks.inherited()
        };
        match join_all(&found) {
            Some(value) => value
                .marked_like(&base)
                .revealing(&key)
                .with_marks(key_marks)
                .made_at(base.origin),
            None => self.fail(id, Problem::Index { base, key, fault }),
        }
    }

    fn nth(&mut self, sequence: &Sequence, key: &Value) -> Result<Value, IndexFault> {
        if sequence.kinds == SequenceKinds::SET {
            return Err(IndexFault::Set);
        }
        let key = convert(key, &Type::Number).map_err(|_| IndexFault::KeyType)?;
        let Some(number) = key.as_number() else {
            self.risks += 1;
            return Ok(sequence
                .element()
                .cloned()
                .unwrap_or_else(|| Value::unknown(Reason::Computed)));
        };
        let index = number
            .to_i64()
            .and_then(|it| usize::try_from(it).ok())
            .ok_or(IndexFault::OutOfRange)?;
        self.risk_if(index >= sequence.min_len() || sequence.kinds.contains(SequenceKinds::SET));
        sequence
            .items
            .get(index)
            .or(sequence.rest.as_ref().map(|rest| &rest.value))
            .cloned()
            .ok_or(IndexFault::OutOfRange)
    }

    fn keyed(&mut self, mapping: &Mapping, key: &Value) -> Result<Value, IndexFault> {
        let key = convert(key, &Type::String).map_err(|_| IndexFault::KeyType)?;
        match key.as_str() {
            Some(name) => self.entry(mapping, name).ok_or(IndexFault::NoSuchKey),
            None => {
                self.risks += 1;
                Ok(mapping
                    .element()
                    .cloned()
                    .unwrap_or_else(|| Value::unknown(Reason::Computed)))
            }
        }
    }

    pub(super) fn splat(&mut self, base_id: ExprId, each: ExprId) -> Value {
        let base = self.eval(base_id);
        // A map is not gone through, but wrapped as one element.
        let outer = std::mem::replace(&mut self.splat_base, base.as_mapping().map(|_| base_id));
        let unknown = base
            .unknown_at_plan()
            .and_then(|unknown| after_apply::splat(&base, unknown));
        let start = self.checkpoint();
        let result = self.splat_value(base_id, base, each);
        self.splat_base = outer;
        let Some(unknown) = unknown else {
            return result;
        };
        self.postpone_risks(start);
        result.with_after_apply(unknown)
    }

    fn splat_value(&mut self, base_id: ExprId, base: Value, each: ExprId) -> Value {
        let result = match &base.shape {
            _ if base.holds_failure() => Value::failed(),
            Shape::Null(ty)
                if base.class() == Some(tflint_types::Class::Sequence) && !ty.has_unknown() =>
            {
                return self.fail(
                    base_id,
                    Problem::Unfit {
                        role: Role::Splat,
                        value: base,
                        fault: Fault::Null,
                    },
                );
            }
            Shape::Null(ty) => {
                self.risk_if(ty.has_unknown());
                Value::tuple(Vec::new())
            }
            Shape::Sequence(sequence) if base.nullness != tflint_types::Nullness::Untyped => {
                self.risk_if(base.may_be_null());
                self.splat_sequence(sequence, sequence.kinds, each)
            }
            Shape::Sequence(_) | Shape::Union(_) | Shape::Unknown(_) => {
                self.risks += 1;
                let elements = base
                    .members()
                    .iter()
                    .filter_map(|it| it.as_sequence().map_or(Some(it), Sequence::element));
                let element =
                    join_all(elements).unwrap_or_else(|| Value::unknown(Reason::Computed));
                let element = if base.is_unknown() {
                    element.with_nullness(tflint_types::Nullness::Untyped)
                } else {
                    element
                };
                let value = self.splat_step(&element, each, Reach::PerElement);
                let kinds = SequenceKinds::TUPLE | SequenceKinds::LIST;
                Sequence::shape(
                    kinds,
                    Type::Unknown,
                    Vec::new(),
                    Some(Rest::any_number_of(value)),
                )
                .into()
            }
            _ if base.may_be_null() => {
                let value = self.splat_step(&base.clone().not_null(), each, Reach::PerElement);
                Value::open_tuple(Vec::new(), Some(Rest::any_number_of(value)))
            }
            _ => Value::tuple(vec![self.splat_step(&base, each, Reach::Sure)]),
        };
        if result.holds_failure() {
            Value::failed()
        } else {
            result.marked_like(&base)
        }
    }

    fn splat_step(&mut self, element: &Value, each: ExprId, reach: Reach) -> Value {
        self.scope
            .push((SmolStr::new_inline(SPLAT_ITEM), element.clone()));
        let attempt = self.attempt(|it| it.eval(each));
        self.scope.pop();
        self.accept(attempt, reach)
    }

    fn splat_sequence(&mut self, sequence: &Sequence, kinds: SequenceKinds, each: ExprId) -> Value {
        let kinds = if kinds.contains(SequenceKinds::SET) {
            (kinds - SequenceKinds::SET) | SequenceKinds::LIST
        } else {
            kinds
        };
        let is_unrolled = sequence.items.len() <= 1 || self.run.has_fuel();
        let mut items = Vec::new();
        for item in sequence.items.iter().filter(|_| is_unrolled) {
            let value = self.splat_step(item, each, Reach::Sure);
            if value.holds_failure() {
                return value;
            }
            items.push(value);
        }
        let rest = if is_unrolled {
            sequence.rest.clone()
        } else {
            sequence.as_rest()
        };
        let reach = |rest: &Rest| {
            if rest.at_least_one {
                Reach::Sure
            } else {
                Reach::PerElement
            }
        };
        let rest = rest.map(|rest| rest.map(|value| self.splat_step(value, each, reach(&rest))));
        let mut parts = items.iter().chain(rest.iter().map(|rest| &rest.value));
        let element_type = match parts.next().map(Value::ty) {
            _ if kinds != SequenceKinds::LIST => Type::Unknown,
            // An empty list of no element type gives one of no element type.
            _ if sequence.element_type == Type::Unknown => Type::Unknown,
            Some(first) if parts.all(|part| part.ty() == first) => first,
            Some(_) => Type::Unknown,
            None if sequence.element_type == Type::Dynamic => Type::Dynamic,
            // Terraform tries the steps on the element type of an empty list.
            None => {
                let element = Value::of_type(&sequence.element_type, Reason::Computed).not_null();
                let value = self.splat_step(&element, each, Reach::Sure);
                if value.holds_failure() {
                    return value;
                }
                value.ty()
            }
        };
        Sequence::shape(kinds, element_type, items, rest).into()
    }
}

/// Another release of a provider may have attributes that ours lacks, but hardly one spelt almost like a known one.
fn is_lacking_in_schema(mapping: &Mapping, name: &str) -> bool {
    let is_declared = || {
        let mut fields = mapping.fields.iter();
        fields.all(|field| field.presence == Presence::Declared)
    };
    let names = mapping.fields.iter().map(|field| field.name.as_str());
    match mapping.rest.as_ref().map(|rest| &rest.value.shape) {
        Some(Shape::Unknown(Reason::NotInSchema)) => is_declared(),
        Some(Shape::Unknown(Reason::NoSchema)) => is_declared() && closest(name, names).is_some(),
        _ => false,
    }
}
