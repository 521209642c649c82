//! The remote modules and provider schemas that have been fetched, shared by all of a user's repositories.
//!
//! Nothing here uses the network or starts a program. Every entry is written aside and renamed into place, and every
//! read is checked against a checksum, so an entry is either whole or not used.
//!
//! ```text
//! answers/HASH            what one request led to: a package, a schema, or a failure
//! last-fetch              when something was last stored
//! modules/NAME-HASH/      the files of a package
//! modules/NAME-HASH.list  their checksums
//! schemas/NAME-HASH       a provider's packed schema
//! staging/                entries that are being written
//! ```

mod answer;
mod listing;
mod modules;
mod providers;
mod request;
mod scratch;
mod sealed;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;
use std::{env, io, path};

use etcetera::BaseStrategy;
use rustc_hash::FxHashMap;
use tflint_schemas::{PACKED_FORMAT, Provider};

use crate::listing::Listing;

pub use request::{ModuleRequest, Needs, ProviderRequest, RequestKey};
pub use scratch::Scratch;

/// The environment variable that moves the cache.
pub const DIRECTORY_VARIABLE: &str = "TFLINT_RS_CACHE_DIR";

/// Tells this layout from that of another release of tflint-rs.
const LAYOUT: u32 = 1;

pub struct Cache {
    directory: PathBuf,
    /// By the name of the entry. An entry's name follows from its contents, so these never go stale.
    listings: Mutex<FxHashMap<String, Arc<Listing>>>,
    schemas: Mutex<FxHashMap<String, Arc<Provider>>>,
}

/// Why the cache cannot answer a request.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Miss {
    NotFetched,
    /// The last attempt failed, for this cause.
    Failed(String),
    Damaged,
}

impl Cache {
    /// The directory need not exist.
    pub fn at(directory: &Path) -> Cache {
        Cache {
            directory: directory.join(format!("v{LAYOUT}.{PACKED_FORMAT}")),
            listings: Mutex::default(),
            schemas: Mutex::default(),
        }
    }

    /// The user's cache. `None` when there is neither a home directory nor [`DIRECTORY_VARIABLE`].
    pub fn of_user() -> Option<Cache> {
        let directory = match env::var_os(DIRECTORY_VARIABLE).filter(|value| !value.is_empty()) {
            Some(chosen) => path::absolute(chosen).ok()?,
            None => {
                let directories = etcetera::choose_base_strategy().ok()?;
                directories.cache_dir().join("tflint-rs")
            }
        };
        Some(Cache::at(&directory))
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Whether a path, with its links resolved, lies in the cache.
    pub fn holds(&self, path: &Path) -> bool {
        let real = || self.directory.canonicalize();
        let name = self.directory.file_name().unwrap_or_default();
        path.iter().any(|part| part == name) && real().is_ok_and(|real| path.starts_with(real))
    }

    /// Makes sure that entries can be written, and removes what killed runs left behind.
    pub fn prepare(&self) -> io::Result<()> {
        self.staging()?;
        Scratch::remove_abandoned(&self.directory.join("staging"));
        // A cache in a working tree, as some CI systems need it, is then neither committed nor checked.
        std::fs::write(self.directory.join(".gitignore"), "*\n")
    }

    /// A file that changes with each fetch, for an editor to watch.
    pub fn stamp(&self) -> PathBuf {
        self.directory.join("last-fetch")
    }

    pub fn renew_stamp(&self) -> io::Result<()> {
        self.write_sealed(&self.stamp(), &sealed::encode(&SystemTime::now())?)
    }

    fn staging(&self) -> io::Result<Scratch> {
        Scratch::new(&self.directory.join("staging"))
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
