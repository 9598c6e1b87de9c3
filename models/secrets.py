"""Masking what looks like a secret, before it goes into a ledger that gets committed."""

import re
from collections.abc import Sequence

MASK = "***"

_SECRET_NAME = re.compile(
    r"(?:^|[-_.]|(?<=[a-z])(?=[A-Z]))(?i:(?<!sort.)(?<!group.)(?<!cache.)key|pass|pwd|pat|auth|sig)$"
    r"|(?i:token|secret|passw(?:or)?d|passphrase|credentials?|authorization|apikey|cookie|signature|bearer)$"
)
_VALUE = r"""(?P<value>"[^"]*+"|'[^']*+'|(?i:bearer |basic |token )?[^\s"'&,;}]++)"""
_NAMED = re.compile(
    rf"""(?<![\w.-])(?P<name>[\w.-]++)(?=(?P<joint>["']?\s*+[=:]\s*+|\s++){_VALUE})"""
)
_SHAPES = re.compile(
    r"(?<=://)[^\s/]+(?=@)"  # credentials in a URL
    r"|(?<=hooks\.slack\.com/services/)\S+|(?<=/api/webhooks/)\S+|(?<=\.telegram\.org/bot)[^\s/]+"
    r"|(?<=[Bb]earer )[^\s\"']{8,}"
    r"|\b(?:sk|pk|rk)[-_][\w-]{16,}|\b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|AIza)[\w-]{16,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\beyJ[\w-]{8,}\.[\w-]+\.[\w-]*"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*)"
    r"|(?<![\w+/])(?=[\w+]{0,200}[a-z])(?=[\w+]{0,200}[A-Z])(?=[\w+]{0,200}\d)[A-Za-z0-9+]{32,}+=*"
)
_LOGIN = re.compile(
    r"((?:^|\s)(?:-u|--user)[= ]?[^\s:]++:)\S+|(\b(?:mysql|mariadb|sshpass)\b.* -p ?)\S+"
)


def is_secret_name(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def masked(text: str) -> str:
    for found in reversed(list(_NAMED.finditer(text))):
        is_a_pair = found["joint"].strip() or found["name"].startswith("-")
        if is_a_pair and is_secret_name(found["name"]) and not _is_public(found["value"]):
            text = text[: found.start("value")] + MASK + text[found.end("value") :]
    return _SHAPES.sub(MASK, _LOGIN.sub(lambda login: (login[1] or login[2]) + MASK, text))


def masked_value(name: str, value: str) -> str:
    return MASK if is_secret_name(name) and not _is_public(value) else masked(value)


def masked_command(command: Sequence[str]) -> list[str]:
    words: list[str] = []
    for before, word in zip(("", *command), command, strict=False):
        name, joint, value = word.partition("=")
        if before.startswith("-") and "=" not in before and masked_value(before, word) == MASK:
            words.append(MASK)
        elif joint and re.fullmatch(r"[\w.-]+", name) and masked_value(name, value) == MASK:
            words.append(f"{name}={MASK}")
        else:
            # With its program and the word before it, `-u name:password` can be told.
            lead = f"{command[0]} {before} " if words else ""
            in_context = masked(lead + word)
            words.append(
                in_context.removeprefix(lead) if in_context.startswith(lead) else masked(word)
            )
    return words


def _is_public(value: str) -> bool:
    """The name of a variable, or the next option."""
    return (
        re.fullmatch(r"""["']?\$\{?[A-Z_][A-Z0-9_]*\}?["']?|--[a-z][\w-]*(=.*)?|""", value)
        is not None
    )
