"""The references that a Try could cite, searched as one types."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ...ledgers.facts import Facts
from ...mechanisms.kinds import KINDS_WITH_REFERENCE, canonical_reference
from ...models.draft import Kind
from ...models.receipts import Mechanism
from ...models.text import comparable


class ReferenceMatch(NamedTuple):
    kind: Kind
    mechanism: Mechanism
    gains: frozenset[str]  # what it gained in the week, by id
    is_claimed: bool  # the draft's Try items have all of that

    @property
    def reference(self) -> str:
        return self.mechanism.reference

    @property
    def is_built(self) -> bool:
        return bool(self.gains)

    @property
    def is_free(self) -> bool:
        return self.is_built and not self.is_claimed

    def to_json(self) -> dict[str, object]:
        return {
            "kind": self.kind,
            "reference": self.reference,
            "source": self.mechanism.source,
            "line": self.mechanism.line,
            "preview": self.mechanism.text,
            "parsed": self.mechanism.is_parsed,
            "built": self.is_built,
            "claimed": self.is_claimed,
        }


def search_references(
    facts: Facts, claimed: Collection[str], kind: Kind | None = None, query: str = ""
) -> list[ReferenceMatch]:
    """Those whose reference holds the query's characters in order, the tightest match first.

    Among equally good matches, the week's work comes first, and of that what is not `claimed`.
    The facts must hold a survey.
    """
    ranked: list[tuple[tuple[int, bool, bool, int], ReferenceMatch]] = []
    offers = facts.receipts.offers if facts.receipts else ()
    kinds: Sequence[Kind] = [kind] if kind else KINDS_WITH_REFERENCE
    for searched in kinds:
        wanted = comparable(canonical_reference(searched, query)).replace(" ", "")[:200]
        # Possessive, so that a long query cannot make the search backtrack.
        pattern = re.compile("".join(f"[^{re.escape(c)}]*+({re.escape(c)})" for c in wanted))
        for offer in (offer for offer in offers if offer.kind == searched):
            name = comparable(offer.mechanism.reference).replace(" ", "")
            if wanted in name:
                tightness, spread = int(name != wanted), 0
            elif match := pattern.match(name):
                tightness, spread = 2, match.end() - match.start(1)
            else:
                continue
            is_claimed = bool(offer.gains) and offer.gains.issubset(claimed)
            found = ReferenceMatch(searched, offer.mechanism, offer.gains, is_claimed)
            ranked.append(((tightness, not found.is_free, not found.is_built, spread), found))
    return [found for _, found in sorted(ranked, key=lambda entry: entry[0])]
