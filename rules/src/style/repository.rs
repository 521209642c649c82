//! A module source that names a Git or Mercurial repository.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use tflint_module::{Call, ExprRef, ModuleSource};

/// Addresses that start like this are Git's, with no scheme.
const SHORTHANDS: [&str; 2] = ["github.com/", "bitbucket.org/"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum System {
    Git,
    Mercurial,
}

pub(super) struct Repository<'a> {
    pub system: System,
    pub has_host: bool,
    pub source: ExprRef,
    query: &'a str,
}

impl<'a> Repository<'a> {
    pub fn of(call: &'a Call) -> Option<Self> {
        let ModuleSource::Remote(source) = &call.source else {
            return None;
        };
        let (address, query) = source.split_once('?').unwrap_or((source, ""));
        let (getter, address) = address
            .split_once("::")
            .map_or((None, address), |(it, rest)| (Some(it), rest));
        let url = address.split_once("://");
        let is_shorthand = SHORTHANDS.iter().any(|it| address.starts_with(it))
            || (url.is_none() && address.starts_with("git@") && address.contains(':'));
        let system = match getter
            .or(url.map(|(scheme, _)| scheme))
            .or(is_shorthand.then_some("git"))?
        {
            "git" => System::Git,
            "hg" => System::Mercurial,
            _ => return None,
        };
        let has_host =
            is_shorthand || url.is_some_and(|(_, rest)| !rest.is_empty() && !rest.starts_with('/'));
        Some(Repository {
            system,
            has_host,
            source: call.source_argument?,
            query,
        })
    }

    /// `None` when it is absent or empty.
    pub fn parameter(&self, name: &str) -> Option<Cow<'a, str>> {
        let (_, value) = self
            .query
            .split('&')
            .filter_map(|it| it.split_once('='))
            .find(|(key, _)| *key == name)?;
        (!value.is_empty()).then(|| percent_decode_str(value).decode_utf8_lossy())
    }
}
