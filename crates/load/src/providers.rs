//! Settles each root's provider versions, and the schemas that follow from them.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use tflint_cache::ProviderRequest;
use tflint_infer::{
    AllowedVersions, ProviderSchemas, ProviderVersions, RootCertainty, SchemaChoice,
};
use tflint_module::Module;

use crate::Loader;
use crate::call_tree::{CallTree, VisitId};
use crate::directories::Directories;

#[derive(Clone)]
pub(crate) struct RootProviders {
    pub versions: Arc<ProviderVersions>,
    pub schemas: Arc<ProviderSchemas>,
}

pub(crate) struct ProviderChooser<'a> {
    loader: &'a Loader<'a>,
    directories: &'a Directories,
    tree: &'a CallTree,
    by_root: FxHashMap<(VisitId, bool), RootProviders>,
    choices: FxHashMap<(SmolStr, AllowedVersions), Option<Arc<SchemaChoice>>>,
}

impl<'a> ProviderChooser<'a> {
    pub fn new(loader: &'a Loader<'a>, directories: &'a Directories, tree: &'a CallTree) -> Self {
        ProviderChooser {
            loader,
            directories,
            tree,
            by_root: FxHashMap::default(),
            choices: FxHashMap::default(),
        }
    }

    pub fn of_root(&mut self, root: VisitId, certainty: RootCertainty) -> RootProviders {
        let key = (root, certainty == RootCertainty::Sure);
        if let Some(known) = self.by_root.get(&key) {
            return known.clone();
        }
        let versions = self.versions(root, certainty);
        let providers = RootProviders {
            schemas: Arc::new(versions.choose(|source, allowed| self.choose(source, allowed))),
            versions: Arc::new(versions),
        };
        self.by_root.insert(key, providers.clone());
        providers
    }

    fn versions(&self, root: VisitId, certainty: RootCertainty) -> ProviderVersions {
        let visits = self.tree.visits_below(root);
        let module = |visit: &VisitId| &*self.directories[self.tree[*visit].directory].module;
        let modules: Vec<&Module> = visits.iter().map(module).collect();
        let mut versions = ProviderVersions::of_root(&modules);
        let has_unread_call = visits.iter().any(|visit| self.tree.has_unread_call(*visit));
        if has_unread_call || modules.iter().any(|module| module.has_unread_declarations) {
            versions.allow_for_unread_modules();
        }
        if certainty == RootCertainty::Possible {
            let directory = &module(&root).directory;
            self.loader
                .ancestors
                .bound(self.loader, directory, &mut versions);
        }
        versions
    }

    fn choose(&mut self, source: &SmolStr, allowed: &AllowedVersions) -> Option<Arc<SchemaChoice>> {
        let settings = self.loader.settings;
        let choose = || {
            let request = provider_request(source, allowed);
            let fetched = settings
                .downloads()
                .and_then(|cache| cache.provider(&request).ok());
            SchemaChoice::new(settings.schemas(), source, allowed, fetched).map(Arc::new)
        };
        let entry = self.choices.entry((source.clone(), allowed.clone()));
        entry.or_insert_with(choose).clone()
    }
}

pub fn provider_request(source: &str, allowed: &AllowedVersions) -> ProviderRequest {
    ProviderRequest {
        source: source.to_owned(),
        constraint: allowed.constraint.clone(),
    }
}
