"""The protocol: constraints on commands and result files, as data."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import AfterValidator, Field

from .base import ANY_DIGITS, InvalidValue, Model, any_spelling_of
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


Basis = Literal["measured", "chosen"]
Bound = Annotated[str, AfterValidator(_number)]
Flag = Annotated[str, AfterValidator(_flag)]


class ProtocolRule(Model):
    """One demand on commands, on edits or on result files."""

    id: str = ""
    """A name of its own, by which refusals and overrides cite it."""
    why: str = ""
    """The reason for it, which a refusal quotes."""
    claim: str = ""
    """The claim that would not stand if the rule were broken."""
    basis: Annotated[Basis | None, any_spelling_of(get_args(Basis))] = None
    """Whether its numeric bound was measured or chosen. A rule with one must say."""
    program: Annotated[str, AfterValidator(_program)] | None = None
    """The program that it is about: a path or glob from the project's root, or a bare name."""
    when: str = ""
    """A glob that the command's words must fit for it to apply, such as "docker run *"."""
    edits: Annotated[str, AfterValidator(_pattern)] | None = None
    """A glob of the files or folders whose edits it forbids, from the project's root."""
    never: bool = False
    """Whether the command or the edit is refused outright. With a flag, only if that is given."""
    measure: Annotated[str, AfterValidator(str.strip)] = ""
    """A name in measures.yaml, whose figure must lie within min and max as the command starts."""
    refuses: list[str] = []
    """Commands that it must refuse. They are never run, and they prove a Try that cites it."""
    flag: Flag | None = None
    """The flag that it constrains, with its dashes, such as --max-steps."""
    aliases: list[Flag] = []
    """Other spellings of that flag."""
    equals: str | None = None
    """The value that the flag must have. A missing flag is a violation."""
    min: Bound | None = None
    """The measure's least figure, or the flag's least value if it is given."""
    max: Bound | None = None
    """The measure's greatest figure, or the flag's greatest value if it is given."""
    one_of: Annotated[list[str], Field(min_length=1)] | None = None
    """The values that the flag may have, if it is given."""
    differs_from: Flag | None = None
    """Another flag, whose value this one's must not equal."""
    same_across_runs: bool = False
    """Whether `retro runs compare` refuses two runs that differ in the flag."""
    require_fields: list[str] = []
    """The names that a run must be given with --field NAME=VALUE."""
    files: Annotated[str, AfterValidator(_pattern)] | None = None
    """A glob of the result files that it is about, such as results/**/*.json."""
    record_schema: Annotated[dict[str, Any] | None, Field(alias="schema")] = None
    """A JSON Schema that each record in those files must fit."""
    equation: str | None = None
    """A comparison that holds in each record, of fields, numbers, + - * / and abs()."""
    tolerance: Annotated[float, Field(gt=0), ANY_DIGITS] | None = None
    """By how much the two sides of the equation may differ."""
    prose: str = ""
    """A demand that nothing checks. The audit lists it as unenforced."""

    @property
    def is_about_commands(self) -> bool:
        return bool(self.flag or self.require_fields or self.never or self.measure)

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
        explanations = ("why", "claim", "refuses")
        demands = {key: value for key, value in self.to_json().items() if key not in explanations}
        return hashlib.sha256(json.dumps(demands, sort_keys=True).encode()).hexdigest()[:8]


class ProtocolFile(Model):
    """Constraints on this project's commands and result files."""

    rules: list[ProtocolRule] | None = None
    """Every rule. For none, write []."""


@dataclass(frozen=True)
class Protocol:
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


class Violation(NamedTuple):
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
