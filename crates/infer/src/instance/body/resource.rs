//! The nodes of a resource: its instances, its preconditions, each argument, and the rest.

use smallvec::SmallVec;
use smol_str::SmolStr;
use tflint_module::{Repetition, ResourceId, ResourceMode};
use tflint_types::{AfterApply, Reason, Shape, Value};

use super::{Holder, Nature, Nested, Schema, Written};
use crate::eval::{Element, Elements, Evaluator};
use crate::graph::ResourceArgument;
use crate::instance::conditions::both;
use crate::instance::repetition::{gather, instance_in};
use crate::providers::{ResourceSchema, kind_of};

impl<'a, 'p: 'a> Evaluator<'a, 'p> {
    pub(in crate::instance) fn resource(&mut self, id: ResourceId) -> Value {
        if let Some(reader) = self.state_reader(id) {
            return reader;
        }
        let repetition = self.module[id].repetition;
        let instance = self.instance_of(id);
        if let Repetition::Single = repetition {
            return instance;
        }
        let rounds = self.resource_rounds(id).into_iter();
        let made: SmallVec<[_; 1]> = rounds.map(|round| (round, instance.clone())).collect();
        gather(repetition, self.repetition_value(id), &made)
    }

    /// Whether every instance passes them.
    pub(in crate::instance) fn preconditions(&mut self, id: ResourceId) -> Value {
        let resource = &self.module[id];
        let mut verdict = Some(true);
        let rounds = self.resource_rounds(id);
        self.for_each_round(rounds, |this, round| {
            this.enter_instance(resource.repetition, &round);
            verdict = both(verdict, this.conditions(&resource.preconditions));
        });
        Shape::Bool(verdict).into()
    }

    /// Has a value only if the argument is read back: one for all instances, or a tuple with one for each.
    pub(in crate::instance) fn resource_argument(
        &mut self,
        id: ResourceId,
        argument: ResourceArgument,
    ) -> Option<Value> {
        let resource = &self.module[id];
        // Neither the preconditions nor, for most arguments, the instances are operands. So
        // silence that is due to them says nothing about another evaluation.
        if self.fails_preconditions(id) {
            self.run.mark_uncacheable();
            return None;
        }
        let reads_instance = self.graph.reads_instance(self.node);
        let rounds = match reads_instance {
            true => self.resource_rounds(id),
            false => {
                Elements::from_iter(self.any_round(resource.repetition, self.repetition_value(id)))
            }
        };
        if rounds.is_empty() && !reads_instance {
            self.run.mark_uncacheable();
        }
        let is_kept = self.graph.read_back.is_kept(self.node);
        let mut values = Vec::new();
        self.for_each_round(rounds, |this, round| {
            if reads_instance {
                this.enter_instance(resource.repetition, &round);
            }
            let value = this.argument_value(id, argument);
            if is_kept {
                values.push(value.without_changes());
            }
        });
        match reads_instance {
            true => is_kept.then(|| Value::tuple(values)),
            false => values.pop(),
        }
    }

    /// Of a data source's argument, all that matters is whether and where a plan does not know it.
    fn argument_value(&mut self, id: ResourceId, argument: ResourceArgument) -> Value {
        let resource = &self.module[id];
        let schema = self.schema_of(id);
        let unknown = match argument {
            ResourceArgument::Attribute(index) => {
                let written = Written::of(&resource.arguments[index as usize]);
                let value = self.argument(written, schema);
                if resource.mode != ResourceMode::Data {
                    return value;
                }
                value
                    .holds_unknown_at_plan()
                    .then(|| self.origin(written.value.id))
            }
            ResourceArgument::Block(index) => {
                self.nested(Nested::of(&resource.blocks[index as usize]), schema)
            }
        };
        let Some(origin) = unknown else {
            return Value::bare_null();
        };
        let marker = Value::unknown(Reason::Computed).made_at(origin);
        let unknown = AfterApply::computed(&marker);
        marker.with_after_apply(unknown)
    }

    pub(in crate::instance) fn resource_body(&mut self, id: ResourceId) {
        let resource = &self.module[id];
        let schema = self.schema_of(id);
        if schema.is_none() && self.checks_names() {
            self.check_type_name(resource);
        }
        let arguments = resource.arguments.iter().map(Written::of);
        let blocks = resource.blocks.iter().map(Nested::of);
        self.check_names(resource.declaration.header(), arguments, blocks, schema);

        let uses_self = !resource.postconditions.is_empty() || !resource.provisioning.is_empty();
        if !uses_self || self.fails_preconditions(id) {
            return;
        }
        let rounds = self.resource_rounds(id);
        self.for_each_round(rounds, |this, round| {
            this.enter_instance(resource.repetition, &round);
            let instance = this.own_instance(id, &round);
            this.scope.push((SmolStr::new_inline("self"), instance));
            this.conditions(&resource.postconditions);
            for provisioning in &resource.provisioning {
                this.provisioning(provisioning);
            }
        });
    }

    pub(super) fn schema_of(&self, id: ResourceId) -> Option<Schema<'a>> {
        let ResourceSchema { block, choice } = self.graph.schemas[id.index()].as_ref()?;
        Some(Schema {
            block,
            choice,
            holder: Holder::Resource(kind_of(&self.module[id])),
            owner: &self.module[id].type_name,
            nature: Nature::Block,
        })
    }

    /// What `self` is. Only postconditions see the arguments.
    fn own_instance(&self, id: ResourceId, round: &Element) -> Value {
        let resource = &self.module[id];
        let all = self.values[self.graph.configured(id).index()]
            .as_ref()
            .filter(|_| !resource.postconditions.is_empty());
        let own = all.and_then(|all| instance_in(all, resource.repetition, round));
        own.cloned().unwrap_or_else(|| self.instance_of(id))
    }

    pub(super) fn repetition_value(&self, id: ResourceId) -> Option<&'a Value> {
        self.values[self.graph.repetition(id).index()].as_ref()
    }

    pub(super) fn resource_rounds(&mut self, id: ResourceId) -> Elements {
        self.rounds(self.module[id].repetition, self.repetition_value(id))
    }

    fn fails_preconditions(&self, id: ResourceId) -> bool {
        let Some(node) = self.graph.preconditions(id) else {
            return false;
        };
        self.values[node.index()].as_ref().and_then(Value::as_bool) == Some(false)
    }
}
