"""JavaScript and TypeScript: node:test, Jest, Vitest, Bun and Mocha."""

import re
from collections.abc import Callable, Sequence

import tree_sitter_javascript
import tree_sitter_typescript

from ..code.language import Language, TestDeclaration
from ..code.syntax import Grammar, Role, Syntax, callee, roles

_MODIFIERS = (
    r"(?:\.(?:only|skip|todo|each|for|concurrent|sequential|serial|parallel|failing|fails|fixme"
    r"|if|skipIf|runIf|todoIf|ignore))*"
)
_CASE = re.compile(rf"(?:[xf]?(?:it|test|specify)|\w+\.test|require){_MODIFIERS}")
_GROUP = re.compile(rf"(?:test\.)?[xf]?(?:describe|suite|context){_MODIFIERS}")
_SKIPPED = re.compile(r"x.*|.*\.(?:skip|todo|fixme|ignore)(?:\..*)?")
_NEVER = re.compile(r"[\w.]*\.(?:skipIf\(\s*true|(?:runIf|if)\(\s*false)\s*\)")
_SKIP_OPTION = re.compile(r"""\b(?:skip|todo)['"]?\s*:\s*(?:true\b|['"`])""")


def declares(node: Syntax, _: Sequence[Syntax]) -> TestDeclaration | None:
    if node.role is not Role.CALL:
        return None
    chain = node.chain()
    names, given = callee(chain), chain[-1].children
    is_group = _GROUP.fullmatch(names) is not None
    if not (given and chain[-1].role is Role.ARGUMENTS and (is_group or _CASE.fullmatch(names))):
        return None
    title = given[0]
    code = [argument for argument in given if argument.role is not Role.NUMBER][-1:]
    has_function = bool(code) and code[0].role is Role.FUNCTION
    if names == "require" and not (has_function and "test" in chain[1].source):
        return None
    is_method = names.endswith(".test")  # a pattern has one too
    if not has_function and (is_method or title.role is not Role.STRING):
        return None
    options = [argument for argument in given[1:] if argument.type == "object"]
    bodies = [argument for argument in given if argument.role is Role.FUNCTION]
    bodies += (
        argument
        for argument in given[1:]
        if argument.role in (Role.CALL, Role.VARIABLE, Role.MEMBER)
    )
    is_skipped = _SKIPPED.fullmatch(names) or _NEVER.match(node.source)
    return TestDeclaration(
        title.name if title.role is Role.FUNCTION else _title(title),
        bodies[0] if bodies else None,
        is_group,
        is_skipped=bool(is_skipped)
        or any(_SKIP_OPTION.search(option.source) for option in options),
        is_inverted=not {"failing", "fails"}.isdisjoint(names.split(".")),
        tables=[link for link in chain[:-1] if link.role is Role.ARGUMENTS],
        rows=[row for link in chain[:-1] if link.role is Role.STRING for row in _lines_of(link)],
    )


def _title(node: Syntax) -> str:
    if node.role is not Role.STRING:
        return f"${{{node.source}}}"
    return node.text or node.source.strip("`")


def _lines_of(template: Syntax) -> list[Syntax]:
    """The rows of a table that is written as a template, below its heading."""
    lines = ["".join(line.split()) for line in template.source.strip("`").strip().split("\n")]
    return [Syntax(template.raw, Role.STRING, line) for line in lines[1:] if line]


def _spelled_out(shorthand: Syntax) -> Syntax:
    """`{a}` as `{a: a}`, which is what it becomes when the variable is renamed."""
    key = Syntax(shorthand.raw, Role.STRING, shorthand.text)
    return Syntax(shorthand.raw, Role.OTHER, children=[key, shorthand])


def _element(element: Syntax) -> Syntax:
    """Mark a JSX element as no constant: it calls a library that it does not name."""
    element.children.append(Syntax(element.raw, Role.WORD, "jsx"))
    return element


def _type_test(alias: Syntax) -> Syntax:
    """`type _ = Expect<Equal<A, B>>` fails the compiler."""
    value = alias.child("value")
    if value and value.source.startswith(("Expect<", "Assert<")):
        return Syntax(alias.raw, Role.ASSERT, children=[value])
    alias.role = Role.BINDING
    return alias


_ROLES = roles(
    ignored="type_annotation optional_chain hash_bang_line empty_statement interface_declaration",
    variable="identifier shorthand_property_identifier shorthand_property_identifier_pattern "
    "type_identifier",
    word="property_identifier private_property_identifier predefined_type this super",
    string="string template_string regex pair.key jsx_text",
    number="number",
    collection="array object",
    member="member_expression",
    call="call_expression new_expression",
    arguments="arguments",
    block="program statement_block class_body",
    binding="variable_declarator",
    branch="if_statement else_clause while_statement do_statement for_statement try_statement "
    "catch_clause switch_statement switch_case switch_default",
    loop="for_in_statement",
    function="function_declaration function_expression arrow_function method_definition "
    "generator_function generator_function_declaration",
    Class="class_declaration",
    Import="import_statement",
    throw="throw_statement",
    Return="return_statement",
)
_COMPARISONS = (
    r"ok|notOk|true|false|is|isTrue|isFalse|isOk|same|truthy|falsy"
    r"|(?:not)?(?:[dD]eep)?(?:[sS]trict)?[eE]quals?|match"
)


def _dialect(load: Callable[[], object]) -> Language:
    rewrites = {"shorthand_property_identifier": _spelled_out, "type_alias_declaration": _type_test}
    rewrites |= dict.fromkeys(("jsx_element", "jsx_self_closing_element"), _element)
    return Language(
        Grammar(load, _ROLES, rewrites),
        declares,
        compares=rf"(?:t\.)?assert(?:\.strict)?(?:\.(?:{_COMPARISONS}))?|t\.(?:{_COMPARISONS}|pass)"
        r"|expect(?:\.soft)?(?:\.(?:not|to|resolves)\w*\b.*)?|assertEquals"
        r"|ok|(?:deep)?(?:[sS]trict)?[eE]qual",
        asserts=r"(?:.*\.)?assert\w*(?:\..*)?|expectTypeOf.*|expect\.poll.*|.+\.expect(?:\..*)?"
        r"|.+\.should(?:\..*)?|t\.(?:throws\w*|rejects|error|not\w*|doesNot\w+|has\w*|snapshot)",
        fails=r"(?:(?:t\.)?assert\.|t\.|expect\.|done\.)?fail|expect\.unreachable|process\.exit",
        skips=r"(?:t|this|ctx|context)\.(?:skip|todo)|pending",
        idles=r"console\.\w+|done|t\.(?:end|log|diagnostic)|process\.stdout\.write",
        plans=r"t\.plan|expect\.(?:assertions|hasAssertions)",
        builtins="String Number Boolean Array Math undefined NaN",
        libraries=r"""["'](?![./~#]|@/).*\b(?:assert|(?:vi)?test|chai|jest|mocha|tape?|ava|expect"""
        r"|process|console)\b",
        catches="catch",
        has_subtests=True,
    )


JAVASCRIPT = _dialect(tree_sitter_javascript.language)
TYPESCRIPT = _dialect(tree_sitter_typescript.language_typescript)
TSX = _dialect(tree_sitter_typescript.language_tsx)
