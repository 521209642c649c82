#!/usr/bin/env python3
"""Shows the findings that two builds of tflint-rs disagree on: counted by rule and severity, then listed.

    scripts/compare-builds.py /tmp/old/tflint-rs target/release/tflint-rs FOLDER [-- FLAG...]

FOLDER holds one repository in each subdirectory. Both builds get the flags. A finding that keeps its place, rule and
severity, but not its message, is reworded. The exit code is 1 on a difference, and 2 if a build could not be run.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

CHANGES = ("removed", "added", "reworded")
# What kept something from being checked is compared like a finding.
RUN_ERROR = "(not checked)"


class Place(NamedTuple):
    rule: str
    severity: str
    file: str
    line: int
    column: int


def fail(message):
    print(message, file=sys.stderr)
    sys.exit(2)


def findings(binary, repository, flags):
    """The messages at each place."""
    result = subprocess.run([binary, "--format", "json", *flags], cwd=repository, capture_output=True, encoding="utf-8")
    try:
        document = json.loads(result.stdout)
    except json.JSONDecodeError:
        fail(f"{binary} printed no JSON in {repository}, and ended with {result.returncode}:\n{result.stderr}")
    found = defaultdict(Counter)
    for item in document["issues"] + document["errors"]:
        rule = item.get("rule", {"name": RUN_ERROR, "severity": "error"})
        where = item.get("range", {"filename": "", "start": {"line": 0, "column": 0}})
        # The JSON format has TFLint's name for a notice.
        severity = "notice" if rule["severity"] == "info" else rule["severity"]
        file = str(Path(repository.name, where["filename"]))
        place = Place(rule["name"], severity, file, where["start"]["line"], where["start"]["column"])
        found[place][item["message"]] += 1
    return found


def differences(old, new):
    """Yields the place, the kind of change and the text to show."""
    for place in sorted(old.keys() | new.keys()):
        before, after = old.get(place, Counter()), new.get(place, Counter())
        gone, come = sorted((before - after).elements()), sorted((after - before).elements())
        yield from ((place, "reworded", f"{was}\n    now: {now}") for was, now in zip(gone, come))
        yield from ((place, "removed", it) for it in gone[len(come) :])
        yield from ((place, "added", it) for it in come[len(gone) :])


def report(old, new, changed):
    counts = defaultdict(Counter)
    for column, side in (("old", old), ("new", new)):
        for place, messages in side.items():
            counts[place.rule, place.severity][column] += sum(messages.values())
    for place, change, _ in changed:
        counts[place.rule, place.severity][change] += 1
    total, columns = sum(counts.values(), Counter()), ("old", "new", *CHANGES)
    if not changed:
        print(f"The builds agree on all {total['new']} findings.")
        return
    print("| rule | severity | " + " | ".join(columns) + " |\n|---|---|" + "--:|" * len(columns))
    for (rule, severity), count in [*sorted(counts.items()), (("all", ""), total)]:
        if any(count[change] for change in CHANGES):
            print(f"| {rule} | {severity} | " + " | ".join(str(count[column]) for column in columns) + " |")
    print()
    for place, change, text in changed:
        print(f"{change} {place.severity}[{place.rule}] {place.file}:{place.line}:{place.column}: {text}")


def program(name):
    if not (path := shutil.which(name)):
        raise argparse.ArgumentTypeError(f"{name} is not a program that can be run")
    return os.path.abspath(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("old", type=program)
    parser.add_argument("new", type=program)
    parser.add_argument("folder", type=Path)
    parser.add_argument("flags", nargs="*", help="for both builds, after --")
    arguments = parser.parse_args()
    repositories = sorted(it for it in arguments.folder.glob("*") if it.is_dir() and not it.name.startswith("."))
    if not repositories:
        parser.error(f"{arguments.folder} is not a directory with repositories in it")

    old, new = {}, {}
    for repository in repositories:
        old |= findings(arguments.old, repository, arguments.flags)
        new |= findings(arguments.new, repository, arguments.flags)
    changed = list(differences(old, new))
    report(old, new, changed)
    sys.exit(1 if changed else 0)


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        fail(str(error))
