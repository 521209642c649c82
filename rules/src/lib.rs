//! The rules of tflint-rs. Each is `name.rs` beside its page `name.md`, plus one line here.

mod duplicate_key;
mod style;
mod support;

use std::sync::LazyLock;

use tflint_rule_api::Rule;

mod any_collapse;
mod constant_comparison;
mod dead_fallback;
mod dropped_attribute;
mod ephemeral_value;
mod failed_condition;
mod inconsistent_conditional;
mod inconsistent_elements;
mod invalid_address;
mod invalid_argument;
mod invalid_count;
mod invalid_for_each;
mod invalid_index;
mod invalid_input;
mod invalid_operand;
mod invalid_resource_argument;
mod invalid_structure;
mod literal_key;
mod lossy_concat;
mod lossy_conditional;
mod lossy_conversion;
mod missing_file;
mod missing_input;
mod missing_instance_key;
mod missing_module;
mod null_overrides_default;
mod null_value;
mod output_type_change;
mod provider_configuration;
mod reference_cycle;
mod sensitive_output;
mod set_conversion;
mod shallow_merge;
mod syntax_error;
mod unchecked_file;
mod undeclared_reference;
mod unknown_at_plan;
mod unknown_function;
mod unknown_input;
mod unsupported_attribute;
mod unused_ignore;

/// The first rule that takes an event has it, so a narrow rule comes before a wider one.
static TYPE_RULES: &[&Rule] = &[
    &syntax_error::RULE,
    &invalid_structure::RULE,
    &missing_module::RULE,
    &undeclared_reference::RULE,
    &reference_cycle::RULE,
    &invalid_address::RULE,
    &provider_configuration::RULE,
    &unknown_function::RULE,
    &null_value::RULE,
    &inconsistent_conditional::RULE,
    &inconsistent_elements::RULE,
    &invalid_argument::RULE,
    &invalid_operand::RULE,
    &missing_instance_key::RULE,
    &unsupported_attribute::RULE,
    &invalid_index::RULE,
    &invalid_for_each::RULE,
    &invalid_count::RULE,
    &invalid_input::RULE,
    &missing_input::RULE,
    &unknown_input::RULE,
    &invalid_resource_argument::RULE,
    &unknown_at_plan::RULE,
    &sensitive_output::RULE,
    &ephemeral_value::RULE,
    &failed_condition::RULE,
    &missing_file::RULE,
    &set_conversion::RULE,
    &lossy_conditional::RULE,
    &lossy_concat::RULE,
    &lossy_conversion::RULE,
    &any_collapse::RULE,
    &dropped_attribute::RULE,
    &constant_comparison::RULE,
    &dead_fallback::RULE,
    &null_overrides_default::RULE,
    &output_type_change::RULE,
    &shallow_merge::RULE,
    &literal_key::RULE,
    &duplicate_key::RULE,
    &unchecked_file::RULE,
    &unused_ignore::RULE,
];

/// Every rule: the type rules, then TFLint's style rules.
pub fn all() -> &'static [&'static Rule] {
    static ALL: LazyLock<Vec<&Rule>> = LazyLock::new(|| [TYPE_RULES, style::RULES].concat());
    &ALL
}
