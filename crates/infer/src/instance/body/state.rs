//! Data sources that read another root's state, typed with that root's outputs.

use smallvec::SmallVec;
use tflint_module::{
    Argument, ExprRef, Resource, ResourceId, StateReaderKind, StateSettings, TextPattern, closest,
};
use tflint_types::{Field, Presence, Reason, Value, join};

use crate::analysis::Analysis;
use crate::eval::Evaluator;
use crate::event::Evidence;
use crate::instance::Validity;
use crate::instance::repetition::gather;
use crate::problem::Problem;
use crate::program::StateRead;
use crate::site::{ModuleId, Site, origin_of};

impl<'a, 'p: 'a> Evaluator<'a, 'p> {
    /// `None` unless the resource may read the state of a root in the program.
    pub(super) fn state_reader(&mut self, id: ResourceId) -> Option<Value> {
        let resource = &self.module[id];
        let read = self.run.program.state_read(self.id, resource)?;
        self.run.limit_reuse(Validity::UntilEdit);
        let mut made: SmallVec<[_; 1]> = SmallVec::new();
        let rounds = self.resource_rounds(id);
        self.for_each_round(rounds, |this, round| {
            this.enter_instance(resource.repetition, &round);
            let attributes = this.state_attributes(resource, read);
            made.push((round, with_fields(this.instance_of(id), attributes)));
        });
        Some(gather(
            resource.repetition,
            self.repetition_value(id),
            &made,
        ))
    }

    fn state_attributes(&mut self, resource: &Resource, read: &StateRead) -> Vec<Field> {
        let known = self.known_settings(resource, read.link.kind);
        let producer = read
            .link
            .producer(known)
            .and_then(|index| read.producers[index]);
        let Some((producer, analysis)) =
            producer.and_then(|id| Some((id, self.run.program.evaluated(id)?)))
        else {
            return Vec::new();
        };
        let Some(stored) = analysis.stored_outputs.as_ref().and_then(Value::as_mapping) else {
            return Vec::new();
        };
        let origin = resource
            .arguments
            .first()
            .map(|first| origin_of(self.id, first.value));
        let object = |fields: Vec<Field>| {
            Value::open_object(fields, stored.rest.clone()).made_at(origin.unwrap_or_default())
        };
        match read.link.kind {
            StateReaderKind::RemoteState => {
                let outputs = self.with_defaults(resource, producer, stored.fields.clone());
                outputs
                    .map(|fields| Field::declared("outputs", object(fields)))
                    .into_iter()
                    .collect()
            }
            // The values travel as JSON, so only their names can be relied on.
            StateReaderKind::TfeOutputs => {
                let all = stored
                    .fields
                    .iter()
                    .map(|field| field.with_value(unknown().revealing(&field.value)));
                let open = all
                    .clone()
                    .filter(|field| !is_sensitive(analysis, &field.name));
                vec![
                    Field::declared("nonsensitive_values", object(open.collect())),
                    Field::declared("values", object(all.collect())),
                ]
            }
        }
    }

    fn known_settings(&mut self, resource: &Resource, kind: StateReaderKind) -> StateSettings {
        let mut known = StateSettings::new();
        for argument in &resource.arguments {
            let whole = self.evaluate_quietly(argument.value);
            for (setting, path) in kind.settings() {
                let mut value = Some(&whole).filter(|_| path[0] == argument.name);
                for name in &path[1..] {
                    value = value.and_then(|value| Some(&value.as_mapping()?.field(name)?.value));
                }
                if let Some(text) = value.and_then(Value::as_str) {
                    known.insert(setting, TextPattern::literal(text));
                }
            }
        }
        known
    }

    /// `defaults` fills in the outputs that are absent. `None` if we cannot tell which it has.
    fn with_defaults(
        &mut self,
        resource: &Resource,
        producer: ModuleId,
        mut fields: Vec<Field>,
    ) -> Option<Vec<Field>> {
        let Some(argument) = resource
            .arguments
            .iter()
            .find(|argument| argument.name == "defaults")
        else {
            return Some(fields);
        };
        let defaults = self.evaluate_quietly(argument.value);
        if defaults.is_null() {
            return Some(fields);
        }
        for default in &defaults
            .as_mapping()
            .filter(|defaults| defaults.rest.is_none())?
            .fields
        {
            match fields.iter_mut().find(|field| field.name == default.name) {
                Some(field) if field.is_sure() => {}
                Some(field) => {
                    *field = Field::new(field.name.clone(), join(&field.value, &default.value))
                }
                None => {
                    self.note_unused_default(argument, default, producer);
                    // The state may be older than the code, and still have it.
                    fields.push(Field::new(
                        default.name.clone(),
                        unknown().revealing(&default.value),
                    ));
                }
            }
        }
        Some(fields)
    }

    fn note_unused_default(&mut self, defaults: &Argument, default: &Field, producer: ModuleId) {
        let module = self.run.program.module(producer);
        if module.has_unread_declarations || module.output_id(&default.name).is_some() {
            return;
        }
        let outputs = module.outputs.iter().map(|output| output.name.as_str());
        let suggestion = closest(&default.name, outputs).map(Into::into);
        let evidence = match suggestion {
            Some(_) => Evidence::NeverWorks,
            None => Evidence::MayBeIntended,
        };
        let key = Site::of_origin(default.origin).filter(|site| site.module == self.id);
        let problem = Problem::StateDefault {
            name: default.name.clone(),
            producer,
            suggestion,
        };
        self.raise_at(
            key.map_or(defaults.value.into(), |site| site.anchor),
            problem,
            evidence,
        );
    }

    /// The argument's own node reports what is wrong with it.
    fn evaluate_quietly(&mut self, expr: ExprRef) -> Value {
        let before = self.raised.len();
        let value = self.evaluate(expr);
        self.raised.truncate(before);
        value
    }
}

