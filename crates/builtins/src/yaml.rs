//! `yamldecode` and `yamlencode`. Terraform uses a port of libyaml, and so do we.

mod decode;
mod encode;
mod events;
mod scalar;

pub use decode::{decode, yamldecode};
pub use encode::yamlencode;

use crate::call::CallError;

const CORE_TAG_PREFIX: &str = "tag:yaml.org,2002:";

fn rejected(cause: &str) -> CallError {
    CallError::at(
        0,
        format!("the string is not YAML that Terraform reads: {cause}"),
    )
}
