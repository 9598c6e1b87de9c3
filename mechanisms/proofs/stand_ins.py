"""Stand-ins for the modules and names that a test imports, and that a version of the code lacks.

They are added to the throwaway version's own files, so every runner of a language finds them.

Go and Rust get none, since their compilers need the real types.
"""

import builtins
import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from ..reading.code.outline import ALL_NAMES, DEFAULT, TopStatement, words_in
from ..reading.languages import family_of, module_of
from ..reading.project_tree import ProjectTree

# No one stand-in fails every use. An `idle` one can be called and does nothing, which fails a case
# that expects an error. A `null` one is None or undefined, which fails a case that expects none.
StandInForm = Literal["idle", "null"]

_FAMILIES = ("python", "javascript", "ruby")
_PYTHON = """
class _RetroStandIn(type):
    def __getattr__(cls, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return cls
for _retro_name in {names}:
    globals().setdefault(_retro_name, {value})
if "__all__" in globals():
    __all__ = [*__all__, *{names}]
"""
_PYTHON_VALUES = {
    "idle": '_RetroStandIn(_retro_name, (Exception,), {"__init__": lambda *_, **__: None})',
    "null": "None",
}
# TypeScript gives both the type `any`.
_JAVASCRIPT_VALUES = {"idle": "Object(function () {})", "null": "Object().missing"}
_IS_ES_MODULE = re.compile(r"(?m)^(?:export\b|import\s)")


class Gap(NamedTuple):
    """What one file lacks."""

    path: str
    text: str | None  # None: the whole file is missing
    names: Collection[str]
    passed_on: Sequence[str]  # the statements by which it should offer all of another module
    is_es_module: bool


class Gaps:
    """What `home` has and `code` lacks, among the files at `paths`."""

    def __init__(self, home: ProjectTree, code: ProjectTree, paths: Iterable[str]) -> None:
        self._gaps = [
            _gap_in(path, home, code)
            for path in paths
            if family_of(path) in _FAMILIES and home.has(path)
        ]

    def among(self, words: Collection[str], test: str) -> list[Gap]:
        """The gaps in the test's language that these words name.

        The rest stay open, since code that lists a folder or a module would find their stand-ins.
        """
        own = [gap for gap in self._gaps if family_of(gap.path) == family_of(test)]
        wanted = set(words)
        named = [gap for gap in own if words_in(module_of(gap.path)) <= wanted]
        wanted.update(*(words_in(statement) for gap in named for statement in gap.passed_on))
        found: list[Gap] = []
        for gap in own:
            is_named = words_in(module_of(gap.path)) <= wanted
            if gap.text is None:
                found += [gap] if is_named else []
                continue
            names = (wanted | {DEFAULT} if is_named else wanted).intersection(gap.names)
            passed_on = gap.passed_on if is_named else ()
            if names or passed_on:
                found.append(gap._replace(names=names, passed_on=passed_on))
        return found


def _gap_in(path: str, home: ProjectTree, code: ProjectTree) -> Gap:
    wanted, present = home.top_statements(path), code.top_statements(path)
    names = _exports(wanted) - _exports(present) - {ALL_NAMES}
    if family_of(path) == "python":  # a stand-in would hide these
        folder = posixpath.dirname(path)
        modules = {name for name in names if _is_module(posixpath.join(folder, name), home)}
        names -= {*dir(builtins), "__all__", *(modules if path.endswith("__init__.py") else ())}
    old = {statement.text for statement in present}
    passed_on = [one.text for one in wanted if ALL_NAMES in one.exports and one.text not in old]
    text = code.text(path) if code.has(path) else None
    return Gap(path, text, names, passed_on, is_es_module(text or home.text(path)))


def _exports(statements: Iterable[TopStatement]) -> set[str]:
    return {name for statement in statements for name in statement.exports}


def _is_module(place: str, tree: ProjectTree) -> bool:
    return tree.has(f"{place}.py") or tree.has(f"{place}/__init__.py")


def is_es_module(text: str) -> bool:
    return _IS_ES_MODULE.search(text) is not None


def export_statement(local: str, name: str, as_es_module: bool) -> str:
    """The JavaScript that offers a module's variable to others under a name."""
    if as_es_module:
        return f"export {{ {local} as {name} }};"
    return f"module.exports{'' if name == DEFAULT else f'.{name}'} = {local};"


def filled(gap: Gap, form: StandInForm) -> bytes:
    """The file with its stand-ins. Ruby needs only the file, as it looks a name up when used."""
    lines = [gap.text or "", *gap.passed_on]
    if family_of(gap.path) == "python":
        lines.append(_PYTHON.format(names=sorted(gap.names), value=_PYTHON_VALUES[form]))
    elif family_of(gap.path) == "javascript":
        lines.append(f";const retroStandIn = {_JAVASCRIPT_VALUES[form]};")
        # CommonJS's default replaces all that was exported before it.
        names = sorted(gap.names, key=lambda name: (name != DEFAULT, name))
        if not gap.is_es_module and gap.text is not None:
            names = [name for name in names if name != DEFAULT]
        lines += (export_statement("retroStandIn", name, gap.is_es_module) for name in names)
    return "\n".join([*lines, ""]).encode()
