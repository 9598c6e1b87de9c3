"""The definitions of a parsed file, each with the names that it uses.

An import or an export is no use: one that is left behind must not make dead code look alive.
"""

import posixpath
import re
from dataclasses import dataclass, field

from .find_cases import declarations_in
from .language import Language
from .outline import Definition, DefinitionKind, digest, words_in
from .syntax import Role, Syntax

_EXPORT = re.compile(
    r"(?:module\.)?exports\b|__all__\b|export\s+(?:default\s+[\w$]+\s*;?$|(?:default\s*)?[{*])"
)
_EXPORTED_VALUE = re.compile(r"(?:module\.)?exports\.[\w$]+\s*=")
_END_OF_A_PATH = re.compile(r"(?:/index)?(?:\.[cm]?[jt]sx?)?$")
_RENAMING = re.compile(r"aliased_import|\w+port_specifier|pair(?:_pattern)?|use_as_clause")
_ASSIGNMENTS = ("pair", "assignment_expression", "field_definition", "public_field_definition")
_PART_OF_ITS_CLASS = re.compile(r"__\w+|constructor|initialize|method_missing")
_STARTS = ("main", "init")
# Any other decorator may hand the function to a framework, which then calls it.
_PASSIVE_MARK = re.compile(
    r"@[\w.]*(?:method|property|cache|dataclass|wraps|contextmanager|overload|final|[sg]etter)"
)
_MEMBER_FIELDS = ("attribute", "property", "field", "method", "name")
_NAME = re.compile(r"[\w$]+[?!]?")


@dataclass
class _Holder:
    name: str
    kind: DefinitionKind
    is_entry: bool = False
    digest: str = ""
    names: set[str] = field(default_factory=set[str])  # that stand alone
    members: set[str] = field(default_factory=set[str])  # that follow a dot, or are quoted
    wholes: set[str] = field(default_factory=set[str])  # handed on as they are, as a module may be


def definitions_in(language: Language, root: Syntax, has_imports: bool) -> list[Definition]:
    """The first stands for the file's top level. With `has_imports`, a foreign name needs one."""
    return _UseFinder(language, root, has_imports).definitions()


