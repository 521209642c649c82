//! Converts to a list, a set or a map, whose elements must come to share one type.

use smallvec::SmallVec;

use super::{Converted, Converter, Subject, convert, is_collection};
use crate::adapt::adapt;
use crate::join::join_all;
use crate::loss::{Loss, LossKind, Path, Step};
use crate::mapping::{Field, Mapping, MappingKinds};
use crate::mismatch::{Certainty, Mismatch};
use crate::sample::{probe, step_for};
use crate::sequence::{Rest, Sequence, SequenceKinds};
use crate::ty::Type;
use crate::unify::{check_conversion, element_for, unify};
use crate::value::{Origin, Value};

/// The elements of a sequence or the values of a mapping, on their way into a collection.
struct Parts {
    known: SmallVec<[(Step, Value); 2]>,
    rest: Option<Rest>,
}

impl Parts {
    fn values(&self) -> impl Iterator<Item = &Value> {
        self.known
            .iter()
            .map(|(_, value)| value)
            .chain(self.rest.iter().map(|rest| &rest.value))
    }
}

impl Converter {
    pub(super) fn collect_sequence(
        &mut self,
        value: &Value,
        sequence: &Sequence,
        target: &Type,
    ) -> Converted {
        let known = sequence
            .items
            .iter()
            .enumerate()
            .map(|(index, item)| (Step::Index(index), item.clone()))
            .collect();
        let parts = Parts {
            known,
            rest: sequence.rest.clone(),
        };
        let (element_type, parts) = self.collect(value, parts, target)?;
        let items: Vec<Value> = parts.known.into_iter().map(|(_, item)| item).collect();
        if let Type::List(_) = target {
            return Ok(value.reshaped(Sequence::shape(
                SequenceKinds::LIST,
                element_type,
                items,
                parts.rest,
            )));
        }
        let is_watched = self.site.is_some() && sequence.kinds != SequenceKinds::SET;
        let written: Option<Vec<Value>> =
            is_watched.then(|| items.iter().map(Value::unmarked).collect());
        let set = Value::set(element_type, items, parts.rest);
        let mut result = value.reshaped(set.shape.clone()).marked_like(&set);
        result.after_apply = result.after_apply.or_else(|| set.after_apply.clone());
        if let (Some(written), Some(set)) =
            (written, set.as_sequence().filter(|set| set.rest.is_none()))
        {
            if set.items.len() < written.len() {
                self.record(LossKind::Deduplicated, value);
            } else if set.items != written {
                self.record(LossKind::Reordered, value);
                result.changed_by = self.site;
            }
        }
        Ok(result)
    }

    pub(super) fn collect_mapping(
        &mut self,
        value: &Value,
        mapping: &Mapping,
        element: &Type,
    ) -> Converted {
        // A key that may be absent and cannot convert is absent whenever the conversion succeeds.
        let can_be_there =
            |field: &Field| field.is_sure() || convert(&field.value, element).is_ok();
        if !mapping.fields.iter().all(can_be_there) {
            let fields = mapping
                .fields
                .iter()
                .filter(|field| can_be_there(field))
                .cloned()
                .collect();
            return self.convert(
                &value.reshaped(mapping.with_parts(fields, mapping.rest.clone())),
                &Type::map(element.clone()),
            );
        }
        let fields = &mapping.fields;
        let known = fields
            .iter()
            .map(|field| (step_for(&field.name), field.value.clone()))
            .collect();
        let parts = Parts {
            known,
            rest: mapping.rest.clone(),
        };
        let (element_type, parts) = self.collect(value, parts, &Type::map(element.clone()))?;
        let fields = fields
            .iter()
            .zip(parts.known)
            .map(|(field, (_, value))| field.with_value(value))
            .collect();
        Ok(value.reshaped(Mapping::shape(
            MappingKinds::MAP,
            element_type,
            fields,
            parts.rest,
        )))
    }

    /// Brings the parts of `source` to the one element type of the collection `target`.
    fn collect(
        &mut self,
        source: &Value,
        mut parts: Parts,
        target: &Type,
    ) -> Converted<(Type, Parts)> {
        let wanted = target.element().unwrap_or(&Type::Dynamic);
        // The type of a tuple or object is as large as the value, and only an `any` needs it.
        let needs_type = wanted.has_dynamic() || is_collection(source);
        let source_type = if needs_type {
            source.clone().not_null().ty()
        } else {
            Type::Unknown
        };
        if let Some(declared) = source_type.element() {
            check_conversion(declared, wanted).map_err(|it| it.under(Step::Each))?;
        }
        if parts.values().next().is_none() {
            let element = match (wanted, source_type.element()) {
                (Type::Dynamic, Some(declared)) => declared.clone(),
                (Type::Dynamic, None) if source_type.has_unknown() => Type::Unknown,
                _ => wanted.without_optional(),
            };
            return Ok((element, parts));
        }
        if !wanted.has_dynamic() {
            self.convert_parts(&mut parts, wanted)?;
            return Ok((wanted.without_optional(), parts));
        }
        match source_type {
            Type::Tuple(_) | Type::Object(_)
                if !source_type.has_unknown() || self.subject == Subject::Sample =>
            {
                self.collect_structure(&source_type, parts, target)
            }
            Type::List(declared) | Type::Set(declared) | Type::Map(declared) => {
                self.convert_parts(&mut parts, wanted)?;
                // Without elements, only a plain `any` takes the type from the source.
                let is_filled = !parts.known.is_empty()
                    || parts.rest.as_ref().is_some_and(|rest| rest.at_least_one);
                let element = match parts.values().next() {
                    _ if matches!(wanted, Type::Dynamic) => (*declared).clone(),
                    Some(first) if is_filled && parts.values().all(|it| it.ty() == first.ty()) => {
                        first.ty()
                    }
                    _ => wanted.of_any_value(),
                };
                Ok((element, parts))
            }
            _ => self.collect_uncertain(source, parts, target),
        }
    }

