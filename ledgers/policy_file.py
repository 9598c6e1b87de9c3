"""Reading policy.yaml, and writing it out in full."""

import json
import re
from functools import lru_cache

from ..documents.tree import Document
from ..documents.typed_reader import read_leniently
from ..documents.yaml_reader import describe_errors, read_document
from ..documents.yaml_writer import scalar
from ..host.files import read_if_present
from ..models.errors import RetroError
from ..models.policy import Policy
from .workspace import Workspace


def load_policy(workspace: Workspace) -> Policy:
    return read_policy(workspace)[0]


def read_policy(workspace: Workspace) -> tuple[Policy, Document]:
    """The policy in force. Raises with every complaint, since no week can be judged without it."""
    return _parse_policy(
        workspace.name_of(workspace.policy), read_if_present(workspace.policy) or b""
    )


@lru_cache(maxsize=1)  # an open UI asks every second
def _parse_policy(name: str, data: bytes) -> tuple[Policy, Document]:
    document = read_document(name, data, is_settings=True)
    policy, field_errors = read_leniently(Policy, document.root and document.root.plain())
    if complaints := describe_errors(document, field_errors):
        raise RetroError(complaints)
    return policy, document


def policy_text(policy: Policy) -> str:
    requirements, leverage = policy.requirements, policy.leverage
    media = (
        f"  {scalar(name)}:\n    label: {scalar(label)}"
        for name, label in requirements.labels.items()
    )
    floors = (
        f"  {name}:\n    min: {floor.min}\n    why: {scalar(floor.why)}"
        for name, floor in requirements.floors.items()
    )
    command = f"testCommand: {_inline_list(policy.test_command)}"
    lines = (
        "# yaml-language-server: $schema=schemas/policy.json",
        "# Retrogate's rules for this project. Every key is optional.",
        "",
        "# Weeks begin on Monday at 00:00 in this zone.",
        f"timezone: {policy.timezone}",
        "",
        "# One to nine media, in the order of the panes. A medium may carry its own `floors:`.",
        "media:",
        *media,
        "",
        "# keep, problem and newTry count items in each medium; the others count characters.",
        "# A finding quotes the `why`.",
        "floors:",
        *floors,
        "",
        "# The language of each medium's summary. Its key in a draft is summaryJa in any language.",
        f"summaryLanguage: {scalar(policy.summary_language)}",
        "",
        "# Where the tests are: folders, or globs as in .gitignore. Only these can be cited.",
        f"testRoots: {_inline_list(policy.test_roots)}",
        "",
        "# How to run one test file. Recording a week runs each new case with it.",
        command if policy.test_command else '# testCommand: [node, --test, "{path}"]',
        "",
        "# Other commands for the tests that fit a glob, if Retrogate chooses the wrong runner.",
        '# testCommands: {"e2e/**": [npx, playwright, test, "{path}"]}',
        "",
        "# Tests run sealed. What those of today's code may use, if they fail without it.",
        "# testsMayUse: {network: true, env: [DATABASE_URL]}",
        "",
        "# Work done this many days after a week ends still belongs to its review.",
        f"graceDays: {policy.grace_days}",
        "",
        "# The longest that the agent's hook waits for tests at the end of a turn.",
        f"turnSeconds: {policy.turn_seconds}",
        "",
        "# Limits on automations.",
        "leverage:",
        f"  maintenanceCapMinutes: {leverage.maintenance_cap_minutes}",
        f"  maxTrials: {leverage.max_trials}",
        f"  trialGraceDays: {leverage.trial_grace_days}",
        f"  trialSeconds: {leverage.trial_seconds}",
        f'  protectedHours: {_inline_list(leverage.protected_hours)}  # such as ["22:00-07:00"]',
        f"  evaluators: {json.dumps(leverage.evaluators)}  # name: [command], "
        "which exits 0 for value",
        f"  scheduler: {leverage.scheduler}  # systemd, launchd or cron",
    )
    return "\n".join(lines) + "\n"


def _inline_list(words: list[str]) -> str:
    return f"[{', '.join(map(_quote_if_needed, words))}]"


def _quote_if_needed(word: str) -> str:
    return word if re.fullmatch(r"-*[a-z][\w/.-]*", word) else json.dumps(word)
