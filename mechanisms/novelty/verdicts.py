"""Whether each `new` Try is new: it needs a piece of the week's work that no other Try has."""

from collections import Counter
from collections.abc import Mapping
from typing import Literal, NamedTuple

from ...models.draft import Try
from ...models.evidence import CountedGain, Evidence, Novelty
from ...models.paths import ItemPath
from ...models.policy import Requirements
from ...models.receipts import Gain, Receipts, Work
from ...models.text import comparable, counted, one_line, word_stems

_TITLE_WEIGHT = 3


class NoveltyVerdict(NamedTuple):
    state: Literal["new", "unchanged", "reused", "stub", "unknown"]
    message: str = ""
    fix: str = ""
    gain: Gain | None = None  # the work that backs it
    along: tuple[str, ...] = ()  # the ids of the work in its `paths` that went with that

    @property
    def is_accepted(self) -> bool:
        return self.state in ("new", "unknown")

    def stored(self, receipts: Receipts) -> Novelty:
        novelty = Novelty(verdict="new" if self.state == "new" else "unknown", detail=self.message)
        if (gain := self.gain) is None:
            return novelty
        return novelty.with_changes(
            window=gain.window,
            start_commit=receipts.start_commit,
            end_commit=receipts.end_commits.get(gain.window),
            uncommitted=gain.is_uncommitted,
            gain=CountedGain(
                id=gain.id, name=gain.name, what=gain.what, size=gain.size, along=list(self.along)
            ),
        )


def judge_novelty(
    tries: Mapping[ItemPath, Try],
    kept: Mapping[ItemPath, Evidence],
    works: Mapping[ItemPath, Work],
    requirements: Requirements,
) -> dict[ItemPath, NoveltyVerdict]:
    """Judge the `new` Try items. Those in `kept` stand as recorded, and keep their work."""
    verdicts: dict[ItemPath, NoveltyVerdict] = {}
    said: dict[tuple[object, str], ItemPath] = {}
    options: dict[ItemPath, list[Gain]] = {}
    for path, item in sorted(tries.items(), key=lambda entry: entry[0] not in kept):
        work = works[path]
        first = said.setdefault((item.mechanism_key, comparable(item.mechanized.what)), path)
        free = _free_gains(work)
        if path in kept:
            options[path] = _as_recorded(kept[path], free)
        elif free and first != path:
            verdicts[path] = NoveltyVerdict(
                "reused", f"it has the same reference and `what` as {_name(first, requirements)}"
            )
        elif free:
            options[path] = free
        else:
            verdicts[path] = _without_work(work)
    assignment = _Assignment(tries, options, kept)
    for path in options.keys() - kept.keys():
        if gain := assignment.held.get(path):
            doubt = works[path].doubt
            state, along = "unknown" if doubt else "new", _along_with(gain, options[path])
            verdicts[path] = NoveltyVerdict(state, doubt, gain=gain, along=along)
        else:
            verdicts[path] = assignment.refusal(path, requirements)
    return {path: verdicts[path] for path in tries if path in verdicts}


def _free_gains(work: Work) -> list[Gain]:
    """A case and the gate in its `paths` are one Try, so the gate cannot renew a counted case."""
    spent = {gain_id for gain in work.gains for gain_id in gain.counted_along}
    return [gain for gain in work.gains if not (gain.counted_in or gain.id in spent)]


def _along_with(held: Gain, gains: list[Gain]) -> tuple[str, ...]:
    in_paths = {gain.id for gain in gains if not gain.mechanism and gain.file != held.file}
    return tuple(sorted(in_paths)) if held.mechanism else ()


def _name(path: ItemPath, requirements: Requirements) -> str:
    return f"{one_line(requirements.label(path.medium))}'s Try {path.number}"


def _as_recorded(evidence: Evidence, gains: list[Gain]) -> list[Gain]:
    if (novelty := evidence.novelty) is None:
        return []
    if was := novelty.gain:
        return [gain for gain in gains if was.id == gain.id or was.name == gain.name][:1]
    carriers = {change.name for change in novelty.line_changes if change.counted}
    return [gain for gain in gains if carriers & {gain.source, gain.name}]


