"""What stands behind a Try, written out: its code, its commit, and its proof or why it has none."""

import difflib
import posixpath
from collections.abc import Iterator
from datetime import datetime, tzinfo
from functools import cache, lru_cache
from typing import Any, cast

from pygments import lexers
from pygments.token import Token
from pygments.util import ClassNotFound

from ...ledgers.facts import Facts
from ...measures.week_figures import quota_met_in
from ...models.draft import Kind, Try
from ...models.evidence import StoredReceipt, sandbox_note
from ...models.lines import QUOTE_BAR, Line, Span, Tone, line_of, spaced
from ...models.receipts import StoredProof
from ...models.text import one_line
from ...models.week import Week
from ..existence.protocol_rules import PROTOCOL_FILES
from ..kinds import ESCAPE_HATCHES, is_declared_here
from ..reading.excerpts import masked_code
from .code import MechanismCode

_TOKEN_TONES: dict[object, Tone] = {
    Token.Comment: "muted",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.Literal: "literal",
    Token.Name.Function: "accent",
}
_SIGN_TONES: dict[str, Tone] = {"+": "good", "-": "bad"}
_MOST_HIGHLIGHTED = 200_000  # characters; some lexers are slow on a minified file


# Code and changes to it, highlighted. Nothing is cut: a front end wraps long lines.


def code_lines(file: str, text: str) -> list[Line]:
    return [[(QUOTE_BAR, "accent"), *spans] for spans in _highlighted(file, text)]


def changed_code_lines(
    file: str, before: str, after: str, context: int | None = None
) -> list[Line]:
    """Each line with its sign. With `context`, only so many unchanged lines around each change."""
    old, new = _highlighted(file, before), _highlighted(file, after)
    # The texts are compared unmasked, so a secret that was changed shows as a changed line.
    matcher = difflib.SequenceMatcher(None, _plain_lines(before), _plain_lines(after))
    groups = [matcher.get_opcodes()] if context is None else matcher.get_grouped_opcodes(context)
    lines: list[Line] = []
    for group in groups:
        if context is not None:
            _, _, _, first, _ = group[0]
            lines.append([(QUOTE_BAR, "accent"), (f"@ line {first + 1}", "muted")])
        for tag, old_first, old_end, new_first, new_end in group:
            if tag != "equal":
                lines += (_signed("-", spans) for spans in old[old_first:old_end])
            sign = " " if tag == "equal" else "+"
            lines += (_signed(sign, spans) for spans in new[new_first:new_end])
    return lines


def _signed(sign: str, spans: list[Span]) -> Line:
    if sign == "-":
        spans = [(text, "bad") for text, _ in spans]
    return [(QUOTE_BAR, "accent"), (f"{sign} ", _SIGN_TONES.get(sign, "")), *spans]


def _plain_lines(text: str) -> list[str]:
    return text.expandtabs(4).removesuffix("\n").split("\n") if text else []


@lru_cache(maxsize=512)
def _highlighted(file: str, text: str) -> list[list[Span]]:
    """The spans of each line. All code that is shown comes from here, so this masks it."""
    plain = _plain_lines(masked_code(file, text))
    lexer = _lexer_for(posixpath.basename(file)) if 0 < len(text) <= _MOST_HIGHLIGHTED else None
    if lexer is None:
        return [[(line, "")] for line in plain]
    lines: list[list[Span]] = [[]]
    for _, token, value in lexer.get_tokens_unprocessed("\n".join(plain) + "\n"):
        first, *rest = cast("str", value).split("\n")
        tone = _tone_of(token)
        lines[-1].append((first, tone))
        for part in rest:
            lines.append([(part, tone)])
    return lines[: len(plain)]


@cache
def _tone_of(token: Any) -> Tone:
    for kind, tone in _TOKEN_TONES.items():
        if token in kind:
            return tone
    return ""


@lru_cache(maxsize=256)
def _lexer_for(name: str) -> Any:
    # A piece of these is a command or a fragment, which their own lexers would call an error.
    name = "a.sh" if name in ("package.json", "pyproject.toml", "Makefile", "justfile") else name
    try:
        return cast("Any", lexers).get_lexer_for_filename(name, startinline=True)
    except ClassNotFound:
        return None


