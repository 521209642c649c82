//! Reads a rule's options, with a message for one of the wrong type.

use serde_json::Value;
use tflint_rule_api::RuleOptions;

#[derive(Clone, Copy)]
pub(super) struct Options<'a>(pub &'a RuleOptions);

impl<'a> Options<'a> {
    /// As in HCL, `"true"` and `"false"` will do.
    pub fn flag(self, name: &str) -> Result<Option<bool>, String> {
        self.read(name, "true or false", |value| {
            value.as_bool().or_else(|| value.as_str()?.parse().ok())
        })
    }

    pub fn text(self, name: &str) -> Result<Option<&'a str>, String> {
        self.read(name, "a string", Value::as_str)
    }

    pub fn texts(self, name: &str) -> Result<Option<Vec<&'a str>>, String> {
        self.read(name, "a list of strings", |value| {
            value.as_array()?.iter().map(Value::as_str).collect()
        })
    }

    pub fn table(self, name: &str) -> Result<Option<Options<'a>>, String> {
        self.read(name, "a block or a table", |value| {
            value.as_object().map(Options)
        })
    }

    fn read<T>(
        self,
        name: &str,
        expected: &str,
        read: fn(&'a Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let value = self.0.get(name).filter(|value| !value.is_null());
        value
            .map(|value| read(value).ok_or_else(|| format!("`{name}` must be {expected}")))
            .transpose()
    }
}
