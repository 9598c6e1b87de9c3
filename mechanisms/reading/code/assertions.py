"""What each call in a stretch of code is: an assertion, a skip, a print, or plain work."""

import re
from collections.abc import Generator, Sequence
from contextlib import contextmanager

from .body import UNKNOWN, Body, NameScope, Statement, Value, iterated_by, varies
from .language import CallKind, Language
from .normal_form import FALSE, CodeReader
from .outline import digest
from .syntax import Role, Syntax, callee, is_name

_HANDLERS = ("except_clause", "catch_clause", "rescue")
_SUPPRESSED = re.compile(r"with [\w.]*suppress\(.*\b(?:AssertionError|(?:Base)?Exception)\b")

# A helper that is defined elsewhere can be known only by the first word of its name.
_CHECKING_NAME = re.compile(
    r"(?:.*\.)?_*(?i:assert|expect|check|verify|ensure|validate|should)s?(?![a-z])"
)
_SET_UP_NAME = re.compile(
    r"_*(?i:set_?up|before|make|new|create|build|init|initiali[sz]e|start|load|prepare)(?![a-z])"
)
# Rows store digests of the normal form, in which a name's first letters decide what is a claim.
_CLAIM_PREFIX = re.compile(r"(?:.*\.)?_*(?i:assert|expect|check|verify|ensure|validate|should)")
_NO_CLAIM_PREFIX = re.compile(
    r"_*(?i:set_?up|before|make|new|create|build|init|start|load|prepare)"
)
_CHAINED_CHECK = re.compile(r"expect$|assert[A-Z]|(?:is|has|does)[A-Z]|contains|and$")
_ALWAYS_ASSERTING = ("assert", "expect")  # projects hand these on from files of their own
_OWN_OBJECT = ("self", "this", "$this", "static", "cls", "s", "suite")


