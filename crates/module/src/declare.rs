//! Turns a module's files into its declarations.

mod backend;
mod calls;
mod collect;
mod conditions;
mod early_values;
mod layers;
mod provisioners;
mod resources;
mod settings;
mod test_file;
mod type_expr;
mod type_override;
mod values;

pub use provisioners::provisioning_argument_type;
pub use type_expr::read_type;

use std::hash::Hash;

use rustc_hash::FxHashMap;

use self::collect::collect;
use crate::FIRST_MODERN_RELEASE;
use crate::context::Context;
use crate::files::is_test_file;
use crate::ids::VariableId;
use crate::model::{FileRole, Module, Names, Settings};
use crate::problem::Problem;
use crate::structure::{check_file, values_problems};
use crate::version::Version;

/// Fills in a module that has only its files, its unread files and its lock file.
pub(crate) fn declare(mut module: Module) -> Module {
    let mut context = Context::new(&module);
    let cx = &mut context;
    settings::read_required_version(cx);
    let inherited = cx.required_version.and(&module.inherited_release);
    if inherited.allows_from(Version::default()) {
        cx.required_version = inherited;
    }
    for (id, _) in cx
        .files_with_role(FileRole::Primary)
        .chain(cx.files_with_role(FileRole::Override))
    {
        check_file(cx, id);
    }

    for (id, file) in cx.files_with_role(FileRole::External) {
        if file.path.file_name().is_some_and(is_test_file) {
            test_file::check_test_file(cx, id);
        }
    }

    let found = collect(cx);
    let mut variables = Vec::with_capacity(found.variables.len());
    let mut earlier_types = FxHashMap::default();
    for layers in &found.variables {
        let (variable, earlier) = values::variable(cx, layers);
        if !earlier.is_empty() {
            earlier_types.insert(VariableId::new(variables.len()), earlier);
        }
        variables.push(variable);
    }
    let variable_names = index(&variables, |variable| variable.name.clone());
    let outputs: Vec<_> = found
        .outputs
        .iter()
        .map(|layers| values::output(cx, layers))
        .collect();
    let resources: Vec<_> = found
        .resources
        .iter()
        .map(|layers| resources::resource(cx, layers))
        .collect();
    let providers = found
        .providers
        .iter()
        .map(|layers| resources::provider(cx, layers))
        .collect();
    let calls: Vec<_> = found
        .calls
        .iter()
        .map(|layers| calls::call(cx, &module.directory, layers))
        .collect();
    let required_providers = settings::required_providers(cx, &found.settings);
    settings::check_unique_blocks(cx, &found.settings);
    settings::check_experiments(cx, &found.settings);
    settings::check_provider_meta(cx, &found.settings);
    backend::check_backend(cx, &found.settings);
    early_values::check_early_values(cx, &found, &calls);
    for variable in &variables {
        conditions::check_validations(cx, variable, |name| variable_names.contains_key(name));
    }
    for output in &outputs {
        conditions::check_conditions(cx, "precondition", &output.preconditions);
    }
    for resource in &resources {
        conditions::check_resource_conditions(cx, resource);
        provisioners::check_provisioning(cx, &resource.provisioning);
    }
    for other in &found.other_blocks {
        match other.block.kind.text.as_str() {
            "check" => conditions::check_assertions(cx, other),
            "removed" => provisioners::check_removed_provisioning(cx, other),
            _ => {}
        }
    }

    if !cx.required_version.allows_from(FIRST_MODERN_RELEASE) {
        cx.problems.clear();
    }
    for (id, file) in cx.files_with_role(FileRole::Values) {
        cx.problems.extend(values_problems(id, file));
    }
    let Context {
        mut problems,
        required_version,
        has_unread_declarations,
        unread_names,
        terraform_only_problems,
        ..
    } = context;
    problems.sort_by_key(|problem| problem.place);
    module
        .problems
        .extend(problems.into_iter().map(Problem::Structure));

    Module {
        names: Names {
            variables: variable_names,
            locals: found.local_names,
            outputs: index(&outputs, |it| it.name.clone()),
            calls: index(&calls, |it| it.name.clone()),
            resources: index(&resources, |it| {
                (it.mode, it.type_name.clone(), it.name.clone())
            }),
        },
        variables,
        locals: found.locals,
        outputs,
        resources,
        calls,
        providers,
        other_blocks: found.other_blocks,
        settings: Settings {
            blocks: found.settings,
            required_version,
            required_providers,
            ..module.settings
        },
        has_unread_declarations,
        unread_names: unread_names.filter(|_| has_unread_declarations),
        earlier_types,
        scoped_data_sources: found.scoped_data_sources,
        terraform_only_problems,
        ..module
    }
}

fn index<T, K: Eq + Hash>(items: &[T], key: impl Fn(&T) -> K) -> FxHashMap<K, usize> {
    items.iter().map(key).zip(0..).collect()
}
