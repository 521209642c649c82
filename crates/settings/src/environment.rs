//! The environment variables that count.

use std::env;
use std::path::PathBuf;

#[derive(Default)]
pub(crate) struct Environment {
    /// `TF_VAR_*`, without the prefix and by name.
    pub variables: Vec<(String, String)>,
    pub data_directory: Option<PathBuf>,
    pub tflint_file: Option<PathBuf>,
    pub home: Option<PathBuf>,
}

impl Environment {
    pub fn read() -> Environment {
        let path = |name: &str| {
            env::var_os(name)
                .filter(|it| !it.is_empty())
                .map(PathBuf::from)
        };
        let mut variables: Vec<(String, String)> = env::vars_os()
            .filter_map(|(name, value)| {
                Some((
                    name.to_str()?.strip_prefix("TF_VAR_")?.to_owned(),
                    value.into_string().ok()?,
                ))
            })
            .collect();
        variables.sort();
        Environment {
            variables,
            data_directory: path("TF_DATA_DIR"),
            tflint_file: path("TFLINT_CONFIG_FILE"),
            home: env::home_dir(),
        }
    }
}
