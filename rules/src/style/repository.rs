//! A module source that names a Git or Mercurial repository.

use tflint_module::{Call, ExprRef, ModuleAddress, ModuleSource};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum System {
    Git,
    Mercurial,
}

pub(super) struct Repository {
    pub system: System,
    pub address: ModuleAddress,
    pub source: ExprRef,
}

impl Repository {
    pub fn of(call: &Call) -> Option<Self> {
        let ModuleSource::Remote(source) = &call.source else {
            return None;
        };
        let address = ModuleAddress::parse(source);
        let system = match address.getter()? {
            "git" => System::Git,
            "hg" => System::Mercurial,
            _ => return None,
        };
        Some(Repository {
            system,
            address,
            source: call.source_argument?,
        })
    }
}
