"""The project's code as it may be shown or stored. Every excerpt passes through here."""

from ...ledgers.secrets import TOKEN_SHAPES
from .languages import is_code, is_shell


def masked_code(file: str, text: str) -> str:
    """Part or all of a file without its secrets, line for line."""
    return TOKEN_SHAPES.masked(text, is_program=is_code(file, b"") and not is_shell(file, b""))
