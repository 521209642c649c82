//! `--filter`: keeps the findings in files that match a glob.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use tflint_engine::{Report, RunError, Settings, relative_path};
use tflint_module::normalize;

pub struct Filter {
    globs: GlobSet,
    /// Where a glob may start.
    bases: [PathBuf; 2],
    starts_in_each_module: bool,
}

impl Filter {
    pub fn new(
        globs: &[String],
        settings: &Settings,
        starts_in_each_module: bool,
    ) -> Result<Filter, RunError> {
        let glob = |text: &String| {
            GlobBuilder::new(&normalize(Path::new(text)).to_string_lossy())
                .literal_separator(true)
                .build()
        };
        let globs = globs
            .iter()
            .map(glob)
            .collect::<Result<Vec<_>, _>>()
            .and_then(GlobSet::new);
        Ok(Filter {
            globs: globs.map_err(|error| RunError::new(format!("--filter: {error}")))?,
            bases: [settings.start(), settings.working_directory()].map(Path::to_owned),
            starts_in_each_module,
        })
    }

    /// A finding stays if it, or an argument that causes it, is in a matching file.
    pub fn apply(&self, report: &mut Report) {
        if !self.globs.is_empty() {
            report.diagnostics.retain(|it| {
                it.callers
                    .iter()
                    .chain([&it.primary.range])
                    .any(|range| self.matches(&range.source.path))
            });
        }
    }

    fn matches(&self, file: &Path) -> bool {
        let mut bases = self
            .bases
            .iter()
            .map(PathBuf::as_path)
            .chain(file.parent().filter(|_| self.starts_in_each_module));
        self.globs.is_match(file)
            || bases.any(|base| self.globs.is_match(relative_path(file, base)))
    }
}
