"""The outline of a file, parsed once for each content and then taken from a cache."""

import importlib
from functools import lru_cache
from typing import TYPE_CHECKING

from ..host.cache import Cache
from ..host.project_files import ProjectFiles
from ..models.text import decode
from .code.outline import Program, TestCase, digest, file_opening, joined_words
from .languages import LanguageEntry, language_of, suffix_of

if TYPE_CHECKING:
    from .code.language import Language

MAX_PARSED_BYTES = 1_000_000


def language_named(entry: LanguageEntry) -> "Language":
    module, _, name = entry.name.partition(".")
    return getattr(importlib.import_module(f".languages.{module}", __package__), name)


def cases_of(files: ProjectFiles, path: str, cache: Cache) -> list[TestCase]:
    name = f"cases-{files.blob_id(path)}{suffix_of(path)}"
    return cache.get(name, list[TestCase], lambda: read_cases(*_source_of(files, path)))


def program_of(files: ProjectFiles, path: str, cache: Cache) -> Program:
    name = f"program-{files.blob_id(path)}{suffix_of(path)}"
    return cache.get(name, Program, lambda: read_program(*_source_of(files, path)))


def _source_of(files: ProjectFiles, path: str) -> tuple[LanguageEntry | None, str]:
    data = files.read(path) or b""
    language = language_of(path, data) if len(data) <= MAX_PARSED_BYTES else None
    return language, decode(data, "replace")


def read_cases(entry: LanguageEntry | None, text: str) -> list[TestCase]:
    """Code that cannot be parsed is one case, known by its content."""
    if entry:
        from .code.find_cases import find_cases

        language = language_named(entry)
        try:
            return find_cases(
                language, language.grammar.parse(language.prepare(text)), text.split("\n")
            )
        except RecursionError:
            pass
    stub = "" if text.strip() else "is empty"
    shown, words = file_opening(text.split("\n")), joined_words([text[:MAX_PARSED_BYTES]])
    return [TestCase((), 1, shown, _content_digest(text), words=words, stub=stub, is_parsed=False)]


@lru_cache(maxsize=256)  # commands hold short programs, as in `node -e`
def read_program(entry: LanguageEntry | None, text: str) -> Program:
    if entry:
        from .code.find_parts import program_in

        language = language_named(entry)
        try:
            return program_in(language, language.grammar.parse(text), text.split("\n"))
        except RecursionError:
            pass
    return Program(logic=[_content_digest(text)], is_idle=not text.strip(), has_entry=True)


def _content_digest(text: str) -> str:
    return digest(*text.split())