class _UseFinder:
    def __init__(self, language: Language, root: Syntax, has_imports: bool) -> None:
        self._tests = declarations_in(language, root)
        self._has_imports = has_imports
        self._holders = [_Holder("", "top", is_entry=True)]
        self._imported: set[str] = set()
        self._modules: dict[str, str] = {}  # by the name that stands for all of one
        self._own_modules: set[str] = set()  # those of them that a relative path leads to
        self._of_tests = self._define("", "tests")
        self._read_children(root, self._holders[0], may_define=True)

    def definitions(self) -> list[Definition]:
        visible = self._imported | {holder.name for holder in self._holders}
        sees_all = not (self._has_imports and self._imported) or "*" in self._imported
        definitions = [Definition("", "imports", sorted(self._imported))]
        for holder in self._holders:
            uses = {name for name in holder.names if sees_all or name in visible}
            uses.update(f".{name}" for name in holder.members)
            uses.update(f"*{self._modules[name]}" for name in holder.wholes & self._modules.keys())
            definitions.append(
                Definition(holder.name, holder.kind, sorted(uses), holder.is_entry, holder.digest)
            )
        return definitions

    def _define(self, name: str, kind: DefinitionKind, node: Syntax | None = None) -> _Holder:
        holder = _Holder(name, kind)
        if node:
            holder.digest = digest(*(leaf.text for leaf in node.walk()))
            holder.is_entry = name in _STARTS or _is_handed_on(node)
        self._holders.append(holder)
        return holder

    def _read_children(self, node: Syntax, holder: _Holder, may_define: bool) -> None:
        for child in node.children:
            self._read(child, node, holder, may_define)

    def _read(self, node: Syntax, parent: Syntax, holder: _Holder, may_define: bool) -> None:
        if node in self._tests:
            holder, may_define = self._of_tests, False
        if _is_import(node):
            self._read_import(node)
        elif not node.children:
            self._note(node, parent, holder)
        elif not (may_define and self._read_definition(node, holder)):
            is_function = node.role is Role.FUNCTION
            self._read_children(node, holder, may_define and not is_function)

    def _read_definition(self, node: Syntax, outer: _Holder) -> bool:
        """False if the node defines nothing."""
        target, given = node.child("name", "left", "key", "property"), node.child("value", "right")
        is_assignment = node.role is Role.BINDING or node.type in _ASSIGNMENTS
        gives_function = is_assignment and given and given.role is Role.FUNCTION
        name = target.chain()[-1].text if target else ""
        if name and name != "exports" and (node.role is Role.FUNCTION or gives_function):
            is_method = outer.kind == "class"
            is_implied = is_method and (_PART_OF_ITS_CLASS.fullmatch(name) or name == outer.name)
            kind: DefinitionKind = "method" if is_method else "function"
            self._read_parts(node, outer if is_implied else self._define(name, kind, node), target)
        elif name and node.role is Role.CLASS:
            self._read_parts(node, self._define(name, "class", node), target)
        elif outer.kind != "top":
            return False
        elif _exports_a_constant(node):
            self._read_parts(node, self._define(name, "variable", node), target)
        elif _is_export(node):
            self._read_export(node)
        elif target and target.role is Role.VARIABLE and node.role is Role.BINDING:
            self._read_parts(node, self._define(name, "variable", node), target)
        else:
            return False
        return True

    def _read_parts(self, node: Syntax, holder: _Holder, but: Syntax | None) -> None:
        may_define = node.role is Role.CLASS
        for child in node.children:
            if child is not but:
                self._read(child, node, holder, may_define)

    def _read_export(self, node: Syntax) -> None:
        top = self._holders[0]
        self._read_renaming(node)
        for child in node.children:
            if not child.children or child.field == "left":
                continue
            if child.role in (Role.CALL, Role.FUNCTION, Role.CLASS) or child.type == "array":
                self._read(child, node, top, may_define=True)
            elif not self._read_definition(child, top):
                self._read_export(child)

    def _read_import(self, node: Syntax) -> None:
        leaves = [leaf for leaf in node.walk() if not leaf.children]
        self._imported.update(word for leaf in leaves for word in _NAME.findall(leaf.text))
        if node.source.endswith("*"):
            self._imported.add("*")
        for inner in node.walk():
            self._read_renaming(inner)
        names = [leaf.text for leaf in leaves if leaf.role is Role.VARIABLE]
        paths = [leaf.text for leaf in leaves if leaf.role is Role.STRING and leaf.field != "key"]
        if not paths:  # in `from shop import gates`, any name may be a module's
            self._modules |= zip(names, names, strict=True)
            return
        outside_braces = words_in(re.sub(r"\{.*?\}", "", node.source, flags=re.DOTALL))
        wholes = outside_braces.intersection(names)
        module = posixpath.basename(_END_OF_A_PATH.sub("", paths[-1]))
        self._modules |= dict.fromkeys(wholes, module)
        if paths[-1].startswith("."):
            self._own_modules |= wholes

    def _read_renaming(self, node: Syntax) -> None:
        """Two names for one thing. Which is the original differs by the form."""
        if not (_RENAMING.fullmatch(node.type) or node.type == "assignment_expression"):
            return
        parts = [child.chain()[-1] for child in node.children if child.role is not Role.TOKEN]
        names = {part.text for part in parts if _NAME.fullmatch(part.text)} - {"exports"}
        if len(names) == len(parts) == 2:
            for name in names:
                self._define(name, "alias").members |= names - {name}

    def _note(self, leaf: Syntax, parent: Syntax, holder: _Holder) -> None:
        name, receiver = leaf.text, parent.children[0]
        if leaf.role is Role.STRING:
            is_given = leaf.field not in ("key", "name") and parent.role is not Role.OTHER
            if is_given and _NAME.fullmatch(name):  # as `getattr` takes it
                holder.members.add(name)
        elif leaf.role is Role.WORD and leaf is not receiver and leaf.field in _MEMBER_FIELDS:
            holder.members.add(name)
            if receiver.text in self._own_modules:  # which is as good as importing the name
                self._imported.add(name)
                holder.names.add(name)
        elif _takes_a_member(leaf, parent):
            holder.members.add(name)
        elif leaf.role in (Role.VARIABLE, Role.WORD):
            holder.names.add(name)
            if parent.role is not Role.MEMBER:
                holder.wholes.add(name)


def _is_import(node: Syntax) -> bool:
    """Also `a = require('a').b`, but not `require('a')(b)`, which runs something."""
    given = node.child("value") if node.role is Role.BINDING else None
    if given and given.source.startswith(("require(", "import(")):  # the tree has no `await`
        return sum(link.role is Role.ARGUMENTS for link in given.chain()) <= 1
    return node.role is Role.IMPORT


def _takes_a_member(leaf: Syntax, parent: Syntax) -> bool:
    """As `a` does in `const { a } = b` and in `({ a: c }) => c()`. The object may be a module."""
    is_renamed = parent.type == "pair_pattern" and leaf.field == "key"
    return is_renamed or leaf.type == "shorthand_property_identifier_pattern"


def _exports_a_constant(node: Syntax) -> bool:
    """As in `exports.LIMITS = { slug: 60 }`, which names nothing else."""
    given = node.child("right")
    if not (given and _EXPORTED_VALUE.match(node.source)):
        return False
    return not any(inner.role in (Role.VARIABLE, Role.FUNCTION) for inner in given.walk())


def _is_export(node: Syntax) -> bool:
    statement = node.raw.parent  # the tree leaves it out if it has only this one child
    if not (statement and statement.type == "export_statement"):
        statement = node.raw
    return _EXPORT.match((statement.text or b"").decode(errors="replace")) is not None


def _is_handed_on(definition: Syntax) -> bool:
    marks = [definition.source] if definition.source.startswith("@") else []
    above = definition.raw.prev_named_sibling
    while above and above.type == "decorator":
        marks.append((above.text or b"").decode(errors="replace"))
        above = above.prev_named_sibling
    return not all(map(_PASSIVE_MARK.match, marks))
