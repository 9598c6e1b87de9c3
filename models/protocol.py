"""The protocol: constraints on commands and result files, as data."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from .equation import Equation
from .findings import Location
from .references import canonical_path, leaves_project
from .shape import Misfit, Shape, Unfit, any_spelling_of
from .text import quoted, visible

_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?")


def number_in(text: str | None) -> Decimal | None:
    return Decimal(text) if text and _NUMBER.fullmatch(text) else None


def _number(text: str) -> str:
    if number_in(text) is None:
        raise Unfit(f"must be a number, not {quoted(text)}", "Write it in digits.")
    return text


def _flag(text: str) -> str:
    if not re.fullmatch(r"--?[^\s=-][^\s=]*", text):
        raise Unfit(
            f"{quoted(text)} is no flag",
            "Write it with its dashes and no value, as in --max-steps.",
        )
    return text


def _equation(text: str) -> str:
    try:
        Equation.parse(text)
    except ValueError as cause:
        raise Unfit(
            str(cause), "Use fields, numbers, + - * / and abs(), as in a == b - c."
        ) from None
    return text


def _pattern(text: str) -> str:
    pattern = canonical_path(text)
    if (
        pattern in ("", ".")
        or leaves_project(pattern)
        or re.search(r"[^/]\*\*|\*\*[^/]|\0", pattern)
    ):
        raise Unfit(
            f"{quoted(text)} is no pattern inside the project", "Write it as in results/**/*.json."
        )
    return pattern


Bound = Annotated[str, AfterValidator(_number)]
Flag = Annotated[str, AfterValidator(_flag)]


class Rule(Shape):
    id: str = ""
    why: str = ""
    claim: str = ""
    basis: Annotated[
        Literal["measured", "chosen"] | None, any_spelling_of(("measured", "chosen"))
    ] = None
    when: str = ""
    flag: Flag | None = None
    equals: str | None = None
    min: Bound | None = None
    max: Bound | None = None
    one_of: Annotated[list[str], Field(min_length=1)] | None = None
    differs_from: Flag | None = None
    same_across_runs: bool = False
    require_fields: list[str] = []
    files: Annotated[str, AfterValidator(_pattern)] | None = None
    record_schema: dict[str, Any] | None = Field(default=None, alias="schema")
    equation: Annotated[str, AfterValidator(_equation)] | None = None
    tolerance: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    prose: str = ""

    @property
    def is_about_commands(self) -> bool:
        return bool(self.flag or self.require_fields)

    @property
    def is_enforced(self) -> bool:
        return self.is_about_commands or self.files is not None

    @property
    def has_bound(self) -> bool:
        return any(
            one is not None for one in (self.min, self.max, number_in(self.equals), self.tolerance)
        )

    @property
    def digest(self) -> str:
        """Changes with what the rule demands, and not with how it is explained."""
        demands = {
            key: value for key, value in self.to_json().items() if key not in ("why", "claim")
        }
        return hashlib.sha256(json.dumps(demands, sort_keys=True).encode()).hexdigest()[:8]

    def applies_to(self, command: Sequence[str]) -> bool:
        return self.is_about_commands and fnmatchcase(" ".join(command), self.when or "*")

    def gaps(self) -> Iterator[tuple[str, str]]:
        """What makes the rule unusable, each with its fix. Half a rule would check nothing."""
        on_flag = (
            self.equals,
            self.min,
            self.max,
            self.one_of,
            self.differs_from,
            self.same_across_runs or None,
        )
        on_files = (self.record_schema, self.equation)
        for name, text in (("id", self.id), ("why", self.why)):
            if not visible(text):
                yield f"the rule has no {name}", "Every rule needs an id and its reason."
        if bool(self.flag) != any(one is not None for one in on_flag):
            yield (
                "a flag and its constraint go together",
                "Give flag with equals, min, max, oneOf, differsFrom or sameAcrossRuns.",
            )
        elif bool(self.files) != any(one is not None for one in on_files):
            yield (
                "files and their constraint go together",
                "Give files with a schema or an equation.",
            )
        elif not (self.is_enforced or visible(self.prose)):
            yield "the rule demands nothing", "Give it a flag, requireFields, files or prose."
        if self.has_bound and not self.basis:
            yield (
                "the rule has a numeric bound and no basis",
                "Add `basis: measured` or `basis: chosen`.",
            )
        if self.min and self.max and Decimal(self.min) > Decimal(self.max):
            yield "min is above max", "Swap them."


class ProtocolFile(Shape):
    rules: list[Rule] | None = None

    def misfits(self) -> Iterator[Misfit]:
        if self.rules is None:
            yield Misfit(
                (), "the protocol has no `rules`", "For none, write `rules: []` or delete the file."
            )
        first: dict[str, int] = {}
        for index, rule in enumerate(self.rules or ()):
            path: Location = ("rules", index)
            yield from (Misfit(path, *gap) for gap in rule.gaps())
            if rule.id and first.setdefault(rule.id, index) != index:
                yield Misfit(
                    path, f"the id {quoted(rule.id)} is used twice", "Give each rule its own."
                )


@dataclass(frozen=True)
class Protocol:
    rules: Sequence[Rule] = ()
    hash: str | None = None  # None: there is no protocol

    @cached_property
    def digests(self) -> dict[str, str]:
        return {rule.id: rule.digest for rule in self.rules}


@dataclass(frozen=True)
class Violation:
    rule: Rule
    message: str
    place: str = ""

    def to_json(self) -> dict[str, object]:
        said = {
            "place": self.place,
            "why": self.rule.why,
            "claim": self.rule.claim,
            "basis": self.rule.basis,
        }
        return {
            "rule": self.rule.id,
            "message": self.message,
            **{key: one for key, one in said.items() if one},
        }
