//! `fetch` with the real programs, on a git repository of the test's own and on `hashicorp/random`.

use std::process::Command;

use super::world::{World, call, variable};
use crate::support::Run;

#[test]
#[ignore = "needs terraform, tofu, git, and a registry or mirror with hashicorp/random"]
fn terraform_and_opentofu_fill_the_cache() {
    for program in ["terraform", "tofu"] {
        let world = World::new(&[("pet.tf", "resource \"random_pet\" \"a\" { legs = 4 }\n")]);
        let project = &world.project;
        let required = "variable \"required\" { type = string }\n";
        project.write("../remote/net/main.tf", variable("cidr") + required);
        for arguments in [
            "init -q",
            "add .",
            "-c user.name=test -c user.email=test@example.com commit -qm one",
            "tag v1",
        ] {
            let mut git = Command::new("git");
            git.args(arguments.split(' '))
                .current_dir(project.path("../remote"));
            assert!(git.status().unwrap().success());
        }
        let remote = project.path("../remote").canonicalize().unwrap();
        let source = format!("git::file://{}//net?ref=v1", remote.display());
        project.write("call.tf", call(&source, "", "requried"));

        let mut command = world.command("fetch");
        let is_needed = |name: &str| ["PATH", "HOME"].contains(&name) || name.starts_with("TF_");
        command.envs(std::env::vars().filter(|(name, _)| is_needed(name)));
        let run = Run::of(command.env("TFLINT_RS_TERRAFORM", program));
        assert_eq!(run.status, 0, "{run:?}");
        assert_eq!(
            world.findings(""),
            [
                "call.tf:4 error unknown_input",
                "pet.tf:1 error invalid_resource_argument"
            ]
        );
    }
}
