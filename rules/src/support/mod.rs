//! What the type rules share: the code under a finding, the words for types, and common repairs.

mod choice;
mod code;
mod loss;
mod words;

pub(crate) use choice::{without_null_branch, without_unification};
pub(crate) use code::{Code, Rewrite, origin_of, variable_type};
pub(crate) use loss::{describe_losses, is_about_sets, loss_advice};
pub(crate) use words::{and_list, describe_conflict, did_you_mean, name_role, unfit};
