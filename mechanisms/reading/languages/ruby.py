"""Ruby: RSpec and minitest."""

import re
from collections.abc import Sequence

import tree_sitter_ruby

from ..code.language import Language, TestDeclaration
from ..code.syntax import Grammar, Role, Syntax, callee, roles

_CASE = re.compile(r"[xf]?(?:it|its|specify|example|scenario|test|should)")
_GROUP = re.compile(r"(?:RSpec\.)?[xf]?(?:describe|context|feature|shared_examples(?:_for)?)")
_SKIP_OPTION = re.compile(r""":(?:skip|pending)|:?(?:skip|pending)(?::|\s*=>)\s*(?:true|['"].*)""")


def declares(node: Syntax, _: Sequence[Syntax]) -> TestDeclaration | None:
    if node.role is Role.CLASS:
        has_tests = re.search(r"\bdef test_|^\s*(?:test|it|should)\b", node.source, re.MULTILINE)
        return TestDeclaration(node.name, node, is_group=True) if has_tests else None
    if node.role is Role.FUNCTION:
        return TestDeclaration(node.name, node) if node.name.startswith("test_") else None
    names, block, arguments = callee(node.chain()), node.child("block"), node.child("arguments")
    is_group = _GROUP.fullmatch(names) is not None
    given = arguments.children if arguments else []
    is_pending = names in ("it", "xit") and bool(given)
    if not ((is_group or _CASE.fullmatch(names)) and (block or is_pending)):
        return None
    named = given[0] if given else block and block.child("body")
    return TestDeclaration(
        (named.text or named.source.strip('"')) if named else "",
        block,
        is_group,
        is_skipped=names.removeprefix("RSpec.").startswith("x")
        or any(_SKIP_OPTION.fullmatch(option.source) for option in given[1:]),
        subject=given[0].source if is_group and given and given[0].role is not Role.STRING else "",
    )


def _condition_first(modifier: Syntax) -> Syntax:
    """`a if b` as `if b then a`."""
    modifier.children.sort(key=lambda child: (child.field == "body", child.field == "condition"))
    return modifier


def _without_keyword(node: Syntax) -> Syntax:
    return node.children[-1]


RUBY = Language(
    Grammar(
        tree_sitter_ruby.language,
        roles(
            ignored="empty_statement",
            variable="identifier constant",
            word="call.method instance_variable class_variable global_variable self",
            string="string bare_string bare_symbol simple_symbol hash_key_symbol regex "
            "heredoc_body",
            number="integer float",
            collection="array hash string_array symbol_array",
            member="scope_resolution",
            call="call",
            arguments="argument_list",
            block="program body_statement block_body then do",
            binding="assignment",
            branch="if unless elsif else while until case when begin rescue if_modifier "
            "unless_modifier",
            loop="for",
            function="method singleton_method do_block block",
            Class="class module",
            Return="return",
        ),
        {
            "if_modifier": _condition_first,
            "unless_modifier": _condition_first,
            "in": _without_keyword,
        },
    ),
    declares,
    compares=r"(?:assert|refute)(?:_not)?(?:_equal|_nil|_includes|_match|_same|_empty)?|pass"
    r"|(?:expect|_)\.(?:to|not_to|to_not|must_\w+|wont_\w+)",
    asserts=r"(?:assert|refute)\w*|(?:is_expected|expect\w+)\..+|(?:.+\.)?(?:should(?:_not)?"
    r"|must_\w+|wont_\w+)",
    fails=r"flunk|raise|fail|abort|exit",
    skips=r"skip|pending",
    idles=r"puts|print|pp?|warn|sleep|require|require_relative",
    builtins="Array String Math eq eql equal be be_truthy be_falsey be_nil include",
    catches=r"rescue\b.*\b(?:Exception|Assertion|ExpectationNotMetError)\b",
)
