//! What the type rules share: the code under a finding, the words for types, and common repairs.

mod chain;
mod choice;
mod code;
mod instances;
mod loss;
mod marks;
mod parts;
mod release;
mod rewrite;
mod words;

pub(crate) use chain::chain;
pub(crate) use choice::{LastResorts, without_null_branch, without_unification};
pub(crate) use code::{Code, origin_of, variable_type};
pub(crate) use instances::with_instance_guard;
pub(crate) use loss::{describe_losses, is_about_sets, loss_advice, worst_loss};
pub(crate) use marks::{declare_sensitive, with_marked_part};
pub(crate) use parts::{first_difference, label_at, part_of};
pub(crate) use release::{allows_optional_attributes, runs_despite_null_test};
pub(crate) use rewrite::{Rewrite, safety_of_renaming};
pub(crate) use words::{and_list, describe_conflict, did_you_mean, name_role, unfit};
