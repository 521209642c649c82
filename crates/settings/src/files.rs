//! The files that settings come from, for an editor to watch.

use std::path::{Path, PathBuf};

use crate::Settings;
use crate::lookup::FILE_NAMES;
use crate::own_file::OWN_FILE_NAME;

impl Settings {
    /// Each file that configures the module in `directory`, or would if it were there.
    pub fn files_for(&self, directory: &Path) -> Vec<PathBuf> {
        let places = directory
            .ancestors()
            .chain(self.environment.home.as_deref());
        let usual = places.flat_map(|place| {
            FILE_NAMES
                .into_iter()
                .chain([OWN_FILE_NAME])
                .map(|name| place.join(name))
        });
        let named = self
            .environment
            .tflint_file
            .iter()
            .map(|path| self.start.join(path));
        let schemas = self
            .own
            .provider_schemas
            .iter()
            .map(|file| file.path.clone());
        usual
            .chain(named)
            .chain(self.own.baseline.clone())
            .chain(schemas)
            .chain(self.downloads().map(|cache| cache.stamp()))
            .collect()
    }
}
