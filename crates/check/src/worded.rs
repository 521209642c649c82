//! Problems that come with their words, since only another tool has them.

use tflint_infer::{Event, Worded};
use tflint_module::is_slip;
use tflint_rule_api::{Context, Draft, Repair, Safety};

pub(crate) fn draft(cx: &Context, event: &Event, problem: &Worded) -> Draft {
    let location = cx.at_site(event.site);
    let mut draft = Draft::new(location, &problem.message);
    for (site, label) in &problem.related {
        draft = draft.related(cx.at_site(*site), label);
    }
    draft.notes.extend(problem.note.clone());
    draft.help = problem.help.clone();
    let Some((written, meant)) = &problem.misspelling else {
        return draft;
    };
    // What fails today changes no deployment once it is mended.
    let always_fails = event.evidence == tflint_infer::Evidence::AlwaysFails;
    let safety = match always_fails && is_slip(written, meant) {
        true => Safety::Safe,
        false => Safety::Unsafe,
    };
    let text = cx.text(location).replace(written, meant);
    let repair = Repair::replace(safety, format!("write {meant}"), location, text);
    draft
        .help(format!("did you mean `{meant}`?"))
        .repair(repair)
}
