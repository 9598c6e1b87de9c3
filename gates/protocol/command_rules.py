"""The rules about a command line."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from ...ledgers.masking import masked_value
from ...models.protocol import Protocol, ProtocolRule, Violation, number_in
from ...models.text import quoted, visible


def values_of(flag: str, command: Sequence[str]) -> list[str | None]:
    """The value at each occurrence of a flag; None where it has none."""
    values: list[str | None] = []
    for word, following in zip(command[1:], [*command[2:], None], strict=False):
        if word == flag:
            is_flag = (
                following
                and following.startswith("-")
                and following != "-"
                and number_in(following) is None
            )
            values.append(None if is_flag else following)
        elif word.startswith(f"{flag}=") or (word[:2] == flag and number_in(word[2:]) is not None):
            values.append(word[len(flag) :].removeprefix("="))
    return values


def as_compared(value: str | None) -> Decimal | str:
    """`200` and `200.0` are one value, and a flag without a value is true."""
    number = number_in(value)
    if number is not None:
        return number
    return "true" if value is None else value


def command_violations(
    protocol: Protocol, command: Sequence[str], fields: Mapping[str, str]
) -> list[Violation]:
    return [
        Violation(rule, message)
        for rule in protocol.rules
        if rule.applies_to(command)
        for message in dict.fromkeys(
            (*_flag_failures(rule, command), *_field_failures(rule, fields))
        )
    ]


def _field_failures(rule: ProtocolRule, fields: Mapping[str, str]) -> Iterator[str]:
    missing = (name for name in rule.require_fields if not visible(fields.get(name, "")))
    return (f"the run has no {name}; give it with --field {name}=…" for name in missing)


def _flag_failures(rule: ProtocolRule, command: Sequence[str]) -> Iterator[str]:
    if rule.flag is None:
        return
    values = values_of(rule.flag, command)
    if rule.equals is not None and not values:
        yield f"{rule.flag} is missing, and must be {masked_value(rule.flag, rule.equals)}"
    for value in values:
        shown = (
            "has no value" if value is None else f"is {quoted(masked_value(rule.flag, value), 80)}"
        )
        yield from (
            f"{rule.flag} {shown}, and must {demand}" for demand in _unmet(rule, value, command)
        )


def _unmet(rule: ProtocolRule, value: str | None, command: Sequence[str]) -> Iterator[str]:
    number, compared = number_in(value), as_compared(value)
    if rule.equals is not None and compared != as_compared(rule.equals):
        yield f"be {masked_value(rule.flag or '', rule.equals)}"
    if rule.min and (number is None or number < Decimal(rule.min)):
        yield f"be at least {rule.min}"
    if rule.max and (number is None or number > Decimal(rule.max)):
        yield f"be at most {rule.max}"
    if rule.one_of and compared not in map(as_compared, rule.one_of):
        yield f"be one of {', '.join(rule.one_of)}"
    if rule.differs_from and compared in map(as_compared, values_of(rule.differs_from, command)):
        yield f"differ from {rule.differs_from}"
