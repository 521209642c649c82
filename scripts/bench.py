#!/usr/bin/env python3
"""Measures tflint-rs beside a parse-only floor and TFLint, and prints Markdown tables.

FOLDER holds one repository in each subdirectory. The sections are:

  repositories   each repository, and the whole folder in one run
  threads        one thread against two; fails if their output differs
  copies         ten copies of the folder against one
  calls          a generated module that is called 500 times, four levels deep, in three ways
  changed        in each repository, the largest file of the most-called module
  small          one small AWS module

tflint-rs runs with its default format and rules, and no style rules whatever a .tflint.hcl says. A first run warms
the caches and gives the peak memory, through GNU time. The time is the median of the runs after it, process start
included. Commands that are compared take turns.
"""

import argparse
import json
import os
import platform
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).resolve().parent.parent
SECTIONS = ("repositories", "threads", "copies", "calls", "changed", "small")
COPIES, CALLS, LEVELS = 10, 500, 4
LOCAL_SOURCE = re.compile(rb'^\s*source\s*=\s*"(\.\.?/[^"]*|\.\.)"', re.MULTILINE)
BESIDE_FLOOR = ("tflint-rs", "memory", "floor", "memory", "tflint-rs / floor")
CLEAN, COULD_NOT_RUN, FINDINGS = 0, 1, 2
# Takes the place of every .tflint.hcl in a repository, which an empty .tflint-rs.toml would not.
NO_STYLE_RULES = 'plugin "terraform" {\n  enabled = false\n}\n'

CALL = """\
module "service_{n}" {{
  source   = "./level1"
  name     = "service-{seed}"
  settings = {{ replicas = {replicas}, ports = [80, {port}] }}
  tags     = {{ team = "team-{team}", key_{seed} = "value" }}
}}
"""
VARIABLES = """\
variable "name" {
  type = string
}
variable "settings" {
  type = object({ replicas = number, ports = list(number), public = optional(bool, false) })
}
variable "tags" {
  type = map(string)
}
"""
COMPUTING = """\
locals {
  tags      = merge(var.tags, { name = var.name })
  listeners = { for port in var.settings.ports : "${var.name}-${port}" => { port = port } }
}
resource "terraform_data" "listener" {
  for_each = local.listeners
  input    = { port = each.value.port, scheme = var.settings.public ? "external" : "internal", tags = local.tags }
}
"""
INNER_CALL = """\
module "inner" {{
  source   = "../level{level}"
  name     = "${{var.name}}-{level}"
  settings = merge(var.settings, {{ replicas = var.settings.replicas + 1 }})
  tags     = local.tags
}}
output "names" {{
  value = concat(keys(local.listeners), module.inner.names)
}}
"""
INNERMOST = 'output "names" {\n  value = keys(local.listeners)\n}\n'
HANDING_ON = """\
module "inner" {{
  source   = "../level{level}"
  name     = "${{var.name}}-{level}"
  settings = var.settings
  tags     = var.tags
}}
output "id" {{
  value = module.inner.id
}}
"""
USING = """\
resource "terraform_data" "this" {
  input = { name = var.name, replicas = var.settings.replicas, tags = var.tags }
}
output "id" {
  value = terraform_data.this.id
}
"""
SMALL_MODULE = """\
terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = ">= 6.0" }
  }
}
variable "subnets" {
  type = map(object({ cidr = string, zone = string }))
}
resource "aws_vpc" "this" {
  cidr_block = "10.0.0.0/16"
}
resource "aws_subnet" "this" {
  for_each          = var.subnets
  vpc_id            = aws_vpc.this.id
  cidr_block        = each.value.cidr
  availability_zone = each.value.zone
}
resource "aws_instance" "this" {
  for_each      = aws_subnet.this
  ami           = "ami-12345678"
  instance_type = "t3.micro"
  subnet_id     = each.value.id
}
output "addresses" {
  value = [for instance in aws_instance.this : instance.private_ip]
}
"""


class Measure(NamedTuple):
    seconds: float
    megabytes: float
    status: int

    def cells(self):
        duration = f"{self.seconds:.2f} s" if self.seconds >= 1 else f"{self.seconds * 1000:.0f} ms"
        return [duration + (" (exit 1)" if self.status == COULD_NOT_RUN else ""), f"{self.megabytes:.0f} MB"]

    def over(self, other):
        return f"{self.seconds / other.seconds:.2f}×"


