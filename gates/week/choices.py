"""The references that a Try could cite, searched as one types."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from ...mechanisms.kinds import KINDS_WITH_REFERENCE, canonical_reference
from ...models.facts import Facts
from ...models.mechanisms import Mechanism
from ...models.references import Kind
from ...models.text import comparable


@dataclass(frozen=True)
class Choice:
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


def choices(
    facts: Facts, claimed: Collection[str], kind: Kind | None = None, query: str = ""
) -> list[Choice]:
    """Those whose reference holds the query's characters in order, the tightest match first.

    Among equally good matches, the week's work comes first, and of that what is not `claimed`.
    The facts must hold a survey.
    """
    ranked: list[tuple[tuple[int, bool, bool, int], Choice]] = []
    offers = facts.receipts.offers if facts.receipts else ()
    for each in (kind,) if kind else KINDS_WITH_REFERENCE:
        wanted = comparable(canonical_reference(each, query)).replace(" ", "")[:200]
        # Possessive, so that a long query cannot make the search backtrack.
        pattern = re.compile("".join(f"[^{re.escape(c)}]*+({re.escape(c)})" for c in wanted))
        for offer in (offer for offer in offers if offer.kind == each):
            name = comparable(offer.mechanism.reference).replace(" ", "")
            if wanted in name:
                tightness, spread = int(name != wanted), 0
            elif match := pattern.match(name):
                tightness, spread = 2, match.end() - match.start(1)
            else:
                continue
            is_claimed = bool(offer.gains) and offer.gains.issubset(claimed)
            choice = Choice(each, offer.mechanism, offer.gains, is_claimed)
            ranked.append(((tightness, not choice.is_free, not choice.is_built, spread), choice))
    return [choice for _, choice in sorted(ranked, key=lambda entry: entry[0])]
