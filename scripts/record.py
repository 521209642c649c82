#!/usr/bin/env python3
"""Asks the real Terraform about the cases in testdata again, and records its answers.

  constants, conversions, programs   rewrites the answers in testdata/recorded
  syntax                             rewrites testdata/syntax/valid/*.json, and confirms each file's side
  cases                              confirms that good modules plan, and that those with the outcome "error" fail

Only modules that use no provider are run, each in a temporary directory. The exit code is 1 if a difference remains:
any with --check, and otherwise one that has no answer to rewrite, such as a valid file that is now rejected.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

TESTDATA = Path(__file__).resolve().parent.parent / "testdata"
CASES_PER_MODULE = 400
QUESTION_KEYS = ("id", "family", "constraint", "expr")
# An error that says one of these comes from a particular value, and does not show that the program is ill-typed.
VALUE_ERRORS = ("null", "empty", "Duplicate object key", "greater than", "Missing map element", "panic")
MISSING_KEY = "does not identify an element in this collection value."
# The flags that the conditionals of the programs test.
FLAGS = ("enabled", "legacy")
NEEDS_PROVIDER = re.compile(r'^\s*(provider\s+"|(resource|data|ephemeral)\s+"(?!terraform_data"))', re.MULTILINE)
CRASHED = {"error": "Terraform crashed: panic"}


class Crash(Exception):
    """Terraform failed, and named no case as the cause."""


class Module:
    def __init__(self, binary, directory):
        self.binary, self.directory = binary, directory

    def write(self, name, text):
        (self.directory / name).write_text(text, encoding="utf-8")

    def run(self, *arguments):
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("TF_VAR_", "TF_CLI_ARGS"))}
        environment["CHECKPOINT_DISABLE"] = "1"
        return subprocess.run([self.binary, *arguments], cwd=self.directory, env=environment,
                              stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace")

    def errors(self, command):
        result = self.run(command, "-json", *(["-auto-approve"] if command == "apply" else []))
        if result.returncode not in (0, 1):
            raise Crash(result.stderr)
        if command == "validate":
            diagnostics = json.loads(result.stdout)["diagnostics"]
        else:
            messages = (json.loads(line) for line in result.stdout.split("\n") if line.startswith("{"))
            diagnostics = [it["diagnostic"] for it in messages if "diagnostic" in it]
        errors = [it for it in diagnostics if it["severity"] == "error"]
        if result.returncode and not errors:
            raise Crash(result.stderr)
        return errors

    def outputs(self):
        state = self.directory / "terraform.tfstate"
        outputs = read_json(state)["outputs"] if state.exists() else {}
        return {name: {"type": it["type"], "value": it["value"]} for name, it in outputs.items()}


@dataclass
class Difference:
    name: str
    recorded: object
    now: object
    is_rewritten: bool = False


class Recorder:
    """Each suite returns how many cases it ran, and those whose answer differs."""

    def __init__(self, arguments):
        self.binary, self.limit, self.writes = arguments.terraform, arguments.limit, not arguments.check
        self.map = ThreadPoolExecutor(arguments.jobs).map

    @contextmanager
    def module(self):
        with tempfile.TemporaryDirectory() as directory:
            yield Module(self.binary, Path(directory))

    def attempt(self, command, rows, variables="", inputs=None):
        """Runs the rows as one module. Returns the first error of each row that has one, and the outputs."""
        sources = [source(row) for row in rows]
        owners = [row["id"] for row, text in zip(rows, sources) for _ in range(text.count("\n"))]
        with self.module() as module:
            module.write("main.tf", "".join(sources))
            module.write("variables.tf", variables)
            module.write("terraform.tfvars.json", json.dumps(inputs or {}))
            failures = {}
            for error in module.errors(command):
                place = error.get("range", {})
                if place.get("filename") != "main.tf":
                    raise Crash(describe(error))
                failures.setdefault(owners[place["start"]["line"] - 1], {"error": describe(error)})
            return failures, module.outputs()

    def evaluate(self, rows, *context):
        """The answer for each id. Outputs are only saved by a run with no error, so what fails is left out in turn."""
        if not rows:
            return {}
        try:
            failures, outputs = self.attempt("apply", rows, *context)
        except Crash:
            if len(rows) == 1:
                return {rows[0]["id"]: CRASHED}
            return self.evaluate(rows[::2], *context) | self.evaluate(rows[1::2], *context)
        if failures:
            return failures | self.evaluate([row for row in rows if row["id"] not in failures], *context)
        return {name: {"type": it["type"][1][0], "value": it["value"][0]} for name, it in outputs.items()}

    def table(self, suite, answer_batch):
        path = TESTDATA / "recorded" / f"{suite}.jsonl"
        rows, differences = read_rows(path), []
        asked = rows[: self.limit]
        batches = [asked[start : start + CASES_PER_MODULE] for start in range(0, len(asked), CASES_PER_MODULE)]
        answers = (answer for batch in self.map(answer_batch, batches) for answer in batch)
        for index, (row, answer) in enumerate(zip(asked, answers)):
            question = {key: value for key, value in row.items() if key in QUESTION_KEYS}
            recorded = {key: value for key, value in row.items() if key not in QUESTION_KEYS}
            if answer == CRASHED:
                differences.append(Difference(json.dumps(question), recorded, answer))
            elif essence(recorded) != essence(answer):
                differences.append(Difference(json.dumps(question), recorded, answer, self.writes))
                rows[index] = question | answer
        if any(it.is_rewritten for it in differences):
            write_rows(path, rows)
        return len(asked), differences

    def constants(self):
        def answer_batch(rows):
            answers = self.evaluate(rows)
            return [answers[row["id"]] for row in rows]

        return self.table("constants", answer_batch)

    def conversions(self):
        def judged(answer, meant):
            is_lossy = "value" in answer and scalars(answer["value"]) != scalars(meant)
            return answer if answer == CRASHED else answer | {"meant": meant, "lossy": is_lossy}

        def answer_batch(rows):
            answers = self.evaluate(rows)
            return [judged(answers[row["id"]], row["meant"]) for row in rows]

        return self.table("conversions", answer_batch)

    def programs(self):
        variables = (TESTDATA / "recorded" / "variables.tf").read_text(encoding="utf-8")
        inputs = read_rows(TESTDATA / "recorded" / "inputs.jsonl")

        def answer_batch(rows):
            rejected, _ = self.attempt("validate", rows, variables)
            runs = [(it, self.evaluate(rows, variables, it["values"])) for it in inputs]
            return [verdict([(it, run[row["id"]]) for it, run in runs], row["id"] in rejected) for row in rows]

        return self.table("programs", answer_batch)

    def syntax(self):
        def ask(path):
            name, answers = str(path.relative_to(TESTDATA)), path.with_suffix(".json")
            with self.module() as module:
                shutil.copyfile(path, module.directory / "main.tf")
                errors, outputs = module.errors("apply" if answers.exists() else "validate"), module.outputs()
            if bool(errors) != (path.parent.name == "invalid"):
                return Difference(name, path.parent.name, describe(errors[0]) if errors else "valid")
            if answers.exists() and essence(recorded := read_json(answers)) != essence(outputs):
                if self.writes:
                    write_rows(answers, [outputs])
                return Difference(name, recorded, outputs, self.writes)
            return None

        sides = (sorted((TESTDATA / "syntax" / side).glob("*.tf"))[: self.limit] for side in ("valid", "invalid"))
        return self.each(ask, [path for side in sides for path in side])

    def cases(self):
        def ask(path):
            with self.module() as module:
                shutil.copytree(path, module.directory, dirs_exist_ok=True)
                module.write("case.auto.tfvars.json", json.dumps(case_of(path).get("inputs", {})))
                # Unlike `init`, this installs no provider. What it cannot load, the plan reports again.
                module.run("get")
                errors = module.errors("plan")
            is_failure = any(it["summary"] != "No value for required variable" for it in errors)
            if is_failure if path.name == "bad" else not errors:
                return None
            expected = "fails" if path.name == "bad" else "plans"
            return Difference(str(path.relative_to(TESTDATA)), expected, describe(errors[0]) if errors else "plans")

        def can_confirm(path):
            texts = (it.read_text(encoding="utf-8") for it in path.rglob("*.tf"))
            is_visible = path.name == "good" or path.name == "bad" and case_of(path)["outcome"] == "error"
            return is_visible and not any(map(NEEDS_PROVIDER.search, texts))

        return self.each(ask, sorted(filter(can_confirm, (TESTDATA / "cases").glob("*/*/*")))[: self.limit])

    def each(self, ask, paths):
        return len(paths), [it for it in self.map(ask, paths) if it]


def source(row):
    """The value is wrapped in a tuple, since the state leaves out an output that is null."""
    name, expression, variable = row["id"], row["expr"], ""
    if "constraint" in row:
        variable = f'variable "{name}" {{\n  type = {row["constraint"]}\n  default = {expression}\n}}\n'
        expression = f"var.{name}"
    return f'{variable}output "{name}" {{\n  value = [{expression}]\n}}\n'


def verdict(runs, is_rejected):
    """What the pairs of inputs and answer say of a program. testdata/README.md defines the verdicts."""
    by_flags, failures = defaultdict(list), defaultdict(list)
    for inputs, answer in runs:
        if inputs["kind"] == "full":
            by_flags[tuple(inputs["values"][flag] for flag in FLAGS)].append(answer.get("error"))
        if "error" in answer:
            failures[inputs["kind"]].append(answer["error"])
    proof = next((errors[0] for errors in by_flags.values() if all(map(is_type_error, errors))), None)
    if proof:
        name = "broken"
    elif not failures and not is_rejected:
        name = "valid"
    elif set(failures) == {"unset"} and any("null" in it for it in failures["unset"]):
        name = "null"
    else:
        name = "depends"
    types = sorted({json.dumps(answer["type"]) for _, answer in runs if "type" in answer})
    answer = {"verdict": name, "validate_rejects": is_rejected, "types": [json.loads(it) for it in types]}
    return answer | {"error": proof} if proof else answer


def is_type_error(error):
    return bool(error) and not error.endswith(MISSING_KEY) and not any(words in error for words in VALUE_ERRORS)


def scalars(value, keys=()):
    """Each scalar with the keys that lead to it, whatever the order and the repeats."""
    if isinstance(value, dict):
        return set().union(*(scalars(item, (*keys, key)) for key, item in value.items()))
    if isinstance(value, list):
        return set().union(*(scalars(item, keys) for item in value))
    return {(keys, json.dumps(value))}


def essence(answer):
    """An error's detail is left out: of several faults, Terraform names a different one from run to run."""
    summary = {"error": answer["error"].partition(":")[0]} if isinstance(answer.get("error"), str) else {}
    return json.dumps(answer | summary, sort_keys=True)


