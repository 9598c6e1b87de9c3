"""Telling a case that is wrong from one that wants what the sandbox withholds.

A missing connection is read from the failure. For variables, the case runs once more, sealed, with
made-up values for those of this process that the project's code names.
"""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from ...host.throwaway import Throwaway
from ..reading.code.outline import TestCase, words_in
from ..runners.file_run import PORT_IN_USE, FileRun

_CONNECTION = re.compile(
    r"ECONNREFUSED|ENETUNREACH|EHOSTUNREACH|EAI_AGAIN|ENOTFOUND|ConnectionRefused|UnknownHost"
    r"|FailedToOpenSocket"  # Bun, when a connection fails at once, as each does under Landlock
    r"|(?i:connection refused|network is unreachable|fetch failed|no such host|dial (?:tcp|udp)"
    r"|failure in name resolution|name or service not known|failed to lookup address"
    r"|(?:could not|couldn't|can't|cannot|failed to|unable to) (?:connect|resolve host))"
)
# The system's words, and not a program's own "permission denied".
_DENIED = re.compile(
    r"EACCES|EPERM|\[Errno 13?\]|os error 13?\)|\(Permission denied\)|AccessDeniedException"
    r"|[Oo]peration not permitted|(?:/\S*|cannot \w+ .*|socket): [Pp]ermission denied"
)
# The sandbox mounts a few files read-only, and an older kernel's overlay refuses some writes.
_REFUSED_WRITE = re.compile(
    r"EROFS|EXDEV|EOVERFLOW|[Rr]ead-only file system|cross-device link|Value too large for defined"
)
_NO_SPACE = re.compile(r"ENOSPC|[Nn]o space left on device")
# These come of a back end's own rules, so they are the same wherever that back end runs.
A_WRITE, A_FILE = "a write that the sandbox refuses", "a file that the sandbox closes"
_NAME = r"([A-Z][A-Z0-9_]{2,})\b"
# As in process.env.NAME, os.environ["NAME"], ENV.fetch("NAME"), env::var("NAME") and $NAME.
_LOOK_UP = r"(?i:\b(?:get|lookup)?env(?:iron)?\W{1,3}(?:(?:get|fetch|var)\W+)?)|\$\{?"
_READ = re.compile(rf"""(?:{_LOOK_UP}){_NAME}(?!['"\]]*\s*=[^=])""")
_MISSING_KEY = re.compile(rf"(?:KeyError|key not found): \W{_NAME}")
_SAID_TO_BE_MISSING = (
    re.compile(rf"(?i:environment variable|env var)\W+{_NAME}"),
    re.compile(rf"\b{_NAME}\W* (?:(?:is |parameter )?not set|must be set|unbound variable)"),
)
_SHORTEST_TELLING_VALUE = 4  # a shorter one would be found in any output
_SHELLS_OWN = {"PWD", "OLDPWD", "SHLVL", "TMPDIR"}


def hindrance(run: FileRun, cases: Sequence[TestCase], place: Throwaway) -> str:
    """What the cases lacked only in this machine's sandbox. Such a failure says nothing of them."""
    if place.sandbox is None:
        return ""
    failure = run.failure_of(cases)
    lacks_a_socket = _shows(_DENIED, failure, cases) or _shows(_CONNECTION, failure, cases)
    if lacks_a_socket and not place.sandbox.allows_own_servers:
        return "a socket, which a sandbox around Retrogate forbids"
    if not place.has_own_ports and _shows(PORT_IN_USE, failure, cases):
        return "a port that is in use on this machine"
    if _shows(_NO_SPACE, failure, cases):
        return "scratch space"
    if _shows(_REFUSED_WRITE, failure, cases):
        return A_WRITE
    if _shows(_DENIED, failure, cases) and not _wants_a_connection(failure, cases):
        return A_FILE
    return ""


def want_shown_by(run: FileRun, cases: Sequence[TestCase], given: Collection[str]) -> str:
    """What the cases lacked that no sandbox gives, if anything. `given` are the run's variables."""
    failure, code = run.failure_of(cases), code_of(cases)
    if _wants_a_connection(failure, cases):
        return "a connection"
    read = set(_READ.findall(f"{code}\n{failure}"))
    missing = read.intersection(_MISSING_KEY.findall(failure))
    for pattern in _SAID_TO_BE_MISSING:
        missing.update(found[1] for found in pattern.finditer(failure) if found[0] not in code)
    return variables_in_words(missing.difference(given))


def variable_wanted(
    run: FileRun, again: FileRun, cases: Sequence[TestCase], stand_ins: Mapping[str, str]
) -> str:
    """The variable that the cases lacked, if they got further `again`, with made-up values.

    They did if they then passed, reached for more, or stumbled over one of those values.
    """
    first, second = run.failure_of(cases), again.failure_of(cases)
    telling = (value for value in stand_ins.values() if len(value) >= _SHORTEST_TELLING_VALUE)
    has_stumbled = any(value in second and value not in first for value in telling)
    if again.outcome(cases) == "passed" or has_stumbled or want_shown_by(again, cases, os.environ):
        return variables_in_words(stand_ins.keys() & words_in(first) or stand_ins)
    return ""


def _wants_a_connection(failure: str, cases: Sequence[TestCase]) -> bool:
    """Seatbelt denies a connection in the words in which it denies a file."""
    is_denied = _shows(_DENIED, failure, cases) and re.search(r"\bconnect(?:\(| EPERM)", failure)
    return bool(is_denied) or _shows(_CONNECTION, failure, cases)


def _shows(signs: re.Pattern[str], failure: str, cases: Sequence[TestCase]) -> bool:
    """A runner quotes the test, which may well name the very error that it expects."""
    code = code_of(cases)
    return any(sign not in code for sign in signs.findall(failure))


def code_of(cases: Sequence[TestCase]) -> str:
    return "\n\n".join(case.text for case in cases)


def withheld(names: Iterable[str], given: Collection[str]) -> set[str]:
    """The named variables that this process has and the sandbox was not given."""
    return {name for name in names if name in os.environ and name not in given} - _SHELLS_OWN


def variables_in_words(names: Collection[str]) -> str:
    if not names:
        return ""
    return f"the variable {' or '.join(sorted(names)[:3])}"


def stand_in(value: str) -> str:
    """A value of the same form that gives nothing away. A URL keeps its scheme."""
    scheme = re.match(r"(?:[a-z+]+://)?", value)
    start = scheme.end() if scheme else 0
    return value[:start] + re.sub(r"[^\W\d]", "x", re.sub(r"\d", "1", value[start:]))
