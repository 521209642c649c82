//! Releases, and the constraints of `required_version` and `required_providers`.

use std::collections::BTreeSet;
use std::fmt;

use smol_str::SmolStr;

/// Further `!=` terms are ignored, since every question about a constraint may walk through them.
const MAX_EXCLUDED_RELEASES: usize = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version {
    pub major: u64,
    pub minor: u64,
    pub patch: u64,
}

impl Version {
    pub const fn new(major: u64, minor: u64, patch: u64) -> Self {
        Self {
            major,
            minor,
            patch,
        }
    }

    /// Missing numbers are zero, and a pre-release reads as the release that it leads to.
    pub fn parse(text: &str) -> Option<Self> {
        WrittenVersion::parse(text).map(|written| written.version)
    }

    pub fn next_patch(self) -> Self {
        Self {
            patch: self.patch.saturating_add(1),
            ..self
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}

/// `v1.2-beta.1+build`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WrittenVersion {
    pub version: Version,
    has_prefix: bool,
    number_count: usize,
    prerelease: Option<SmolStr>,
}

impl WrittenVersion {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let (text, has_prefix) = text
            .strip_prefix('v')
            .map_or((text, false), |rest| (rest, true));
        let (text, build) = text
            .split_once('+')
            .map_or((text, None), |(text, build)| (text, Some(build)));
        let (numbers, suffix) = text.split_at(
            text.find(|c: char| !c.is_ascii_digit() && c != '.')
                .unwrap_or(text.len()),
        );
        let prerelease = Some(suffix).filter(|suffix| !suffix.is_empty());

        let is_word = |word: &str| {
            !word.is_empty()
                && word
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-~".contains(c))
        };
        if !prerelease
            .into_iter()
            .chain(build)
            .flat_map(|suffix| suffix.split('.'))
            .all(is_word)
        {
            return None;
        }
        let numbers: Vec<u64> = numbers
            .split('.')
            .map(|number| number.parse().ok())
            .collect::<Option<_>>()?;
        let number = |index: usize| numbers.get(index).copied().unwrap_or(0);
        Some(Self {
            version: Version::new(number(0), number(1), number(2)),
            has_prefix,
            number_count: numbers.len(),
            prerelease: prerelease.map(|suffix| suffix.trim_start_matches('-').into()),
        })
    }
}

/// The default allows every release.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct VersionConstraint {
    lowest: Version,
    /// The first release that is too new.
    end: Option<Version>,
    excluded: BTreeSet<Version>,
    /// The suffix of a pre-release that it names.
    prerelease: Option<SmolStr>,
}

/// Terraform reads a provider's constraint by slightly different rules.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    TerraformOrModule,
    Provider,
}

#[derive(Clone, Copy)]
enum Operator {
    Equal,
    NotEqual,
    Greater,
    AtLeast,
    Less,
    AtMost,
    Compatible,
}

