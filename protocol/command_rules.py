"""The one checker of commands: for the agent's hook, preflight, runs, scripts and routines."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from ..ledgers.secrets import MASK, masked, masked_value, names_a_secret
from ..models.measures import spelt
from ..models.protocol import Protocol, ProtocolRule, Violation, number_in
from ..models.series import WeekTotals
from ..models.text import quoted, visible
from ..shell.invocation import Invocation, Word, texts_of
from ..shell.reader import SourceFiles
from .rule_scope import FlagNames, RuledCommand, comparable_value, hidden_flags, ruled_commands

# Gives a measure's figure by its name, or None if the rules about it are to be left out.
Figures = Callable[[str], WeekTotals | None]


class Objection(NamedTuple):
    """A rule that an invocation breaks, or that cannot be checked on it."""

    violation: Violation
    invocation: Invocation
    is_certain: bool


@dataclass
class Ruling:
    """The rules that are about a command, and their objections to it."""

    matched: list[ProtocolRule] = field(default_factory=list[ProtocolRule])
    objections: list[Objection] = field(default_factory=list[Objection])
    # The values of each sameAcrossRuns flag. One that is unknown or secret is MASK.
    values: dict[str, list[str | None]] = field(default_factory=dict[str, list[str | None]])

    def without(self, is_dropped: Callable[[Objection], bool]) -> "Ruling":
        kept = [objection for objection in self.objections if not is_dropped(objection)]
        return Ruling(self.matched, kept, self.values)

    @property
    def broken(self) -> list[Objection]:
        return [objection for objection in self.objections if objection.is_certain]

    @property
    def violations(self) -> list[Violation]:
        return _distinct(self.broken)

    @property
    def unchecked(self) -> list[Violation]:
        return _distinct([objection for objection in self.objections if not objection.is_certain])


def _distinct(objections: Sequence[Objection]) -> list[Violation]:
    violations = (objection.violation for objection in objections)
    return list({(found.rule.id, found.message): found for found in violations}.values())


def check_command(
    protocol: Protocol,
    command: Invocation,
    files: SourceFiles,
    fields: Mapping[str, str],
    is_deliberate: bool = True,
    figure_of: Figures = lambda _: None,
    started: Collection[str] = (),
) -> Ruling:
    """Check a command, and all that it starts, against each rule about commands.

    `is_deliberate` is false if nobody asked for the check, as in the agent's hook. `started` has
    the ids of the rules that earlier commands of the same call have matched.
    """
    ruling = Ruling()
    for rule in protocol.command_rules:
        commands = ruled_commands(rule, command, files.root, is_deliberate)
        if commands:
            ruling.matched.append(rule)
        for ruled in commands:
            check = _RuleCheck(protocol, rule, ruled, files)
            given = {**fields, **ruled.invocation.scope.fields}
            is_first = ruled is commands[0] and rule.id not in started
            is_repeat = not is_first or ruled.invocation.scope.may_repeat
            ruling.objections += check.objections(given, figure_of, is_repeat)
            if rule.flag and rule.same_across_runs:
                ruling.values.setdefault(rule.flag, []).extend(check.stored_values())
    return ruling


def _describe_unknown(unknown: Word) -> str:
    """Name an unknown word in a message. That gets committed, so only a variable is shown."""
    is_variable = re.fullmatch(r"\$\{?[A-Za-z0-9@*][\w\[\]@]*\}?", unknown.text)
    return quoted(unknown.text, 80) if is_variable else "a computed word"


class _RuleCheck:
    def __init__(
        self, protocol: Protocol, rule: ProtocolRule, ruled: RuledCommand, files: SourceFiles
    ) -> None:
        self._protocol, self._rule, self._ruled, self._files = protocol, rule, ruled, files
        self._values = self._values_of(rule.flag)
        self._hidden = hidden_flags(ruled.arguments, is_given=bool(self._values))

    def objections(
        self, fields: Mapping[str, str], figure_of: Figures, is_repeat: bool
    ) -> Iterator[Objection]:
        """`is_repeat` says that an earlier start in the same command may change the figure."""
        invocation, doubt = self._ruled.invocation, self._ruled.doubt
        if doubt:
            yield Objection(Violation(self._rule, doubt), invocation, is_certain=False)
            return
        is_certain = invocation.scope.is_certain
        wrong_figures = list(self._wrong_figures(figure_of))
        for message in (
            *self._forbidden_parts(),
            *wrong_figures,
            *self._wrong_values(),
            *self._missing_parts(fields),
        ):
            if not is_certain:
                message += ", in a branch of a script that may not be taken"
            yield Objection(Violation(self._rule, message), invocation, is_certain)
        for message in self._unknown_values():
            yield Objection(Violation(self._rule, message), invocation, is_certain=False)
        if (name := self._rule.measure) and is_repeat and not wrong_figures:
            message = (
                f"this may start more than once, and {name} is known only for the first start. "
                "Put `retro run --` before each start"
            )
            yield Objection(Violation(self._rule, message), invocation, is_certain=False)

    def stored_values(self) -> Iterator[str | None]:
        for value in (*self._values, *self._hidden):
            if value and (not value.is_known or names_a_secret(self._rule.flag or "")):
                yield MASK
            else:
                yield value and masked(value.text)

    def _values_of(self, flag: str | None) -> list[Word | None]:
        if flag is None:
            return []
        names = FlagNames(self._protocol.names_of(flag, self._rule.program), self._is_another_flag)
        return list(names.values_in(self._ruled.arguments))

    def _is_another_flag(self, typed: str) -> bool:
        """Whether the protocol or the program's own text names this flag."""
        if any(typed in (*rule.flag_names, rule.differs_from) for rule in self._protocol.rules):
            return True
        invocation = self._ruled.invocation
        text = self._files.text(invocation.scope.path_of(invocation.program))
        return re.search(rf"(?<![\w-]){re.escape(typed)}(?![\w-])", text) is not None

    def _forbidden_parts(self) -> Iterator[str]:
        rule = self._rule
        if rule.edits:
            yield f"{quoted(self._ruled.edited, 120)} must never be edited"
        elif rule.never and not rule.flag:
            yield "this command must never be run"
        elif rule.never and self._values:
            yield f"{rule.flag} must never be given"

    def _wrong_figures(self, figure_of: Figures) -> Iterator[str]:
        name = self._rule.measure
        if not name or (figure := figure_of(name)) is None:
            return
        if figure.value is None:
            yield f"{name} is unknown: {figure.doubt}"
            return
        for demand in self._unmet_demands(str(figure.value)):
            yield f"{name} is {spelt(figure.value)}, and must {demand} as the command starts"

    def _missing_parts(self, fields: Mapping[str, str]) -> Iterator[str]:
        """The flag and the fields that the rule demands and the command lacks.

        Nothing is missing from a command that only asks for help or for the version.
        """
        rule, texts = self._rule, texts_of(self._ruled.arguments)
        own = texts[: [*texts, "--"].index("--")]
        if "--help" in own or texts[-1:] == ["-h"] or texts == ["--version"]:
            return
        if rule.flag and rule.equals is not None and not (self._values or self._hidden):
            yield f"{rule.flag} is missing, and must be {masked_value(rule.flag, rule.equals)}"
        for name in rule.require_fields:
            if not visible(fields.get(name, "")):
                yield f"the run has no {name}; give it with `retro run --field {name}=…`"

    def _unknown_values(self) -> Iterator[str]:
        flag = self._rule.flag
        if self._rule.never and self._values:  # it is refused whatever follows the flag
            return
        for name in filter(None, (flag, self._rule.differs_from)):
            for value in self._values_of(name):
                if value and not value.is_known:
                    yield f"{name} is {_describe_unknown(value)}, which is not known before it runs"
        if flag and self._hidden and all(not value or value.is_known for value in self._values):
            shown = _describe_unknown(self._hidden[0])
            yield f"{flag} may be in {shown}, which is not known before it runs"

    def _wrong_values(self) -> Iterator[str]:
        flag = self._rule.flag or ""
        for value in self._values:
            if value is None:
                demands, shown = self._unmet_demands(None), "has no value"
            elif value.is_known:
                demands = self._unmet_demands(value.text)
                shown = f"is {quoted(masked_value(flag, value.text), 80)}"
            else:
                continue
            yield from (f"{flag} {shown}, and must {demand}" for demand in demands)

    def _unmet_demands(self, value: str | None) -> Iterator[str]:
        rule, number, compared = self._rule, number_in(value), comparable_value(value)
        if rule.equals is not None and compared != comparable_value(rule.equals):
            yield f"be {masked_value(rule.flag or '', rule.equals)}"
        if rule.min and (number is None or number < Decimal(rule.min)):
            yield f"be at least {rule.min}"
        if rule.max and (number is None or number > Decimal(rule.max)):
            yield f"be at most {rule.max}"
        if rule.one_of and compared not in map(comparable_value, rule.one_of):
            yield f"be one of {', '.join(rule.one_of)}"
        others = (other and other.text for other in self._values_of(rule.differs_from))
        if compared in map(comparable_value, others):
            yield f"differ from {rule.differs_from}"
