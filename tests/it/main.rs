//! Tests of the binary.

mod any_path;
mod baseline;
mod command_line;
mod configuration;
mod data_files;
mod diff;
mod evidence;
mod fetch;
mod fixes;
mod formats;
mod ignore_comments;
mod lsp;
mod repositories;
mod roots;
mod secrets;
mod selection;
mod support;
mod terragrunt;
mod test_files;
mod tflint_configuration;
