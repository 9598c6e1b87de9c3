"""Whether each `new` claim is borne out: every Try needs a piece of the week's work to itself."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from ...models.draft import Try
from ...models.evidence import CountedGain, Evidence, Novelty
from ...models.findings import Location
from ...models.mechanisms import Gain, Receipts, Work
from ...models.policy import Standard
from ...models.text import comparable, counted, one_line, words_of

_STEM = 5  # letters of a word that are compared, so that "refuses" meets "refused"
_TITLE_WEIGHT = 3


@dataclass(frozen=True)
class Claim:
    state: Literal["new", "unchanged", "reused", "stub", "unknown"]
    message: str = ""
    fix: str = ""
    gain: Gain | None = None  # the work that backs it

    @property
    def is_accepted(self) -> bool:
        return self.state in ("new", "unknown")

    def stored(self, receipts: Receipts) -> Novelty:
        verdict = {"verdict": "new" if self.state == "new" else "unknown", "detail": self.message}
        if (gain := self.gain) is None:
            return Novelty.model_validate(verdict)
        return Novelty.model_validate(
            {
                **verdict,
                "window": gain.window,
                "startCommit": receipts.start_commit,
                "endCommit": receipts.end_commits.get(gain.window),
                "uncommitted": gain.is_uncommitted,
                "gain": CountedGain(id=gain.id, name=gain.name, what=gain.what, size=gain.size),
            }
        )


def judge_claims(
    tries: Mapping[Location, Try],
    kept: Mapping[Location, Evidence],
    receipts: Receipts,
    standard: Standard,
) -> dict[Location, Claim]:
    """Judge the `new` Try items. Those in `kept` stand as recorded, and keep their work."""
    works = {path: receipts.cited[item.citation].work for path, item in tries.items()}
    claims: dict[Location, Claim] = {}
    said: dict[tuple[object, str], Location] = {}
    options: dict[Location, list[Gain]] = {}
    for path, item in sorted(tries.items(), key=lambda entry: entry[0] not in kept):
        work = works[path]
        first = said.setdefault((item.mechanism, comparable(item.mechanized.what)), path)
        free = [gain for gain in work.gains if not gain.counted_in]
        if path in kept:
            options[path] = _as_recorded(kept[path], free)
        elif free and first != path:
            claims[path] = Claim(
                "reused", f"it has the same reference and `what` as {_name(first, standard)}"
            )
        elif free:
            options[path] = free
        else:
            claims[path] = _without_work(work)
    shares = _Shares(tries, options, kept)
    for path in options.keys() - kept.keys():
        if gain := shares.held.get(path):
            doubt = works[path].doubt
            claims[path] = Claim("unknown" if doubt else "new", doubt, gain=gain)
        else:
            claims[path] = shares.refusal(path, standard)
    return {path: claims[path] for path in tries if path in claims}


def _name(path: Location, standard: Standard) -> str:
    return f"{one_line(standard.label(path[1]))}'s Try {int(path[3]) + 1}"


def _as_recorded(evidence: Evidence, gains: list[Gain]) -> list[Gain]:
    if (novelty := evidence.novelty) is None:
        return []
    if was := novelty.gain:
        return [gain for gain in gains if was.id == gain.id or was.name == gain.name][:1]
    carriers = {change.name for change in novelty.line_changes if change.counted}
    return [gain for gain in gains if carriers & {gain.source, gain.name}]


def _without_work(work: Work) -> Claim:
    if work.gains:
        return Claim("reused", f"{work.gains[0].name} was counted in {work.gains[0].counted_in}")
    if work.doubt:
        return Claim("unknown", work.doubt)
    if work.stub:
        return Claim("stub", work.stub)
    return Claim("unchanged", work.why_not, work.fix)


class _Shares:
    """Gives as many Try items as can be a gain each: where there is a choice, the best fit."""

    def __init__(
        self,
        tries: Mapping[Location, Try],
        options: Mapping[Location, list[Gain]],
        kept: Mapping[Location, Evidence],
    ) -> None:
        self.held: dict[Location, Gain] = {}
        self._holders: dict[str, Location] = {}
        self._tries = tries
        self._options: dict[Location, list[Gain]] = {}
        offers: list[tuple[tuple[object, ...], Location, Gain]] = []
        for order, (path, gains) in enumerate(options.items()):
            ranked = _ranked(tries[path], gains)
            self._options[path] = [gain for _, gain in ranked]
            # What is recorded, and then what names its case, chooses first.
            is_exact = all(gain.mechanism == tries[path].mechanization.reference for gain in gains)
            turn = path not in kept, not (is_exact and len(gains) == 1)
            offers += (((*turn, *rank, order), path, gain) for rank, gain in ranked)
        for _, path, gain in sorted(offers, key=lambda offer: offer[0]):
            if (
                path not in self.held
                and gain.id not in self._holders
                and not self._rival(path, gain)
            ):
                self._give(path, gain)
        for path in options:
            if path not in self.held:
                self._make_room(path, set())

    def _give(self, path: Location, gain: Gain) -> None:
        self.held[path], self._holders[gain.id] = gain, path

    def _rival(self, path: Location, gain: Gain) -> Location | None:
        """Commands that did not change themselves do not each count for one program that did."""
        rivals = (
            other
            for other, held in (self.held.items() if gain.is_indirect else ())
            if other != path
            and held.is_indirect
            and (held.source, held.mechanism != gain.mechanism) == (gain.source, True)
        )
        return next(rivals, None)

    def _make_room(self, path: Location, tried: set[str]) -> bool:
        """Find a gain, moving other Try items to their next choices if need be."""
        for gain in self._options[path]:
            if gain.id in tried or self._rival(path, gain):
                continue
            tried.add(gain.id)
            holder = self._holders.get(gain.id)
            if holder is None or self._make_room(holder, tried):
                self._give(path, gain)
                return True
        return False

    def refusal(self, path: Location, standard: Standard) -> Claim:
        gains = self._options[path]
        gain = gains[0]
        if rival := self._rival(path, gain):
            message = f"it only starts {gain.source}, whose change backs {_name(rival, standard)}"
            return Claim("reused", message, "Cite the program itself, if it gained more.")
        holder = self._holders.get(gain.id, path)
        if (twin := self.held.get(holder, gain)).name != gain.name and not gains[1:]:
            return Claim("unchanged", f"{gain.name} is a copy of {twin.name}")
        if distinct := len({one.id for one in gains}) - 1:
            pieces = counted(distinct + 1, "new piece")
            return Claim("reused", f"it has {pieces} of work, and each already backs another Try")
        return Claim("reused", f"{gain.name} ({gain.what}) already backs {_name(holder, standard)}")


def _ranked(item: Try, gains: list[Gain]) -> list[tuple[tuple[object, ...], Gain]]:
    """The cited mechanism's own work first; then by words shared with the Try, rare ones most."""
    said = _stems(f"{item.text} {item.mechanized.what} {item.mechanization.note}")
    titles = [_stems(gain.name.removeprefix(gain.file)) & said for gain in gains]
    bodies = [_stems(gain.words) & said for gain in gains]
    holders = Counter(
        stem for title, body in zip(titles, bodies, strict=True) for stem in title | body
    )
    ranks = [
        (
            not gain.mechanism,
            gain.is_indirect,
            -round(
                sum(
                    (_TITLE_WEIGHT if stem in title else 1) / holders[stem]
                    for stem in sorted(title | body)
                ),
                6,
            ),
            gain.window != "week",
            position,
        )
        for position, (gain, title, body) in enumerate(zip(gains, titles, bodies, strict=True))
    ]
    return sorted(zip(ranks, gains, strict=True), key=lambda entry: entry[0])


@lru_cache(maxsize=8192)
def _stems(text: str) -> frozenset[str]:
    words = words_of(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text))
    return frozenset(word.removesuffix("s")[:_STEM] for word in words)
