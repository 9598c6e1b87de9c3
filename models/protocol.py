"""The protocol: constraints on commands and result files, as data."""

import hashlib
import json
import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from .base import InvalidValue, Model, Parsed
from .paths import canonical_path, leaves_project
from .text import quoted

_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?")


def number_in(text: str | None) -> Decimal | None:
    return Decimal(text) if text and _NUMBER.fullmatch(text) else None


def _number(text: str) -> str:
    if number_in(text) is None:
        raise InvalidValue(f"must be a number, not {quoted(text)}", "Write it in digits.")
    return text


def _flag(text: str) -> str:
    if not re.fullmatch(r"--?[^\s=-][^\s=]*", text):
        raise InvalidValue(
            f"{quoted(text)} is no flag",
            "Write it with its dashes and no value, as in --max-steps.",
        )
    return text


def _pattern(text: str) -> str:
    pattern = canonical_path(text)
    if (
        pattern in ("", ".")
        or leaves_project(pattern)
        or re.search(r"[^/]\*\*|\*\*[^/]|\0", pattern)
    ):
        raise InvalidValue(
            f"{quoted(text)} is no pattern inside the project", "Write it as in results/**/*.json."
        )
    return pattern


def _program(text: str) -> str:
    program = canonical_path(text)
    if program in ("", ".") or leaves_project(program) or re.search(r"\s-|\0", program):
        raise InvalidValue(
            f"{quoted(text)} is no program",
            "Write a path from the project's root, or a name on PATH, with no arguments.",
        )
    return program


Bound = Annotated[str, Parsed(_number)]
Flag = Annotated[str, Parsed(_flag)]


class ProtocolRule(Model, frozen=True):
    id: str = ""
    why: str = ""
    claim: str = ""
    basis: Literal["measured", "chosen"] | None = None
    program: Annotated[str, Parsed(_program)] | None = None
    when: str = ""
    flag: Flag | None = None
    aliases: list[Flag] = []
    equals: str | None = None
    min: Bound | None = None
    max: Bound | None = None
    one_of: Annotated[list[str], Meta(min_length=1)] | None = None
    differs_from: Flag | None = None
    same_across_runs: bool = False
    require_fields: list[str] = []
    files: Annotated[str, Parsed(_pattern)] | None = None
    record_schema: dict[str, Any] | None = field(default=None, name="schema")
    equation: str | None = None
    tolerance: Annotated[float, Meta(gt=0)] | None = None
    prose: str = ""

    @property
    def is_about_commands(self) -> bool:
        return bool(self.flag or self.require_fields)

    @property
    def names_commands(self) -> bool:
        return bool(self.program or self.when.strip("*"))

    @property
    def flag_names(self) -> list[str]:
        return [self.flag, *self.aliases] if self.flag else []

    @property
    def is_enforced(self) -> bool:
        return self.is_about_commands or self.files is not None

    @property
    def has_bound(self) -> bool:
        bounds = (self.min, self.max, number_in(self.equals), self.tolerance)
        return any(bound is not None for bound in bounds)

    @property
    def digest(self) -> str:
        """Changes with what the rule demands, and not with how it is explained."""
        demands = {
            key: value for key, value in self.to_json().items() if key not in ("why", "claim")
        }
        return hashlib.sha256(json.dumps(demands, sort_keys=True).encode()).hexdigest()[:8]


class ProtocolFile(Model, frozen=True):
    rules: list[ProtocolRule] | None = None


class Protocol(Struct, frozen=True, dict=True):
    rules: Sequence[ProtocolRule] = ()
    hash: str | None = None  # None: there is no protocol

    @cached_property
    def digests(self) -> dict[str, str]:
        return {rule.id: rule.digest for rule in self.rules}

    @cached_property
    def command_rules(self) -> list[ProtocolRule]:
        return [rule for rule in self.rules if rule.is_about_commands]

    def names_of(self, flag: str, program: str | None) -> list[str]:
        """A flag, with the aliases that any rule about the same program gives it."""
        rules = (rule for rule in self.rules if (rule.flag, rule.program) == (flag, program))
        return [flag, *(alias for rule in rules for alias in rule.aliases)]


class Violation(Struct, frozen=True):
    rule: ProtocolRule
    message: str
    place: str = ""

    def to_json(self) -> dict[str, object]:
        details = {
            "place": self.place,
            "why": self.rule.why,
            "claim": self.rule.claim,
            "basis": self.rule.basis,
        }
        return {
            "rule": self.rule.id,
            "message": self.message,
            **{key: value for key, value in details.items() if value},
        }