def describe(error):
    return f"{error['summary']}: {error['detail']}"


def case_of(module):
    return read_json(module.parent / "case.json")


def read_json(path):
    return json.loads(path.read_bytes())


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_rows(path, rows):
    path.write_bytes("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode())


def positive(text):
    if not text.isdigit() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text} is not a positive whole number")
    return int(text)


def main():
    suites = ["constants", "conversions", "programs", "syntax", "cases"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="by default, all of them")
    parser.add_argument("--check", action="store_true", help="only compare, and change no file")
    parser.add_argument("--limit", type=positive, metavar="N", help="only the first N of each suite or syntax folder")
    parser.add_argument("--terraform", default="terraform", metavar="BINARY")
    parser.add_argument("--jobs", type=positive, default=1, metavar="N", help="Terraform processes to run at once")
    arguments = parser.parse_args()
    if unknown := [it for it in arguments.suites if it not in suites]:
        parser.error(f"there is no suite {unknown[0]}; choose from {', '.join(suites)}")
    if not (binary := shutil.which(arguments.terraform)):
        parser.error(f"cannot run {arguments.terraform}; install Terraform, or name it with --terraform")
    arguments.terraform = os.path.abspath(binary)

    recorder, remaining = Recorder(arguments), 0
    with recorder.module() as module:
        print(module.run("version").stdout.partition("\n")[0], flush=True)
    for suite in arguments.suites or suites:
        total, differences = getattr(recorder, suite)()
        for it in differences:
            print(f"{it.name}\n  recorded: {json.dumps(it.recorded)}\n  now:      {json.dumps(it.now)}")
        rewritten = sum(it.is_rewritten for it in differences)
        remaining += len(differences) - rewritten
        print(f"{suite}: {total} run, {len(differences)} differ, {rewritten} rewritten", flush=True)
    sys.exit(1 if remaining else 0)


if __name__ == "__main__":
    try:
        main()
    except Crash as error:
        sys.exit(f"Terraform failed: {error}")
    except OSError as error:
        sys.exit(str(error))
