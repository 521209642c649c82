//! The options that the user gives to style rules.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// A style rule's options, with a nested block as an object.
pub type RuleOptions = serde_json::Map<String, serde_json::Value>;

#[derive(Default)]
pub struct OptionsByRule(FxHashMap<&'static str, RuleOptions>);

impl OptionsByRule {
    /// An option that the rule has already is replaced.
    pub fn add(&mut self, rule: &'static str, options: RuleOptions) {
        self.0.entry(rule).or_default().extend(options);
    }

    pub fn of(&self, rule: &str) -> &RuleOptions {
        static NONE: LazyLock<RuleOptions> = LazyLock::new(RuleOptions::new);
        self.0.get(rule).unwrap_or(&NONE)
    }
}
