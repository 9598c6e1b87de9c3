"""How a policy or protocol differs from the accepted one in ways not plainly tighter."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..documents.typed_reader import read_stored
from ..models.json_values import Json, mapping, sequence
from ..models.leverage import minutes_in
from ..models.paths import TreePath, is_under
from ..models.policy import LeverageLimits, Policy
from ..models.protocol import ProtocolRule, number_in
from .decisions import LeverageBaseline, PolicyRow, StoredProtocol

DEFINITION = "definition"  # in a stored rule: its measure, as it was defined then

_CEILINGS = ("maintenanceCapMinutes", "maxTrials", "trialGraceDays", "trialSeconds")
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_WORDING = ("title", "description", "$comment", "examples")
# With one of these in a schema, a further property lets more through.
_CLOSING = ("additionalProperties", "unevaluatedProperties")


class Loosening(NamedTuple):
    path: TreePath  # in policy.yaml
    message: str
    is_floor: bool = False
    file: str = ""  # with its line, for a rule of the protocol
    line: int = 1


def loosenings(accepted: Policy, policy: Policy) -> list[Loosening]:
    return [*_lowered_floors(accepted, policy), *_loosened_settings(accepted, policy)]


def is_looser_baseline(row: PolicyRow, earlier: PolicyRow) -> bool:
    """Whether a row's policy or protocol loosens anything that an earlier row's holds."""
    if isinstance(row, LeverageBaseline):
        return any(limit_loosenings(earlier.policy, row.policy))
    if loosenings(earlier.policy, row.policy):
        return True
    if earlier.protocol is None or earlier.protocol == row.protocol:
        return False
    return any(rule_loosenings(earlier.protocol, row.protocol or StoredProtocol()))


def _lowered_floors(accepted: Policy, policy: Policy) -> Iterator[Loosening]:
    old, new = accepted.requirements, policy.requirements
    for name in old.floors:
        was, now = general = old.floor(name).min, new.floor(name).min
        if now < was:
            message = f"the {name} floor fell from {was} to {now}"
            yield Loosening(("floors", name), message, is_floor=True)
        for medium in (medium for medium in old.labels if medium in new.labels):
            was, now = old.floor(name, medium).min, new.floor(name, medium).min
            if now < was and (was, now) != general:
                message = f"{medium}'s {name} floor fell from {was} to {now}"
                yield Loosening(("media", medium, "floors", name), message, is_floor=True)


def _loosened_settings(accepted: Policy, policy: Policy) -> Iterator[Loosening]:
    for medium in accepted.media:
        if medium not in policy.media:
            yield Loosening(("media",), f"the medium {medium} was dropped")
    for root in policy.test_roots:
        if root[0] != "!" and not any(is_under(root, old) for old in accepted.test_roots):
            yield Loosening(("testRoots",), f"the test roots now take in {root}")
    for root in accepted.test_roots:
        if root[0] == "!" and root not in policy.test_roots:
            yield Loosening(("testRoots",), f"the test roots no longer leave out {root[1:]}")
    if policy.grace_days > accepted.grace_days:
        yield Loosening(
            ("graceDays",), f"graceDays rose from {accepted.grace_days} to {policy.grace_days}"
        )
    if policy.turn_seconds < accepted.turn_seconds:
        message = f"turnSeconds fell from {accepted.turn_seconds} to {policy.turn_seconds}"
        yield Loosening(("turnSeconds",), message)
    yield from _changed_zone(accepted, policy)
    yield from _changed_test_commands(accepted, policy)
    if policy.tests_may_use.network and not accepted.tests_may_use.network:
        yield Loosening(("testsMayUse", "network"), "tests may now use the network")
    if policy.tests_may_use.unsealed and not accepted.tests_may_use.unsealed:
        yield Loosening(("testsMayUse", "unsealed"), "tests may now run with no sandbox")
    for name in policy.tests_may_use.env:
        if name not in accepted.tests_may_use.env:
            yield Loosening(("testsMayUse", "env"), f"tests may now use the variable {name}")


def _changed_test_commands(accepted: Policy, policy: Policy) -> Iterator[Loosening]:
    def change(old: Sequence[str], new: Sequence[str]) -> str:
        return f"changed from `{' '.join(old) or 'none'}` to `{' '.join(new) or 'none'}`"

    if policy.test_command != accepted.test_command:
        message = f"the test command {change(accepted.test_command, policy.test_command)}"
        yield Loosening(("testCommand",), message)
    old, new = accepted.test_commands, policy.test_commands
    for glob in old | new:
        if old.get(glob) != new.get(glob):
            message = f"the test command for {glob} {change(old.get(glob, ()), new.get(glob, ()))}"
            yield Loosening(("testCommands", glob), message)


def _changed_zone(accepted: Policy, policy: Policy) -> Iterator[Loosening]:
    if policy.timezone != accepted.timezone:
        yield Loosening(
            ("timezone",), f"the time zone changed from {accepted.timezone} to {policy.timezone}"
        )


def limit_loosenings(accepted: Policy, policy: Policy) -> Iterator[Loosening]:
    """How the limits on automations were loosened. They bind from the first trial on."""
    old, new = accepted.leverage.to_json(), policy.leverage.to_json()
    for name in _CEILINGS:
        if new[name] > old[name]:
            yield Loosening(("leverage", name), f"{name} rose from {old[name]} to {new[name]}")
    if minutes_in(old["protectedHours"]).keys() - minutes_in(new["protectedHours"]).keys():
        yield Loosening(
            ("leverage", "protectedHours"),
            f"the protected hours no longer cover {', '.join(old['protectedHours'])}",
        )
    for name, command in new["evaluators"].items():
        if old["evaluators"].get(name) != command:
            yield Loosening(
                ("leverage", "evaluators", name),
                f"the evaluator {name} is now `{' '.join(command)}`",
            )
    yield from _changed_zone(accepted, policy)


def within_limits(accepted: Policy, policy: Policy) -> Policy:
    """The policy with every loosening of those limits undone, and every tightening kept."""
    old, new = accepted.leverage.to_json(), policy.leverage.to_json()
    new |= {name: min(old[name], new[name]) for name in _CEILINGS}
    new["protectedHours"] = list(dict.fromkeys(old["protectedHours"] + new["protectedHours"]))
    new["evaluators"] = {
        name: command for name, command in old["evaluators"].items() if name in new["evaluators"]
    }
    leverage = LeverageLimits.model_validate(new)
    return policy.with_changes(leverage=leverage, timezone=accepted.timezone)


# The protocol's rules.


def rule_loosenings(accepted: StoredProtocol, protocol: StoredProtocol) -> Iterator[Loosening]:
    """Each accepted rule that demands less, and each measure that no longer counts as it did.

    Nothing shows whether a new definition is stricter, so any change of one needs the operator.
    """
    rules = [read_stored(ProtocolRule, stored) for stored in protocol.rules]
    before, after = definitions_in(accepted), definitions_in(protocol)
    for old in (read_stored(ProtocolRule, stored) for stored in accepted.rules):
        if change := _rule_loosening(old, rules):
            yield Loosening(("protocol", old.id), f"the protocol's rule {old.id} {change}")
        name = old.measure
        if name not in before or before[name] == after.get(name):
            continue
        others = [rule for rule in rules if rule.measure != name]
        if others != rules and _rule_loosening(old, others):  # it still rests on that measure
            changes = _redefinition(before[name], after.get(name, {}))
            message = f"the measure {name} of the protocol's rule {old.id} was redefined: {changes}"
            yield Loosening(("measures", name), message)


def definitions_in(protocol: StoredProtocol) -> dict[str, Json]:
    """The definition of each measure that a stored rule bounds, by the measure's name."""
    rules = (rule for rule in protocol.rules if DEFINITION in rule)
    return {str(rule.get("measure")): dict(mapping(rule[DEFINITION])) for rule in rules}


