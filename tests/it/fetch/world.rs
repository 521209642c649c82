//! A project, a cache, and a stand-in for Terraform with what it can download.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::json;

use crate::support::{Project, Run};

static STAND_IN: LazyLock<PathBuf> = LazyLock::new(|| {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("stand-in");
    fs::create_dir_all(&directory).unwrap();
    let program = directory.join(format!("terraform{EXE_SUFFIX}"));
    let status = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args([
            "--edition=2024",
            "-Cstrip=symbols",
            "tests/it/fetch/stand_in.rs",
            "-o",
        ])
        .arg(&program)
        .status();
    assert!(status.unwrap().success());
    fs::copy(&program, directory.join(format!("tofu{EXE_SUFFIX}"))).unwrap();
    directory
});

pub struct World {
    pub project: Project,
}

impl World {
    pub fn new(files: &[(&str, &str)]) -> World {
        let project = Project::new(files);
        project.write("../world/answers", "");
        fs::create_dir(project.path("../tmp")).unwrap();
        World { project }
    }

    /// Makes `source` with `constraint` select `release`, which has these files.
    pub fn offer_module(
        &self,
        source: &str,
        constraint: &str,
        release: &str,
        files: &[(&str, &str)],
    ) {
        let name = self.answer(source, constraint, release);
        for (path, text) in files {
            self.project.write(&format!("../world/{name}/{path}"), text);
        }
    }

    /// Likewise for a provider whose only resource, `TYPE_thing`, has one optional argument.
    pub fn offer_provider(&self, source: &str, constraint: &str, release: &str, argument: &str) {
        let name = self.answer(source, constraint, release);
        let thing = format!("{}_thing", source.rsplit('/').next().unwrap());
        let block = json!({ "attributes": { argument: { "type": "string", "optional": true } } });
        let provider = json!({ "resource_schemas": { thing: { "block": block } } });
        let address = format!("registry.terraform.io/{source}");
        let document = json!({ "provider_schemas": { address: provider } });
        self.project
            .write(&format!("../world/{name}"), document.to_string());
    }

    fn answer(&self, source: &str, constraint: &str, release: &str) -> String {
        let answers = self.project.read("../world/answers");
        let name = format!("item-{}", answers.lines().count());
        let line = format!("{source} | {constraint} | {release} | {name}\n");
        self.project.write("../world/answers", answers + &line);
        name
    }

    /// With the stand-in as the only program on the `PATH`.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.project.command(arguments);
        command.env("PATH", &*STAND_IN);
        command.env("STAND_IN", self.project.path("../world"));
        command.env("TFLINT_RS_CACHE_DIR", self.project.path("../cache"));
        for name in ["TMPDIR", "TMP"] {
            command.env(name, self.project.path("../tmp"));
        }
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    pub fn fetch(&self, flags: &str) {
        let run = self.run(&format!("fetch {flags}"));
        assert_eq!(run.status, 0, "{run:?}");
    }

    /// What `check` finds, which must start no program.
    pub fn findings(&self, paths: &str) -> Vec<String> {
        self.calls();
        let findings = self.run(&format!("check {paths} --format json")).findings();
        assert_eq!(self.calls(), [""; 0]);
        findings
    }

    /// `code subject` for each gap.
    pub fn gaps(&self) -> Vec<String> {
        let coverage = self.run("coverage --format json").json();
        let gaps = coverage["total"]["gaps"].as_array().unwrap().iter();
        gaps.map(|gap| format!("{} {}", gap["code"], gap["subject"]).replace('"', ""))
            .collect()
    }

    /// The runs of the stand-in since this was last asked, sorted.
    pub fn calls(&self) -> Vec<String> {
        let path = self.project.path("../world/calls");
        let text = fs::read_to_string(&path).unwrap_or_default();
        _ = fs::remove_file(path);
        let mut calls: Vec<String> = text.lines().map(str::to_owned).collect();
        calls.sort();
        calls
    }

    pub fn files_under(&self, directory: &str) -> Vec<PathBuf> {
        let mut walk = ignore::WalkBuilder::new(self.project.path(directory));
        let entries = walk.standard_filters(false).build().flatten();
        let mut files: Vec<PathBuf> = entries.map(|entry| entry.into_path()).collect();
        files.retain(|path| path.is_file());
        files.sort();
        files
    }
}

pub fn call(source: &str, version: &str, argument: &str) -> String {
    let version = match version {
        "" => "# no version".to_owned(),
        version => format!("version = \"{version}\""),
    };
    format!("module \"m\" {{\n  source = \"{source}\"\n  {version}\n  {argument} = \"x\"\n}}\n")
}

pub fn variable(name: &str) -> String {
    format!("variable \"{name}\" {{\n  type = string\n  default = \"\"\n}}\n")
}

/// Requires `acme/toy`, and sets `argument` on line 7.
pub fn toy_resource(constraint: &str, argument: &str) -> String {
    format!(
        "terraform {{\n  required_providers {{\n    toy = {{ source = \"acme/toy\", version = \"{constraint}\" }}\n  }}\n}}\n\
         resource \"toy_thing\" \"a\" {{\n  {argument} = \"x\"\n}}\n"
    )
}

pub fn lock(source: &str, version: &str) -> String {
    format!("provider \"registry.terraform.io/{source}\" {{\n  version = \"{version}\"\n}}\n")
}