class Repository:
    def __init__(self, path):
        self.path, self.files = path, []
        for directory, subdirectories, names in os.walk(path):
            subdirectories[:] = sorted(name for name in subdirectories if not name.startswith("."))
            paths = (Path(directory, name) for name in sorted(names) if name.endswith(".tf") and name[0] != ".")
            self.files += [it for it in paths if it.is_file()]
        self.lines = sum(it.read_bytes().count(b"\n") for it in self.files)

    def most_called(self):
        """The largest file of the module with the most local calls, and their number."""
        calls = Counter(
            (file.parent / os.fsdecode(source)).resolve()
            for file in self.files
            for source in LOCAL_SOURCE.findall(file.read_bytes())
        )
        file = max(self.files, key=lambda it: (calls[it.parent], it.stat().st_size))
        return file.relative_to(self.path), calls[file.parent]


class Bench:
    def __init__(self, arguments, repositories, scratch):
        self.arguments, self.folder, self.all, self.scratch = arguments, arguments.folder, repositories, scratch
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(("TF_VAR_", "TFLINT_"))}
        self.environment["TFLINT_DISABLE_VERSION_CHECK"] = "1"
        self.environment["TFLINT_RS_CACHE_DIR"] = str(arguments.cache or scratch / "cache")
        self.command = [arguments.ours, "--config", self.write("ours/.tflint.hcl", NO_STYLE_RULES)]

    def write(self, name, text):
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def run(self, command, directory, stdout=subprocess.DEVNULL):
        start = time.perf_counter()
        result = subprocess.run(command, cwd=directory, env=self.environment, stdout=stdout, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - start
        if result.returncode not in (CLEAN, COULD_NOT_RUN, FINDINGS):
            said = result.stderr.decode(errors="replace")
            sys.exit(f"{' '.join(map(str, command))} ended with {result.returncode} in {directory}:\n{said}")
        return seconds, result

    def measure(self, *jobs, runs=None):
        """Each job is a command and its directory. They take turns, so that a slow minute slows them all.

        A child of Python inherits its peak memory, so a small program must stand between them.
        """
        usage, firsts = self.scratch / "usage", []
        for command, directory in jobs:
            seconds, result = self.run([self.arguments.time, "--format=%M", f"--output={usage}", *command], directory)
            firsts.append(Measure(seconds, int(usage.read_text().split()[-1]) / 1024, result.returncode))
        rounds = [[self.run(*job)[0] for job in jobs] for _ in range(self.arguments.runs if runs is None else runs)]
        return [it._replace(seconds=statistics.median(times)) for it, times in zip(firsts, zip(*rounds))] or firsts

    def ours(self, directory, *flags):
        return [*self.command, *flags], directory

    def beside_floor(self, directory):
        return self.measure(self.ours(directory), ([self.arguments.floor], directory))

    def tflint(self, directory):
        """Once, with its default rules. A repository's own configuration may need plugins that are not installed."""
        config = self.write("tflint/.tflint.hcl", "")
        return self.measure(([self.arguments.tflint, "--recursive", "--config", config], directory), runs=0)[0]

    def generated(self, directory, *names):
        """A finding would add the search for its fix to what is measured."""
        ours, floor = self.beside_floor(directory)
        if ours.status != CLEAN:
            said = self.run(self.command, directory, subprocess.PIPE)[1]
            sys.exit(f"the generated project is not clean:\n{(said.stdout + said.stderr).decode()}")
        row(*names, *ours.cells(), *floor.cells(), ours.over(floor))

    def repositories(self):
        def compare(name, path, repositories, theirs):
            ours, floor = self.beside_floor(path)
            sizes = sum(len(it.files) for it in repositories), sum(it.lines for it in repositories)
            beside = [*theirs.cells(), f"{theirs.seconds / ours.seconds:.0f}×"] if theirs else []
            row(name, *(f"{it:,}" for it in sizes), *ours.cells(), *floor.cells(), ours.over(floor), *beside)

        title("Repositories")
        beside = ["TFLint", "memory", "TFLint / tflint-rs"] if self.arguments.tflint else []
        header("repository", "files", "lines", "tflint-rs", "memory", "floor", "memory", "tflint-rs / floor", *beside)
        theirs = []
        for repository in self.all:
            theirs.append(self.tflint(repository.path) if beside else None)
            compare(repository.path.name, repository.path, [repository], theirs[-1])
        total = None
        if beside:
            seconds, megabytes, statuses = zip(*theirs)
            total = Measure(sum(seconds), max(megabytes), COULD_NOT_RUN if COULD_NOT_RUN in statuses else CLEAN)
        compare("all", self.folder, self.all, total)
        if beside:
            print("\nTFLint ran once on each repository; its total is the sum, and its memory the largest process's.")

    def threads(self):
        title("Threads")
        flags = [("--threads", count) for count in "12"]
        one, two = self.measure(*(self.ours(self.folder, *it) for it in flags))
        results = (self.run([*self.command, *it], self.folder, subprocess.PIPE)[1] for it in flags)
        is_identical = len({(it.returncode, it.stdout, it.stderr) for it in results}) == 1
        header("one thread", "memory", "two threads", "memory", "speed-up", "output")
        row(*one.cells(), *two.cells(), one.over(two), "identical" if is_identical else "DIFFERS")
        if not is_identical:
            sys.exit("the output depends on the number of threads")

    def copies(self):
        def history(directory, names):
            """An empty .git still marks the top of a repository."""
            return names if Path(directory).name == ".git" else []

        title(f"{COPIES} copies")
        top = self.scratch / "copies"
        for index in range(COPIES):
            shutil.copytree(self.folder, top / str(index), symlinks=True, ignore=history)
        one, many = self.measure(self.ours(top / "0"), self.ours(top))
        header("one copy", "memory", f"{COPIES} copies", "memory", "time", "memory")
        row(*one.cells(), *many.cells(), many.over(one), f"{many.megabytes / one.megabytes:.2f}×")

    def calls(self):
        title(f"One module called {CALLS} times, {LEVELS} levels deep")
        header("arguments", "each level", *BESIDE_FLOOR)
        for differ, computes in (False, True), (True, False), (True, True):
            top = f"calls-{differ}-{computes}"
            for level in range(1, LEVELS + 1):
                outer, innermost = (INNER_CALL, INNERMOST) if computes else (HANDING_ON, USING)
                rest = outer.format(level=level + 1) if level < LEVELS else innermost
                self.write(f"{top}/level{level}/main.tf", VARIABLES + COMPUTING * computes + rest)
            seeds = enumerate(n * differ for n in range(CALLS))
            calls = (CALL.format(n=n, seed=it, replicas=1 + it % 7, port=8000 + it, team=it % 13) for n, it in seeds)
            directory = self.write(f"{top}/main.tf", "".join(calls)).parent
            self.generated(directory, "all differ" if differ else "the same", "computes" if computes else "hands on")

    def changed(self):
        title("One changed file, callers included")
        header("repository", "file", "calls", "tflint-rs", "memory")
        for repository in self.all:
            file, calls = repository.most_called()
            row(repository.path.name, file, calls, *self.measure(self.ours(repository.path, "--", file))[0].cells())

    def small(self):
        title("One small AWS module")
        header(*BESIDE_FLOOR)
        self.generated(self.write("small/main.tf", SMALL_MODULE).parent)


def title(text):
    print(f"\n## {text}\n")


def header(*names):
    row(*names)
    print("".join("|---" if name in ("repository", "file", "arguments", "each level") else "|--:" for name in names) + "|")


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def build(*target):
    command = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics", *target]
    result = subprocess.run(command, cwd=PROJECT, stdout=subprocess.PIPE, check=True)
    return next(filter(None, (json.loads(line).get("executable") for line in result.stdout.splitlines())))


def first_line(*command):
    environment = os.environ | {"TFLINT_DISABLE_VERSION_CHECK": "1"}
    return subprocess.run(command, env=environment, capture_output=True, text=True).stdout.partition("\n")[0]


def machine():
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{platform.system()}, {model[1] if model else platform.machine()}, {cores} cores"


def program(name):
    if not (path := shutil.which(name)):
        raise argparse.ArgumentTypeError(f"{name} is not a program that can be run")
    return os.path.abspath(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=lambda it: Path(it).resolve())
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS, metavar="NAME")
    parser.add_argument("--runs", type=int, default=5, metavar="N", help="timed runs for each figure (default: 5)")
    parser.add_argument("--ours", type=program, metavar="BINARY", help="instead of building tflint-rs")
    parser.add_argument("--floor", type=program, metavar="BINARY", help="instead of building examples/parse_floor.rs")
    parser.add_argument("--tflint", type=program, nargs="?", const="tflint", metavar="BINARY", help="run TFLint too")
    parser.add_argument("--cache", type=os.path.abspath, metavar="DIR", help="what fetch filled (default: an empty one)")
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    arguments.time = shutil.which("gtime") or shutil.which("time")
    if not arguments.time or "GNU" not in first_line(arguments.time, "--version"):
        parser.error("GNU time is needed: the package is `time` on Debian, and `gnu-time` in Homebrew")
    directories = sorted(it for it in arguments.folder.glob("*") if it.is_dir() and not it.name.startswith("."))
    repositories = [it for it in map(Repository, directories) if it.files]
    if not repositories:
        parser.error(f"{arguments.folder} has no subdirectory with a .tf file")
    arguments.ours = arguments.ours or build("--package", "tflint-rs", "--bin", "tflint-rs")
    arguments.floor = arguments.floor or build("--package", "tflint-rs", "--example", "parse_floor")

    versions = [first_line(it, "--version") for it in (arguments.ours, arguments.tflint) if it]
    print(f"{' and '.join(versions)} on {machine()}. Median of {arguments.runs} runs, and peak memory.")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments, repositories, Path(scratch))
        for section in arguments.sections:
            getattr(bench, section)()


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