def _redefinition(before: Json, after: Json) -> str:
    keys = (key for key in before | after if before.get(key) != after.get(key))
    return ", ".join(_describe_change(key, before, after) for key in keys)


def _rule_loosening(old: ProtocolRule, rules: Sequence[ProtocolRule]) -> str | None:
    """What became of a rule, in words. It may take a new id, so long as it demands no less."""
    if any(not list(_weakened_keys(old, new)) for new in rules if _may_replace(old, new)):
        return None
    if (new := next((rule for rule in rules if rule.id == old.id), None)) is None:
        return "was removed"
    before, after = old.to_json(), new.to_json()
    keys = (key for key in _weakened_keys(old, new) if key != "schema")
    changes = (_describe_change(key, before, after) for key in keys)
    return f"was loosened: {', '.join(changes) or 'its schema no longer demands all that it did'}"


def _may_replace(old: ProtocolRule, new: ProtocolRule) -> bool:
    return old.is_enforced or new.id == old.id or new.prose == old.prose


def _describe_change(key: str, before: Json, after: Json) -> str:
    return f"{key} was {_describe_value(before.get(key))} and is {_describe_value(after.get(key))}"


def _describe_value(value: object) -> str:
    if value is None:
        return "not set"
    return ", ".join(map(str, sequence(value))) or str(value)


