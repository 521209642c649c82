//! A module from a repository, at a revision that moves.

use tflint_builtins::regex_matches;
use tflint_rule_api::{Check, Context, Draft, Preset, Rule, Style};

use super::options::Options;
use super::repository::{Repository, System};
use super::{Drafts, warning};

pub(super) static RULE: Rule = Rule {
    name: "terraform_module_pinned_source",
    page: include_str!("terraform_module_pinned_source.md"),
    check: Check::Style(Style {
        options: &["style", "default_branches"],
        ..warning(Preset::Recommended, check)
    }),
};

const DEFAULT_BRANCHES: [&str; 4] = ["master", "main", "default", "develop"];
/// One to three numbers, with a pre-release and a build if it likes.
const VERSION: &str = r"^v?\d+(?:\.\d+){0,2}(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?$";

enum Pinning {
    Flexible,
    Semver,
}

fn check(cx: &Context) -> Drafts {
    let options = Options(cx.options(RULE.name));
    let branches = options
        .texts("default_branches")?
        .unwrap_or(DEFAULT_BRANCHES.to_vec());
    let pinning = match options.text("style")? {
        None | Some("flexible") => Pinning::Flexible,
        Some("semver") => Pinning::Semver,
        Some(other) => {
            return Err(format!(
                "`style` must be \"flexible\" or \"semver\", not {other:?}"
            ));
        }
    };
    // An address may hold a token, so no message quotes it.
    let drafts = cx.module.calls.iter().filter_map(|call| {
        let repository = Repository::of(call)?;
        let parameter = if repository.system == System::Git {
            "ref"
        } else {
            "rev"
        };
        let revision = repository
            .address
            .parameter("ref")
            .or_else(|| repository.address.parameter("rev"));
        let pin = format!("name a tag or a commit, as in `?{parameter}=v1.2.0`");
        let (fault, help) = match (revision, &pinning) {
            _ if !repository.address.has_host() => (
                "names no host".to_owned(),
                "write a URL, as in `git::https://example.com/network.git`".to_owned(),
            ),
            (None, _) => ("names no revision".to_owned(), pin),
            (Some(it), Pinning::Flexible) if branches.contains(&it) => {
                (format!("follows the branch `{it}`"), pin)
            }
            (Some(it), Pinning::Semver) if regex_matches(VERSION, it) == Ok(false) => (
                "names a revision that is not a version number".to_owned(),
                format!("name a release, as in `?{parameter}=v1.2.0`"),
            ),
            _ => return None,
        };
        let message = format!("the source of module `{}` {fault}", call.name);
        Some(Draft::new(cx.at_expr(repository.source), message).help(help))
    });
    Ok(drafts.collect())
}
