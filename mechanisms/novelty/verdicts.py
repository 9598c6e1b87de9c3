"""Whether each `new` Try is new: it needs a piece of the week's work that no other Try has."""

from collections import Counter
from collections.abc import Mapping
from typing import Literal, NamedTuple

from ...models.draft import Try
from ...models.evidence import CountedPiece, Novelty, StoredReceipt
from ...models.paths import ItemPath
from ...models.policy import Requirements
from ...models.receipts import FoundWork, Receipts, WorkPiece
from ...models.text import comparable, counted, one_line, word_stems

_TITLE_WEIGHT = 3


class NoveltyVerdict(NamedTuple):
    state: Literal["new", "unchanged", "reused", "stub", "unknown"]
    message: str = ""
    fix: str = ""
    piece: WorkPiece | None = None  # the work that backs it
    along: tuple[str, ...] = ()  # the ids of the work in its `paths` that went with that

    @property
    def is_accepted(self) -> bool:
        return self.state in ("new", "unknown")

    def stored(self, receipts: Receipts) -> Novelty:
        novelty = Novelty(verdict="new" if self.state == "new" else "unknown", detail=self.message)
        if (piece := self.piece) is None:
            return novelty
        return novelty.with_changes(
            window=piece.window,
            start_commit=receipts.start_commit,
            end_commit=receipts.end_commits.get(piece.window),
            uncommitted=piece.is_uncommitted,
            piece=CountedPiece(
                id=piece.id,
                name=piece.name,
                what=piece.what,
                size=piece.size,
                along=list(self.along),
            ),
        )


def judge_novelty(
    tries: Mapping[ItemPath, Try],
    kept: Mapping[ItemPath, StoredReceipt],
    works: Mapping[ItemPath, FoundWork],
    requirements: Requirements,
) -> dict[ItemPath, NoveltyVerdict]:
    """Judge the `new` Try items. Those in `kept` stand as recorded, and keep their work."""
    verdicts: dict[ItemPath, NoveltyVerdict] = {}
    said: dict[tuple[object, str], ItemPath] = {}
    options: dict[ItemPath, list[WorkPiece]] = {}
    for path, item in sorted(tries.items(), key=lambda entry: entry[0] not in kept):
        work = works[path]
        first = said.setdefault((item.mechanism_key, comparable(item.mechanized.what)), path)
        free = _free_pieces(work)
        if path in kept:
            options[path] = _recorded_pieces(kept[path], free)
        elif free and first != path:
            verdicts[path] = NoveltyVerdict(
                "reused",
                f"it has the same reference and `what` as {_label_of_try(first, requirements)}",
            )
        elif free:
            options[path] = free
        else:
            verdicts[path] = _verdict_without_work(work)
    matching = _Matching(tries, options, kept)
    for path in options.keys() - kept.keys():
        if piece := matching.held.get(path):
            doubt = works[path].doubt
            state, along = "unknown" if doubt else "new", _along_with(piece, options[path])
            verdicts[path] = NoveltyVerdict(state, doubt, piece=piece, along=along)
        else:
            verdicts[path] = matching.refusal(path, requirements)
    return {path: verdicts[path] for path in tries if path in verdicts}


def _free_pieces(work: FoundWork) -> list[WorkPiece]:
    """The pieces that no other week has counted, alone or along with the case that they serve."""
    spent = {piece_id for piece in work.pieces for piece_id in piece.counted_along}
    return [piece for piece in work.pieces if not (piece.counted_in or piece.id in spent)]


def _along_with(held: WorkPiece, pieces: list[WorkPiece]) -> tuple[str, ...]:
    in_paths = {piece.id for piece in pieces if not piece.mechanism and piece.file != held.file}
    return tuple(sorted(in_paths)) if held.mechanism else ()


def _label_of_try(path: ItemPath, requirements: Requirements) -> str:
    return f"{one_line(requirements.label(path.medium))}'s Try {path.number}"


def _recorded_pieces(evidence: StoredReceipt, pieces: list[WorkPiece]) -> list[WorkPiece]:
    if (novelty := evidence.novelty) is None:
        return []
    if was := novelty.piece:
        return [piece for piece in pieces if was.id == piece.id or was.name == piece.name][:1]
    carriers = {change.name for change in novelty.line_changes if change.counted}
    return [piece for piece in pieces if carriers & {piece.source, piece.name}]


def _verdict_without_work(work: FoundWork) -> NoveltyVerdict:
    for piece in work.pieces:
        if piece.counted_in:
            return NoveltyVerdict("reused", f"{piece.name} was counted in {piece.counted_in}")
    if work.doubt:
        return NoveltyVerdict("unknown", work.doubt)
    if work.stub:
        return NoveltyVerdict("stub", work.stub)
    return NoveltyVerdict("unchanged", work.why_not, work.fix)


