"""Rust: `#[test]` and its relatives, rstest and test-case."""

import re
from collections.abc import Sequence
from itertools import takewhile

import tree_sitter_rust

from ..code.language import Language, TestDeclaration
from ..code.syntax import Grammar, Role, Syntax, callee, roles

_TEST = re.compile(r"#\[\s*(?:\w+::)*(?:\w+_)?(?:test|rstest|test_case|quickcheck)\b")
_ROW = re.compile(r"#\[\s*(?:\w+::)*(?:test_)?case\b")


def declares(node: Syntax, parents: Sequence[Syntax]) -> TestDeclaration | None:
    if any(outer.role is Role.FUNCTION for outer in parents):
        return None
    if node.type == "macro_invocation":
        return _declared_by_macro(node)
    if node.role is Role.CALL:
        return None
    siblings = parents[-1].children
    above = reversed(siblings[: siblings.index(node)])
    marks = list(takewhile(lambda sibling: sibling.type == "attribute_item", above))
    if node.type == "mod_item" and re.search(_TEST, node.source):
        return TestDeclaration(node.name, node, is_group=True)
    if not any(_TEST.match(mark.source) for mark in marks):
        return None
    return TestDeclaration(
        node.name,
        node,
        is_skipped=any(re.match(r"#\[\s*ignore\b", mark.source) for mark in marks),
        rows=[
            Syntax(mark.raw, Role.STRING, _bare(mark)) for mark in marks if _ROW.match(mark.source)
        ],
        first_line=marks[-1].lines[0],
    )


def _declared_by_macro(node: Syntax) -> TestDeclaration | None:
    """A project's own `test! { name: …, … }`, whose first word names the case."""
    if "test" not in callee(node.chain()):
        return None
    words = (leaf.text for leaf in node.children[-1].walk() if leaf.role is Role.VARIABLE)
    return TestDeclaration(next((word for word in words if word != "name"), ""), node.children[-1])


def _bare(mark: Syntax) -> str:
    return "".join(mark.source.split()).replace(",)", ")")


def _grouped(tree: Syntax) -> Syntax:
    """A macro's tokens, split at its commas as arguments or rows are."""
    groups: list[list[Syntax]] = [[]]
    by_start = {child.raw.start_byte: child for child in tree.children}
    for raw in tree.raw.children:
        child = by_start.get(raw.start_byte)
        if raw.type == ",":
            groups.append([])
        elif child and child.text != "!":
            if child.role is Role.VARIABLE and raw.prev_sibling and raw.prev_sibling.type == ".":
                child.role = Role.WORD
            groups[-1].append(child)
    parts: list[Syntax] = []
    for group in filter(None, groups):
        parts.append(group[0] if len(group) == 1 else Syntax(tree.raw, Role.OTHER, children=group))
    role = Role.COLLECTION if tree.raw.children[0].type == "[" else Role.ARGUMENTS
    return Syntax(tree.raw, role, children=parts)


def _mark(attribute: Syntax) -> Syntax:
    return Syntax(attribute.raw, Role.TOKEN)


def _without_question_mark(node: Syntax) -> Syntax:
    return node.children[0]


RUST = Language(
    Grammar(
        tree_sitter_rust.language,
        roles(
            ignored="mutable_specifier visibility_modifier empty_statement inner_attribute_item",
            variable="identifier shorthand_field_identifier",
            word="field_identifier type_identifier self scoped_identifier.name",
            string="string_literal raw_string_literal char_literal",
            number="integer_literal float_literal",
            collection="array_expression",
            member="field_expression scoped_identifier",
            call="call_expression macro_invocation",
            arguments="arguments token_tree",
            block="source_file block declaration_list",
            binding="let_declaration const_item static_item",
            branch="if_expression else_clause while_expression loop_expression match_expression "
            "match_block match_arm",
            loop="for_expression",
            function="function_item closure_expression",
            Class="mod_item impl_item",
            Import="use_declaration",
            Return="return_expression",
        ),
        {"token_tree": _grouped, "attribute_item": _mark, "try_expression": _without_question_mark},
    ),
    declares,
    compares=r"(?:\w+\.)?(?:debug_|prop_)?assert(?:_eq|_ne)?",
    asserts=r"(?:.*\.)?assert\w*(?:\..*)?",
    fails=r"panic|unreachable|todo|unimplemented|bail|(?:std\.)?process\.exit",
    skips="(?!)",
    idles=r"e?print(?:ln)?|dbg",
    builtins="vec Some Ok None String",
    libraries=r"^use (?!(?:crate|super|self)::)",
)