/// A heavier output is not looked into.
const MAX_STORED_WEIGHT: u32 = 4096;

/// A root's outputs as its state has them: applied, no longer sensitive, and without those that are null.
pub(crate) fn as_stored(outputs: &Value) -> Value {
    let Some(outputs) = outputs.as_mapping() else {
        return unknown();
    };
    let mut fields = Vec::new();
    for output in outputs
        .fields
        .iter()
        .filter(|output| !output.value.is_null())
    {
        let value = match output.value.weight() <= MAX_STORED_WEIGHT {
            true => applied(&output.value.unmarked()),
            false => unknown().revealing(&output.value),
        };
        // No field counts as declared: a state may lag, so probing it with `try` is no slip.
        fields.push(Field {
            presence: if value.may_be_null() {
                Presence::Maybe
            } else {
                Presence::Written
            },
            ..output.with_value(value)
        });
    }
    Value::open_object(fields, outputs.rest.clone())
}

fn applied(value: &Value) -> Value {
    let mut value = value.map_parts(applied);
    value.after_apply = None;
    value.changed_by = Default::default();
    value
}

fn is_sensitive(producer: &Analysis, output: &str) -> bool {
    let module = &producer.module;
    module
        .output_id(output)
        .is_some_and(|id| module[id].sensitive)
}

fn unknown() -> Value {
    Value::unknown(Reason::Computed)
}

fn with_fields(instance: Value, mut fields: Vec<Field>) -> Value {
    let Some(mapping) = instance.as_mapping().filter(|_| !fields.is_empty()) else {
        return instance;
    };
    let replaced: Vec<_> = fields.iter().map(|field| field.name.clone()).collect();
    fields.extend(
        mapping
            .fields
            .iter()
            .filter(|field| !replaced.contains(&field.name))
            .cloned(),
    );
    Value::open_object(fields, mapping.rest.clone())
}