def _weakened_keys(old: ProtocolRule, new: ProtocolRule) -> Iterator[str]:
    if not old.is_enforced:
        return
    is_kept = {
        "program": _covers(new.program or "*", old.program or "*"),
        "when": _covers(new.when or "*", old.when or "*"),
        "edits": _takes_the_edits(new.edits or "", old.edits or ""),
        "refuses": set(old.refuses) <= set(new.refuses),
        "files": old.files is None or _takes_the_files(new.files or "", old.files),
        "schema": _is_as_strict(new.record_schema or {}, old.record_schema or {}),
        "equation": old.equation is None
        or _without_spaces(old.equation) == _without_spaces(new.equation or ""),
        "tolerance": old.equation is None or (new.tolerance or 0) <= (old.tolerance or 0),
    }
    if new.flag or not new.never:  # a command that is forbidden outright needs no other demand
        is_kept |= _kept_command_demands(old, new)
    yield from (key for key, holds in is_kept.items() if not holds)


def _kept_command_demands(old: ProtocolRule, new: ProtocolRule) -> dict[str, bool]:
    """For each key that constrains a command, whether the new rule demands as much by it."""
    allowed = [new.equals] if new.equals is not None else new.one_of
    return {
        "never": new.never or not old.never,
        "measure": old.measure in ("", new.measure),
        "flag": old.flag in new.flag_names if old.flag else not (old.never and new.flag),
        "aliases": set(old.aliases) <= set(new.flag_names),
        "equals": old.equals is None or _is_among([new.equals], [old.equals]),
        "min": old.min is None or _is_bounded(allowed or [new.min], Decimal(old.min), 1),
        "max": old.max is None or _is_bounded(allowed or [new.max], Decimal(old.max), -1),
        "oneOf": old.one_of is None or _is_among(allowed or [None], old.one_of),
        "differsFrom": old.differs_from in (None, new.differs_from),
        "sameAcrossRuns": new.same_across_runs or not old.same_across_runs,
        "requireFields": set(old.require_fields) <= set(new.require_fields),
    }


def _covers(new: str, old: str) -> bool:
    return new == old or ("?" not in new and fnmatchcase(old, new))


def _takes_the_files(new: str, old: str) -> bool:
    """Whether the new glob fits all that the old one did. Only `**` reaches into subfolders."""
    if "**" not in new:
        return new.count("/") == old.count("/") and "**" not in old and _covers(new, old)
    return _covers(new, old) or _covers(new.replace("**/", ""), old)


def _takes_the_edits(new: str, old: str) -> bool:
    if not (new and old):
        return new == old
    return is_under(old, new) or _takes_the_files(new, old)


def _without_spaces(equation: str) -> str:
    return "".join(equation.split())


def _is_among(values: Sequence[str | None], allowed: Sequence[str]) -> bool:
    numbers = {number_in(value) for value in allowed} - {None}
    return all(value in allowed or number_in(value) in numbers for value in values)


def _is_bounded(values: Sequence[str | None], bound: Decimal, sign: int) -> bool:
    numbers = [number_in(value) for value in values]
    return all(number is not None and sign * number >= sign * bound for number in numbers)


def _is_as_strict(new: object, old: object) -> bool:
    """Whether each keyword of the old schema is kept or tightened. Further ones only add."""
    after, before = mapping(new), mapping(old)
    if after is not new or before is not old:  # a schema may be true or false
        return new == old
    if any(key in before for key in _CLOSING):
        named = mapping(after.get("properties")).keys()
        if named - mapping(before.get("properties")).keys():
            return False
    return all(
        key in _WORDING or (key in after and _keyword_holds(key, after[key], value))
        for key, value in before.items()
    )


def _keyword_holds(key: str, new: object, old: object) -> bool:
    if isinstance(new, int | float) and isinstance(old, int | float):
        if key in _LOWER_BOUNDS:
            return new >= old
        if key in _UPPER_BOUNDS:
            return new <= old
    if key == "required":
        return all(name in sequence(new) for name in sequence(old))
    if key in ("enum", "type"):
        return all(value in (sequence(old) or [old]) for value in sequence(new) or [new])
    if key == "properties":
        schemas = mapping(new)
        return all(_is_as_strict(schemas.get(name), was) for name, was in mapping(old).items())
    return _is_as_strict(new, old) if key in ("items", "then", "else") else new == old