def mechanism_code_lines(code: MechanismCode, zone: tzinfo) -> list[Line]:
    then, before = code.then, code.before
    place: Line = [(f"{then.file}:{then.line}", "accent"), (f"  {_origin(code, zone)}", "muted")]
    if before and before.text != then.text:
        # Of a whole file, only what changed backs the Try.
        context = 1 if then.is_whole_file else None
        shown = changed_code_lines(then.file, before.text, then.text, context)
    else:
        shown = code_lines(then.file, then.text)
    return [place, *shown, *since_lines(code)]


def since_lines(code: MechanismCode) -> list[Line]:
    """How the code has changed since its week, if it has."""
    if not code.has_changed_since:
        return []
    if code.now is None:
        return [line_of("! It has been removed or renamed since its week.", "warn")]
    change = changed_code_lines(code.then.file, code.then.text, code.now.text, context=1)
    return [line_of("! It has changed since its week:", "warn"), *change]


def whole_change_lines(code: MechanismCode) -> list[Line]:
    """All that the week changed in the file."""
    file = code.then.file
    if code.file_before == code.file_then:
        return [
            line_of("The week did not change this file.", "muted"),
            *code_lines(file, code.file_then),
        ]
    return changed_code_lines(file, code.file_before, code.file_then)


def _origin(code: MechanismCode, zone: tzinfo) -> str:
    if (commit := code.commit) is None:
        return "not committed" if code.is_uncommitted else "no commit is known"
    day = datetime.fromtimestamp(commit.seconds, zone)
    return f"{commit.id[:8]} {day:%a %Y-%m-%d}  {one_line(commit.subject)}"


def proof_lines(
    item: Try, proof: StoredProof | None, week: Week | None, facts: Facts
) -> Iterator[Line]:
    """Describe a Try's proof and the sandbox that ran it, or say why it has no proof."""
    if (evidence := item.evidence) is None:
        return
    if proof is None:
        yield [_proof_span(item, evidence, "it could not be run", week, facts)]
        return
    evidence = proof.laid_over(evidence)
    found = _proof_span(item, evidence, proof.detail, week, facts)
    yield [found, *spaced((sandbox_note(proof.sandbox), "muted"))]
    if proof.is_later and not proof.is_not_run:
        yield line_of(f"It was run on {proof.when}, after the week was recorded.", "muted")
    if proof.is_edited and proof.state == "unknown":
        yield line_of("The test has been edited since, so its later proof does not count.", "muted")


def _proof_span(
    item: Try, evidence: StoredReceipt, detail: str, week: Week | None, facts: Facts
) -> Span:
    if evidence.quota_met:
        return "✓ proved: the quota was met", "good"
    if evidence.quota_measure:
        if met_in := week and quota_met_in(facts.weeks, week, item.text):
            return f"✓ proved since: {met_in} found the quota met", "good"
        return "not proved: a quota is proved once a review finds it met", "muted"
    if evidence.refused:
        return "✓ proved: the rule refuses its commands, which the old protocol did not", "good"
    if evidence.is_proved:
        return "✓ proved: the test passes, and fails without the week's work", "good"
    if evidence.proof == "bites":
        return "! not proved: the test is of code that nothing but tests uses", "warn"
    if evidence.on_prose:
        return "not proved: the test needs the week's prose, and none of its code", "muted"
    if evidence.proof == "passes":
        return "! not proved: the test passes without the week's work too", "warn"
    if evidence.proof == "fails":
        return f"✗ the test fails: {detail}", "bad"
    if evidence.is_not_run:  # the brief gives the cause, which is the same for all
        return "not run: the Try counts, and is not proved", "muted"
    if evidence.proof:
        return f"? not proved: {detail}", "warn"
    return f"not proved: {_why_never_run(evidence, item.mechanization.kind, facts)}", "muted"


def _why_never_run(evidence: StoredReceipt, kind: Kind | None, facts: Facts) -> str:
    if evidence.test:
        has_runner = facts.policy.runs_tests
        return "the test has not been run" if has_runner else "the policy has no testCommand"
    if kind in ESCAPE_HATCHES:
        return f"{kind} names no mechanism"
    if is_declared_here(kind):
        return "no measure reads this quota"
    if evidence.source in PROTOCOL_FILES:
        return "that takes a new rule with `refuses` that the old protocol let through"
    return "no test case backs it, so there is nothing to run"