def _without_work(work: Work) -> NoveltyVerdict:
    for gain in work.gains:
        if gain.counted_in:
            return NoveltyVerdict("reused", f"{gain.name} was counted in {gain.counted_in}")
    if work.doubt:
        return NoveltyVerdict("unknown", work.doubt)
    if work.stub:
        return NoveltyVerdict("stub", work.stub)
    return NoveltyVerdict("unchanged", work.why_not, work.fix)


class _Assignment:
    """Gives as many Try items as possible a gain each: where there is a choice, the best fit."""

    def __init__(
        self,
        tries: Mapping[ItemPath, Try],
        options: Mapping[ItemPath, list[Gain]],
        kept: Mapping[ItemPath, Evidence],
    ) -> None:
        self.held: dict[ItemPath, Gain] = {}
        self._holders: dict[str, ItemPath] = {}
        self._options: dict[ItemPath, list[Gain]] = {}
        offers: list[tuple[tuple[object, ...], ItemPath, Gain]] = []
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

    def _give(self, path: ItemPath, gain: Gain) -> None:
        self.held[path], self._holders[gain.id] = gain, path

    def _rival(self, path: ItemPath, gain: Gain) -> ItemPath | None:
        """The Try that has the same changed program, or a quota on the same measure."""
        if not (gain.is_indirect or gain.measure):
            return None
        for other, held in self.held.items():
            if gain.measure:
                is_shared = held.measure == gain.measure
            else:
                is_same_program = held.is_indirect and held.source == gain.source
                is_shared = is_same_program and held.mechanism != gain.mechanism
            if other != path and is_shared:
                return other
        return None

    def _make_room(self, path: ItemPath, tried: set[str]) -> bool:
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

    def refusal(self, path: ItemPath, requirements: Requirements) -> NoveltyVerdict:
        gains = self._options[path]
        gain = gains[0]
        rival = self._rival(path, gain)
        if rival and gain.measure:
            message = f"the measure of {gain.name} already backs {_name(rival, requirements)}"
            fix = "One measure backs one new quota Try a week. Set `status: existing`."
            return NoveltyVerdict("reused", message, fix)
        if rival:
            message = (
                f"it only starts {gain.source}, whose change backs {_name(rival, requirements)}"
            )
            return NoveltyVerdict("reused", message, "Cite the program itself, if it gained more.")
        holder = self._holders.get(gain.id, path)
        if (twin := self.held.get(holder, gain)).name != gain.name and not gains[1:]:
            return NoveltyVerdict("unchanged", f"{gain.name} is a copy of {twin.name}")
        if distinct := len({other.id for other in gains}) - 1:
            pieces = counted(distinct + 1, "new piece")
            return NoveltyVerdict(
                "reused", f"it has {pieces} of work, and each already backs another Try"
            )
        return NoveltyVerdict(
            "reused", f"{gain.name} ({gain.what}) already backs {_name(holder, requirements)}"
        )


def _ranked(item: Try, gains: list[Gain]) -> list[tuple[tuple[object, ...], Gain]]:
    """The cited mechanism's own work first; then by words shared with the Try, rare ones most."""
    said = word_stems(f"{item.text} {item.mechanized.what} {item.mechanization.note}")
    titles = [word_stems(gain.name.removeprefix(gain.file)) & said for gain in gains]
    bodies = [word_stems(gain.words) & said for gain in gains]
    holders = Counter(
        stem for title, body in zip(titles, bodies, strict=True) for stem in title | body
    )
    ranked: list[tuple[tuple[object, ...], Gain]] = []
    for position, (gain, title, body) in enumerate(zip(gains, titles, bodies, strict=True)):
        score = sum(1 / holders[stem] for stem in sorted(body - title))
        score += sum(_TITLE_WEIGHT / holders[stem] for stem in sorted(title))
        is_through_paths, is_in_grace = not gain.mechanism, gain.window != "week"
        rank = is_through_paths, gain.is_indirect, -round(score, 6), is_in_grace, position
        ranked.append((rank, gain))
    return sorted(ranked, key=lambda entry: entry[0])
