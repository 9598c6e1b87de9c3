"""A Try's mechanism must exist, be able to fail, pass its proof and, if it says so, be new."""

from collections.abc import Iterator

from ...mechanisms.kinds import split_reference
from ...models.findings import Finding
from ...models.paths import ItemPath, leaves_project
from ...models.text import counted, one_line, quoted
from ...models.week import Week
from ..validation import Validation

_FIXES = {
    "unchanged": "Add a case or an assertion, name the files that carry it in "
    "its `paths`, or set its status to `existing`.",
    "reused": "Cite the work that is this Try's own, or set its status to `existing`.",
}
_REPLACEMENTS = {
    "present": (
        "invalid",
        "is said to be replaced, but is still there",
        "Remove it from the project, or from replaces.",
    ),
    "never": (
        "missing",
        "was not there to replace as the week began",
        "Name a test or a command that was there.",
    ),
}


def references_exist(validation: Validation) -> Iterator[Finding]:
    for path, lookup in validation.lookups.items():
        if lookup.state not in ("found", "none", "checking"):
            yield Finding(
                f"reference.{lookup.state}",
                path.to("mechanization", "reference"),
                lookup.message,
                lookup.fix,
                severity="warning" if lookup.state == "unknown" else "error",
            )


def new_is_new(validation: Validation) -> Iterator[Finding]:
    for path, verdict in validation.novelty.items():
        if verdict.state == "stub":
            fix = "Make it assert something about the project's code or data, and let it run."
            field = path.to("mechanization", "reference")
            yield Finding("reference.stub", field, one_line(verdict.message), fix)
        elif verdict.state in _FIXES:
            message = one_line(f"not new in {validation.week}: {verdict.message}")
            fix = verdict.fix or _FIXES[verdict.state]
            yield Finding(f"novelty.{verdict.state}", path.to("mechanized", "status"), message, fix)
    for path, receipt in validation.receipts.items():
        is_judged = validation.tries[path].is_new and path not in validation.kept_evidence
        if receipt.is_old and is_judged:
            cause = "it was there, and could fail, as the week began"
            message, fix = f"not new in {validation.week}: {cause}", _FIXES["unchanged"]
            yield Finding("novelty.unchanged", path.to("mechanized", "status"), message, fix)
    unknown = [verdict for verdict in validation.novelty.values() if verdict.state == "unknown"]
    if unknown:
        count, cause = counted(len(unknown), "new Try item"), unknown[0].message
        message = f"{count} could not be held against git: {cause}"
        fix = "Keep the project in git, with its true history. Until then, the row says so."
        yield Finding("novelty.unknown", ("week",), one_line(message), fix, severity="warning")


def paths_are_inside(validation: Validation) -> Iterator[Finding]:
    for path, item in validation.tries.items():
        for outside in filter(leaves_project, item.mechanized.paths):
            message = f"{quoted(outside, 120)} is absolute or leaves the project"
            fix = "Give each path from the project's root."
            yield Finding("reference.invalid", path.to("mechanized", "paths"), message, fix)


def replaced_are_gone(validation: Validation) -> Iterator[Finding]:
    for path, receipt in validation.receipts.items():
        kept = validation.kept_evidence.get(path)
        for name, state in receipt.replaced.items():
            if state in _REPLACEMENTS and not (kept and name in kept.replaced):
                rule, complaint, fix = _REPLACEMENTS[state]
                field = path.to("mechanized", "replaces")
                yield Finding(f"reference.{rule}", field, f"{quoted(name, 120)} {complaint}", fix)


def cited_tests_pass(validation: Validation) -> Iterator[Finding]:
    unknown: dict[tuple[str, bool], list[ItemPath]] = {}
    for path, test in validation.tests.items():
        proof = validation.proof_of(path)
        if proof and proof.state == "fails":
            message = f"{quoted(test, 120)} failed when it was run ({proof.when}): {proof.detail}"
            fix = "`retro prove` shows its output. Make it pass, then prove or record again."
            field = path.to("mechanization", "reference")
            yield Finding("proof.fails", field, one_line(message), fix)
        elif proof and proof.state == "unknown" and validation.lookups[path].is_accepted:
            unknown.setdefault((proof.detail, proof.is_not_run), []).append(path)
    for (cause, is_not_run), paths in unknown.items():
        message = f"{counted(len(paths), 'test')} could not be proved: {cause}"
        fix = "`retro prove` shows the runner's output. The Try counts, and is not shown as proved."
        if is_not_run:
            message = not_run_in_words(len(paths), cause)
            fix = f"Each Try counts. {how_to_prove_later(validation.week)}"
        field = paths[0].to("mechanization", "reference")
        yield Finding("proof.unknown", field, one_line(message), fix, severity="warning")


def not_run_in_words(count: int, cause: str) -> str:
    return f"{counted(count, 'test')} not run: {cause}"


def how_to_prove_later(week: Week | None) -> str:
    return f"Run `retro prove {week}` where there is a sandbox. A recorded week shows that too."


def cited_tests_are_run(validation: Validation) -> Iterator[Finding]:
    unrun = [path for path, wiring in validation.wirings.items() if not wiring.is_run]
    files = list(dict.fromkeys(split_reference(validation.tests[path])[0] for path in unrun))
    if files:
        more = f" and {len(files) - 3} more" if len(files) > 3 else ""
        message = (
            f"no command, hook or CI job of the project would run {', '.join(files[:3])}{more}"
        )
        fix = "A gate that nothing runs stops nothing. Have a test script, a hook or a job run it."
        if tags := sorted({tag for path in unrun for tag in validation.wirings[path].build_tags}):
            fix += f" Go leaves a file out unless it is given `-tags={','.join(tags)}`."
            message += f"; none passes the build tag {' or '.join(tags)}"
        field = unrun[0].to("mechanization", "reference")
        yield Finding("reference.unrun", field, one_line(message), fix, severity="warning")


def new_cases_test_used_code(validation: Validation) -> Iterator[Finding]:
    for path, wiring in validation.wirings.items():
        if wiring.unused and validation.piece_of(path):
            test, names = quoted(validation.tests[path], 120), ", ".join(wiring.unused)
            message = one_line(f"{test} tests code that nothing but tests uses: {names}")
            fix = "Use it where the work is done. Until then the Try counts, and is not proved."
            field = path.to("mechanization", "reference")
            yield Finding("reference.unused", field, message, fix, severity="warning")
