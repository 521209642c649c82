#!/usr/bin/env python3
"""Apply each example of testdata/terragrunt.md with the real Terragrunt.

An example with an error, or marked `fails`, must fail. One marked `unrun` is left out, and every other must succeed.
The examples use no provider, so this needs no credentials and no network. It needs git, and Terraform or OpenTofu.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

EXAMPLES = Path(__file__).resolve().parent.parent / "testdata" / "terragrunt.md"
FILE_MARK = "# file: "


class Example(NamedTuple):
    title: str
    text: str
    must_fail: bool


def examples() -> Iterator[Example]:
    title = ""
    shared = ""
    for index, part in enumerate(EXAMPLES.read_text().split("```")):
        if index % 2 == 0:
            title = ([title] + re.findall(r"^## (.*)", part, re.MULTILINE))[-1]
            continue
        kind, text = part.split("\n", 1)
        if kind == "hcl shared":
            shared = text
        elif kind != "hcl unrun":
            yield Example(title, text + shared, kind == "hcl fails" or "# error: " in text)


def apply(terragrunt: str, example: Example) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as directory:
        for part in example.text.split(FILE_MARK)[1:]:
            name, text = part.split("\n", 1)
            path = Path(directory, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        subprocess.run(["git", "init", "--quiet", directory], check=True)
        return subprocess.run(
            [terragrunt, "run", "--all", "--non-interactive", "--no-color", "--", "apply"],
            cwd=Path(directory, "live"),
            env={**os.environ, "CHECKPOINT_DISABLE": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
            check=False,
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("titles", nargs="*", help="run only the examples whose title holds one of these")
    parser.add_argument("--terragrunt", default="terragrunt", help="the binary to run")
    arguments = parser.parse_args()
    differences = 0
    for example in examples():
        if arguments.titles and not any(title in example.title for title in arguments.titles):
            continue
        result = apply(arguments.terragrunt, example)
        has_failed = result.returncode != 0
        cause = re.search(r"(?:Error: |\* )(.*)", result.stdout)
        outcome = f"fails: {cause[1] if cause else '?'}" if has_failed else "succeeds"
        print(f"{example.title}: {outcome}", flush=True)
        if has_failed != example.must_fail:
            differences += 1
            print(f"That is not what the example says.\n{result.stdout}", flush=True)
    print(f"{differences} differ")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
