//! Module packages in the cache.

use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::listing::Listing;
use crate::request::{ModuleRequest, file_name_part, hash};
use crate::{Cache, Miss, locked, sealed};

impl Cache {
    /// The directory of the module, which does not exist if its package lacks the subdirectory.
    pub fn module(&self, request: &ModuleRequest) -> Result<PathBuf, Miss> {
        let name = self.entry_name(&request.key())?;
        let subdirectory = request.address().subdirectory();
        if subdirectory
            .components()
            .any(|part| part == Component::ParentDir)
        {
            return Err(Miss::Failed("its subdirectory leaves the package".into()));
        }
        let package = self.package_path(&name);
        let listing = self.listing(&name).ok_or(Miss::Damaged)?;
        if !listing.matches_module(&package, subdirectory) {
            return Err(Miss::Damaged);
        }
        Ok(package.join(subdirectory))
    }

    /// Compares every file of the package, where [`Cache::module`] compares only what a check will read.
    pub fn has_package(&self, request: &ModuleRequest) -> bool {
        let name = self.entry_name(&request.key());
        name.is_ok_and(|name| self.is_whole(&name))
    }

    /// Copies the package in `download` into the cache. `version` is the release that a registry chose.
    pub fn store_package(
        &self,
        request: &ModuleRequest,
        version: Option<&str>,
        download: &Path,
    ) -> io::Result<()> {
        let staging = self.staging()?;
        let staged = staging.path().join("package");
        let listing = sealed::encode(&Listing::copy(download, &staged)?)?;
        let name = format!("{}-{}", readable_name(request, version), hash(&listing));
        if !self.is_whole(&name) {
            self.write_sealed(&self.listing_path(&name), &listing)?;
            // Another run may have put the same files there in the meantime.
            if let Err(error) = staging.install(&staged, &self.package_path(&name))
                && !self.is_whole(&name)
            {
                return Err(error);
            }
        }
        let pinned =
            version.and_then(|version| ModuleRequest::new(request.source(), Some(version)));
        if let Some(pinned) = pinned {
            self.record_entry(&pinned.key(), &name)?;
        }
        self.record_entry(&request.key(), &name)
    }

    fn is_whole(&self, name: &str) -> bool {
        let listing = sealed::read_record::<Listing>(&self.listing_path(name));
        let package = self.package_path(name);
        package.is_dir() && listing.is_ok_and(|listing| listing.matches_package(&package))
    }

    fn listing(&self, name: &str) -> Option<Arc<Listing>> {
        let mut listings = locked(&self.listings);
        if let Some(known) = listings.get(name) {
            return Some(known.clone());
        }
        let listing: Arc<Listing> = Arc::new(sealed::read_record(&self.listing_path(name)).ok()?);
        listings.insert(name.to_owned(), listing.clone());
        Some(listing)
    }

    fn package_path(&self, name: &str) -> PathBuf {
        self.directory.join("modules").join(name)
    }

    fn listing_path(&self, name: &str) -> PathBuf {
        self.package_path(&format!("{name}.list"))
    }
}

/// Findings show paths into the cache, so a package's directory says what it holds.
fn readable_name(request: &ModuleRequest, version: Option<&str>) -> String {
    let address = request.address();
    let repository = address.repository();
    let name = match repository.rsplit_once('/') {
        Some((_, last)) if !address.is_registry() => last,
        _ => &repository,
    };
    match version.or(address.parameter("ref")) {
        Some(version) => file_name_part(&format!("{name} {version}")),
        None => file_name_part(name),
    }
}
