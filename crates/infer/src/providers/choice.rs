//! Which schema stands for the releases that a root allows, and how far it can be trusted.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use tflint_module::{Module, Version, VersionConstraint};
use tflint_schemas::{Objects, Provider, Schemas};

use super::BUILT_IN_SOURCE;
use super::versions::{AllowedVersions, VersionCertainty};
use crate::release::needs_unseen_release;

/// `google-beta` has all that `google` has, and more.
const BETA_SOURCE: &str = "hashicorp/google-beta";
const STABLE_SOURCE: &str = "hashicorp/google";

/// A major version's last few releases add little, and the next major version keeps what they add.
const MAX_UNSEEN_MINOR_RELEASES: u64 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trust {
    /// The root uses the very release that the schema describes.
    Exact,
    /// No release that the root allows has a name that the schema and its neighbours lack.
    Covering,
    /// The root also allows newer releases, which may have more names.
    Open,
    /// The root allows only newer releases, which may also require less.
    Outdated,
    /// The schema is another provider's, which has less.
    Subset,
}

#[derive(Clone, Debug)]
pub struct SchemaChoice {
    pub schema: Arc<Provider>,
    pub trust: Trust,
    /// The schemas of other major versions. What one of them accepts, a release that the root allows may accept.
    pub(crate) neighbours: Vec<Arc<Provider>>,
    pub(crate) older_majors: OlderMajors,
}

/// What a constraint says of the major versions before the schema's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OlderMajors {
    /// Each one that it admits is among the neighbours.
    Known,
    /// It admits one that we have no schema for, and the module may be written for that.
    Unknown,
    /// There is no constraint, so nothing suggests that the module is written for one.
    Unstated,
}

/// A schema with its version.
#[derive(Clone, Copy)]
struct Release<'a> {
    version: Version,
    schema: &'a Arc<Provider>,
}

impl SchemaChoice {
    /// `fetched` is the schema of the release that `terraform init` selects. `None` when no schema is near enough.
    pub fn new(
        schemas: &Schemas,
        source: &str,
        allowed: &AllowedVersions,
        fetched: Option<Arc<Provider>>,
    ) -> Option<SchemaChoice> {
        if let Some(given) = given_schema(schemas, source, &allowed.constraint) {
            return Some(SchemaChoice::alone(given.clone(), Trust::Exact));
        }
        if source == BUILT_IN_SOURCE {
            let schema = Schemas::built_in(source).last()?;
            return Some(SchemaChoice::alone(schema.clone(), Trust::Covering));
        }
        let known = known_releases(schemas, source);
        let nearest = match fetched {
            Some(schema) => Some(SchemaChoice::alone(schema, Trust::Exact)),
            None => SchemaChoice::nearest(&known, &allowed.constraint),
        };
        let nearest = nearest.map(|choice| choice.with_doubt(&known, allowed));
        if nearest.is_some() || source != BETA_SOURCE {
            return nearest;
        }
        Some(SchemaChoice {
            trust: Trust::Subset,
            ..SchemaChoice::new(schemas, STABLE_SOURCE, allowed, None)?
        })
    }

    fn alone(schema: Arc<Provider>, trust: Trust) -> SchemaChoice {
        SchemaChoice {
            schema,
            trust,
            neighbours: Vec::new(),
            older_majors: OlderMajors::Known,
        }
    }

    /// Takes the newest major version that is allowed, as `terraform init` does.
    fn nearest(known: &[Release], allowed: &VersionConstraint) -> Option<SchemaChoice> {
        let admitted: Vec<Release> = known
            .iter()
            .filter(|release| admits_major_of(allowed, release.version))
            .copied()
            .collect();
        let newest = *admitted.last()?;
        let major = start_of_major(newest.version);
        let is_past_allowed = |release: &&Release| {
            release.version >= major && !allowed.allows_from(release.version.next_patch())
        };
        let chosen = *admitted.iter().find(is_past_allowed).unwrap_or(&newest);
        if allowed.exact() == Some(chosen.version) {
            return Some(SchemaChoice::alone(chosen.schema.clone(), Trust::Exact));
        }

        let later = known
            .iter()
            .find(|release| release.version > newest.version);
        let last =
            Schemas::last_release(&chosen.schema.source, chosen.version.major).map(version_of);
        let allows_newer =
            allowed.allows_from(chosen.version.next_patch()) && last != Some(chosen.version);
        let is_nearly_last = last.is_some_and(|last| {
            last.minor.saturating_sub(chosen.version.minor) <= MAX_UNSEEN_MINOR_RELEASES
        });
        let trust = if !allows_newer || (is_nearly_last && later.is_some()) {
            Trust::Covering
        } else if allowed.allows_below(chosen.version.next_patch()) {
            Trust::Open
        } else {
            Trust::Outdated
        };
        let older = admitted.iter().filter(|release| release.version < major);
        let neighbours = older.chain(later.filter(|_| allows_newer));
        Some(SchemaChoice {
            schema: chosen.schema.clone(),
            trust,
            neighbours: neighbours.map(|release| release.schema.clone()).collect(),
            older_majors: OlderMajors::of(allowed, admitted[0].version),
        })
    }