class _Matching:
    """Gives as many Try items as possible a piece each: where there is a choice, the best fit."""

    def __init__(
        self,
        tries: Mapping[ItemPath, Try],
        options: Mapping[ItemPath, list[WorkPiece]],
        kept: Mapping[ItemPath, StoredReceipt],
    ) -> None:
        self.held: dict[ItemPath, WorkPiece] = {}
        self._holders: dict[str, ItemPath] = {}
        self._options: dict[ItemPath, list[WorkPiece]] = {}
        offers: list[tuple[tuple[object, ...], ItemPath, WorkPiece]] = []
        for order, (path, pieces) in enumerate(options.items()):
            ranked = _ranked(tries[path], pieces)
            self._options[path] = [piece for _, piece in ranked]
            # What is recorded, and then what names its case, chooses first.
            is_exact = all(
                piece.mechanism == tries[path].mechanization.reference for piece in pieces
            )
            turn = path not in kept, not (is_exact and len(pieces) == 1)
            offers += (((*turn, *rank, order), path, piece) for rank, piece in ranked)
        for _, path, piece in sorted(offers, key=lambda offer: offer[0]):
            if (
                path not in self.held
                and piece.id not in self._holders
                and not self._rival(path, piece)
            ):
                self._give(path, piece)
        for path in options:
            if path not in self.held:
                self._make_room(path, set())

    def _give(self, path: ItemPath, piece: WorkPiece) -> None:
        self.held[path], self._holders[piece.id] = piece, path

    def _rival(self, path: ItemPath, piece: WorkPiece) -> ItemPath | None:
        """The Try that has the same changed program, or a quota on the same measure."""
        if not (piece.is_indirect or piece.measure):
            return None
        for other, held in self.held.items():
            if piece.measure:
                is_shared = held.measure == piece.measure
            else:
                is_same_program = held.is_indirect and held.source == piece.source
                is_shared = is_same_program and held.mechanism != piece.mechanism
            if other != path and is_shared:
                return other
        return None

    def _make_room(self, path: ItemPath, tried: set[str]) -> bool:
        """Find a piece, moving other Try items to their next choices if need be."""
        for piece in self._options[path]:
            if piece.id in tried or self._rival(path, piece):
                continue
            tried.add(piece.id)
            holder = self._holders.get(piece.id)
            if holder is None or self._make_room(holder, tried):
                self._give(path, piece)
                return True
        return False

    def refusal(self, path: ItemPath, requirements: Requirements) -> NoveltyVerdict:
        pieces = self._options[path]
        piece = pieces[0]
        rival = self._rival(path, piece)
        if rival and piece.measure:
            message = (
                f"the measure of {piece.name} already backs {_label_of_try(rival, requirements)}"
            )
            fix = "One measure backs one new quota Try a week. Set its status to `existing`."
            return NoveltyVerdict("reused", message, fix)
        if rival:
            backed = _label_of_try(rival, requirements)
            message = f"it only starts {piece.source}, whose change backs {backed}"
            return NoveltyVerdict("reused", message, "Cite the program itself, if it gained more.")
        holder = self._holders.get(piece.id, path)
        if (twin := self.held.get(holder, piece)).name != piece.name and len(pieces) == 1:
            return NoveltyVerdict("unchanged", f"{piece.name} is a copy of {twin.name}")
        if (distinct := len({other.id for other in pieces})) > 1:
            pieces = counted(distinct, "new piece")
            return NoveltyVerdict(
                "reused", f"it has {pieces} of work, and each already backs another Try"
            )
        return NoveltyVerdict(
            "reused",
            f"{piece.name} ({piece.what}) already backs {_label_of_try(holder, requirements)}",
        )


def _ranked(item: Try, pieces: list[WorkPiece]) -> list[tuple[tuple[object, ...], WorkPiece]]:
    """Order the pieces by how well each fits the Try.

    The cited mechanism's own work comes first. Then words shared with the Try decide, and a rare
    word weighs most.
    """
    said = word_stems(f"{item.text} {item.mechanized.what} {item.mechanization.note}")
    titles = [word_stems(piece.name.removeprefix(piece.file)) & said for piece in pieces]
    bodies = [word_stems(piece.words) & said for piece in pieces]
    holders = Counter(
        stem for title, body in zip(titles, bodies, strict=True) for stem in title | body
    )
    ranked: list[tuple[tuple[object, ...], WorkPiece]] = []
    for position, (piece, title, body) in enumerate(zip(pieces, titles, bodies, strict=True)):
        score = sum(1 / holders[stem] for stem in sorted(body - title))
        score += sum(_TITLE_WEIGHT / holders[stem] for stem in sorted(title))
        is_through_paths, is_in_grace = not piece.mechanism, piece.window != "week"
        rank = is_through_paths, piece.is_indirect, -round(score, 6), is_in_grace, position
        ranked.append((rank, piece))
    return sorted(ranked, key=lambda entry: entry[0])
