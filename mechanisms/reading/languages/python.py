"""Python: pytest and unittest."""

import re
from collections.abc import Sequence

import tree_sitter_python

from ..code.language import Language, TestDeclaration
from ..code.normal_form import names_in
from ..code.syntax import Grammar, Role, Syntax, callee, roles

_FIXTURE = re.compile(r"(?:.*[._])?fixture")
_SKIP = re.compile(
    r"\bskip\b(?!\.)|\bskip_?[iI]f\(\s*(?:True|1)\b|\bskipUnless\(\s*False\b"
    r"|\bxfail\b(?!.*strict\s*=\s*True)(?!\(\s*(?!reason|raises|run|strict)[^\s)])",
    re.DOTALL,
)


def declares(node: Syntax, parents: Sequence[Syntax]) -> TestDeclaration | None:
    if node.role is Role.CALL or any(outer.role is Role.FUNCTION for outer in parents):
        return None
    is_group = node.role is Role.CLASS
    if is_group and not any(map(_is_test_function, node.walk())):
        return None
    marks = [child for child in parents[-1].children if child.type == "decorator"]
    is_fixture = any(_FIXTURE.fullmatch(callee(mark.children[-1].chain())) for mark in marks)
    if not is_group and (is_fixture or not _is_test_function(node)):
        return None
    tables: list[Syntax] = []
    rows: list[Syntax] = []
    columns = ""
    for call in (mark.children[-1] for mark in marks):
        given, name = call.child("arguments"), callee(call.chain())
        if given and name.endswith("parametrize") and len(given.children) > 1:
            tables.append(given.children[1])
            columns += f" {given.children[0].source}"
        elif given and name.endswith(("expand", "parameterized")):
            tables += given.children[:1]
        elif given and name.endswith("example"):
            rows.append(given)
    parameters = node.child("parameters")
    names = [name.text for name in names_in(parameters)] if parameters else []
    return TestDeclaration(
        node.name,
        node,
        is_group,
        is_skipped=any(map(_skips, (*marks, *_marks_of_all(parents)))),
        tables=tables,
        rows=rows,
        fixtures=[name for name in names if name not in re.findall(r"\w+", columns)],
        subject=bases.source if (bases := node.child("superclasses")) else "",
        first_line=marks[0].lines[0] if marks else None,
    )


def _is_test_function(node: Syntax) -> bool:
    return node.role is Role.FUNCTION and node.name.startswith("test")


def _marks_of_all(parents: Sequence[Syntax]) -> list[Syntax]:
    """`pytestmark` in a module or a class marks every case in it."""
    bindings = (node for outer in parents for node in outer.children if node.role is Role.BINDING)
    return [node for node in bindings if node.children[0].text == "pytestmark"]


def _skips(mark: Syntax) -> bool:
    """A mark on one row of a table, or a word in a reason, skips no case."""
    if "parametrize" in mark.source.partition("(")[0]:
        return False
    return _SKIP.search(re.sub(r"""(["']).*?\1""", "reason", mark.source)) is not None


def _clauses_first(comprehension: Syntax) -> Syntax:
    comprehension.children.sort(key=lambda child: child.field == "body")
    return comprehension


def _one_string(node: Syntax) -> Syntax:
    if any(piece.children for piece in node.children):
        return node
    return Syntax(node.raw, Role.STRING, "".join(piece.text for piece in node.children))


def _as_binding(node: Syntax) -> Syntax:
    node.children[0].field = "value"
    return node


_COMPREHENSIONS = (
    "list_comprehension set_comprehension dictionary_comprehension generator_expression"
)

PYTHON = Language(
    Grammar(
        tree_sitter_python.language,
        roles(
            ignored="type pass_statement ellipsis line_continuation global_statement "
            "nonlocal_statement",
            variable="identifier",
            word="attribute.attribute",
            string="string keyword_argument.name",
            number="integer float",
            collection="list tuple set dictionary expression_list",
            member="attribute",
            call="call",
            arguments="argument_list",
            block="module block with_statement",
            binding="assignment named_expression for_in_clause as_pattern",
            branch="if_statement elif_clause else_clause while_statement try_statement "
            "except_clause match_statement case_clause",
            loop="for_statement",
            function="function_definition lambda",
            Class="class_definition",
            Import="import_statement import_from_statement future_import_statement",
            Assert="assert_statement",
            throw="raise_statement",
            Return="return_statement",
        ),
        {
            "concatenated_string": _one_string,
            "as_pattern": _as_binding,
            **dict.fromkeys(_COMPREHENSIONS.split(), _clauses_first),
        },
    ),
    declares,
    compares=r"self\.assert(?:True|False|Is\w*|(?:Not)?(?:In|Equals?|AlmostEqual)|Greater\w*"
    r"|Less\w*|(?:List|Dict|Tuple|Set|Count)Equal)",
    asserts=r"(?:.*\.)?(?:assert\w+|raises|warns|deprecated_call)|expect\..+",
    fails=r"(?:self|pytest)\.fail|(?:sys\.)?exit",
    skips=r"pytest\.(?:skip|xfail)|self\.skipTest",
    idles=r"print|pprint|(?:time\.|asyncio\.)?sleep|(?:logging|logger|log)\.(?:debug|info|warning)",
    builtins="len str int float bool list tuple dict set sorted sum min max abs range isinstance",
    libraries=r"^(?:import .*\b)?(?:pytest|unittest|nose|pprint|time|asyncio|logging|sys)\b",
    catches=r"except\s*:|except\b[^:]*\b(?:AssertionError|(?:Base)?Exception)\b",
)
