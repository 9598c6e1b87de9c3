"""RSpec.

Specs often lean on what other specs require. One that fails alone with a NameError or a
NoMethodError runs again with the package's other specs loaded.
"""

import re
from pathlib import Path

from ...host.process import ProcessResult
from ...models.json_values import Json, mapping, sequence
from ...shell.command import Words
from .runner import (
    NOT_SET_UP,
    OUTCOMES,
    Runner,
    RunnerReport,
    Target,
    TestResult,
    json_in,
    path_in,
    with_path,
)


def _command(template: Words, target: Target) -> list[str]:
    options = ["--format=json", f"--out={target.report}", "--format=progress", "--no-fail-fast"]
    if target.with_others:
        loader = target.report.with_name("others.rb")
        loader.write_bytes(Path(__file__).with_name("rspec_others.txt").read_bytes())
        options.append(f"--require={loader}")
    return with_path(template, *options, *(f"./{path}" for path in target.all_inside))


def _report(run: ProcessResult, written: bytes, target: Target) -> RunnerReport:
    """The exit status is no guide: a coverage floor makes it 1 whenever one file runs alone."""
    examples = map(mapping, sequence(json_in(written).get("examples")))
    own = [example for example in examples if example["file_path"] == f"./{target.inside}"]
    if own or not re.search(r"An error occurred while loading|While loading \S+ a", run.output):
        return RunnerReport(list(map(_result, own)))
    return RunnerReport(load_error=run.output, lacks_own_file=_lacks_own_file(run.output, target))


def _result(example: Json) -> TestResult:
    """Identify an example by its line alone, since RSpec makes up titles and joins them."""
    outcome = OUTCOMES.get(example["status"], "skipped")
    error = mapping(example.get("exception"))
    failure = f"{error['class']}: {error['message']}" if error else ""
    return TestResult((), outcome, failure, example["line_number"])


def _lacks_own_file(error: str, target: Target) -> bool:
    wanted = re.search(r"cannot load such file -- ([^/\s]+)", error)
    places = (f"{top}/{wanted[1]}{end}" for top in ("lib", "spec") for end in ("", ".rb") if wanted)
    return any((target.tree.root / path_in(target.package, place)).exists() for place in places)


RSPEC = Runner(
    "RSpec",
    program=("rspec",),
    starts=r"(?:^|[ /])rspec(?: |$)",
    runs=r".*\.rb",
    finds=r".*_spec\.rb",
    failing=r"(?m)^rspec (?P<file>\S+):(?P<line>\d{1,9}) #",
    command=_command,
    report=_report,
    configs={".rspec": "", "spec/spec_helper.rb": ""},
    hints={"Gemfile": "rspec", "*.gemspec": "rspec"},
    written_for=r"\bRSpec\.|_helper.*\n[\s\S]*\bexpect\b",
    batches="package",
    leans_on_others="NameError|NoMethodError",
    set_up_faults={
        r"Bundler::\w+|Could not find (?:gem )?'?\S+.* in |Gem::(?:MissingSpec|Load)": (
            "cannot start, as a gem is not installed: run `bundle install`"
        ),
        r"cannot load such file -- [^/]": NOT_SET_UP,
    },
)
