//! Decides whether an ignore comment is surely of no use, and says why.

use tflint_infer::Callee;
use tflint_load::Interest;
use tflint_module::{FileRole, Place, closest};
use tflint_rule_api::{Check, Draft, Location, Rule};
use tflint_settings::{CallModules, Level, is_plugin_rule};

use super::comments::{Flaw, Ignore, Reach};
use super::{ALL_RULES, IgnoringFile};
use crate::group::Group;
use crate::secrets::spans_in;

/// What to say of a name that has hidden nothing in this module, if anything.
pub(super) fn complaint(group: &Group, file: &IgnoringFile, ignore: &Ignore) -> Option<Draft> {
    let location = Location {
        module: file.module,
        place: Place {
            file: file.id,
            span: ignore.span,
        },
    };
    if group.interest(file.module) < Interest::Sharer
        || group.linter.settings.is_excluded(&file.source.path)
    {
        return None;
    }
    let (name, rules) = (ignore.name, group.linter.rules);
    let settings = &group.members[file.module.index()].settings;
    let Some(rule) = rules.iter().find(|rule| rule.name == name) else {
        let meant = closest(
            name,
            rules
                .iter()
                .filter(|it| it.style().is_none())
                .map(|it| it.name),
        );
        let is_foreign =
            name == ALL_RULES || name.starts_with("terraform_") || is_plugin_rule(name);
        // Prose that mentions the keyword is no mistake, and neither is a reason after a comma.
        let is_meant_as_rule = meant.is_some()
            || ignore.reach.is_ok() && name.contains('_') && !settings.has_plugins();
        let help = meant.map_or_else(
            || "`tflint-rs explain` lists the rules".to_owned(),
            |it| format!("did you mean `{it}`?"),
        );
        let draft = Draft::new(
            location,
            format!("this comment ignores `{name}`, which is not a rule"),
        )
        .help(help);
        return (is_meant_as_rule && !is_foreign).then_some(draft);
    };
    if !matches!(rule.check, Check::Event(_) | Check::Loading(_))
        || settings.level(rule, &file.source.path) == Level::Off
    {
        return None;
    }
    match ignore.reach {
        Err(flaw) => Some(malformed(location, name, flaw)),
        Ok(reach) => sees_every_use(group, file, rule, reach).then(|| {
            let draft = Draft::new(
                location,
                format!("there is no `{name}` finding for this comment to hide"),
            );
            match reach {
                Reach::Lines(_) => {
                    draft.note("It covers findings that start on its own line or on the next.")
                }
                Reach::File => draft,
            }
            .help(format!("remove `{name}` from the comment"))
        }),
    }
}

fn malformed(location: Location, name: &str, flaw: Flaw) -> Draft {
    let (cause, help) = match flaw {
        Flaw::NoColonAndSpace => (
            "the keyword needs a colon and then a space",
            format!("put `: ` before `{name}`"),
        ),
        Flaw::WordsAfterName => (
            "the text after the rule is read as part of its name",
            format!("write `{name} # your reason`, and a comma between rules"),
        ),
        Flaw::NotAtTop => (
            "`tflint-ignore-file` must come first in the file",
            "move it to the very start".to_owned(),
        ),
        Flaw::LinesInJson => (
            "in JSON only a whole file can be ignored",
            format!("write `tflint-ignore-file: {name}`"),
        ),
    };
    Draft::new(location, format!("this comment hides nothing: {cause}")).help(help)
}

/// Whether this run would have met any finding that the comment hides in another.
fn sees_every_use(group: &Group, file: &IgnoringFile, rule: &Rule, reach: Reach) -> bool {
    let (settings, module) = (group.linter.settings, group.program.module(file.module));
    let Some(analysis) = group.program.analysis(file.module) else {
        return false;
    };
    let is_link = file.real_path != file.source.path;
    let has_every_caller =
        group.members[file.module.index()].settings.call_modules != CallModules::None;
    let has_every_holder = match file.source.role {
        // Other units may read a shared file, and a module that is not at hand may object.
        FileRole::External => {
            let is_own = file.source.path.parent() == Some(&module.directory);
            let is_driven = group.program.context(file.module).driver.is_some();
            let callees = &group.program.unit(file.module).callees;
            is_own && is_driven && !callees.contains(&Callee::Unavailable)
        }
        FileRole::Values if is_link => false,
        FileRole::Values => {
            module.automatic_values.contains(&file.id)
                || settings.modules_for_values(&file.source.path).len() == 1
        }
        _ => true,
    };
    let depends_on_inputs = matches!(rule.check, Check::Event(_))
        && file.source.role != FileRole::Values
        && !module.variables.is_empty();
    has_every_holder
        && (has_every_caller || !depends_on_inputs)
        && !module.has_unread_declarations
        && !analysis.gaps.has_hit_limit
        && (analysis.gaps.providers.is_empty() || matches!(rule.check, Check::Loading(_)))
        && !may_need_unread_module(group, file, reach)
}

/// After `terraform init`, a remote module may cause a finding where now there is none.
fn may_need_unread_module(group: &Group, file: &IgnoringFile, reach: Reach) -> bool {
    let callees = &group.program.unit(file.module).callees;
    let is_unread = |index: usize| !matches!(callees[index], Callee::Module(_));
    if !(0..callees.len()).any(is_unread) {
        return false;
    }
    let (Reach::Lines(lines), false) = (reach, file.source.role == FileRole::Values) else {
        return true;
    };
    let spans = file.using_unread_calls.get_or_init(|| {
        let mut places = group.program.places_using_unread_calls(file.module);
        places.sort_unstable();
        spans_in(&places, file.id)
    });
    let first = spans.partition_point(|span| span.end < lines.start);
    spans.get(first).is_some_and(|span| span.start <= lines.end)
}
