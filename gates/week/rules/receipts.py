"""A name on disk proves little: the mechanism must be real, and `new` must be new."""

from collections.abc import Iterator

from ....models.findings import Finding
from ....models.receipts import readings_of
from ....models.references import leaves_project
from ....models.text import counted, one_line, quoted
from ..case import Case

_FIXES = {
    "unchanged": "Build it, name the files in which it was built in mechanized.paths, "
    "or set `status: existing`.",
    "reused": "Cite the change that is this Try's own, or set `status: existing`.",
}


def new_is_new(case: Case) -> Iterator[Finding]:
    for path, claim in case.claims.items():
        if claim.state in _FIXES:
            message = one_line(f"not new in {case.week}: {claim.message}")
            yield Finding(
                f"novelty.{claim.state}",
                (*path, "mechanized", "status"),
                message,
                _FIXES[claim.state],
            )
    if unknown := [claim for claim in case.claims.values() if claim.state == "unknown"]:
        count, cause = counted(len(unknown), "new Try item"), unknown[0].message
        message = f"{count} could not be held against git: {cause}"
        fix = "Keep the project in git, with its history. Until then, the row says so."
        yield Finding("novelty.unknown", ("week",), one_line(message), fix, severity="warning")


def paths_are_inside(case: Case) -> Iterator[Finding]:
    for path, item in case.draft.tries():
        for outside in filter(leaves_project, item.mechanized.paths):
            message = f"{quoted(outside, 120)} is absolute or leaves the project"
            fix = "Give each path from the project's root."
            yield Finding("reference.invalid", (*path, "mechanized", "paths"), message, fix)


def replaced_are_gone(case: Case) -> Iterator[Finding]:
    receipts = case.facts.receipts
    for path, item in case.draft.tries() if receipts else ():
        kept, field = case.kept_evidence.get(path), (*path, "mechanized", "replaces")
        for name in item.mechanized.replaces:
            readings = readings_of(name)
            if (
                receipts is None
                or (kept and name in kept.replaced)
                or readings[0] not in receipts.present
            ):
                continue
            if any(receipts.present[reading].hashes for reading in readings):
                message = f"{quoted(name, 120)} is said to be replaced, but is still there"
                yield Finding(
                    "reference.invalid",
                    field,
                    message,
                    "Remove it from the project, or from replaces.",
                )
            elif not receipts.declined and receipts.existed.isdisjoint(readings):
                message = f"{quoted(name, 120)} was not there to replace as the week began"
                yield Finding(
                    "reference.missing",
                    field,
                    message,
                    "Name a test file or command that was there.",
                )


def cited_tests_pass(case: Case) -> Iterator[Finding]:
    for path, proof in case.proofs.items():
        if proof.text("state") == "fails":
            message = (
                f"the test failed when it was run ({proof.when}): {one_line(proof.text('detail'))}"
            )
            fix = "Make it pass, then run `retro prove` again."
            yield Finding("proof.fails", (*path, "mechanization", "reference"), message, fix)
