"""The functions, steps and assertions of a parsed program."""

import re
from collections.abc import Iterator, Sequence

from .assertions import BodyReader
from .body import Body, Statement, Value
from .find_cases import declarations_in
from .language import Language
from .normal_form import names_in
from .outline import PartKind, Program, ProgramPart, digest, excerpt, joined_words
from .scopes import statements_in
from .syntax import Role, Syntax, callee

_ENTRY = "main"
_TITLE_LENGTH = 60
_VERSION_WORD = re.compile(r"(?:(?<![A-Za-z])(?i:version)|(?<=[a-z])Version)s?(?![a-z])")


def program_in(language: Language, root: Syntax, lines: Sequence[str]) -> Program:
    return _PartFinder(language, root, lines).program()


class _PartFinder:
    """Finds a program's parts. It is also their `NameScope`, and ignores the file's own names."""

    is_program = True

    def __init__(self, language: Language, root: Syntax, lines: Sequence[str]) -> None:
        self.language, self._root, self._lines = language, root, lines
        self._tests = declarations_in(language, root)
        self._functions = dict(self._functions_in(root, ""))
        self._function_names = {name.rpartition(".")[2] for name in self._functions.values()}
        self._bindings = [node for node in statements_in(root) if node.role is Role.BINDING]
        self._own_names = self._function_names | {
            name.text for binding in self._bindings for name in _targets(binding)
        }

    def value_of(self, name: str, into: Body) -> Value | None:
        return Value("own", may_vary=True) if name in self._own_names else None

    def helper(self, name: str) -> Body | None:
        return Body(has_work=True) if name in self._function_names else None

    def is_from_project(self, name: str) -> bool:
        return False

    def is_set_aside(self, node: Syntax) -> bool:
        return node in self._functions or node in self._tests

    def _functions_in(self, node: Syntax, owner: str) -> Iterator[tuple[Syntax, str]]:
        """Each definition that is in no other function, with its name."""
        for child in node.children:
            given = child.child("value", "right")
            if child in self._tests:
                continue
            if child.role is Role.FUNCTION:
                if child.name:
                    yield child, owner + child.name
            elif child.role is Role.BINDING and given and given.role is Role.FUNCTION:
                yield child, owner + child.children[0].source
            else:
                inner = f"{child.name}." if child.role is Role.CLASS and child.name else owner
                yield from self._functions_in(child, inner)

    def program(self) -> Program:
        top = BodyReader(self).read_body(self._root)
        parts, logic = list(self._parts_of(top, "")), list(top.logic)
        unstored: list[str] = []
        for names, value in self._settings():
            if "version" not in names.lower():
                logic.append(value)
            elif not _VERSION_WORD.search(names):  # such as `MIN_CONVERSION`
                unstored.append(value)
        bodies = [top]
        for node, name in self._functions.items():
            function = node if node.role is Role.FUNCTION else node.child("value", "right")
            bodies.append(body := BodyReader(self).read_body(function or node))
            if body.has_work or body.assertions:
                logic += body.logic
                parts.append(self._part("function", node, digest(body.text, *body.logic), name))
                parts += self._parts_of(body, name)
        prints = any(text.startswith("(print") for text in top.logic)
        has_no_own_work = not any(map(self._does_own_work, bodies))
        exit_calls = list(map(BodyReader(self).read, self._exit_calls())) if has_no_own_work else []
        starts = top.steps or top.claims or exit_calls
        return Program(
            parts,
            sorted(map(digest, logic)),
            joined_words(_leaves(self._root)),
            has_no_own_work=has_no_own_work,
            has_entry=bool(starts) or prints or _ENTRY in self._function_names,
            unstored_logic=sorted(map(digest, unstored)),
            exit_calls=sorted(map(digest, exit_calls)),
        )

    def _exit_calls(self) -> Iterator[Syntax]:
        """The calls to other code that give the exit status, as in `sys.exit(main())`."""
        for node, name in _calls_in(self._root):
            if name == "SystemExit" or self.language.kind_of(name) == "fail":
                for call, inner_name in _calls_in(node.chain()[-1]):
                    if self._is_other_code(inner_name):
                        yield call

    def _is_other_code(self, name: str) -> bool:
        is_own = name in self._function_names
        is_built_in = self.language.is_pure(name.rpartition(".")[2]) or name.endswith("format")
        return self.language.kind_of(name) == "other" and not (is_own or is_built_in)

    def _does_own_work(self, body: Body) -> bool:
        """Whether it does more than call the file's other functions."""
        passed_on = {call.text for call in body.calls if call.callee in self._function_names}
        rest = (text for text in body.logic if text not in passed_on and "__name__" not in text)
        return bool(body.assertions) or (body.has_work and any(rest))

    def _settings(self) -> Iterator[tuple[str, str]]:
        """The names and value of each constant at the top of the file that may be in use."""
        source = "\n".join(self._lines)
        for binding in self._bindings:
            given = binding.child("value", "right")
            names = [target.text for target in _targets(binding)]
            if given is None or binding in self._functions:
                continue
            is_public = self._lines[binding.lines[0] - 1].startswith(("export", "pub"))
            is_used = any(
                name.isupper() or len(re.findall(rf"\b{re.escape(name)}\b", source)) > 1
                for name in names
            )
            if is_public or is_used or given.children:
                yield " ".join(names), BodyReader(self).read(given)

    def _parts_of(self, body: Body, owner: str) -> Iterator[ProgramPart]:
        for claim in body.assertions:
            yield self._part("assertion", claim.node, digest(claim.text), owner=owner)
        if owner not in ("", _ENTRY):
            return
        for step in filter(_is_step, body.steps):
            yield self._part("step", step.node, digest(step.text), owner=owner)

    def _part(
        self, kind: PartKind, node: Syntax, own_digest: str, name: str = "", owner: str = ""
    ) -> ProgramPart:
        first, last = node.lines
        leaves = _leaves(node)
        return ProgramPart(
            kind,
            name or " ".join(node.source.split())[:_TITLE_LENGTH],
            first,
            excerpt(self._lines, first, last),
            own_digest,
            joined_words(leaves),
            owner,
            sorted(self._own_names.intersection(leaves) - {name.rpartition(".")[2]}),
        )


def _calls_in(node: Syntax) -> Iterator[tuple[Syntax, str]]:
    """Each call at or below the node, with the name of what it calls."""
    return ((inner, callee(inner.chain())) for inner in node.walk() if inner.role is Role.CALL)


def _leaves(node: Syntax) -> list[str]:
    return [leaf.text for leaf in node.walk() if leaf.text and leaf.role is not Role.TOKEN]


def _targets(binding: Syntax) -> list[Syntax]:
    target = binding.child("left", "name", "pattern")
    return list(names_in(target)) if target else []


def _is_step(statement: Statement) -> bool:
    node = statement.node
    return node.role is not Role.CLASS and any(inner.role is Role.CALL for inner in node.walk())
