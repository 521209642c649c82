#!/usr/bin/env python3
"""Measures how the time of a check grows with its input, and prints a Markdown table.

Each dimension is a generated project at its usual size and at ten times that. The time is the least CPU time of
several runs on one thread, in JSON format, so that fixes are verified too.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

Files = dict[str, str]
GROWTH = 10


def each(count: int, text: str) -> str:
    """The text once for each number, with that in place of every `@`."""
    return "".join(text.replace("@", str(number)) for number in range(count))


def call(arguments: str) -> str:
    return f'module "m" {{\n  source = "./m"\n{arguments}}}\n'


def findings(count: int) -> Files:
    outputs = each(count, 'output "o@" {\n  value = var.on ? [@] : "none"\n}\n')
    return {"main.tf": 'variable "on" {\n  type = bool\n}\n' + outputs}


def misspelt_keys(count: int) -> Files:
    declared = each(count, "    setting_@_value = optional(string)\n")
    written = each(count, '    settnig_@_value = "x"\n')
    return {
        "m/main.tf": f'variable "v" {{\n  type = object({{\n{declared}  }})\n}}\n',
        "main.tf": call(f"  v = {{\n{written}  }}\n"),
    }


def unknown_arguments(count: int) -> Files:
    return {
        "m/main.tf": each(count, 'variable "setting_@_value" {\n  default = 1\n}\n'),
        "main.tf": call(each(count, "  settnig_@_value = 2\n")),
    }


def mapped_values(count: int) -> Files:
    files = {f"values/e{number}.tfvars": f'size = "large{number}"\n' for number in range(count)}
    return files | {
        ".tflint-rs.toml": '[[tfvars]]\nfiles = "values/{env}.tfvars"\nmodule = "app"\n',
        "app/main.tf": 'variable "size" {\n  type = number\n}\noutput "o" {\n  value = var.size\n}\n',
    }


def ignore_comments(count: int) -> Files:
    used = 'output "a@" {\n  # tflint-ignore: undeclared_reference\n  value = var.gone@\n}\n'
    unused = 'output "b@" {\n  # tflint-ignore: invalid_index\n  value = @\n}\n'
    remote = 'module "remote" {\n  source = "example/remote/null"\n}\n'
    return {"main.tf": remote + each(count // 2, used + unused)}


def merge_arguments(count: int) -> Files:
    return {"main.tf": 'output "o" {\n  value = merge(\n' + each(count, "    { key@ = @ },\n") + "  )\n}\n"}


def units(count: int) -> Files:
    source = 'terraform {\n  source = "../../app"\n}\n'
    dependency = 'dependency "base" {\n  config_path = "../base"\n}\n'
    inputs = "inputs = {\n  name = dependency.base.outputs.name\n}\n"
    files = {f"live/u{number}/terragrunt.hcl": source + dependency + inputs for number in range(count)}
    return files | {
        "live/base/terragrunt.hcl": source + 'inputs = {\n  name = "base"\n}\n',
        "app/main.tf": 'variable "name" {\n  type = string\n}\noutput "name" {\n  value = var.name\n}\n',
    }


def workspaces(count: int) -> Files:
    table = "locals {\n  sizes = {\n" + each(count, "    w@ = { size = @ }\n") + "  }\n}\n"
    return {"main.tf": table + 'output "o" {\n  value = local.sizes[terraform.workspace].size\n}\n'}


def flags(count: int) -> Files:
    variables = each(count, 'variable "f@" {\n  type    = bool\n  default = true\n}\n')
    resources = each(count, 'resource "terraform_data" "r@" {\n  count = var.f@ ? 1 : 0\n}\n')
    reads = each(count, 'output "o@" {\n  value = var.f@ ? terraform_data.r@[0].id : null\n}\n')
    return {"main.tf": variables + resources + reads}


def flags_in_one_guard(count: int) -> Files:
    variables = each(count, 'variable "f@" {\n  type    = bool\n  default = true\n}\n')
    guard = "alltrue([" + each(count, "var.f@, ") + "])"
    resource = f'resource "terraform_data" "r" {{\n  count = {guard} ? 1 : 0\n}}\n'
    return {"main.tf": variables + resource + f'output "o" {{\n  value = {guard} ? terraform_data.r[0].id : null\n}}\n'}


def data_entries(count: int) -> Files:
    entries = each(count, "team@:\n  owner: person@\n  members: [a, b]\n") + "last:\n  ownr: x\n  members: []\n"
    reader = 'resource "terraform_data" "t" {\n  for_each = yamldecode(file("${path.module}/teams.yaml"))\n'
    return {
        "teams.yaml": entries,
        "main.tf": reader + '  input    = [each.value.owner, join(",", each.value.members)]\n}\n',
    }


DIMENSIONS: dict[str, tuple[Callable[[int], Files], int]] = {
    "Findings in one file": (findings, 300),
    "Misspelt keys of one object": (misspelt_keys, 200),
    "Unknown module arguments": (unknown_arguments, 200),
    "Mapped tfvars files": (mapped_values, 200),
    "Ignore comments": (ignore_comments, 400),
    "Arguments of `merge`": (merge_arguments, 1000),
    "Terragrunt units": (units, 200),
    "Workspaces": (workspaces, 300),
    "Flags, each with its guard": (flags, 300),
    "Flags in one guard": (flags_in_one_guard, 300),
    "Entries of a data file": (data_entries, 1000),
}


def milliseconds(binary: str, files: Files, runs: int) -> float:
    with tempfile.TemporaryDirectory() as top:
        Path(top, ".git").mkdir()
        for name, text in files.items():
            Path(top, name).parent.mkdir(parents=True, exist_ok=True)
            Path(top, name).write_text(text)
        return min(cpu_seconds(binary, top) for _ in range(runs)) * 1000


def cpu_seconds(binary: str, directory: str) -> float:
    command = [binary, "check", "--threads", "1", "--format", "json"]
    process = subprocess.Popen(command, cwd=directory, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 2):
        sys.exit(f"{binary} could not check a generated project")
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=os.path.abspath)
    parser.add_argument("--runs", type=int, default=3, metavar="N", help="runs for each figure (default: 3)")
    arguments = parser.parse_args()
    print("| Dimension | Size | Time | At ten times | Growth |\n|---|--:|--:|--:|--:|")
    for name, (generate, size) in DIMENSIONS.items():
        small, large = (milliseconds(arguments.binary, generate(it), arguments.runs) for it in (size, GROWTH * size))
        print(f"| {name} | {size:,} | {small:.0f} ms | {large:.0f} ms | {large / small:.1f} |", flush=True)


if __name__ == "__main__":
    main()
