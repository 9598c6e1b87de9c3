"""Ids, signatures and digests are hashes of what is stored, so that may not change by a byte.

The release that wrote format 3 made the expected values. Never edit them.
"""

import hashlib
import json

import pytest

from retrogate.documents.typed_reader import read_leniently, read_stored
from retrogate.ledgers.ledger import LEDGERS, WEEKS
from retrogate.ledgers.rows import row_id, signed_part
from retrogate.ledgers.workspace import Workspace
from retrogate.models.measures import Measure
from retrogate.models.policy import Policy
from retrogate.models.protocol import ProtocolRule

from support import REPOSITORY

FIXTURES = REPOSITORY / "tests/fixtures"
PINNED = json.loads((FIXTURES / "stored-bytes.json").read_bytes())
LEDGER_NAMED = {ledger.file: ledger for ledger in LEDGERS}


def keys_in(value):
    if isinstance(value, dict):
        return set(value) | keys_in(list(value.values()))
    if isinstance(value, list):
        return set().union(*map(keys_in, value))
    return set()


KEYS_OF_FORMAT_3 = keys_in(PINNED)


def without_later_keys(value):
    if isinstance(value, dict):
        return {key: without_later_keys(value[key]) for key in value if key in KEYS_OF_FORMAT_3}
    if isinstance(value, list):
        return list(map(without_later_keys, value))
    return value


def content_of(row):
    """A new row of format 4 leaves out a `floors` or an `expect` that is empty."""

    def without_empty(pairs):
        return {key: value for key, value in pairs if key not in ("floors", "expect") or value}

    content = {key: row[key] for key in row if key not in ("id", "signature")}
    return json.loads(json.dumps(content), object_pairs_hook=without_empty)


def spelt(value):
    """As text, in which 2 is not 2.0."""
    return json.dumps(value, sort_keys=True, indent=1)


def sha256(data):
    return hashlib.sha256(data).hexdigest()


@pytest.mark.parametrize("pinned", PINNED["rows"], ids=lambda pinned: pinned["name"])
def test_a_row_is_stored_signed_and_named_as_it_was(tmp_path, pinned):
    ledger = LEDGER_NAMED[pinned["ledger"]]
    row = ledger.row_in(json.dumps(pinned["given"]).encode())
    body = row.body if ledger is WEEKS else None
    stored = without_later_keys(ledger.stamp(Workspace(tmp_path), row, body).data) | {"v": 3}
    assert spelt(content_of(stored)) == spelt(content_of(pinned["stored"]))
    assert sha256(signed_part(pinned["stored"])) == pinned["stored"]["signature"]
    assert row_id(pinned["stored"]) == pinned["stored"]["id"]


@pytest.mark.parametrize("pinned", PINNED["released"], ids=lambda pinned: pinned["ledger"])
def test_released_rows_keep_their_ids_and_signed_bytes(pinned):
    lines = (FIXTURES / pinned["name"] / ".retro/ledgers" / pinned["ledger"]).read_bytes()
    rows = [LEDGER_NAMED[pinned["ledger"]].row_in(line) for line in lines.splitlines()]
    assert [row.id for row in rows] == pinned["ids"]
    assert [row_id(row.data) for row in rows] == pinned["ids"]
    assert [sha256(signed_part(row.data)) for row in rows] == pinned["signed"]


@pytest.mark.parametrize("pinned", PINNED["rules"])
def test_a_rule_keeps_its_digest(pinned):
    rule, _ = read_leniently(ProtocolRule, pinned["given"])
    assert spelt(rule.to_json()) == spelt(pinned["stored"])
    assert rule.digest == pinned["digest"]
    assert read_stored(ProtocolRule, pinned["stored"]).digest == pinned["digest"]


@pytest.mark.parametrize("pinned", PINNED["measures"])
def test_a_measures_definition_is_stored_as_it_was(pinned):
    measure, _ = read_leniently(Measure, pinned["given"])
    assert spelt(measure.to_json()) == spelt(pinned["stored"])
    assert read_stored(Measure, pinned["stored"]) == measure


@pytest.mark.parametrize("pinned", PINNED["policies"])
def test_a_baseline_holds_the_policy_as_it_did(pinned):
    policy, _ = read_leniently(Policy, pinned["given"])
    assert spelt(without_later_keys(policy.in_full())) == spelt(pinned["stored"])
    assert read_stored(Policy, pinned["stored"]).in_full() == policy.in_full()
