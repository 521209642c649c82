//! Functions on file paths, as they work where `/` is the only separator.

use tflint_types::Value;

use crate::call::{Arguments, Outcome, string};

pub fn basename(arguments: &[Value]) -> Outcome {
    let path = arguments.text(0)?;
    string(
        path.rsplit('/')
            .find(|name| !name.is_empty())
            .unwrap_or(if path.is_empty() { "." } else { "/" }),
    )
}

pub fn dirname(arguments: &[Value]) -> Outcome {
    let path = arguments.text(0)?;
    let is_absolute = path.starts_with('/');
    let mut names = Vec::new();
    for name in path
        .rsplit_once('/')
        .map_or("", |(directory, _)| directory)
        .split('/')
    {
        match name {
            "" | "." => {}
            ".." if names.pop_if(|last| *last != "..").is_some() || is_absolute => {}
            _ => names.push(name),
        }
    }
    match names.join("/") {
        joined if is_absolute => string(format!("/{joined}")),
        joined if joined.is_empty() => string("."),
        joined => string(joined),
    }
}
