//! What goes wrong in a fetch, and what a damaged cache does.

use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use super::VPC;
use super::world::{World, call, toy_resource, variable};
use crate::support::{NONE, Run};

const FINDINGS: [&str; 2] = [
    "call.tf:4 error unknown_input",
    "resource.tf:7 error invalid_resource_argument",
];

/// Has [`FINDINGS`] once it is fetched.
fn module_and_provider() -> World {
    let world = World::new(&[
        ("call.tf", &call(VPC, "1.0.0", "wrong")),
        ("resource.tf", &toy_resource("1.0.0", "wrong")),
    ]);
    let outer = variable("cidr") + &call("./inner", "", "name");
    let files = [
        ("main.tf", &*outer),
        ("inner/main.tf", &variable("name")),
        ("README", "text"),
    ];
    world.offer_module(VPC, "1.0.0", "1.0.0", &files);
    world.offer_provider("acme/toy", "1.0.0", "1.0.0", "size");
    world
}

#[test]
fn one_failure_is_named_and_stops_nothing_else() {
    let world = module_and_provider();
    world.project.write(
        "other/main.tf",
        call("acme/gone/aws", "", "a") + &toy_resource("9.0.0", "a"),
    );
    let run = world.run("fetch");
    let errors: Vec<&str> = run
        .stderr
        .lines()
        .filter(|line| line.starts_with("error"))
        .collect();
    assert_eq!(
        errors,
        [
            "error: cannot fetch module acme/gone/aws: Failed to download: Nothing is at \"acme/gone/aws\".",
            "error: cannot fetch provider acme/toy 9.0.0: Failed to download: Nothing is at \"acme/toy\"."
        ]
    );
    assert_eq!(run.status, 1);
    assert_eq!(world.findings(""), FINDINGS);
    assert_eq!(
        world.gaps(),
        [
            "module_fetch_failed acme/gone/aws",
            "schema_fetch_failed acme/toy 9.0.0"
        ]
    );

    let run = world.run("check --fetch --format json");
    assert_eq!(run.status, 1);
    assert_eq!(run.json()["issues"].as_array().unwrap().len(), 2);
    assert_eq!(run.json()["errors"].as_array().unwrap().len(), 2);
}

#[test]
fn a_missing_program_and_a_cache_that_cannot_be_written_are_each_said_once() {
    let world = module_and_provider();
    let run = Run::of(world.command("fetch").env("PATH", ""));
    assert_eq!((run.status, run.stderr.lines().count()), (1, 1));
    assert!(
        run.stderr.contains("needs `terraform` or `tofu`"),
        "{run:?}"
    );

    world.project.write("../cache", "a file");
    let run = world.run("fetch");
    assert_eq!((run.status, run.stderr.lines().count()), (1, 1));
    assert!(run.stderr.contains("cannot write to the cache"), "{run:?}");
    assert_eq!(world.findings(""), NONE);
}

#[test]
fn a_token_is_never_printed_or_stored() {
    let good = "git::https://ci:s3cr3t-token@example.com/a.git?ref=v1";
    let world = World::new(&[
        ("good/main.tf", &call(good, "", "wrong")),
        (
            "bad/main.tf",
            &call("https://s3cr3t-token@example.com/b.zip", "", "a"),
        ),
        (
            "worse/main.tf",
            &call("s3::https://example.com/c.zip?key=s3cr3t-token", "", "a"),
        ),
    ]);
    world.offer_module(good, "", "", &[("main.tf", &variable("cidr"))]);
    for arguments in [
        "coverage",
        "fetch",
        "coverage",
        "coverage -f json",
        "check",
        "check --fetch -f sarif",
    ] {
        let run = world.run(arguments);
        assert!(!format!("{run:?}").contains("s3cr3t"), "{run:?}");
    }
    assert_eq!(world.findings(""), ["good/main.tf:4 error unknown_input"]);
    for path in [world.files_under("../cache"), world.files_under("../tmp")].concat() {
        let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
        assert!(!format!("{path:?} {text}").contains("s3cr3t"), "{path:?}");
    }
}

#[test]
fn a_killed_fetch_leaves_nothing_that_is_trusted_and_the_next_one_cleans_up() {
    let world = module_and_provider();
    world.project.write("../world/item-0/hang", "");
    let mut child = world
        .command("fetch")
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !world.project.path("../world/hanging").exists() {
        assert!(child.try_wait().unwrap().is_none());
        thread::sleep(Duration::from_millis(10));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    fs::remove_file(world.project.path("../world/item-0/hang")).unwrap();
    assert_eq!(world.findings(""), NONE);
    assert!(!world.files_under("../tmp").is_empty());

    world.fetch("");
    assert_eq!(world.findings(""), FINDINGS);
    assert!(world.files_under("../tmp").is_empty());
}

#[test]
fn several_runs_at_once_all_succeed() {
    let world = module_and_provider();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| world.fetch(""));
        }
    });
    assert_eq!(world.findings(""), FINDINGS);
}

#[test]
fn an_oversized_entry_counts_as_damaged() {
    let world = module_and_provider();
    world.fetch("");
    for path in world.files_under("../cache") {
        let file = fs::File::options().write(true).open(path).unwrap();
        file.set_len(64 << 20).unwrap();
    }
    assert_eq!(
        world.gaps(),
        [
            "module_damaged acme/vpc/aws 1.0.0",
            "schema_damaged acme/toy 1.0.0"
        ]
    );
    assert!(world.run("check").stdout.contains("cache is damaged"));
    world.fetch("");
    assert_eq!(world.findings(""), FINDINGS);
}

/// `MUTATIONS=N` damages the cache N times.
#[test]
fn a_damaged_entry_is_never_used_and_is_fetched_again() {
    let world = module_and_provider();
    world.fetch("");
    let rounds = std::env::var("MUTATIONS").map_or(24, |text| text.parse().unwrap());
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let files = world.files_under("../cache");
        let path = &files[seed as usize % files.len()];
        let mut bytes = fs::read(path).unwrap();
        let at = random.usize(..bytes.len());
        match random.u8(..5) {
            0 => bytes.truncate(at),
            1 => bytes[at] ^= 1 << random.u8(..8),
            2 => bytes.fill(0),
            3 => bytes.extend(b"variable \"extra\" {}\n"),
            _ => bytes.clear(),
        }
        match bytes.is_empty() && random.bool() {
            true => fs::remove_file(path).unwrap(),
            false => fs::write(path, bytes).unwrap(),
        }

        let findings = world.findings("");
        let is_true = |finding: &String| FINDINGS.contains(&finding.as_str());
        assert!(findings.iter().all(is_true), "{seed} {path:?} {findings:?}");
        assert_eq!(findings.len() + world.gaps().len(), 2, "{seed} {path:?}");
        world.fetch("");
        assert_eq!(world.findings(""), FINDINGS, "{seed} {path:?}");
    }
}
