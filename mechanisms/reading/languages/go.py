"""Go: `go test`, with subtests, testify and Ginkgo."""

import re
from collections.abc import Sequence

import tree_sitter_go

from ..code.language import Language, TestDeclaration
from ..code.syntax import Grammar, Role, Syntax, callee, keep_node, roles

_TEST = re.compile(r"(?!TestMain$)(?:Test|Fuzz)(?![a-z]).*")
_GINKGO = re.compile(r"([XP]?)F?(?:(Describe|Context|When)|It|Specify)")


def declares(node: Syntax, parents: Sequence[Syntax]) -> TestDeclaration | None:
    if node.role is Role.FUNCTION:
        is_example = node.name.startswith("Example") and re.search(r"(?i)output:", node.source)
        if not (is_example or _TEST.fullmatch(node.name)):
            return None
        return TestDeclaration(node.name, node, is_skipped=_is_never_built(parents[0]))
    chain = node.chain()
    names, given = callee(chain), chain[-1].children
    has_title = len(given) > 1 and given[0].role is Role.STRING
    if not (has_title and given[-1].role is Role.FUNCTION):
        return None  # a subtest with a computed name is a row of its parent's table
    if ginkgo := _GINKGO.fullmatch(names):
        return TestDeclaration(
            given[0].text, given[-1], bool(ginkgo[2]), is_skipped=bool(ginkgo[1])
        )
    if not re.fullmatch(r"\w+\.Run", names):
        return None
    siblings = parents[-1].children
    earlier = siblings[: siblings.index(node)]
    is_skipped = any(re.fullmatch(GO.skips, callee(sibling.chain())) for sibling in earlier)
    return TestDeclaration(given[0].text, given[-1], is_skipped=is_skipped)


def _is_never_built(file: Syntax) -> bool:
    return (file.raw.text or b"").startswith(b"//go:build ignore")


def _with_header(loop: Syntax) -> Syntax:
    """Put the parts of `for … range` where other grammars have them."""
    if loop.children[1].type == "range_clause":
        loop.children[1:2] = loop.children[1].children
    return loop


def _with_named_key(element: Syntax) -> Syntax:
    if element.children[0].role is Role.VARIABLE:
        element.children[0].role = Role.STRING
    return element


GO = Language(
    Grammar(
        tree_sitter_go.language,
        roles(
            ignored="type_declaration struct_type",
            variable="identifier",
            word="field_identifier type_identifier package_identifier",
            string="interpreted_string_literal raw_string_literal rune_literal",
            number="int_literal float_literal",
            collection="literal_value",
            member="selector_expression",
            call="call_expression",
            arguments="argument_list",
            block="source_file block statement_list",
            binding="short_var_declaration var_spec const_spec",
            branch="if_statement expression_switch_statement type_switch_statement "
            "select_statement expression_case type_case default_case communication_case",
            loop="for_statement",
            function="function_declaration method_declaration func_literal",
            Import="import_declaration",
            Return="return_statement",
        ),
        {
            "for_statement": _with_header,
            "keyed_element": _with_named_key,
            "range_clause": keep_node,
        },
    ),
    declares,
    compares=r"(?:assert|require|s|suite|is)\.(?:(?:Require|Assert)\.)?"
    r"(?:True|False|(?:Not)?(?:Equal|Nil|Empty|Zero|Contains)|NoError|Len|Greater|Less)f?|Expect\..+",
    asserts=r"(?:assert|require)\.(?!New$).+|(?:s|suite)\.(?:Require|Assert)\..+|Eventually\..+"
    r"|(?:s|suite)\.(?:Error\w*|Equal\w+|JSONEq|Panics|ElementsMatch|Regexp)",
    fails=r"(?:t|tt|tb|b|f|log|s\.T)\.(?:Errorf?|Fatalf?|Fatalln|Fail|FailNow)|panic|os\.Exit"
    r"|(?:assert|require)\.Fail\w*",
    skips=r"(?:t|tt|tb|f|s\.T)\.Skip(?:f|Now)?",
    idles=r"\w+\.(?:Logf?|Parallel|Helper)|(?:fmt|log)\.Print(?:f|ln)?|println|time\.Sleep",
    pure="t _ Equal BeTrue",
    builtins="len min max int bool",
    has_subtests=True,
)