    /// Terraform's own steps, for a tuple or an object whose parts are all there.
    fn collect_structure(
        &mut self,
        source: &Type,
        mut parts: Parts,
        target: &Type,
    ) -> Converted<(Type, Parts)> {
        let element = element_for(source, target.element().unwrap_or(&Type::Dynamic))?;
        self.convert_parts(&mut parts, &element)?;
        let no_common_type = |parts: &Parts| {
            Mismatch::between(
                parts
                    .known
                    .iter()
                    .map(|(step, it)| (Path(vec![step.clone()]), it.ty()))
                    .collect(),
            )
        };
        // What an `any` inside the element type left open, lists unify, maps mostly do, and sets do not.
        let unifies_again = match target {
            Type::List(_) => true,
            Type::Map(_) => element.element().is_some() || matches!(element, Type::Object(_)),
            _ => false,
        };
        if unifies_again {
            let common = unify(&parts.values().map(Value::ty).collect::<Vec<_>>());
            let common = common.ok_or_else(|| no_common_type(&parts))?;
            self.convert_parts(&mut parts, &common)?;
        }
        let types: Vec<Type> = parts
            .values()
            .map(Value::ty)
            .filter(|ty| *ty != Type::Dynamic)
            .collect();
        if types.iter().any(Type::has_unknown) {
            return Ok((Type::Unknown, parts));
        }
        let element = types.first().cloned().unwrap_or(Type::Dynamic);
        if types.iter().any(|ty| *ty != element) {
            return Err(no_common_type(&parts));
        }
        self.convert_parts(&mut parts, &element)?;
        Ok((element, parts))
    }

    /// The parts or their types depend on the input: samples decide the verdict, and the result allows for all.
    fn collect_uncertain(
        &mut self,
        source: &Value,
        mut parts: Parts,
        target: &Type,
    ) -> Converted<(Type, Parts)> {
        let wanted = target.element().unwrap_or(&Type::Dynamic);
        self.convert_parts(&mut parts, wanted)?;
        let is_filled = !parts.known.is_empty()
            && source.as_mapping().is_none_or(Mapping::is_surely_filled)
            || parts.rest.as_ref().is_some_and(|rest| rest.at_least_one);
        let Some(pool) = join_all(parts.values()) else {
            return Ok((Type::Unknown, parts));
        };
        if !pool.has_exact_type() {
            let losses = self.sampled_losses(source, &parts, target)?;
            let changed_by = self.absorb(losses);
            parts
                .known
                .iter_mut()
                .for_each(|(_, value)| *value = adapt(value, &pool, changed_by));
            parts.rest = parts
                .rest
                .map(|rest| rest.map(|value| adapt(value, &pool, changed_by)));
        }
        let element = if is_filled && pool.has_exact_type() {
            pool.ty()
        } else {
            wanted.of_any_value()
        };
        Ok((element, parts))
    }

    /// What unifying the converted `parts` of `source` loses in a sample.
    fn sampled_losses(&self, source: &Value, parts: &Parts, target: &Type) -> Converted<Vec<Loss>> {
        // A sample has one element for each part, and one alone has nothing to clash with.
        if parts.values().nth(1).is_none() {
            return Ok(Vec::new());
        }
        let unify_only = target.map_parts(|_| Type::Dynamic);
        let mut values = parts.values();
        let converted = source.map_parts(|part| values.next().unwrap_or(part).clone());
        let losses = probe(&[converted.not_null()], |samples| {
            let mut sampler = Converter::sampling(self.site);
            sampler.convert(&samples[0], &unify_only)?;
            Ok(sampler.losses)
        })?;
        Ok(losses.unwrap_or_default())
    }

    /// Keeps the losses that a sample showed. Returns what to leave on the parts that may have become strings.
    pub(crate) fn absorb(&mut self, losses: Vec<Loss>) -> Origin {
        let stringifies = losses
            .iter()
            .any(|loss| matches!(loss.kind, LossKind::Stringified));
        for mut loss in losses {
            loss.path.0.splice(0..0, self.path.iter().cloned());
            self.losses.push(loss);
        }
        if stringifies { self.site } else { Origin::NONE }
    }

    fn convert_parts(&mut self, parts: &mut Parts, target: &Type) -> Converted<()> {
        for (step, value) in &mut parts.known {
            *value = self.convert_part(step.clone(), value, target)?;
        }
        if let Some(rest) = &mut parts.rest {
            let certainty = if rest.at_least_one && parts.known.is_empty() {
                Certainty::Always
            } else {
                Certainty::UnlessEmpty
            };
            rest.value = self
                .convert_part(Step::Each, &rest.value, target)
                .map_err(|it| it.at_most(certainty))?;
        }
        Ok(())
    }
}
