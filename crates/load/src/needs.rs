//! What `fetch` has to bring for a batch.

use tflint_cache::Needs;
use tflint_infer::{AllowedVersions, SchemaChoice, Trust};
use tflint_report::RunError;

use crate::Loader;
use crate::batch::Batch;
use crate::load::load;
use crate::providers::provider_request;

/// With what the cache already has, since an upgrade asks for that again.
pub fn needs(loader: &Loader, batch: &Batch) -> (Needs, Vec<RunError>) {
    let loaded = load(loader, batch);
    let mut needs = Needs::default();
    for (id, member) in loaded.program.ids().zip(&loaded.members) {
        let dialect = loaded.program.module(id).dialect;
        let of_calls = member.cached_calls.iter().map(|(_, cached)| cached);
        let of_unit = member.unit.iter().flat_map(|unit| &unit.cached);
        for cached in of_calls.chain(of_unit) {
            needs.modules.push((cached.request.clone(), dialect));
        }
    }
    for root in loaded.program.roots() {
        for (source, allowed) in root.providers.external() {
            if !has_exact_schema(loader, source, allowed) {
                needs
                    .providers
                    .push((provider_request(source, allowed), root.dialect));
            }
        }
    }
    (needs, loaded.errors)
}

/// Whether it is built in, or given as a file.
fn has_exact_schema(loader: &Loader, source: &str, allowed: &AllowedVersions) -> bool {
    let as_written = AllowedVersions {
        constraint: allowed.constraint.clone(),
        ..AllowedVersions::default()
    };
    let choice = SchemaChoice::new(loader.settings.schemas(), source, &as_written, None);
    choice.is_some_and(|choice| choice.trust == Trust::Exact)
}
