//! What can be wrong in Terragrunt's files alone, in words. Each belongs to a rule of Terraform's.

use std::path::Path;

use tflint_infer::{Anchor, Circumstance, Evidence, Site, Worded};
use tflint_types::Value;

const INVALID_ARGUMENT: &str = "invalid_argument";
const INVALID_INPUT: &str = "invalid_input";
const INVALID_STRUCTURE: &str = "invalid_structure";
const LOSSY_CONVERSION: &str = "lossy_conversion";
pub const MISSING_FILE: &str = "missing_file";
const MISSING_INPUT: &str = "missing_input";
const MISSING_MODULE: &str = "missing_module";
const REFERENCE_CYCLE: &str = "reference_cycle";
const UNDECLARED_REFERENCE: &str = "undeclared_reference";
const UNKNOWN_FUNCTION: &str = "unknown_function";
const UNKNOWN_INPUT: &str = "unknown_input";
const UNSUPPORTED_ATTRIBUTE: &str = "unsupported_attribute";

/// The rules under which this crate reports.
pub const RULES: [&str; 12] = [
    INVALID_ARGUMENT,
    INVALID_INPUT,
    INVALID_STRUCTURE,
    LOSSY_CONVERSION,
    MISSING_FILE,
    MISSING_INPUT,
    MISSING_MODULE,
    REFERENCE_CYCLE,
    UNDECLARED_REFERENCE,
    UNKNOWN_FUNCTION,
    UNKNOWN_INPUT,
    UNSUPPORTED_ATTRIBUTE,
];

/// A list in a message names no more than this.
const MAX_LISTED: usize = 6;

fn error(rule: &'static str, at: impl Into<Anchor>, message: String) -> Worded {
    Worded::new(rule, at.into(), message)
}

/// A label or a path can hold any character.
fn quoted(name: &str) -> String {
    format!("`{}`", name.escape_debug())
}

fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(MAX_LISTED).map(quoted).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

fn shown(path: &Path) -> String {
    quoted(&path.to_string_lossy())
}

// The layout of a file.

pub fn unknown_part(at: impl Into<Anchor>, noun: &str, name: &str, meant: Option<&str>) -> Worded {
    let message = format!("Terragrunt has no {noun} {} here", quoted(name));
    let problem = error(INVALID_STRUCTURE, at, message);
    match meant {
        Some(_) => problem.misspelt(name, meant),
        None => problem
            .with_evidence(Evidence::NeverWorks)
            .with_note("This goes by Terragrunt 1.0. A later release may have it."),
    }
}

pub fn block_as_argument(at: impl Into<Anchor>, name: &str) -> Worded {
    let message = format!("`{name}` is a block, not an argument");
    error(INVALID_STRUCTURE, at, message).with_help(format!("write {name} {{ ... }}, without `=`"))
}

pub fn argument_as_block(at: impl Into<Anchor>, name: &str) -> Worded {
    let message = format!("`{name}` is an argument, not a block");
    error(INVALID_STRUCTURE, at, message).with_help(format!("write {name} = {{ ... }}"))
}

pub fn second_block(at: impl Into<Anchor>, kind: &str) -> Worded {
    let message = format!("Terragrunt allows only one `{kind}` block in a file");
    error(INVALID_STRUCTURE, at, message).with_help("move its contents into the first")
}

pub fn wrong_labels(at: impl Into<Anchor>, kind: &str, is_labelled: bool) -> Worded {
    let labels = if is_labelled { "one label" } else { "no label" };
    error(INVALID_STRUCTURE, at, format!("`{kind}` takes {labels}"))
}

pub fn missing_argument(at: impl Into<Anchor>, kind: &str, name: &str) -> Worded {
    let message = format!("this `{kind}` block lacks `{name}`");
    error(INVALID_STRUCTURE, at, message).with_help(format!("add {name} = ..."))
}

pub fn wrong_type(at: impl Into<Anchor>, name: &str, wanted: &str, value: &Value) -> Worded {
    let message = format!("`{name}` must be {wanted}, but this is {}", value.noun());
    error(INVALID_STRUCTURE, at, message)
}

pub fn wrong_choice(at: impl Into<Anchor>, name: &str, choices: &[&str]) -> Worded {
    let choices = listed(choices.iter().copied());
    let message = format!("`{name}` must be one of {choices}");
    error(INVALID_STRUCTURE, at, message)
}

pub fn second_label(at: impl Into<Anchor>, kind: &str, label: &str, first: Site) -> Worded {
    let message = format!("there is another `{kind}` block named {}", quoted(label));
    error(INVALID_STRUCTURE, at, message).with_related(first, "the other is here")
}