    /// Where the constraint is not surely Terraform's, no release is surely the one in use.
    fn with_doubt(self, known: &[Release], allowed: &AllowedVersions) -> SchemaChoice {
        let own = self.schema.version.map(version_of).unwrap_or_default();
        let mut others: Vec<&Release> = known.iter().collect();
        others.retain(|other| start_of_major(other.version) != start_of_major(own));
        match allowed.certainty {
            VersionCertainty::Sure => return self,
            VersionCertainty::MayBeNarrower if self.trust != Trust::Exact => return self,
            VersionCertainty::MayBeNarrower => others.retain(|other| {
                other.version < own && admits_major_of(&allowed.constraint, other.version)
            }),
            VersionCertainty::Inherited => {}
        }
        let oldest = others.first().map_or(own, |other| other.version.min(own));
        SchemaChoice {
            trust: match self.trust {
                Trust::Exact => Trust::Covering,
                trust => trust,
            },
            neighbours: others.iter().map(|other| other.schema.clone()).collect(),
            older_majors: OlderMajors::of(&allowed.constraint, oldest),
            ..self
        }
    }

    /// Whether a name that the schema and its neighbours lack is in no release that the root allows.
    pub fn has_all_names(&self) -> bool {
        matches!(self.trust, Trust::Exact | Trust::Covering)
    }

    /// What `module` may read of an instance beside the schema's attributes.
    pub(crate) fn objects(&self, module: &Module) -> Objects {
        match self.trust {
            Trust::Exact => Objects::Closed,
            Trust::Covering if self.neighbours.is_empty() && !self.is_outgrown_by(module) => {
                Objects::NearlyClosed
            }
            _ => Objects::Open,
        }
    }

    /// Terraform's own provider grows with Terraform.
    pub(crate) fn is_outgrown_by(&self, module: &Module) -> bool {
        self.schema.source == BUILT_IN_SOURCE && needs_unseen_release(module)
    }

    /// The next major version, which has what the releases after the schema's added.
    pub(crate) fn later_neighbour(&self) -> Option<&Arc<Provider>> {
        let mut neighbours = self.neighbours.iter();
        neighbours.find(|neighbour| neighbour.version > self.schema.version)
    }

    /// Schemas are shared, so equal ones are the same one.
    fn identity(&self) -> impl Eq + Hash + use<> {
        let neighbours: Vec<_> = self.neighbours.iter().map(Arc::as_ptr).collect();
        (
            Arc::as_ptr(&self.schema),
            self.trust,
            neighbours,
            self.older_majors,
        )
    }
}

impl OlderMajors {
    fn of(allowed: &VersionConstraint, oldest_known: Version) -> OlderMajors {
        if allowed.is_any() {
            OlderMajors::Unstated
        } else if allowed.allows_below(start_of_major(oldest_known)) {
            OlderMajors::Unknown
        } else {
            OlderMajors::Known
        }
    }
}

impl PartialEq for SchemaChoice {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for SchemaChoice {}

impl Hash for SchemaChoice {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

/// The user's file for the one release that is allowed, or else the one for every release.
fn given_schema<'a>(
    schemas: &'a Schemas,
    source: &str,
    allowed: &VersionConstraint,
) -> Option<&'a Arc<Provider>> {
    let for_version = |version: Option<Version>| {
        let mut given = schemas.added(source);
        given.find(|schema| schema.version.map(version_of) == version)
    };
    for_version(allowed.exact()).or_else(|| for_version(None))
}

/// The oldest first.
fn known_releases<'a>(schemas: &'a Schemas, source: &str) -> Vec<Release<'a>> {
    let release = |schema: &'a Arc<Provider>| {
        let version = version_of(schema.version?);
        Some(Release { version, schema })
    };
    let all = schemas.added(source).chain(Schemas::built_in(source));
    let mut known: Vec<Release> = all.filter_map(release).collect();
    known.sort_by_key(|release| release.version);
    known.dedup_by_key(|release| release.version);
    known
}

fn version_of((major, minor, patch): tflint_schemas::ProviderVersion) -> Version {
    Version::new(major, minor, patch)
}

/// Before 1.0 any minor release may break, so each counts as a major version.
fn start_of_major(version: Version) -> Version {
    match version.major {
        0 => Version::new(0, version.minor, 0),
        major => Version::new(major, 0, 0),
    }
}

fn admits_major_of(allowed: &VersionConstraint, version: Version) -> bool {
    let next_major = match version.major {
        0 => Version::new(0, version.minor.saturating_add(1), 0),
        major => Version::new(major.saturating_add(1), 0, 0),
    };
    let from_start = allowed.and(&VersionConstraint::at_least(start_of_major(version)));
    from_start.allows_below(next_major)
}
