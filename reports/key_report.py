"""The operator's key and signatures, written out."""

from collections.abc import Iterator

from ..gates.enrolled_key import SAMPLE_PASSPHRASE, KeyStanding, displacement
from ..gates.operator.keys import KeyRequest
from ..gates.verify import unaccepted_rows
from ..ledgers.facts import Facts
from ..ledgers.signatures import Signatures
from ..models.text import counted, quoted
from .lines import Line, Tone, labelled, line_of
from .operator_log import OperatorAction, summary_of

_STATE_TONES: dict[str, Tone] = {"signed": "good", "invalid": "bad", "unchecked": "warn"}
_MOST_NAMED = 3


def key_alerts(facts: Facts, standing: KeyStanding) -> Iterator[Line]:
    """What the operator must not miss: a key that may not be theirs, and ignored decisions."""
    signatures = facts.signatures
    if standing.displaced:
        yield labelled(
            "NOT YOUR KEY: ", "{}. {}".format(*displacement(signatures, standing)), "bad"
        )
    elif signatures.key and not (standing.is_known or standing.is_sample):
        advice = (
            f"{signatures.key.fingerprint} is enrolled, and you have never used it on this "
            "machine. If it is yours, say so with `retro operator key FILE`."
        )
        yield labelled("Unknown key: ", advice, "bad")
    elif not signatures.enrolments and (unsigned := signatures.in_effect()):
        advice = "Until `retro operator key` enrols a key, more could be slipped in among them."
        yield labelled(f"{counted(len(unsigned), 'unsigned decision')}: ", advice, "warn")
    invalid = [entry for entry in unaccepted_rows(facts) if not entry.is_unchecked]
    for row, cause in invalid[-_MOST_NAMED:]:
        yield labelled("Invalid, so ignored: ", f"{summary_of(row)} ({cause})", "bad")
    if more := len(invalid[:-_MOST_NAMED]):
        yield line_of(f"…and {more} more. `retro operator log` lists them.", "bad")


def key_line(signatures: Signatures, standing: KeyStanding) -> Line:
    """Which key is enrolled, and since when."""
    if signatures.is_unchecked:
        return line_of("The key cannot be checked without ssh-keygen.", "warn")
    if not signatures.enrolments:
        return line_of("No key is enrolled yet.", "muted")
    if standing.is_sample:
        return labelled("Key: ", "the demo's own, with which anybody can sign")
    row = signatures.enrolments[-1]
    line = labelled("Key: ", f"{row.fingerprint}, enrolled {row.when}")
    if row.replaces_a_lost_key:
        return [*line, (f", in place of a lost one: {quoted(row.reason)}", "warn")]
    return line


def log_line(action: OperatorAction) -> Line:
    cause = f"  (ignored: {action.ignored.cause})" if action.ignored else ""
    tone = _STATE_TONES.get(action.state, "muted")
    return [(f"{action.state:<10}", tone), (str(action), ""), (cause, tone)]


def request_lines(request: KeyRequest) -> Iterator[Line]:
    """What a person is told before they type a passphrase."""
    if request.is_sample:
        yield labelled("The demo has a key of its own. Its passphrase is: ", SAMPLE_PASSPHRASE)
    elif request.public is None:
        yield line_of(f"This makes your signing key, {request.file}.")
        yield line_of("Choose a passphrase, and never give it to the agent.")
    else:
        yield line_of(f"Your key is {request.file} ({request.public.fingerprint}).")
    if request.public and request.public.is_hardware:
        yield line_of("Give its passphrase or PIN if it has one, and touch it when it blinks.")
    if request.keeps:
        yield line_of("Enrolling it keeps these decisions in effect, and no others:")
        yield from (line_of(f"  {row.when}  {summary_of(row)}") for row in request.keeps)
    elif request.replaces:
        yield line_of("No decision that was signed with the key that it replaces stays in effect.")