/// A symbol comes before its own prefix.
const OPERATORS: [(&str, Operator); 8] = [
    ("~>", Operator::Compatible),
    (">=", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("!=", Operator::NotEqual),
    (">", Operator::Greater),
    ("<", Operator::Less),
    ("=", Operator::Equal),
    ("", Operator::Equal),
];

impl VersionConstraint {
    pub fn parse(text: &str) -> Option<Self> {
        Self::parse_for(Subject::TerraformOrModule, text)
    }

    pub fn parse_for_provider(text: &str) -> Option<Self> {
        Self::parse_for(Subject::Provider, text)
    }

    pub fn at_least(version: Version) -> Self {
        Self {
            lowest: version,
            ..Self::default()
        }
    }

    pub fn only(version: Version) -> Self {
        Self {
            end: Some(version.next_patch()),
            ..Self::at_least(version)
        }
    }

    pub(crate) fn parse_for(subject: Subject, text: &str) -> Option<Self> {
        let mut constraint = Self::default();
        for term in text.split(',') {
            let (operator, version) = OPERATORS.iter().find_map(|(symbol, operator)| {
                Some((*operator, term.trim().strip_prefix(symbol)?))
            })?;
            let written = WrittenVersion::parse(version)?;
            if subject == Subject::Provider && (written.has_prefix || written.number_count > 3) {
                return None;
            }
            constraint.narrow(Self::of_term(subject, operator, written));
        }
        Some(constraint)
    }

    fn of_term(subject: Subject, operator: Operator, written: WrittenVersion) -> Self {
        let version = written.version;
        let after = if written.prerelease.is_some() {
            version
        } else {
            version.next_patch()
        };
        let mut term = Self {
            prerelease: written.prerelease,
            ..Self::default()
        };
        match operator {
            Operator::Equal => (term.lowest, term.end) = (version, Some(version.next_patch())),
            Operator::NotEqual if term.prerelease.is_some() => term.prerelease = None,
            Operator::NotEqual => term.excluded.extend([version]),
            Operator::Greater => term.lowest = after,
            Operator::AtLeast => term.lowest = version,
            Operator::Less => term.end = Some(version),
            Operator::AtMost => term.end = Some(after),
            Operator::Compatible => {
                term.lowest = version;
                term.end = match written.number_count {
                    1 if subject == Subject::TerraformOrModule => None,
                    1 | 2 => Some(Version::new(version.major.saturating_add(1), 0, 0)),
                    3 => Some(Version::new(
                        version.major,
                        version.minor.saturating_add(1),
                        0,
                    )),
                    _ => Some(version.next_patch()),
                };
            }
        }
        term
    }

    /// Allows what both allow.
    pub fn and(&self, other: &Self) -> Self {
        let mut both = self.clone();
        both.narrow(other.clone());
        both
    }

    pub(crate) fn narrow(&mut self, other: Self) {
        self.lowest = self.lowest.max(other.lowest);
        self.end = self.end.into_iter().chain(other.end).min();
        let room = MAX_EXCLUDED_RELEASES.saturating_sub(self.excluded.len());
        self.excluded.extend(other.excluded.into_iter().take(room));
        self.prerelease = self.prerelease.take().or(other.prerelease);
    }

    /// Whether every release is allowed.
    pub fn is_any(&self) -> bool {
        self.lowest == Version::default() && self.end.is_none() && self.excluded.is_empty()
    }

    pub fn allows(&self, version: Version) -> bool {
        self.lowest <= version
            && self.end.is_none_or(|end| version < end)
            && !self.excluded.contains(&version)
    }

    /// Whether some allowed release is older than `version`.
    pub fn allows_below(&self, version: Version) -> bool {
        self.first_from(self.lowest)
            .is_some_and(|first| first < version)
    }

    /// Whether `version` or some later release is allowed.
    pub fn allows_from(&self, version: Version) -> bool {
        self.first_from(version).is_some()
    }

    /// The only release allowed, if it is pinned.
    pub fn exact(&self) -> Option<Version> {
        self.first_from(self.lowest)
            .filter(|first| !self.allows_from(first.next_patch()))
    }

    /// The first release that is too new.
    pub fn end(&self) -> Option<Version> {
        self.end
    }

    pub fn names_prerelease(&self) -> bool {
        self.prerelease.is_some()
    }

    /// A pre-release is installed only when it is asked for by name.
    pub(crate) fn selects(&self, written: &WrittenVersion) -> bool {
        self.allows(written.version)
            && (self.prerelease == written.prerelease
                || (written.prerelease.is_none() && self.exact().is_none()))
    }

    fn first_from(&self, version: Version) -> Option<Version> {
        let mut first = version.max(self.lowest);
        for excluded in self.excluded.range(first..) {
            if *excluded != first {
                break;
            }
            first = first.next_patch();
        }
        self.allows(first).then_some(first)
    }
}

/// One spelling for all constraints that allow the same releases, which Terraform can read.
impl fmt::Display for VersionConstraint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.exact(), &self.prerelease) {
            (Some(version), Some(prerelease)) => return write!(f, "{version}-{prerelease}"),
            (Some(version), None) => return write!(f, "{version}"),
            (None, _) => write!(f, ">= {}", self.lowest)?,
        }
        if let Some(end) = self.end {
            write!(f, ", < {end}")?;
        }
        self.excluded
            .iter()
            .try_for_each(|version| write!(f, ", != {version}"))
    }
}
