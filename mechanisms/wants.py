"""Telling a case that is wrong from one that wants what the sandbox withholds."""

import os
import re
from collections.abc import Collection, Iterable

_CONNECTION = re.compile(
    r"ECONNREFUSED|ENETUNREACH|EHOSTUNREACH|EAI_AGAIN|ENOTFOUND|ConnectionRefused|UnknownHost"
    r"|(?i:connection refused|network is unreachable|fetch failed|no such host|dial (?:tcp|udp)"
    r"|failure in name resolution|name or service not known|failed to lookup address"
    r"|(?:could not|couldn't|can't|cannot|failed to|unable to) (?:connect|resolve host))"
)
# The sandbox mounts a few files read-only, and an older kernel's overlay refuses some writes.
_REFUSED_WRITE = re.compile(
    r"EROFS|EXDEV|EOVERFLOW|Read-only file system|cross-device link|Value too large for defined"
)
_NAME = r"([A-Z][A-Z0-9_]{2,})\b"
# As in process.env.NAME, os.environ["NAME"], ENV.fetch("NAME"), env::var("NAME") and $NAME.
_LOOK_UP = r"(?i:\b(?:get|lookup)?env(?:iron)?\W{1,3}(?:(?:get|fetch|var)\W+)?)|\$\{?"
_READ = re.compile(rf"""(?:{_LOOK_UP}){_NAME}(?!['"\]]*\s*=[^=])""")
_MISSING_KEY = re.compile(rf"(?:KeyError|key not found): \W{_NAME}")
_SAID_TO_BE_MISSING = (
    re.compile(rf"(?i:environment variable|env var)\W+{_NAME}"),
    re.compile(rf"\b{_NAME}\W* (?:(?:is |parameter )?not set|must be set|unbound variable)"),
)
_SHELLS_OWN = {"PWD", "OLDPWD", "SHLVL", "TMPDIR"}


def want_shown_by(failure: str, code: str, given: Collection[str]) -> str:
    """What a failure shows the case to want, if anything. `code` is the case's own."""
    # A runner quotes the test, which may well name the very error that it expects.
    if any(sign not in code for sign in _CONNECTION.findall(failure)):
        return "a connection"
    if any(sign not in code for sign in _REFUSED_WRITE.findall(failure)):
        return "a write that the sandbox refuses"
    read = set(_READ.findall(f"{code}\n{failure}"))
    missing = read.intersection(_MISSING_KEY.findall(failure))
    for pattern in _SAID_TO_BE_MISSING:
        missing.update(found[1] for found in pattern.finditer(failure) if found[0] not in code)
    return variables_in_words(withheld(read, given) | missing.difference(given))


def withheld(names: Iterable[str], given: Collection[str]) -> set[str]:
    """Those of the variables that are set here, and not in the sandbox."""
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
