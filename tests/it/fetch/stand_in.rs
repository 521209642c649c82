//! Stands in for `terraform` and `tofu`. The tests compile this file alone, with `rustc`.
//!
//! Its world is the directory `$STAND_IN`. Each line of `answers` there is `SOURCE | CONSTRAINT | RELEASE | NAME`,
//! and the last line that fits wins. `NAME` is a module's directory or a provider's schema file, in that world.
//! Each run is added to `calls`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, process};

struct Answer {
    release: String,
    path: PathBuf,
}

fn main() {
    let arguments: Vec<String> = env::args().collect();
    let stub = Path::new(arguments[1].strip_prefix("-chdir=").unwrap());
    let (_, source, constraint) = blocks(&stub.join("main.tf")).remove(0);
    let program = Path::new(&arguments[0]).file_stem().unwrap().display();
    let call = format!("{program} {} {source} {constraint}", arguments[2]);
    let mut calls = fs::File::options();
    let calls = calls.create(true).append(true).open(world().join("calls"));
    let line = format!("{}\n", call.trim_end());
    calls.unwrap().write_all(line.as_bytes()).unwrap();
    assert!(env::var_os("TF_CLI_ARGS").is_none() && env::var_os("TF_DATA_DIR").is_none());

    match arguments[2].as_str() {
        "get" => {
            get(stub, &stub.join("main.tf"), "");
            fail("Missing required argument", "The stub gives no arguments.");
        }
        "init" => {
            assert!(arguments.contains(&"-backend=false".to_owned()));
            let release = answer(&source, &constraint).release;
            let installed = format!(".terraform/providers/host/namespace/type/{release}");
            fs::create_dir_all(stub.join(installed)).unwrap();
        }
        _ => print!(
            "{}",
            fs::read_to_string(answer(&source, &constraint).path).unwrap()
        ),
    }
}

fn world() -> PathBuf {
    env::var_os("STAND_IN").unwrap().into()
}

fn get(stub: &Path, caller: &Path, prefix: &str) {
    for (name, source, constraint) in blocks(caller) {
        if name.is_empty() || source.starts_with('.') {
            continue;
        }
        let (location, query) = source.split_at(source.find('?').unwrap_or(source.len()));
        let (package, subdirectory) = match location.rsplit_once("//") {
            Some((package, subdirectory)) if !package.ends_with(':') => (package, subdirectory),
            _ => (location, ""),
        };
        let key = format!("{prefix}{name}");
        let Answer { release, path } = answer(&format!("{package}{query}"), &constraint);
        match release.as_str() {
            "" => println!("Downloading {source} for {key}..."),
            release => println!("Downloading {package} {release} for {key}..."),
        }
        let download = Path::new(".terraform/modules").join(&key);
        copy(&path, &stub.join(&download));
        fs::create_dir_all(stub.join(&download).join(".git")).unwrap();
        fs::write(stub.join(&download).join(".git/config"), &source).unwrap();
        if path.join("hang").exists() {
            fs::write(world().join("hanging"), "").unwrap();
            while path.join("hang").exists() {
                std::thread::sleep(std::time::Duration::from_millis(10));
            }
            process::exit(1);
        }
        let module = download.join(subdirectory);
        println!("- {key} in {}", module.display());
        get(stub, &stub.join(module).join("main.tf"), &format!("{key}."));
    }
}

/// The call's name, the source and the version of each `module` block or provider requirement.
fn blocks(file: &Path) -> Vec<(String, String, String)> {
    let quoted_after = |line: &str, start: &str| {
        let (_, rest) = line.split_once(start)?;
        Some(rest.split('"').next()?.to_owned())
    };
    let mut blocks: Vec<(String, String, String)> = Vec::new();
    let mut name = String::new();
    for line in fs::read_to_string(file).unwrap_or_default().lines() {
        name = quoted_after(line, "module \"").unwrap_or(name);
        if let Some(source) = quoted_after(line, "source = \"") {
            blocks.push((std::mem::take(&mut name), source, String::new()));
        }
        if let (Some(version), Some(last)) = (quoted_after(line, "version = \""), blocks.last_mut())
        {
            last.2 = version;
        }
    }
    blocks
}

fn answer(source: &str, constraint: &str) -> Answer {
    let answers = fs::read_to_string(world().join("answers")).unwrap();
    for line in answers.lines().rev() {
        let columns: Vec<&str> = line.split('|').map(str::trim).collect();
        if columns.starts_with(&[source, constraint]) {
            return Answer {
                release: columns[2].to_owned(),
                path: world().join(columns[3]),
            };
        }
    }
    fail(
        "Failed to download",
        &format!("Nothing is at\n\"{source}\"."),
    )
}

fn fail(summary: &str, detail: &str) -> ! {
    eprintln!("\nError: {summary}\n\n  on main.tf line 1:\n   1: the stub\n\n{detail}");
    process::exit(1)
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().flatten() {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}