class BodyReader(CodeReader):
    def __init__(self, around: NameScope) -> None:
        super().__init__(around)
        self._has_plan = False
        self._readers |= {
            Role.CALL: self._read_call,
            Role.ASSERT: self._read_assert_statement,
            Role.THROW: self._read_throw,
        }

    def _read_alone(self, node: Syntax) -> str:
        """Ruby calls without brackets, and Chai asserts by reading a property."""
        if node.role is Role.MEMBER:
            is_call = self._language.kind_of(callee(node.chain())) in ("compare", "assert")
        else:
            is_call = node.role is Role.VARIABLE and node.text not in self._locals
        return self._read_call(node) if is_call else self.read(node)

    def _read_call(self, node: Syntax) -> str:
        if self._around.is_set_aside(node):
            return ""
        chain = node.chain()
        names = callee(chain)
        owner, _, name = names.rpartition(".")
        self._call_count += 1
        if (not owner or owner in _OWN_OBJECT) and (helper := self._around.helper(name)):
            return self._read_helper_call(node, chain, name, helper)
        kind = self._language.kind_of(names)
        if kind != "other" and self._is_namesake(node, names):
            return self._read_namesake(node, chain, kind)
        return self._read_known_call(node, chain, kind)

    def _is_namesake(self, node: Syntax, names: str) -> bool:
        """Whether it is the project's `ok` or `skip`: imported from there, or asserted about."""
        head = names.partition(".")[0]
        if head in _ALWAYS_ASSERTING:
            return False
        return self._around.is_from_project(head) or (
            self._asserting and node is not self._statement
        )

    def _read_namesake(self, node: Syntax, chain: list[Syntax], kind: CallKind) -> str:
        """Read the project's own `ok` or `skip`. Rows store digests of it as of the framework's."""
        is_statement, claim_count = node is self._statement, len(self.body.claims)
        if kind in ("skip", "plan") or (kind == "fail" and not is_statement):
            return self._read_plain_call(node, chain, callee(chain))
        text = self._read_known_call(node, chain, kind)
        claims = self.body.claims[claim_count:]
        del self.body.claims[claim_count:]
        if is_statement:  # a helper of another file is taken on trust
            self.body.claims += (claim._replace(sources=[UNKNOWN]) for claim in claims)
        self.body.inputs.append(text)
        self.body.has_work = True
        self.sources.append(UNKNOWN)
        return text

    def _read_known_call(self, node: Syntax, chain: list[Syntax], kind: CallKind) -> str:
        match kind:
            case "other":
                return self._read_plain_call(node, chain, callee(chain))
            case "compare":
                return self._read_assertion(node, chain, only_compares=True)
            case "assert":
                return self._read_assertion(node, chain, only_compares=False)
            case "fail":
                return self._note_failure(node)
            case "skip":
                is_guarded = self._callbacks or varies(self._guard_sources())
                is_certain = node is self._statement and not is_guarded
                self.body.is_skipped |= is_certain and not self.body.claims
                return ""
            case "plan":
                self._has_plan = True
                return ""
            case "idle":
                return self._read_idle_call(node, chain)

    def _read_given(self, chain: Sequence[Syntax]) -> str:
        return self._read_all([link for link in chain if not is_name(link)])

    def _read_idle_call(self, node: Syntax, chain: list[Syntax]) -> str:
        is_statement = node is self._statement
        first_source, call_count = len(self.sources), self._call_count
        text = f"(print {self._read_given(chain)})"
        if not is_statement:
            return text
        # A program's job may be to print what it computes. A test's is not.
        has_computed = self._around.is_program or self._call_count > call_count
        if has_computed and varies(self.sources[first_source:]):
            self.body.has_work = True
            self.body.logic.append(text)
        del self.sources[first_source:]
        return ""

    def _read_plain_call(self, node: Syntax, chain: list[Syntax], names: str) -> str:
        is_statement, claim_count = node is self._statement, len(self.body.claims)
        text = f"(call {self._read_all(chain)})"
        self.body.inputs.append(text)
        if chain and chain[0].role is Role.WORD:
            self._note_free_name(chain[0].text)
        is_claim = is_statement and not self._around.is_program and _CLAIM_PREFIX.match(names)
        if table := iterated_by(node):
            self._note_rows(table, claim_count)
        elif is_claim and len(self.body.claims) == claim_count:
            self._note_call_as_claim(node, text, [UNKNOWN], bool(_CHECKING_NAME.match(names)))
        return text

    def _read_helper_call(self, node: Syntax, chain: list[Syntax], name: str, helper: Body) -> str:
        is_statement = node is self._statement
        self.body.helpers[name] = helper
        self.body.use(helper)
        self.body.shape.append("_")
        text = f"({digest(helper.text)} {self._read_given(chain)})"
        self.body.inputs.append(text)
        is_real = bool(helper.assertions) or (helper.has_work and not helper.checks)
        if is_real or not is_statement:
            self.sources.append(UNKNOWN)
        if not is_statement:
            return text
        sources = [UNKNOWN] if is_real else []
        is_claim = helper.claims or (is_real and _CLAIM_PREFIX.match(name))
        if is_claim and not _NO_CLAIM_PREFIX.match(name):
            is_check = helper.checks or _CHECKING_NAME.match(name) or self._around.is_program
            self._note_call_as_claim(node, text, sources, bool(is_check))
        elif helper.assertions and not _SET_UP_NAME.match(name):  # such as `newsletter_is_sent`
            self.body.checking_calls.append(Statement(node, text, sources))
        return text

    def _note_call_as_claim(
        self, node: Syntax, text: str, sources: Sequence[Value], is_check: bool
    ) -> None:
        self._note_claim(node, text, sources)
        if not is_check:
            call = Statement(node, text, sources, callee(node.chain()), is_check=False)
            self.body.claims[-1] = call
            self.body.calls.append(call)
            self.body.has_work = True

    def _read_assertion(self, node: Syntax, chain: list[Syntax], only_compares: bool) -> str:
        is_statement = node is self._statement
        has_no_matcher = is_statement and callee(chain) == "expect"
        first_source, first_use = len(self.sources), len(self._used)
        with self._in_assertion():
            subject = "" if only_compares else self.read(chain[0])
            text = f"({subject} {callee(chain[1:])} {self._read_given(chain[bool(subject) :])})"
        sources = self.sources[first_source:]
        if not (is_statement or self._around.is_program):
            self.sources.append(UNKNOWN)  # its value is used, so `s.Len()` may be the project's
        if not only_compares or (self._has_plan and (self._callbacks or self.body.has_work)):
            sources.append(UNKNOWN)  # under a plan, even a constant says that this place is reached
        if any(child.text in FALSE for link in chain for child in link.children):
            sources += self._guard_sources()  # it may be a way to fail, as `assert.ok(false)` is
        if has_no_matcher and node.type == "call_expression":
            sources = []
        chained = sum(1 for link in chain[1:] if is_name(link) and _CHAINED_CHECK.match(link.text))
        for number in range(max(chained, 1)):
            self._note_claim(node, self._in_context(text, first_use) + "+" * number, sources)
        return text

    def _read_assert_statement(self, node: Syntax) -> str:
        checked = [child for child in node.children if child.role is not Role.TOKEN][:1]
        if checked and checked[0].text in (*FALSE, "0"):
            return self._note_failure(node)
        first_source, first_use = len(self.sources), len(self._used)
        with self._in_assertion():
            text = f"(assert {self._read_all(checked)})"
        sources = self.sources[first_source:]
        if checked and checked[0].type == "tuple" and not self._around.is_program:
            sources = []  # `assert (found, "why")` is always true
        self._note_claim(node, self._in_context(text, first_use), sources)
        return text

    @contextmanager
    def _in_assertion(self) -> Generator[None]:
        outer, self._asserting = self._asserting, not self._around.is_program
        yield
        self._asserting = outer

    def _read_statement(self, node: Syntax) -> str:
        """What a test does in a `try` whose handlers ignore the failure cannot fail it."""
        is_test = not (self._around.is_program or self._has_plan)
        tried = _swallowed_span(node, self._language) if is_test and not self._guards else None
        if tried is None:
            return super()._read_statement(node)
        body = self.body
        had_work, helpers = body.has_work, dict(body.helpers)
        text = super()._read_statement(node)
        for claims in (body.claims, body.checking_calls):
            for index, claim in enumerate(claims):
                if claim.node.raw.start_byte in tried:
                    claims[index] = claim._replace(sources=[])
        if tried.stop >= node.children[-1].raw.start_byte:  # no `else` or `finally` follows
            body.has_work, body.helpers = had_work, helpers
        body.swallows_failures = True
        return text

    def _in_context(self, text: str, first_use: int) -> str:
        """An assertion that uses no variable is about whatever was done last."""
        return text if len(self._used) > first_use else f"{self._last_effect} {text}"

    def _read_throw(self, node: Syntax) -> str:
        if self._callbacks and not (self._guards and self._around.is_program):
            return f"({self._read_all(node.children)})"  # a fake that throws is set-up
        return self._note_failure(node)

    def _note_failure(self, node: Syntax) -> str:
        """Note a `raise` or `fail()` as an assertion that the conditions around it do not hold."""
        if not (self._guards or self._callbacks):
            return ""
        conditions = [guard for guard in self._guards if guard.text]
        text = " ".join(guard.text for guard in conditions) or self._last_effect
        sources = [UNKNOWN] if self._callbacks else self._guard_sources()
        place = conditions[-1].node if conditions else node
        self._note_claim(place, f"(never {text})", sources)
        return "(fail)"

    def _guard_sources(self) -> list[Value]:
        return [value for guard in self._guards for value in guard.sources]

    def _note_claim(self, node: Syntax, text: str, sources: Sequence[Value]) -> None:
        if text in self._just_asserted:
            sources = []  # said twice in a row, it cannot fail the second time
        self._just_asserted.add(text)
        self.body.claims.append(Statement(node, text, sources))
        self.body.logic.append(text)


# Exception handlers that keep a test from failing.


def _swallowed_span(node: Syntax, language: Language) -> range | None:
    """The bytes of a statement, up to its last handler, if no failure there can get out."""
    if node.type == "with_statement" and _SUPPRESSED.match(node.source):
        return range(node.raw.start_byte, node.raw.end_byte)
    handlers = [child for child in node.children if child.type in _HANDLERS]
    if not any(re.match(language.catches, handler.source) for handler in handlers):
        return None
    # After an early way out, the code below may be what fails.
    has_exit = any(inner.role is Role.RETURN for inner in node.walk())
    if has_exit or not all(_only_idles(handler, language) for handler in handlers):
        return None
    return range(node.raw.start_byte, handlers[-1].raw.end_byte)


def _only_idles(handler: Syntax, language: Language) -> bool:
    if (block := handler.first(Role.BLOCK)) is None:
        return True
    for statement in block.children:
        chain = statement.chain()
        passes_it_on = callee(chain) == "done" and chain[-1].children
        if passes_it_on or language.kind_of(callee(chain)) != "idle":
            return False
    return True
