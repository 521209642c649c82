//! The nodes of a resource: its instances, its preconditions, each argument, and the rest.

use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;
use tflint_module::{Repetition, ResourceId};
use tflint_types::{Reason, Rest, Shape, Value};

use super::{Holder, Nature, Nested, Schema, Written};
use crate::eval::{Elements, Evaluator};
use crate::graph::ResourceArgument;
use crate::instance::conditions::both;
use crate::instance::repetition::gather;
use crate::providers::{ResourceSchema, Trust, kind_of};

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

    pub(in crate::instance) fn resource_argument(
        &mut self,
        id: ResourceId,
        argument: ResourceArgument,
    ) {
        let resource = &self.module[id];
        let schema = self.schema_of(id);
        let evaluate = |this: &mut Self| match argument {
            ResourceArgument::Attribute(index) => {
                this.argument(Written::of(&resource.arguments[index as usize]), schema);
            }
            ResourceArgument::Block(index) => {
                this.nested(Nested::of(&resource.blocks[index as usize]), schema);
            }
        };
        // Neither the preconditions nor, for most arguments, the instances are operands. So
        // silence that is due to them says nothing about another evaluation.
        if self.fails_preconditions(id) {
            return self.run.mark_uncacheable();
        }
        if self.graph.reads_instance(self.node) {
            let rounds = self.resource_rounds(id);
            return self.for_each_round(rounds, |this, round| {
                this.enter_instance(resource.repetition, &round);
                evaluate(this);
            });
        }
        match self.any_round(resource.repetition, self.repetition_value(id)) {
            Some(round) => self.for_each_round(smallvec![round], |this, _| evaluate(this)),
            None => self.run.mark_uncacheable(),
        }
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
            let instance = this.instance_of(id);
            this.scope.push((SmolStr::new_inline("self"), instance));
            this.conditions(&resource.postconditions);
            for provisioning in &resource.provisioning {
                this.provisioning(provisioning);
            }
        });
    }

    fn schema_of(&self, id: ResourceId) -> Option<Schema<'a>> {
        let ResourceSchema { block, choice } = self.graph.schemas[id.index()].as_ref()?;
        Some(Schema {
            block,
            choice,
            holder: Holder::Resource(kind_of(&self.module[id])),
            owner: &self.module[id].type_name,
            nature: Nature::Block,
        })
    }

    pub(super) fn instance_of(&self, id: ResourceId) -> Value {
        match self.schema_of(id) {
            Some(schema) if schema.choice.trust == Trust::Exact => schema.block.value().clone(),
            Some(schema) => schema.block.open_value().clone(),
            None => {
                let attributes = Rest::any_number_of(Value::unknown(Reason::NoSchema));
                Value::open_object(Vec::new(), Some(attributes))
            }
        }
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