pub fn nested_include(at: impl Into<Anchor>, inner: Site) -> Worded {
    let message = "an included file cannot include another".to_owned();
    error(INVALID_STRUCTURE, at, message)
        .with_related(inner, "the included file has this include")
        .with_help("include both from the unit, or use read_terragrunt_config")
}

pub fn generated_file_exists(at: impl Into<Anchor>, name: &str) -> Worded {
    let message = format!("{} exists, so it cannot be generated", quoted(name));
    error(INVALID_STRUCTURE, at, message)
        .with_help("generate it under another name, or write if_exists = \"overwrite\"")
}

// Names.

pub fn undefined_name(at: impl Into<Anchor>, name: &str, meant: Option<&str>) -> Worded {
    let message = format!("there is no `{name}` in Terragrunt's files");
    let problem = error(UNDECLARED_REFERENCE, at, message);
    match name {
        "var" => problem.with_help("put the value in `locals`, and read it as local.NAME"),
        _ => problem.misspelt(name, meant),
    }
}

pub fn not_yet_known(at: impl Into<Anchor>, name: &str, block: &str) -> Worded {
    let message = format!("`{block}` cannot read `{name}`, since Terragrunt evaluates it first");
    error(UNDECLARED_REFERENCE, at, message)
}

pub fn undeclared(at: impl Into<Anchor>, root: &str, name: &str, meant: Option<&str>) -> Worded {
    let reference = quoted(&format!("{root}.{name}"));
    let message = format!("{reference} is not declared");
    let problem = error(UNDECLARED_REFERENCE, at, message).misspelt(name, meant);
    match root {
        "local" if meant.is_none() => problem.with_note("A file sees only its own locals."),
        _ => problem,
    }
}

pub fn not_exposed(at: impl Into<Anchor>, include: Site) -> Worded {
    let message = "this include is not exposed, so it cannot be read".to_owned();
    error(UNDECLARED_REFERENCE, at, message)
        .with_related(include, "included here")
        .with_help("add expose = true to the include block")
}

pub fn unknown_function(at: impl Into<Anchor>, name: &str, meant: Option<&str>) -> Worded {
    let message = format!("Terragrunt has no function {name}()");
    let problem = error(UNKNOWN_FUNCTION, at, message);
    match meant {
        Some(_) => problem.misspelt(name, meant),
        None => problem.with_note("Its functions are its own, and those of Terraform 0.15."),
    }
}

pub fn argument_count(at: impl Into<Anchor>, name: &str, min: usize, max: usize) -> Worded {
    let count = match (min, max) {
        (0, 0) => "no argument".to_owned(),
        (1, 1) => "one argument".to_owned(),
        (_, usize::MAX) => format!("{min} or more arguments"),
        _ if min == max => format!("{min} arguments"),
        _ => format!("{min} to {max} arguments"),
    };
    error(INVALID_ARGUMENT, at, format!("{name}() takes {count}"))
}

pub fn argument_not_text(at: impl Into<Anchor>, name: &str, value: &Value) -> Worded {
    let message = format!("{name}() takes strings, but this is {}", value.noun());
    error(INVALID_ARGUMENT, at, message)
}

// Cycles.

pub fn local_cycle(at: impl Into<Anchor>, name: &str) -> Worded {
    let message = format!("`local.{name}` depends on itself");
    error(REFERENCE_CYCLE, at, message)
}

pub fn file_cycle(at: impl Into<Anchor>, path: &Path) -> Worded {
    let message = format!("{} leads back here, so this never ends", shown(path));
    error(REFERENCE_CYCLE, at, message)
}

pub fn unit_cycle(at: impl Into<Anchor>, path: &Path) -> Worded {
    let message = format!("the unit at {} depends on this one in turn", shown(path));
    error(REFERENCE_CYCLE, at, message)
        .with_note("Terragrunt cannot order units that wait for each other, even through others.")
}

// Paths.

pub fn missing_file(at: impl Into<Anchor>, path: &Path) -> Worded {
    let message = format!("there is no file {}", shown(path));
    error(MISSING_FILE, at, message).hanging_on_value()
}

pub fn missing_in_parents(at: impl Into<Anchor>, name: &str, directory: &Path) -> Worded {
    let message = format!("no folder above {} has {}", shown(directory), quoted(name));
    error(MISSING_FILE, at, message)
        .hanging_on_value()
        // It may lie above the checkout.
        .with_evidence(Evidence::NeverWorks)
        .with_note("The search skips the unit's own folder.")
}

pub fn missing_directory(at: impl Into<Anchor>, noun: &str, path: &Path) -> Worded {
    let message = format!("there is no {noun} at {}", shown(path));
    error(MISSING_MODULE, at, message)
        .with_note("A relative path starts at the unit's folder, in an included file too.")
}

