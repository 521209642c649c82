#!/usr/bin/env python3
"""Compares the `terraform_*` findings of tflint-rs with TFLint's, by rule, file and line.

    scripts/compare-tflint.py FOLDER --ours target/release/tflint-rs --cache /tmp/tflint-answers

FOLDER holds one repository in each subdirectory. All 20 rules are on. The exit code is 1 if agreement is
under 99% in either direction.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CONFIG = """\
config {
  call_module_type = "none"
}
plugin "terraform" {
  enabled = true
  preset  = "all"
}
rule "terraform_module_shallow_clone" {
  enabled = true
}
"""
REQUIRED_AGREEMENT = 0.99


def module_directories(repository):
    for directory, subdirectories, files in os.walk(repository):
        subdirectories[:] = sorted(name for name in subdirectories if not name.startswith("."))
        if any(name.endswith((".tf", ".tf.json")) for name in files):
            yield Path(directory)


def run(command, directory):
    result = subprocess.run(command, cwd=directory, capture_output=True, encoding="utf-8")
    try:
        return json.loads(result.stdout)
    except json.JSONDecodeError:
        sys.exit(f"{command[0]} printed no JSON in {directory}:\n{result.stderr}")


def ask_tflint(arguments, config, directory):
    """One directory at a time: `--recursive` drops the ranges of errors and mixes up directories that fail."""
    cached = arguments.cache and arguments.cache / f"{hashlib.sha256(bytes(directory)).hexdigest()}.json"
    if cached and cached.exists():
        return json.loads(cached.read_text())
    answer = run([arguments.tflint, "--config", config, "--format", "json"], directory)
    if cached:
        cached.write_text(json.dumps(answer))
    return answer


def findings(answer, directory):
    """Links are resolved, so a shared file counts once. TFLint's line 0, in a file that does not exist, is line 1."""
    return {
        (issue["rule"]["name"], (directory / place["filename"]).resolve(), max(place["start"]["line"], 1))
        for issue in answer["issues"]
        if issue["rule"]["name"].startswith("terraform_")
        for place in [issue["range"]]
    }


def compare(arguments, config, repository):
    """TFLint's findings, ours, and the directories that TFLint gave up on, which count for neither side."""
    directories = list(module_directories(repository))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        answers = dict(zip(directories, pool.map(lambda it: ask_tflint(arguments, config, it), directories)))
    failed = {it for it, answer in answers.items() if any(error["severity"] == "error" for error in answer["errors"])}
    theirs = set().union(*(findings(answer, it) for it, answer in answers.items() if it not in failed))
    ours = set()
    if arguments.ours:
        command = [arguments.ours, "--recursive", "--config", config, "--format", "json"]
        ours = findings(run(command, repository), repository)
    return ({it for it in side if it[1].parent not in failed} for side in (theirs, ours)), directories, failed


def report(theirs, ours, folder):
    both = theirs & ours
    for side, only in (("only TFLint", theirs - ours), ("only tflint-rs", ours - theirs)):
        for rule, path, line in sorted(only):
            print(f"{side}: {rule} {os.path.relpath(path, folder)}:{line}")
    counts = [Counter(rule for rule, _, _ in side) for side in (theirs, ours, both)]
    print("\n| rule | TFLint | tflint-rs | both |\n|---|--:|--:|--:|")
    for rule in sorted(counts[0] | counts[1]):
        print(f"| `{rule}` | " + " | ".join(str(count[rule]) for count in counts) + " |")
    print(f"| all | {len(theirs)} | {len(ours)} | {len(both)} |\n")
    shares = [len(both) / len(side) if side else 1 for side in (theirs, ours)]
    print(f"tflint-rs has {shares[0]:.2%} of TFLint's findings, and TFLint has {shares[1]:.2%} of tflint-rs's.")
    return min(shares) >= REQUIRED_AGREEMENT


def program(name):
    return os.path.abspath(name) if os.path.dirname(name) else name


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--ours", type=program, help="the tflint-rs binary; without it, only fill the cache")
    parser.add_argument("--tflint", type=program, default="tflint")
    parser.add_argument("--cache", type=Path, help="keeps TFLint's answers; empty it when a file or TFLint changes")
    parser.add_argument("--jobs", type=int, default=1, help="how many TFLint processes run at once")
    arguments = parser.parse_args()
    if not arguments.folder.is_dir():
        parser.error(f"{arguments.folder} is not a directory")
    if not (arguments.ours or arguments.cache):
        parser.error("give --ours, --cache or both")
    if arguments.cache:
        arguments.cache.mkdir(parents=True, exist_ok=True)

    folder, theirs, ours, total, failed = arguments.folder.resolve(), set(), set(), 0, set()
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, ".tflint.hcl")
        config.write_text(CONFIG)
        for repository in sorted(it for it in folder.iterdir() if it.is_dir()):
            (their_part, our_part), directories, failed_part = compare(arguments, config, repository)
            theirs |= their_part
            ours |= our_part
            failed |= failed_part
            total += len(directories)
    for directory in sorted(failed):
        print(f"TFLint failed: {directory.relative_to(folder)}")
    print(f"{total - len(failed)} of {total} directories have an answer from TFLint.")
    if arguments.ours and not report(theirs, ours, folder):
        sys.exit(1)


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(str(error))
