//! Names that do not follow the chosen format.

use tflint_builtins::{CallError, regex_matches};
use tflint_module::{Module, Place, ResourceMode};
use tflint_rule_api::{Check, Context, Draft, Preset, Rule, Style};

use super::options::Options;
use super::{Drafts, notice};

pub(super) static RULE: Rule = Rule {
    name: "terraform_naming_convention",
    page: include_str!("terraform_naming_convention.md"),
    check: Check::Style(Style {
        options: &[
            "format",
            "custom",
            "custom_formats",
            "check",
            "data",
            "locals",
            "module",
            "output",
            "resource",
            "variable",
        ],
        ..notice(Preset::All, check)
    }),
};

type Names = fn(&Module) -> Vec<(&str, Place)>;

/// Each kind of name: its option, what a message calls it, and where to find them.
const KINDS: [(&str, &str, Names); 7] = [
    ("check", "check", checks),
    ("data", "data source", |module| {
        resources(module, ResourceMode::Data)
    }),
    ("locals", "local value", |module| {
        module
            .locals
            .iter()
            .map(|it| (&*it.name, it.name_place()))
            .collect()
    }),
    ("module", "module", |module| {
        module
            .calls
            .iter()
            .map(|it| (&*it.name, it.declaration.header()))
            .collect()
    }),
    ("output", "output", |module| {
        module
            .outputs
            .iter()
            .map(|it| (&*it.name, it.declaration.header()))
            .collect()
    }),
    ("resource", "resource", |module| {
        resources(module, ResourceMode::Managed)
    }),
    ("variable", "variable", |module| {
        module
            .variables
            .iter()
            .map(|it| (&*it.name, it.declaration.header()))
            .collect()
    }),
];

#[derive(Clone, Copy)]
enum Format<'a> {
    Any,
    SnakeCase,
    MixedSnakeCase,
    Pattern {
        pattern: &'a str,
        description: Option<&'a str>,
    },
}

fn check(cx: &Context) -> Drafts {
    let options = Options(cx.options(RULE.name));
    let custom_formats = options.table("custom_formats")?;
    let general = Format::read(options, custom_formats)?.unwrap_or(Format::SnakeCase);
    let mut drafts = Vec::new();
    for (option, noun, names) in KINDS {
        let own = options
            .table(option)?
            .map_or(Ok(None), |own| own_format(own, custom_formats));
        let format = own
            .map_err(|message| format!("in `{option}`: {message}"))?
            .unwrap_or(general);
        for (name, place) in names(cx.module) {
            if let Some((expected, help)) = format.objection(name)? {
                drafts.push(
                    Draft::new(cx.at(place), format!("the {noun} name `{name}` {expected}"))
                        .help(help),
                );
            }
        }
    }
    Ok(drafts)
}

fn checks(module: &Module) -> Vec<(&str, Place)> {
    let blocks = module
        .other_blocks
        .iter()
        .filter(|it| it.block.kind.text == "check");
    blocks
        .filter_map(|it| Some((&*it.block.labels.first()?.text, it.header())))
        .collect()
}

fn resources(module: &Module, mode: ResourceMode) -> Vec<(&str, Place)> {
    module
        .resources
        .iter()
        .filter(|it| it.mode == mode)
        .map(|it| (&*it.name, it.declaration.header()))
        .collect()
}

fn own_format<'a>(
    options: Options<'a>,
    custom_formats: Option<Options<'a>>,
) -> Result<Option<Format<'a>>, String> {
    match options
        .0
        .keys()
        .find(|key| !matches!(key.as_str(), "format" | "custom"))
    {
        Some(key) => Err(format!(
            "unknown option `{key}`; expected `format` or `custom`"
        )),
        None => Format::read(options, custom_formats),
    }
}

impl<'a> Format<'a> {
    fn read(
        options: Options<'a>,
        custom_formats: Option<Options<'a>>,
    ) -> Result<Option<Self>, String> {
        if let Some(pattern) = options
            .text("custom")?
            .filter(|pattern| !pattern.is_empty())
        {
            return Format::pattern(pattern, None).map(Some);
        }
        let Some(name) = options.text("format")? else {
            return Ok(None);
        };
        if let Some(custom) = custom_formats.map_or(Ok(None), |formats| formats.table(name))? {
            let pattern = custom
                .text("regex")?
                .ok_or_else(|| format!("the custom format `{name}` has no `regex`"))?;
            return Format::pattern(pattern, custom.text("description")?).map(Some);
        }
        match name.to_ascii_lowercase().as_str() {
            "none" => Ok(Some(Format::Any)),
            "snake_case" => Ok(Some(Format::SnakeCase)),
            "mixed_snake_case" => Ok(Some(Format::MixedSnakeCase)),
            _ => Err(format!(
                "unknown format `{name}`; expected `snake_case`, `mixed_snake_case`, `none` or a key of `custom_formats`"
            )),
        }
    }

    /// A bad pattern is an error even in a module with no name to try it on.
    fn pattern(pattern: &'a str, description: Option<&'a str>) -> Result<Self, String> {
        matches(pattern, "").map(|_| Format::Pattern {
            pattern,
            description,
        })
    }

    /// The end of the message and the help, if the name does not follow the format.
    fn objection(self, name: &str) -> Result<Option<(String, String)>, String> {
        let words = |format: &str, letters: &str| {
            (
                format!("is not in {format}"),
                format!("use {letters} and digits, with one `_` between words"),
            )
        };
        Ok(match self {
            Format::SnakeCase if !is_snake_case(name, u8::is_ascii_lowercase) => {
                Some(words("snake_case", "lower-case letters"))
            }
            Format::MixedSnakeCase if !is_snake_case(name, u8::is_ascii_alphabetic) => {
                Some(words("mixed_snake_case", "letters"))
            }
            Format::Pattern {
                pattern,
                description,
            } if !matches(pattern, name)? => {
                let fault = description.map_or("does not match the pattern".to_owned(), |it| {
                    format!("is not {it:?}")
                });
                Some((fault, format!("choose a name that matches `{pattern}`")))
            }
            _ => None,
        })
    }
}

fn is_snake_case(name: &str, is_letter: fn(&u8) -> bool) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && word.bytes().all(|it| is_letter(&it) || it.is_ascii_digit())
    };
    name.as_bytes().first().is_some_and(is_letter) && name.split('_').all(is_word)
}

fn matches(pattern: &str, name: &str) -> Result<bool, String> {
    regex_matches(pattern, name).map_err(|error| match error {
        CallError::Invalid { reason, .. } => {
            format!("`{pattern}` is not a valid pattern: {reason}")
        }
        CallError::Unknown => {
            format!("the pattern `{pattern}` is too large, or uses syntax that is not supported")
        }
    })
}
