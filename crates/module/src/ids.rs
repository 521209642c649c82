//! Typed indexes into a module's lists of declarations.

use std::ops::Index;

use smol_str::SmolStr;

use crate::model::{
    Argument, Call, Module, Output, ProviderConfig, Resource, ResourceMode, Variable,
};

macro_rules! declaration_id {
    ($id:ident, $declaration:ty, $list:ident, $all:ident) => {
        #[doc = concat!("A place in [`Module::", stringify!($list), "`].")]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(u32);

        impl $id {
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl Index<$id> for Module {
            type Output = $declaration;

            fn index(&self, id: $id) -> &$declaration {
                &self.$list[id.index()]
            }
        }

        impl Module {
            pub fn $all(&self) -> impl DoubleEndedIterator<Item = $id> + Clone + use<> {
                (0..self.$list.len() as u32).map($id)
            }
        }
    };
}

declaration_id!(VariableId, Variable, variables, variable_ids);
declaration_id!(LocalId, Argument, locals, local_ids);
declaration_id!(OutputId, Output, outputs, output_ids);
declaration_id!(ResourceId, Resource, resources, resource_ids);
declaration_id!(CallId, Call, calls, call_ids);
declaration_id!(ProviderId, ProviderConfig, providers, provider_ids);

impl Module {
    pub fn variable_id(&self, name: &str) -> Option<VariableId> {
        self.variable_index(name).map(VariableId::new)
    }

    pub fn local_id(&self, name: &str) -> Option<LocalId> {
        self.local_index(name).map(LocalId::new)
    }

    pub fn output_id(&self, name: &str) -> Option<OutputId> {
        self.output_index(name).map(OutputId::new)
    }

    pub fn call_id(&self, name: &str) -> Option<CallId> {
        self.call_index(name).map(CallId::new)
    }

    pub fn resource_id(
        &self,
        mode: ResourceMode,
        type_name: &SmolStr,
        name: &SmolStr,
    ) -> Option<ResourceId> {
        self.resource_index(mode, type_name, name)
            .map(ResourceId::new)
    }
}
