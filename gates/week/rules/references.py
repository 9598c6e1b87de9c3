"""A Try can be recorded only if the mechanism that it names exists."""

from collections.abc import Iterator

from ....models.findings import Finding
from ..case import Case


def references_exist(case: Case) -> Iterator[Finding]:
    for path, lookup in case.lookups.items():
        if lookup.state not in ("found", "none", "checking"):
            yield Finding(
                f"reference.{lookup.state}",
                (*path, "mechanization", "reference"),
                lookup.message,
                lookup.fix,
                severity="warning" if lookup.state == "unknown" else "error",
            )
