//! A file of known findings, so that an old repository fails only on new ones.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tflint_module::relative_path;
use tflint_report::{Diagnostic, Range, Report, RunError};
use tflint_settings::read_text;
use tflint_walk::repository_root;

/// Changes whenever a file of an older version would be read differently, as after any change to [`code_of`].
const VERSION: u64 = 1;
const MAX_BASELINE_BYTES: u64 = 256 << 20;
/// How many characters before a finding, and of it, tell it from others.
const MAX_LEAD_CHARACTERS: usize = 200;
const MAX_CODE_CHARACTERS: usize = 2000;

/// What stays the same about a finding while lines move and messages are reworded.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
struct Key {
    file: String,
    rule: String,
    /// A hash, so that the baseline holds none of the user's text.
    code: String,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    file: String,
    rule: String,
    code: String,
    count: usize,
}

#[derive(Deserialize)]
struct BaselineFile {
    findings: Vec<Entry>,
}

#[derive(Deserialize)]
struct Header {
    version: u64,
}

pub struct Baseline {
    base: PathBuf,
    counts: FxHashMap<Key, usize>,
}

/// One for each diagnostic: unique, and the same on every machine and after lines have moved.
pub fn fingerprints(diagnostics: &[Diagnostic], root: &Path) -> Vec<String> {
    let mut seen: FxHashMap<Key, usize> = FxHashMap::default();
    let fingerprint = |diagnostic| {
        let key = Key::of(diagnostic, root);
        let text = format!("{}\n{}\n{}", key.file, key.rule, key.code);
        let repeat = seen.entry(key).or_default();
        *repeat += 1;
        hash(&format!("{text}\n{repeat}"), 16)
    };
    diagnostics.iter().map(fingerprint).collect()
}

impl Baseline {
    /// `path` is absolute, and `root` is the repository's.
    pub fn read(path: &Path, root: &Path) -> Result<Baseline, RunError> {
        let text = read_text(path, "baseline", MAX_BASELINE_BYTES)?;
        let damaged = |error: serde_json::Error| {
            let cause = if text.contains("\n<<<<<<<") {
                "it holds a merge conflict".to_owned()
            } else {
                error.to_string()
            };
            RunError::at(
                path,
                format!("this baseline is damaged: {cause}; write it again with --write-baseline"),
            )
        };
        let Header { version } = serde_json::from_str(&text).map_err(damaged)?;
        if version != VERSION {
            let message = format!(
                "this baseline has version {version}, and this release reads version {VERSION}; \
                 upgrade tflint-rs, or write it again with --write-baseline"
            );
            return Err(RunError::at(path, message));
        }
        let mut counts: FxHashMap<Key, usize> = FxHashMap::default();
        for Entry {
            file,
            rule,
            code,
            count,
        } in serde_json::from_str::<BaselineFile>(&text)
            .map_err(damaged)?
            .findings
        {
            let known = counts.entry(Key { file, rule, code }).or_default();
            *known = known.saturating_add(count);
        }
        Ok(Baseline {
            base: base_of(path, root),
            counts,
        })
    }

    /// Takes the known findings out of a report. Of repeats, the first are taken to be the known ones.
    pub fn hide(&self, report: &mut Report) {
        let mut left = self.counts.clone();
        let before = report.diagnostics.len();
        report.diagnostics.retain(|diagnostic| {
            // A baseline may know a mistake in a data file by its reader.
            let mut ranges = [&diagnostic.primary.range]
                .into_iter()
                .chain(diagnostic.reader());
            !ranges.any(
                |range| match left.get_mut(&Key::at(range, diagnostic, &self.base)) {
                    Some(count @ 1..) => {
                        *count -= 1;
                        true
                    }
                    _ => false,
                },
            )
        });
        report.summary.baselined += before - report.diagnostics.len();
    }

    /// Records the findings, one entry to a line. The file is replaced whole or not at all.
    pub fn write(path: &Path, root: &Path, diagnostics: &[Diagnostic]) -> Result<(), RunError> {
        let base = base_of(path, root);
        let mut counts: BTreeMap<Key, usize> = BTreeMap::new();
        diagnostics
            .iter()
            .for_each(|it| *counts.entry(Key::of(it, &base)).or_default() += 1);
        let line = |(Key { file, rule, code }, count)| {
            format!(
                "\n    {}",
                serde_json::to_string(&Entry {
                    file,
                    rule,
                    code,
                    count
                })
                .unwrap_or_default()
            )
        };
        let lines = counts.into_iter().map(line).collect::<Vec<_>>().join(",");
        let text = format!("{{\n  \"version\": {VERSION},\n  \"findings\": [{lines}\n  ]\n}}\n");
        replace(path, &text).map_err(|error| {
            RunError::at(path, format!("cannot write the baseline: {}", error.kind()))
        })
    }
}

impl Key {
    fn of(diagnostic: &Diagnostic, base: &Path) -> Key {
        Key::at(&diagnostic.primary.range, diagnostic, base)
    }

    fn at(range: &Range, diagnostic: &Diagnostic, base: &Path) -> Key {
        let path = relative_path(&range.source.path, base);
        let file = path
            .iter()
            .map(|part| part.to_string_lossy())
            .collect::<Vec<_>>()
            .join("/");
        Key {
            file,
            rule: diagnostic.rule.name.to_owned(),
            code: hash(&code_of(range), 8),
        }
    }
}

/// The code at a finding, from the start of its line. White space and the stars that mask a secret are left out.
fn code_of(range: &Range) -> String {
    let text = &range.source.text;
    let counts = |it: &char| !it.is_whitespace() && !matches!(it, '*' | '\u{feff}');
    let before = text
        .get(..range.span.start as usize)
        .unwrap_or_default()
        .chars()
        .rev();
    let lead: Vec<char> = before
        .take_while(|it| *it != '\n')
        .filter(counts)
        .take(MAX_LEAD_CHARACTERS)
        .collect();
    let code = text
        .get(range.span.range())
        .unwrap_or_default()
        .chars()
        .filter(counts)
        .take(MAX_CODE_CHARACTERS);
    lead.into_iter().rev().chain(['\n']).chain(code).collect()
}

fn hash(text: &str, bytes: usize) -> String {
    Sha256::digest(text)
        .iter()
        .take(bytes)
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// Where a baseline's paths start: the git repository that holds it, else the one being checked, else its directory.
fn base_of(path: &Path, root: &Path) -> PathBuf {
    let directory = path.parent().unwrap_or(root);
    let directory = directory
        .canonicalize()
        .unwrap_or_else(|_| directory.to_owned());
    [repository_root(&directory), root.to_owned()]
        .into_iter()
        .find(|it| it.join(".git").exists())
        .unwrap_or(directory)
}

fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|it| !it.is_file()) {
        return Err(if path.is_dir() {
            std::io::ErrorKind::IsADirectory
        } else {
            std::io::ErrorKind::Unsupported
        }
        .into());
    }
    // Created as any file is, since a temporary file would be readable by its owner alone.
    let create = |path: &Path| std::fs::File::create_new(path);
    let mut file =
        tempfile::Builder::new().make_in(path.parent().unwrap_or(Path::new(".")), create)?;
    file.write_all(text.as_bytes())?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
