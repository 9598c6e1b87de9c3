"""The outline of a file, parsed once for each content and then taken from a cache."""

import importlib
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from ...host.cache import Cache
from ...host.files import text_of
from ...host.trees import Files
from ..languages import LanguageEntry, language_of, suffix_of
from .outline import Case, Part, Program, digest, excerpt, joined_words

if TYPE_CHECKING:
    from .language import Language

MAX_PARSED_BYTES = 1_000_000


def language_named(entry: LanguageEntry) -> "Language":
    module, _, name = entry.name.partition(".")
    return getattr(importlib.import_module(f"..languages.{module}", __package__), name)


def cases_of(files: Files, path: str, cache: Cache) -> list[Case]:
    return [Case(*fields) for fields in _outline("cases", files, path, cache)]


def program_of(files: Files, path: str, cache: Cache) -> Program:
    parts, *rest = _outline("program", files, path, cache)
    return Program([Part(*fields) for fields in parts], *rest)


def _outline(view: str, files: Files, path: str, cache: Cache) -> Any:
    def parse() -> object:
        data = files.read(path) or b""
        entry = language_of(path, data) if len(data) <= MAX_PARSED_BYTES else None
        return (
            read_cases(entry, text_of(data))
            if view == "cases"
            else read_program(entry, text_of(data))
        )

    return cache.get(f"{view}-{files.blob_id(path)}{suffix_of(path)}", parse)


def read_cases(entry: LanguageEntry | None, text: str) -> list[Case]:
    """Code that cannot be parsed is one case, known by its content."""
    if entry:
        from .find_cases import cases_in

        language = language_named(entry)
        try:
            return cases_in(
                language, language.grammar.parse(language.prepare(text)), text.split("\n")
            )
        except RecursionError:
            pass
    stub = "" if text.strip() else "is empty"
    shown, words = excerpt(text.split("\n")), joined_words([text[:MAX_PARSED_BYTES]])
    return [Case((), 1, shown, _content_digest(text), words=words, stub=stub, is_parsed=False)]


@lru_cache(maxsize=256)  # commands hold short programs, as in `node -e`
def read_program(entry: LanguageEntry | None, text: str) -> Program:
    if entry:
        from .find_parts import program_in

        language = language_named(entry)
        try:
            return program_in(language, language.grammar.parse(text), text.split("\n"))
        except RecursionError:
            pass
    return Program(logic=[_content_digest(text)], is_idle=not text.strip(), has_entry=True)


def _content_digest(text: str) -> str:
    return digest(*text.split())
