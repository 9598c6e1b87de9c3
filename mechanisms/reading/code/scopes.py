"""What a test sees of its file: variables, imports and helpers, from the inside out."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property

from .assertions import BodyReader
from .body import Body, Value
from .language import Language
from .normal_form import is_pattern, names_in, shortened
from .outline import digest, joined_words
from .syntax import Role, Syntax, callee

_SET_UP = re.compile(r"(?i:set_?up|before|autouse)")
_FRAMEWORK = re.compile(r"assert|test|chai|jest|mocha|tap$|ava$", re.IGNORECASE)


class VariableScope:
    """A file, a class or the body of a group."""

    is_program = False

    def __init__(
        self,
        language: Language,
        block: Syntax,
        outer: "VariableScope | None",
        declared: Collection[Syntax],
    ) -> None:
        """`declared` holds the file's cases and groups."""
        self.language, self._block, self._outer, self._declared = language, block, outer, declared
        self._values: dict[str, tuple[Value, Body]] = {}
        self._helpers: dict[str, Body] = {}
        self._variables: dict[str, Syntax | None] = {}
        self._functions: dict[str, Syntax] = {}
        self._modules: dict[str, str] = {}
        self._from_project: set[str] = set()
        for statement in statements_in(block):
            self._define(statement)

    def _define(self, statement: Syntax) -> None:
        target = statement.child("left", "name", "pattern")
        given = statement.child("right", "value")
        if statement.role is Role.FUNCTION and statement not in self._declared:
            self._functions[statement.name] = statement
        elif statement.role is Role.IMPORT:
            module = statement.child("source", "module_name") or statement
            self._import((node for node in statement.walk() if not node.children), module)
        elif statement.role is Role.BINDING and target and is_pattern(target):
            if given and callee(given.chain()).startswith("require"):
                self._import(names_in(target), given)
            elif given and given.role is Role.FUNCTION:
                self._functions[target.text] = given
            else:
                self._variables |= dict.fromkeys((name.text for name in names_in(target)), given)

    def _import(self, leaves: Iterator[Syntax], module: Syntax) -> None:
        names = [leaf.text for leaf in leaves]
        if not re.search(self.language.libraries, module.source):
            self._from_project.update(names)
        # Only its last word, since a relative path changes when the file moves.
        words: list[str] = re.findall(r"[\w-]+", re.sub(r"\.[cm]?[jt]sx?\b", "", module.source))
        if words and not _FRAMEWORK.search(words[-1]):
            self._modules |= dict.fromkeys(names, words[-1])

    def is_from_project(self, name: str) -> bool:
        return name in self._from_project or bool(self._outer and self._outer.is_from_project(name))

    def is_set_aside(self, node: Syntax) -> bool:
        return node in self._declared

    def function(self, name: str) -> Syntax | None:
        return self._functions.get(name) or (self._outer and self._outer.function(name))

    def helper(self, name: str) -> Body | None:
        if name not in self._functions:
            return self._outer and self._outer.helper(name)
        if name not in self._helpers:
            self._helpers[name] = Body(has_work=True)  # what it sees if it calls itself
            self._helpers[name] = BodyReader(self).read_body(self._functions[name])
        return self._helpers[name]

    def value_of(self, name: str, into: Body) -> Value | None:
        if name in self._variables:
            value, body = self._values.get(name) or self._evaluate(name)
            into.use(body)
            return replace(value)
        if name in self._functions and (helper := self.helper(name)):
            into.use(helper)
            return Value(digest(helper.text), node=self._functions[name], may_vary=True)
        if name in self._modules:
            into.imports.add(self._modules[name])
            return None
        return self._outer and self._outer.value_of(name, into)

    def _evaluate(self, name: str) -> tuple[Value, Body]:
        self._values[name] = Value("unset", may_vary=True), Body()
        if given := self._variables[name]:
            reader = BodyReader(self)
            text = shortened(reader.read(given))
            value = Value(text, node=given, may_vary=not self._is_constant(name, given))
            self._values[name] = value, reader.body
        return self._values[name]

    def _is_constant(self, name: str, given: Syntax) -> bool:
        """Whether it is a plain literal that no hook or other case can have changed."""
        if given.children or given.role in (Role.VARIABLE, Role.WORD, Role.COLLECTION):
            return False
        change = rf"&{re.escape(name)}\b|\b{re.escape(name)}\s*(?:[-+*|]?:?=(?!=)|\+\+|--)"
        return len(re.findall(change, self._block.source)) <= 1

    @cached_property
    def set_up(self) -> str:
        """A digest of what runs before each case. Two equal cases can differ in that alone."""
        texts = [body.text + "".join(sorted(body.imports)) for body in self._hooks if body.text]
        if self._is_class:
            texts += (self._evaluate(name)[0].text for name in self._variables)
        outer = self._outer.set_up if self._outer else ""
        return "".join(map(digest, texts)) + outer

    @cached_property
    def set_up_words(self) -> str:
        outer = self._outer.set_up_words if self._outer else ""
        return joined_words([outer, *(word for body in self._hooks for word in body.words)])

    @cached_property
    def _hooks(self) -> list[Body]:
        hooks = filter(self._is_set_up, statements_in(self._block))
        return [BodyReader(self).read_body(node) for node in hooks]

    @property
    def _is_class(self) -> bool:
        return bool(self._block.raw.parent and "class" in self._block.raw.parent.type)

    def _is_set_up(self, node: Syntax) -> bool:
        if node.role is Role.FUNCTION:
            return node not in self._declared and _SET_UP.search(_heading(node)) is not None
        is_hook = node.role is Role.CALL or node.type in ("package_clause", "assignment_expression")
        return is_hook and not any(inner in self._declared for inner in node.walk())


def statements_in(block: Syntax) -> Iterator[Syntax]:
    """Its statements, out of their wrappers: `export`, decorators, a list of declarations."""
    for child in block.children:
        is_wrapper = child.role in (Role.OTHER, Role.BLOCK) and child.type != "package_clause"
        if is_wrapper and child.type != "assignment_expression":
            yield from statements_in(child)
        else:
            yield child


def _heading(function: Syntax) -> str:
    """Its name and the marks on it."""
    above = function.raw.prev_named_sibling
    marks = (above.text or b"").decode() if above and above.type == "decorator" else ""
    return marks + function.source.partition("(")[0]
