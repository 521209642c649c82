//! The module crate, through its public interface.

mod declarations;
mod files;
mod installed;
mod names;
mod patterns;
mod problems;
mod versions;

use std::path::Path;

use tflint_module::{Dialect, MemoryFiles, Module};

/// Lines go to `main.tf` until a line `--- name` starts another file.
fn files_of(text: &str) -> MemoryFiles {
    let mut files = MemoryFiles::default();
    let mut parts = text.split("--- ");
    if let Some(main) = parts.next().filter(|main| !main.trim().is_empty()) {
        files.insert("root/main.tf", main);
    }
    for part in parts {
        let (name, content) = part.split_once('\n').expect("a file name ends its line");
        files.insert(Path::new("root").join(name.trim()), content);
    }
    files
}

fn load_as(dialect: Option<Dialect>, text: &str) -> Module {
    Module::load(&files_of(text), Path::new("root"), dialect).expect("the directory has files")
}

fn load(text: &str) -> Module {
    load_as(None, text)
}
