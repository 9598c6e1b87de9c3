"""Java: JUnit 3, 4 and 5."""

import re
from collections.abc import Sequence

import tree_sitter_java

from ..code.language import Language, TestDeclaration
from ..code.syntax import Grammar, Role, Syntax, keep_node, roles

_TEST = re.compile(r"@(?:[\w.]+\.)?(?:(?:Parameterized|Repeated)?Test|TestFactory|Theory)\b")
_SKIP = re.compile(r"@(?:[\w.]+\.)?(?:Disabled|Ignore)\b|.*\benabled\s*=\s*false")


def declares(node: Syntax, parents: Sequence[Syntax]) -> TestDeclaration | None:
    if node.role is Role.CALL:
        return None
    modifiers = next((child for child in node.children if child.type == "modifiers"), None)
    marks = [mark for mark in modifiers.children if mark.source[0] == "@"] if modifiers else []
    is_skipped = any(_SKIP.match(mark.source) for mark in marks)
    if node.role is Role.CLASS:
        has_tests = _TEST.search(node.source) or _is_junit_3(node)
        return TestDeclaration(node.name, node, True, is_skipped) if has_tests else None
    is_named_so = node.name.startswith("test") and any(map(_is_junit_3, parents))
    if not (is_named_so or any(_TEST.match(mark.source) for mark in marks)):
        return None
    sources = [mark for mark in marks if mark.name.endswith("Source")]
    providers = [
        name
        for mark in sources
        if mark.name == "MethodSource"
        for name in re.findall(r'"(\w+)"', mark.source) or [node.name]
    ]
    return TestDeclaration(
        node.name, node, is_skipped=is_skipped, tables=sources, providers=providers
    )


def _is_junit_3(node: Syntax) -> bool:
    base = node.child("superclass") if node.role is Role.CLASS else None
    return base is not None and base.source.endswith("TestCase")


def _declarators(declaration: Syntax) -> Syntax:
    """Without the type, which `var` may replace."""
    bindings = [child for child in declaration.children if child.role is Role.BINDING]
    return Syntax(declaration.raw, Role.BLOCK, children=bindings)


JAVA = Language(
    Grammar(
        tree_sitter_java.language,
        roles(
            ignored="throws",
            variable="identifier",
            word="method_invocation.name field_access.field type_identifier this super",
            string="string_literal character_literal",
            number="decimal_integer_literal decimal_floating_point_literal hex_integer_literal",
            collection="array_initializer element_value_array_initializer",
            member="field_access",
            call="method_invocation object_creation_expression",
            arguments="argument_list",
            block="program block class_body constructor_body",
            binding="variable_declarator",
            branch="if_statement while_statement for_statement try_statement catch_clause "
            "try_with_resources_statement switch_expression switch_block",
            loop="enhanced_for_statement",
            function="method_declaration constructor_declaration lambda_expression",
            Class="class_declaration",
            Import="import_declaration",
            Assert="assert_statement",
            throw="throw_statement",
            Return="return_statement",
        ),
        {
            "modifiers": keep_node,
            "local_variable_declaration": _declarators,
            "field_declaration": _declarators,
        },
    ),
    declares,
    compares=r"(?:Assert(?:ions)?\.)?assert(?:True|False|(?:Not)?(?:Equals|Null|Same)|That.*)",
    asserts=r"(?:.*\.)?(?:assert|verify|andExpect)\w*(?:\..*)?",
    fails=r"(?:Assert(?:ions)?\.)?fail|System\.exit",
    skips=r"(?:Assumptions\.)?abort",
    idles=r"System\.(?:out|err)\.print\w*|Thread\.sleep",
    builtins="List String Math Boolean is equalTo contains startsWith",
    libraries=r"\b(?:java|junit|testng|hamcrest|assertj|truth)\.",
    catches=r"catch\s*\([^)]*\b(?:Throwable|(?:Assertion)?Error)\b",
)
