"""A name on disk proves little: the mechanism must be real, and `new` must be new."""

from collections.abc import Iterator

from ....models.findings import Finding, Location
from ....models.references import leaves_project
from ....models.text import counted, one_line, quoted
from ..case import Case

_FIXES = {
    "unchanged": "Add a case or an assertion, name the files in which it was built in "
    "mechanized.paths, or set `status: existing`.",
    "reused": "Cite the work that is this Try's own, or set `status: existing`.",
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


def new_is_new(case: Case) -> Iterator[Finding]:
    for path, claim in case.claims.items():
        if claim.state == "stub":
            fix = "Make it assert something about the project's code or data, and let it run."
            yield Finding(
                "reference.stub",
                (*path, "mechanization", "reference"),
                one_line(claim.message),
                fix,
            )
        elif claim.state in _FIXES:
            message = one_line(f"not new in {case.week}: {claim.message}")
            fix = claim.fix or _FIXES[claim.state]
            yield Finding(f"novelty.{claim.state}", (*path, "mechanized", "status"), message, fix)
    for path, receipt in case.receipts.items():
        if receipt.is_old and case.tries[path].is_new and path not in case.kept_evidence:
            message = f"not new in {case.week}: it was there, and could fail, as the week began"
            yield Finding(
                "novelty.unchanged", (*path, "mechanized", "status"), message, _FIXES["unchanged"]
            )
    if unknown := [claim for claim in case.claims.values() if claim.state == "unknown"]:
        count, cause = counted(len(unknown), "new Try item"), unknown[0].message
        message = f"{count} could not be held against git: {cause}"
        fix = "Keep the project in git, with its true history. Until then, the row says so."
        yield Finding("novelty.unknown", ("week",), one_line(message), fix, severity="warning")


def paths_are_inside(case: Case) -> Iterator[Finding]:
    for path, item in case.draft.tries():
        for outside in filter(leaves_project, item.mechanized.paths):
            message = f"{quoted(outside, 120)} is absolute or leaves the project"
            fix = "Give each path from the project's root."
            yield Finding("reference.invalid", (*path, "mechanized", "paths"), message, fix)


def replaced_are_gone(case: Case) -> Iterator[Finding]:
    for path, receipt in case.receipts.items():
        kept = case.kept_evidence.get(path)
        for name, state in receipt.replaced.items():
            if state in _REPLACEMENTS and not (kept and name in kept.replaced):
                rule, complaint, fix = _REPLACEMENTS[state]
                field = (*path, "mechanized", "replaces")
                yield Finding(f"reference.{rule}", field, f"{quoted(name, 120)} {complaint}", fix)


def cited_tests_pass(case: Case) -> Iterator[Finding]:
    unknown: dict[str, list[Location]] = {}
    for path, test in case.tests.items():
        proof = case.proof_of(path)
        if proof and proof.result.state == "fails":
            message = (
                f"{quoted(test, 120)} failed when it was run ({proof.when}): {proof.result.detail}"
            )
            fix = "`retro prove` shows its output. Make it pass, then prove or record again."
            yield Finding(
                "proof.fails", (*path, "mechanization", "reference"), one_line(message), fix
            )
        elif proof and proof.result.state == "unknown" and case.lookups[path].is_accepted:
            unknown.setdefault(proof.result.detail, []).append(path)
    for cause, paths in unknown.items():
        message = one_line(f"{counted(len(paths), 'test')} could not be proved: {cause}")
        fix = "`retro prove` shows the runner's output. The Try counts, and is not shown as proved."
        field = (*paths[0], "mechanization", "reference")
        yield Finding("proof.unknown", field, message, fix, severity="warning")


def cited_tests_are_run(case: Case) -> Iterator[Finding]:
    unrun = {
        path: receipt
        for path, receipt in case.receipts.items()
        if receipt.is_unrun and path in case.tests
    }
    files = list(dict.fromkeys(receipt.parts[0].source for receipt in unrun.values()))
    if files:
        more = f" and {len(files) - 3} more" if files[3:] else ""
        message = (
            f"no command, hook or CI job of the project would run {', '.join(files[:3])}{more}"
        )
        fix = "A gate that nothing runs stops nothing. Have a test script, a hook or a job run it."
        field = (*next(iter(unrun)), "mechanization", "reference")
        yield Finding("reference.unrun", field, one_line(message), fix, severity="warning")
