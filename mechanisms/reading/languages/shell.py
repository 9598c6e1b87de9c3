"""Shell scripts, and bats."""

import re
from collections.abc import Sequence
from dataclasses import replace

import tree_sitter_bash

from ....shell.command import FILE_TEST
from ..code.language import Language, TestDeclaration
from ..code.syntax import Grammar, Role, Syntax, roles

_BATS_CASE = r"(?m)^([ \t]*)@test[ \t]+(.+?)[ \t]+\{(?=\s|$)"
_CASE_PREFIX = "bats_case_"


def declares(node: Syntax, _: Sequence[Syntax]) -> TestDeclaration | None:
    if node.role is not Role.FUNCTION or not node.name.startswith(_CASE_PREFIX):
        return None
    title = bytes.fromhex(node.name.removeprefix(_CASE_PREFIX)).decode()
    return TestDeclaration(title, node)


def _as_functions(text: str) -> str:
    """Each `@test` as a function, as bats itself runs it. The name carries the title."""

    def heading(case: re.Match[str]) -> str:
        title = re.sub(r"""^(["'])(.*)\1$""", r"\2", case[2]).replace('\\"', '"')
        return f"{case[1]}{_CASE_PREFIX}{title.encode(errors='replace').hex()}() {{"

    return re.sub(_BATS_CASE, heading, text)


def _program_name(name: Syntax) -> Syntax:
    inner = name.children[0]
    if inner.role is Role.STRING and inner.text:
        return Syntax(name.raw, Role.WORD, inner.text)
    return inner


def _as_setting(assignment: Syntax) -> Syntax:
    """A variable of the environment is read by name, so it is no local."""
    assignment.role, assignment.children[0].role = Role.OTHER, Role.STRING
    return assignment


def _command(command: Syntax) -> Syntax:
    """A test of a file is about the world, though all its words are constant."""
    for setting in (child for child in command.children if child.role is Role.BINDING):
        _as_setting(setting).field = "argument"
    words = command.children
    if words and words[0].text == "test":
        for word in words:
            word.role = Role.WORD if FILE_TEST.fullmatch(word.text) else word.role
    if len(words) > 1 and words[0].text == "run" and words[1].text in ("echo", "true", ":"):
        words[:2] = [Syntax(words[1].raw, Role.WORD, "echo")]
    if [word.text for word in words] in (["exit"], ["exit", "0"], ["return"], ["return", "0"]):
        return Syntax(command.raw, Role.RETURN)
    return command


def _operator(operator: Syntax) -> Syntax:
    operator.role = Role.WORD if FILE_TEST.fullmatch(operator.text) else Role.TOKEN
    return operator


def _sequence(node: Syntax) -> Syntax:
    """In `a || b`, and in `a && exit 1`, the first command is a condition."""
    last = node.children[-1]
    ends_in_exit = last.role is Role.CALL and last.children[0].text in ("exit", "return", "fail")
    if ends_in_exit or any(child.text == "||" for child in node.children):
        node.role, node.children[0].field = Role.BRANCH, "condition"
    return node


def _redirection(node: Syntax) -> Syntax:
    """Writing a file is work, even if only `echo` does it."""
    if re.search(r"/dev/|[<>]&", node.source):
        return Syntax(node.raw, Role.TOKEN)
    node.children.append(Syntax(node.raw, Role.WORD, "file"))
    return node


def _redirected(node: Syntax) -> Syntax:
    parts = [child for child in node.children if child.role is not Role.TOKEN]
    return parts[0] if len(parts) == 1 else node


def _over_a_list(loop: Syntax) -> Syntax:
    values = [child for child in loop.children if child.field == "value"]
    name, body = loop.child("variable"), loop.child("body")
    if not (values and name and body):
        return loop
    table = Syntax(loop.raw, Role.COLLECTION, children=values)
    if re.search(r"[*?]", "".join(value.text for value in values)):
        table = Syntax(
            loop.raw, Role.OTHER, children=[Syntax(loop.raw, Role.WORD, "glob"), *values]
        )
    name.field, table.field = "name", "value"
    loop.children = [name, table, body]
    return loop


def _declaration(node: Syntax) -> Syntax:
    bindings = [child for child in node.children if child.role is Role.BINDING]
    if node.source.startswith("export"):
        bindings = list(map(_as_setting, bindings))
    return Syntax(node.raw, Role.BLOCK, children=bindings)


SHELL = Language(
    Grammar(
        tree_sitter_bash.language,
        roles(
            variable="variable_name special_variable_name",
            string="word string raw_string ansi_c_string heredoc_body extglob_pattern regex",
            number="number",
            collection="array",
            call="command",
            block="program compound_statement do_group subshell list",
            binding="variable_assignment",
            branch="if_statement elif_clause else_clause while_statement case_statement case_item",
            loop="for_statement",
            function="function_definition",
            Assert="test_command",
        ),
        {
            "command_name": _program_name,
            "command": _command,
            "test_operator": _operator,
            "list": _sequence,
            "file_redirect": _redirection,
            "redirected_statement": _redirected,
            "for_statement": _over_a_list,
            "declaration_command": _declaration,
        },
    ),
    lambda node, parents: None,
    compares=r"test|assert_equal",
    asserts=r"assert\w*|refute\w*|[ef]?grep|diff|cmp",
    fails=r"exit|return|fail|flunk|die|false",
    skips=r"skip",
    idles=r"echo|printf|true|:|sleep|set|cd|load|shopt|bats_\w+",
    conditions_can_assert=False,
)
BATS = replace(SHELL, declares=declares, prepare=_as_functions)
