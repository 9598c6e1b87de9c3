"""The conditions of a trial, all checked and all reported."""

from collections.abc import Iterator
from datetime import timedelta

from ...host.sandbox import HOW_TO_GET_ONE, why_no_sandbox
from ...mechanisms.languages import may_be_code
from ...models.errors import Refused
from ...models.facts import Facts
from ...models.leverage import HARMLESS_OUTPUTS, Item
from ...models.schedule import Schedule, minutes_in
from ...models.text import quoted
from ..week.baseline import raise_limits
from .desk import Desk
from .files import file_hashes, fingerprints, named_files


def start_trial(desk: Desk, item: Item) -> None:
    """The operator's trial runs unconfined; anyone else's, in the sandbox."""
    require_trial_conditions(desk, item)
    root, facts, command = desk.workspace.root, desk.facts, item.terms.command
    raise_limits(desk.workspace, facts, desk.via)
    desk.schedule(
        item,
        "trial",
        terms=item.terms,
        unconfined=desk.actor == "operator",
        files=file_hashes(root, command),
        evaluatorFiles=file_hashes(
            root, facts.limits.leverage.evaluators.get(item.terms.evaluator, ())
        ),
        fingerprint=fingerprints(root, command)[0],
    )


def require_trial_conditions(desk: Desk, item: Item) -> None:
    checks = (_is_ready, _is_harmless, _keeps_the_hours, _is_evaluated, _has_not_failed, _has_room)
    if failures := [failure for check in checks for failure in check(desk, item)]:
        raise Refused(
            "\n".join([f"{item.name} cannot go on trial:", *(f"- {one}." for one in failures)])
        )


def schedule_failures(facts: Facts, item: Item) -> Iterator[str]:
    if not item.terms.command:
        yield "it has no command"
    try:
        starts = Schedule.parse(item.terms.schedule).starts()
    except ValueError:
        yield "it has no schedule"
        return
    protected = minutes_in(facts.limits.leverage.protected_hours)
    if span := next((protected[start] for start in starts if start in protected), None):
        yield f'its schedule "{item.terms.schedule}" falls in the protected hours {span}'


def _is_ready(desk: Desk, item: Item) -> Iterator[str]:
    if item.is_running:
        yield f"it is already {item.status}"
    for loosening in desk.facts.limit_loosenings:
        yield f"{loosening.message}, and the operator has not run `retro policy accept`"


def _is_harmless(desk: Desk, item: Item) -> Iterator[str]:
    allowed = ", ".join(HARMLESS_OUTPUTS)
    if not item.terms.outputs:
        yield f"it declares no outputs; a trial's are among {allowed}"
    if acting := [output for output in item.terms.outputs if output not in HARMLESS_OUTPUTS]:
        yield f"its outputs include {', '.join(acting)}; a trial's are only {allowed}"
    if desk.actor != "operator" and (cause := why_no_sandbox()):
        yield (
            f"there is no sandbox: {cause}. {HOW_TO_GET_ONE}, or have the operator use --unconfined"
        )


def _keeps_the_hours(desk: Desk, item: Item) -> Iterator[str]:
    if desk.facts.board.paused_since:
        yield "routines are paused, and only the operator resumes them"
    yield from schedule_failures(desk.facts, item)


def _is_evaluated(desk: Desk, item: Item) -> Iterator[str]:
    name, evaluators = item.terms.evaluator, desk.facts.limits.leverage.evaluators
    known = ", ".join(("operator", *evaluators))
    if not name:
        yield f"it has no evaluator; choose one of: {known}"
    elif name != "operator" and not evaluators.get(name):
        yield f"its evaluator {quoted(name)} is not in the policy; choose one of: {known}"
    elif name != "operator":
        own, judging = (
            named_files(desk.workspace.root, one) for one in (item.terms.command, evaluators[name])
        )
        if evaluators[name] == item.terms.command or any(
            map(may_be_code, own.keys() & judging.keys())
        ):
            yield "its evaluator runs the routine's own code, and a routine's own word is not value"


def _has_not_failed(desk: Desk, item: Item) -> Iterator[str]:
    facts = desk.facts
    same = fingerprints(desk.workspace.root, item.terms.command)
    grace = timedelta(days=facts.limits.leverage.trial_grace_days)
    time_had = max(facts.board.time_without_value(one, facts.now) for one in same)
    if desk.actor != "operator" and (
        facts.board.evicted.intersection(same) or (time_had and time_had >= grace)
    ):
        yield (
            "this command was evicted or ran out of time before, "
            "and neither it nor its code has changed"
        )


def _has_room(desk: Desk, item: Item) -> Iterator[str]:
    running = [one.name for one in desk.facts.board.having("trial") if one is not item]
    if len(running) >= (most := desk.facts.limits.leverage.max_trials):
        yield f"at most {most} trials run at once, and these do: {', '.join(running) or 'none'}"
