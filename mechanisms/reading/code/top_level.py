"""The statements at the top of a Python or JavaScript module, with the names that each gives."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from .language import Language
from .outline import ALL_NAMES, DEFAULT, TopStatement

_NAMES = ("identifier", "type_identifier", "shorthand_property_identifier_pattern")
_DEFINITION = re.compile(r"(?:\w+_)?(?:function|class|enum)_(?:definition|declaration)")
# For a node that binds only one of its children: the fields that may hold it, the best first.
_BINDING_FIELDS = {
    "assignment": ("left",),
    "variable_declarator": ("name",),
    "aliased_import": ("alias",),
    "import_specifier": ("alias", "name"),
    "pair_pattern": ("value",),
    "object_assignment_pattern": ("left",),
    "export_statement": ("declaration",),
    "decorated_definition": ("definition",),
}
_BINDS_ITS_CHILDREN = re.compile(
    r"(?:expression|if|try|import|import_from)_statement|(?:else|elif|except|import)_clause|block"
    r"|(?:lexical|variable)_declaration|pattern_list|(?:tuple|object|array)_pattern"
    r"|named_imports|namespace_import"
)
_REQUIRE = re.compile(r"(?:const|let|var)\b[^=]*=\s*require\(")
_COMMONJS_EXPORT = re.compile(r"(?:module\.)?exports(?:\.([\w$]+))?")


def top_statements(language: Language, text: str, exports_all: bool) -> list[TopStatement]:
    """With `exports_all`, as in Python, whatever a module binds can be imported from it."""
    statements: list[TopStatement] = []
    for node in language.grammar.parse_raw(text.encode(errors="replace")).named_children:
        source, binds = _text(node), list(_bound_by(node))
        is_import = node.type.startswith("import") or bool(_REQUIRE.match(source))
        exports = binds if exports_all else list(_exported_by(node))
        statements.append(TopStatement(source, binds, exports, is_import))
    return statements


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _bound_by(node: Node) -> Iterator[str]:
    if node.type in _NAMES:
        yield _text(node)
    elif node.type == "wildcard_import":
        yield ALL_NAMES
    elif node.type == "dotted_name":
        yield _text(node).partition(".")[0]
    elif _DEFINITION.fullmatch(node.type):
        yield _text(node.child_by_field_name("name"))
    elif node.type in _BINDING_FIELDS:
        children = filter(None, map(node.child_by_field_name, _BINDING_FIELDS[node.type]))
        if child := next(children, None):
            yield from _bound_by(child)
    elif _BINDS_ITS_CHILDREN.fullmatch(node.type):
        only_read = [node.child_by_field_name(field) for field in ("module_name", "condition")]
        for child in node.named_children:
            if child not in only_read:
                yield from _bound_by(child)


def _exported_by(node: Node) -> Iterator[str]:
    if node.type == "export_statement":
        yield from _exported_as_module(node)
    elif node.type == "expression_statement" and node.named_children:
        assignment = node.named_children[0]
        target = _COMMONJS_EXPORT.fullmatch(_text(assignment.child_by_field_name("left")))
        value = assignment.child_by_field_name("right")
        if not (target and value):
            return
        if target[1] or value.type != "object":
            yield target[1] or DEFAULT
            return
        for entry in value.named_children:
            key = entry.child_by_field_name("key") or entry.child_by_field_name("name") or entry
            if key.type.endswith("property_identifier"):
                yield _text(key)


def _exported_as_module(statement: Node) -> Iterator[str]:
    if any(child.type == DEFAULT for child in statement.children):
        yield DEFAULT
        return
    yield from _bound_by(statement)
    for child in statement.children:
        if child.type == ALL_NAMES:
            yield ALL_NAMES
        elif child.type == "namespace_export":
            yield _text(child.children[-1])
        elif child.type == "export_clause":
            for one in child.named_children:
                if name := one.child_by_field_name("alias") or one.child_by_field_name("name"):
                    yield _text(name)
