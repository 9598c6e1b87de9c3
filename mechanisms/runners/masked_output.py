"""Masking what a test prints. A failed assertion shows a value with no name beside it."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ...ledgers.secrets import MASK, TOKEN_SHAPES, masked_value

_ENV_FILE = re.compile(r"(?!.*(?:example|sample|template|dist))(?:\.env.*|.*\.env|\.dev\.vars)")
_SETTING = re.compile(r"""^\W*(?:export +)?(\w+) *[=:] *(?:"(.*?)"|'(.*?)'|(\S+))""", re.MULTILINE)
_SHORTEST = 6  # of a secret, and of a piece of one. Less would be found in ordinary words.


def masked_output(text: str, folders: Iterable[Path]) -> str:
    """Mask the secrets that this process's variables and the folders' env files hold."""
    hidden: set[int] = set()
    for secret in _known_secrets(folders):
        # A runner cuts a long value short, or shows only the part that differs.
        size = max(_SHORTEST, min(len(secret) // 2, 8))
        for piece in {secret[start : start + size] for start in range(len(secret) - size + 1)}:
            for found in re.finditer(re.escape(piece), text):
                hidden.update(range(*found.span()))
    shown = (
        character if at not in hidden else "" if at - 1 in hidden else MASK
        for at, character in enumerate(text)
    )
    return TOKEN_SHAPES.masked("".join(shown))


def _known_secrets(folders: Iterable[Path]) -> set[str]:
    own = [(name, value) for name, value in os.environ.items() if not value.startswith("/")]
    from_files = [setting for folder in folders for setting in _settings_in(folder)]
    secrets = {value for name, value in (*own, *from_files) if masked_value(name, value) == MASK}
    # Whatever its name, this is no word, number or address.
    secrets.update(
        value
        for _, value in from_files
        if re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[\w+=-]{12,}", value)
    )
    for _, value in (*own, *from_files):
        secrets.update(re.findall(r"://[^\s/:@]*:([^\s@]+)@", value))
    return secrets


def _settings_in(folder: Path) -> Iterator[tuple[str, str]]:
    for file in folder.glob("*"):
        with suppress(OSError):
            if _ENV_FILE.fullmatch(file.name) and file.is_file():
                for name, *forms in _SETTING.findall(file.read_text("utf-8", "replace")):
                    yield name, "".join(forms)