pub fn not_copied(at: impl Into<Anchor>, path: &Path, call: Site) -> Worded {
    let message = format!("Terragrunt does not copy {}, which is called", shown(path));
    error(MISSING_MODULE, at, message)
        .with_related(call, "called here")
        .with_help("put // in the source, after a folder that holds both modules")
}

// Dependencies.

pub fn missing_output(at: impl Into<Anchor>, label: &str, name: &str) -> Worded {
    let message = format!(
        "dependency {} has no output {}",
        quoted(label),
        quoted(name)
    );
    error(UNSUPPORTED_ATTRIBUTE, at, message)
}

pub fn with_outputs<'a>(problem: Worded, names: impl IntoIterator<Item = &'a str>) -> Worded {
    match listed(names).as_str() {
        "" => problem.with_help("its module has no outputs"),
        names => problem.with_help(format!("its module has {names}")),
    }
}

pub fn only_mocked(problem: Worded) -> Worded {
    problem
        .with_evidence(Evidence::ChangesData)
        .with_note("The mock is merged with the state, so it is applied in the output's place.")
}

pub fn unless_generated(problem: Worded) -> Worded {
    problem
        .with_evidence(Evidence::NeverWorks)
        .with_note("It fails unless a generated file declares that output.")
}

pub fn unless_disabled(problem: Worded) -> Worded {
    problem
        .with_evidence(Evidence::NeverWorks)
        .with_note("It fails whenever the dependency is enabled.")
}

// Inputs.

pub fn unknown_input(at: impl Into<Anchor>, name: &str, meant: Option<&str>) -> Worded {
    let name_shown = quoted(name);
    let message = format!("the module has no variable {name_shown}, so this input is ignored");
    let problem = error(UNKNOWN_INPUT, at, message).with_evidence(Evidence::ChangesData);
    match meant {
        Some(_) => problem.misspelt(name, meant),
        None => problem.with_help("correct the name, or remove the input"),
    }
}

pub fn outranked_input(at: impl Into<Anchor>, name: &str, winner: Site) -> Worded {
    let message = format!("a tfvars file also sets `{name}`, so this input is ignored");
    error(UNKNOWN_INPUT, at, message)
        .with_evidence(Evidence::ChangesData)
        .with_related(winner, "this value wins")
        .with_help("remove one of the two; a value in the module can be the variable's default")
}

pub fn missing_inputs<'a>(
    at: impl Into<Anchor>,
    names: impl IntoIterator<Item = &'a str>,
    first: Site,
) -> Worded {
    let message = format!("this unit gives no value for {}", listed(names));
    error(MISSING_INPUT, at, message)
        .with_evidence(Evidence::MayBeIntended)
        .with_related(first, "declared with no default")
        .with_note("It works only if TF_VAR_ or -var gives one.")
}

pub fn text_is_no_value(at: impl Into<Anchor>, name: &str, declared: Site) -> Worded {
    let message = format!("Terraform parses this string for `{name}`, and it is no valid value");
    error(INVALID_INPUT, at, message)
        .with_related(declared, "the declared type")
        .with_note("An input arrives as TF_VAR_ text. Only `string`, `number` and `bool` take that as it is.")
        .with_help("give a value of the declared type, or declare the variable as a string")
}

pub fn output_is_text(at: impl Into<Anchor>, name: &str, declared: Site) -> Worded {
    let message = format!("this output is a string, but `{name}` needs a collection");
    error(INVALID_INPUT, at, message)
        .with_evidence(Evidence::FailsSometimes(Circumstance::NotNull))
        .with_related(declared, "the declared type")
}

pub fn directive_in_text(at: impl Into<Anchor>, name: &str) -> Worded {
    let message = format!("Terraform reads the `%{{` in this string of `{name}` as a directive");
    error(INVALID_INPUT, at, message)
        .with_note("Terragrunt escapes `${` in a nested string, but not `%{`.")
        .with_help("wrap the string in replace(..., \"%%{\", \"%%%{\")")
}

pub fn arrives_as_json(at: impl Into<Anchor>, name: &str, value: &Value, variable: Site) -> Worded {
    let message = format!("`{name}` gets the JSON text of {}", value.noun());
    error(LOSSY_CONVERSION, at, message)
        .with_evidence(Evidence::ChangesData)
        .with_related(
            variable,
            "a variable of type string, or of no type, keeps the text",
        )
        .with_help("declare the variable's type, or write jsonencode(...) if the text is meant")
}

pub fn not_constant(at: impl Into<Anchor>) -> Worded {
    let message = "a value in this file cannot refer to anything or call a function".to_owned();
    error(INVALID_INPUT, at, message).with_help("write the value out; a string needs quotes")
}
