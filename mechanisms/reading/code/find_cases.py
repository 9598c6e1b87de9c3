"""The test cases of a parsed file."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .assertions import BodyReader
from .body import Body, iterated_by, rows_in
from .language import Language, TestDeclaration
from .outline import TestCase, digest, excerpt, file_opening, joined_words
from .scopes import VariableScope, statements_in
from .syntax import Role, Syntax

_MAY_DECLARE = (Role.CALL, Role.FUNCTION, Role.CLASS)
_NOT_RUN = (Role.FUNCTION, Role.CLASS, Role.IMPORT)


class _DeclaredNode(NamedTuple):
    node: Syntax
    declared: TestDeclaration
    parents: tuple[Syntax, ...]


def declarations_in(language: Language, root: Syntax) -> dict[Syntax, _DeclaredNode]:
    """Every case and group, in the order of the file."""
    found: dict[Syntax, _DeclaredNode] = {}
    parents: list[Syntax] = []

    def visit(node: Syntax) -> None:
        declared = language.declares(node, parents) if node.role in _MAY_DECLARE else None
        if declared:
            found[node] = _DeclaredNode(node, declared, tuple(parents))
            if not (declared.is_group or language.has_subtests):
                return
        parents.append(node)
        for child in node.children:
            is_link = declared and child.field in ("function", "receiver")  # `test.each(rows)`
            if child.children and not is_link:
                visit(child)
        parents.pop()

    visit(root)
    return found


def find_cases(language: Language, root: Syntax, lines: Sequence[str]) -> list[TestCase]:
    """The cases of a file. If it declares none, the whole file may be one case, with no names."""
    finder = _CaseFinder(language, root, lines)
    if finder.found:
        return [case for found in finder.found.values() for case in finder.case_of(found)]
    return list(finder.whole_file())


class _CaseFinder:
    def __init__(self, language: Language, root: Syntax, lines: Sequence[str]) -> None:
        self.found = declarations_in(language, root)
        self._language, self._root, self._lines = language, root, lines
        self._scopes: dict[Syntax, VariableScope] = {}
        self._with_subtests = {outer for found in self.found.values() for outer in found.parents}

    def case_of(self, found: _DeclaredNode) -> Iterator[TestCase]:
        node, declared, parents = found.node, found.declared, found.parents
        if declared.is_group:
            return
        scope = self._scope(parents)
        reader = BodyReader(scope)
        body = reader.read_body(declared.body, declared.fixtures) if declared.body else Body()
        if node in self._with_subtests and not body.assertions:
            return  # it only groups its subtests
        # The groups around the case, and then the case itself.
        levels = [self.found[outer].declared for outer in (*parents, node) if outer in self.found]
        rows = [row for level in levels for row in self._rows_of(level, scope)]
        for table in _loops_around(parents):
            rows += BodyReader(scope).rows_of(table)
        first, last = node.lines
        first = declared.first_line or first
        set_up = scope.set_up + "".join(level.subject for level in levels)
        if declared.is_inverted:
            set_up += "inverted"
        case = _case(body, rows, set_up, any(level.is_skipped for level in levels))
        names = [" ".join(level.title.split()) for level in levels if level.title.strip()]
        text = excerpt(self._lines, first, last)
        names = names or [f"line {first}"]
        yield case._replace(names=names, line=first, text=text, set_up_words=scope.set_up_words)

    def whole_file(self) -> Iterator[TestCase]:
        scope = self._scope([self._root])
        statements = list(statements_in(self._root))
        functions = [node for node in self._root.walk() if node.role is Role.FUNCTION and node.name]
        main = next((node for node in functions if node.name == "main"), None)
        top_level = [node for node in statements if node.role not in _NOT_RUN]
        body = BodyReader(scope).read_body(Syntax(self._root.raw, Role.BLOCK, children=top_level))
        if main and not body.claims:
            body = BodyReader(scope).read_body(main)
        # With no assertion, a file that defines things is a helper, and not a test.
        has_definitions = bool(functions) or "export" in self._root.source
        if body.claims or not has_definitions:
            body.has_work = bool(body.steps or body.calls)
            yield _case(body, [], "", is_skipped=False)._replace(text=file_opening(self._lines))

    def _scope(self, parents: Sequence[Syntax]) -> VariableScope:
        scope: VariableScope | None = None
        for block in (node for node in parents if node.role is Role.BLOCK):
            if block not in self._scopes:
                self._scopes[block] = VariableScope(self._language, block, scope, self.found)
            scope = self._scopes[block]
        assert scope
        return scope

    def _rows_of(self, declared: TestDeclaration, scope: VariableScope) -> Iterator[str]:
        reader = BodyReader(scope)
        yield from map(reader.read, declared.rows)
        for table in declared.tables:
            yield from reader.rows_of(table)
        for provider in filter(None, map(scope.function, declared.providers)):
            yield from map(reader.read, rows_in(provider, lambda _: None))


def _loops_around(parents: Sequence[Syntax]) -> Iterator[Syntax]:
    for node in parents:
        if node.role is Role.LOOP:
            yield from filter(None, [node.child("right", "value")])
        elif node.role is Role.CALL:
            yield from filter(None, [iterated_by(node)])


def _case(body: Body, outer_rows: list[str], set_up: str, is_skipped: bool) -> TestCase:
    assertions = [digest(claim.text) for claim in body.assertions]
    rows = [*outer_rows, *body.rows]
    if not assertions:
        rows += body.other_rows
    # A helper of another file shows no assertion. What a case calls last is then what it checks by.
    calls = [call for call in body.calls if not assertions and call.callee == body.calls[-1].callee]
    hollow = _why_hollow(body)
    return TestCase(
        names=(),
        line=1,
        text="",
        digest=digest(body.text, *outer_rows),
        context=digest(set_up, *sorted(body.imports)),
        shape=digest(*body.shape, *outer_rows),
        words=joined_words(body.words),
        reach=joined_words((*body.reach, *body.imports)),
        inputs=sorted(set(map(digest, (*body.inputs, *rows)))),
        row_words=joined_words(outer_rows),
        assertions=assertions,
        rows=sorted(set(map(digest, rows))),
        calls=sorted({digest(call.text) for call in calls}),
        helpers=[
            (name, digest(helper.text), len(helper.assertions))
            for name, helper in body.helpers.items()
        ],
        is_hollow=bool(hollow),
        stub="is always skipped" if is_skipped or body.is_skipped else hollow,
    )


def _why_hollow(body: Body) -> str:
    if body.assertions or any(helper.assertions for helper in body.helpers.values()):
        return ""
    if body.swallows_failures and (body.checks or not body.has_work):
        return "catches its own failure and ignores it"
    if body.checks:
        return "asserts only constants"
    return "" if body.has_work else "checks nothing"
