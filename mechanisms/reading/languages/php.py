"""PHP: PHPUnit and Pest."""

import re
from collections.abc import Sequence

import tree_sitter_php

from ..code.language import Language, TestDeclaration
from ..code.syntax import Grammar, Role, Syntax, callee, roles

_MARKED_AS_TEST = re.compile(r"@test\b|[\[,\\]\s*Test\s*[\],]")
_PROVIDER = re.compile(r"""@dataProvider\s+(\w+)|DataProvider\(\s*['"](\w+)""")
_ROW = re.compile(r"(?:@testWith|\*|TestWith\()\s*(\[.*\])(?:\)\])?\s*$", re.MULTILINE)
_OWN = r"(?:\$this\.|self\.|static\.|Assert\.)?"


def declares(node: Syntax, _: Sequence[Syntax]) -> TestDeclaration | None:
    if node.role is Role.CALL:
        return _declared_by_pest(node)
    if node.role is Role.CLASS:
        return TestDeclaration(node.name, node, is_group=True) if "Test" in node.name else None
    above = node.raw.prev_named_sibling
    comment = (above.text or b"").decode() if above and above.type == "comment" else ""
    marks = comment + node.source.partition("function ")[0]
    is_test = node.name.startswith("test") or _MARKED_AS_TEST.search(marks)
    is_public = not re.search(r"\b(?:private|protected|static|abstract)\s*$", marks)
    if node.type != "method_declaration" or not (is_test and is_public):
        return None
    return TestDeclaration(
        node.name,
        node,
        rows=[Syntax(node.raw, Role.STRING, "".join(row.split())) for row in _ROW.findall(marks)],
        providers=[by_comment or by_mark for by_comment, by_mark in _PROVIDER.findall(marks)],
    )


def _declared_by_pest(node: Syntax) -> TestDeclaration | None:
    chain = node.chain()
    first, *rest = callee(chain).split(".")
    given = chain[1].children if len(chain) > 1 else []
    if first not in ("it", "test", "describe") or len(given) != 2:
        return None
    if given[1].role is not Role.FUNCTION:
        return None
    is_skipped = "todo" in rest or "skip" in rest
    return TestDeclaration(
        given[0].text, given[1], first == "describe", is_skipped, tables=chain[2:]
    )


def _with_fields(loop: Syntax) -> Syntax:
    """Name the parts of `foreach (ROWS as ROW)` as other grammars do."""
    parts = [child for child in loop.children if child.role is not Role.TOKEN]
    for part, field in zip(parts, ("right", "left"), strict=False):
        part.field = field
    return loop


def _without_keyword(array: Syntax) -> Syntax:
    array.children = [child for child in array.children if child.role is not Role.TOKEN]
    return array


PHP = Language(
    Grammar(
        tree_sitter_php.language_php,
        roles(
            ignored="php_tag attribute_list visibility_modifier static_modifier empty_statement "
            "declare_statement anonymous_function_use_clause",
            variable="variable_name",
            word="name relative_scope qualified_name",
            string="string encapsed_string",
            number="integer float",
            collection="array_creation_expression",
            member="member_access_expression class_constant_access_expression",
            call="function_call_expression member_call_expression scoped_call_expression "
            "nullsafe_member_call_expression object_creation_expression echo_statement",
            arguments="arguments",
            block="program compound_statement declaration_list",
            binding="assignment_expression",
            branch="if_statement else_clause else_if_clause while_statement for_statement "
            "try_statement catch_clause switch_statement",
            loop="foreach_statement",
            function="function_definition method_declaration anonymous_function arrow_function",
            Class="class_declaration",
            Import="namespace_use_declaration",
            throw="throw_expression",
            Return="return_statement",
        ),
        {"foreach_statement": _with_fields, "array_creation_expression": _without_keyword},
    ),
    declares,
    compares=rf"{_OWN}assert(?:True|False|(?:Not)?(?:Same|Equals|Null|Empty|Contains)|Count"
    r"|Is\w+|Greater\w+|Less\w+)?|expect\..+",
    asserts=rf"(?:.*\.)?assert\w+(?:\..*)?|{_OWN}expect(?!NotTo)\w+|.+\.(?:expects|should\w+).*",
    fails=rf"{_OWN}fail|exit|die",
    skips=rf"{_OWN}markTest(?:Skipped|Incomplete)",
    idles=rf"echo|print_r|printf|var_dump|u?sleep|{_OWN}(?:addToAssertionCount|expectNotTo\w+)",
    builtins="count strlen min max abs range trim join",
    catches=r"catch\s*\([^)]*\b(?:Throwable|Exception|AssertionFailedError)\b",
)
