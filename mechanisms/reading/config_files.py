"""Configuration files: telling them from data, and reading them as a set of rules."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice, takewhile
from typing import Any

from ruamel.yaml import YAML, YAMLError

from ...models.json_values import Json, mapping, sequence
from ...shell.command import Command, Commands, UnreadSource
from .languages import suffix_of
from .project_tree import ProjectTree

_MOST_RULES, _MOST_BYTES = 20_000, 1_000_000


_CONFIG_SUFFIX = re.compile(r"\.(?:toml|ini|cfg|conf|properties|jsonc|json5|mk|just)")
_AMBIGUOUS_SUFFIX = re.compile(r"\.(?:json|ya?ml|xml|txt|neon|dist|gradle|hcl)|")
_CONFIG_NAME = (
    r"(?i)(?:^|/)\.|config|settings|lint|ignore|(?<![a-z])(?:allow|deny|banned|schema|codeowners)"
    r"|rules?\b|polic(?:y|ies)|(?<!pro)(?<=[a-z])file$|phpunit|phpstan|checkstyle|pom\.xml|\.gradle$"
)
_DATA_FOLDERS = re.compile(
    r"(?i)(?:test|.+[-_])?data|fixtures?|content|posts|locales?|i18n|results?|logs?|docs?|assets"
    r"|public|static"
)
_LOCK_FILE = re.compile(r".*\.lockb?(?:\.\w+)?|(?:package|pnpm|conda)-lock\.\w+")
_DATA_FILE = re.compile(r"(?:.*[-.])?manifest\.json|\..+-versions?|\.nvmrc")
_PACKAGE_MANIFEST = re.compile(
    r"(?:package|composer|deno|jsr)\.jsonc?|(?:pyproject|Cargo)\.toml|setup\.cfg|(?:pubspec|Chart)\.yaml"
)
# A key that ends in one of these words, as `node-version` or `devDependencies`. Not `conversion`.
_VERSION_NAME = r"(?:.*[\W_])?(?i:version|dependencies)|.*[a-z\d](?:Version|Dependencies)"
_NOT_A_RULE = rf"{_VERSION_NAME}|(?i:minversion|rev|name|description|why|comment|\$schema)"
_NOT_A_RULE_OF_A_PACKAGE = (
    rf"{_NOT_A_RULE}|(?i:dependency-groups|requires?(?:-dev|-python)?|resolutions|engines"
    r"|packageManager|authors?|keywords|licen[sc]e|homepage|repository|classifiers|urls)"
)
_UNSTORED_SETTING = re.compile(r"(?i)[^=]*?(?:version|dependencies)(?:\.| = )")
_VERSION = re.compile(
    r"(?<=@)(?:v?\d[\w.]*|[0-9a-f]{40})|v?\d+\.\d+\.\d[\w.+-]*|(?:(?<=[~^:v])|(?<=[=<>~]=))\d+\.\d+"
)
# The comments and trailing commas that tsconfig.json and its like allow. Strings are kept.
_JSON_EXTRAS = r'("(?>(?:[^"\\]|\\.)*)")|//[^\n]*|/\*(?s:.*?)\*/|,(?=\s*[}\]])'


def without_versions(text: str) -> str:
    return _VERSION.sub("0", text)


def is_stored_setting(setting: str) -> bool:
    """Whether a row's digest of a job or a hook covers the setting."""
    return not _UNSTORED_SETTING.match(setting)


def is_lock_file(path: str) -> bool:
    return _LOCK_FILE.fullmatch(posixpath.basename(path)) is not None


def load_yaml(text: str) -> Any:
    """Parse another tool's file, with every value as text. Raises ValueError with the cause."""
    if len(text) > _MOST_BYTES:
        raise ValueError("it is larger than 1 MB")
    try:
        return YAML(typ="base").load(text)  # pyright: ignore[reportUnknownMemberType]
    except (YAMLError, RecursionError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}" if mark else ""
        raise ValueError(f"it is not valid YAML{place}") from None


def is_config(path: str, text: str) -> bool:
    """Whether the file holds settings, and not data.

    Those are TOML, INI and the like; a dotfile; a file or folder that is named as config, settings
    or rules; and other YAML, or JSON in the root, that maps names to values. In a folder such as
    `data/`, only the file's own name can make it one.
    """
    suffix, name = suffix_of(path), posixpath.basename(path)
    if is_lock_file(name) or _DATA_FILE.fullmatch(name) or len(text) > _MOST_BYTES or "\0" in text:
        return False
    name_decides = _AMBIGUOUS_SUFFIX.fullmatch(suffix) or name.startswith(".")
    if name_decides and re.search(_CONFIG_NAME, name):
        return True
    if any(map(_DATA_FOLDERS.fullmatch, path.split("/")[:-1])):
        return False
    if _CONFIG_SUFFIX.fullmatch(suffix) or (name_decides and re.search(_CONFIG_NAME, path)):
        return True
    # Other JSON and YAML is configuration if it maps names, and not dates or ids, to values.
    is_likely = suffix in (".yaml", ".yml") or (suffix == ".json" and "/" not in path)
    fields = mapping(_parsed(path, text)) if is_likely else {}
    holds_records = all(mapping(next(iter(sequence(value)), None)) for value in fields.values())
    return not holds_records and not any(key[:1].isdigit() for key in fields)


def config_rules_in(path: str, text: str, without: tuple[str, ...] = ()) -> set[str]:
    """Each setting with its value, whatever the file's layout, comments and order."""
    is_manifest = _PACKAGE_MANIFEST.fullmatch(posixpath.basename(path))
    not_a_rule = _NOT_A_RULE_OF_A_PACKAGE if is_manifest else _NOT_A_RULE
    if (document := _parsed(path, text)) is not None:
        return set(settings_in(document, without, not_a_rule))
    rules: set[str] = set()
    for line in without_versions(text).split("\n"):
        rule = re.sub(r"(?:^|\s)(?:#|//|;\s).*|[\s,'\"]", "", line)  # no comment, space or quote
        name = re.split("[=:]", rule)[0]
        if re.search(r"\w", rule) and not re.fullmatch(not_a_rule, name):
            rules.add(rule)
    return rules


def settings_in(
    document: object, without: tuple[str, ...] = (), not_a_rule: str = _NOT_A_RULE_OF_A_PACKAGE
) -> Iterator[str]:
    """Each value as `.key.key = value`, leaving out the keys in `without` and `not_a_rule`."""

    def flat(value: object, keys: str, depth: int) -> Iterator[str]:
        if type(value) not in (dict, list):
            yield f"{keys} = {without_versions(str(value))}"
        if depth == 0:
            return
        for key, inner in mapping(value).items():
            if key not in without and not re.fullmatch(not_a_rule, str(key)):
                yield from flat(inner, f"{keys}.{key}", depth - 1)
        for inner in sequence(value):
            yield from flat(inner, keys, depth - 1)

    return islice(flat(document, "", 12), _MOST_RULES)  # YAML's aliases can make it endless


def _parsed(path: str, text: str) -> object:
    suffix = suffix_of(path)
    with suppress(ValueError, RecursionError):
        if suffix in (".yaml", ".yml"):
            return load_yaml(text) or {}
        if suffix == ".toml":
            return tomllib.loads(text)
        if suffix.startswith(".json") or text.lstrip().startswith("{"):
            return json.loads(re.sub(_JSON_EXTRAS, lambda found: found[1] or "", text) or "{}")
    return None


# Reading the YAML files in which other tools define jobs and hooks.


def commands_in_yaml(
    tree: ProjectTree, paths: Iterable[str], read: Callable[[str, str, Json], Iterable[Command]]
) -> Commands:
    """The jobs or hooks in these files. `read` is given each file's path, text and content."""
    defined: dict[str, Command] = {}
    unread_sources: list[UnreadSource] = []
    for path in paths:
        try:
            text = tree.text(path)
            for command in read(path, text, _mapping_in(text)):
                defined.setdefault(command.name, command)
        except (ValueError, OSError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            unread_sources.append(UnreadSource(path, cause, None))
    return Commands(defined, tuple(unread_sources))


@lru_cache(maxsize=256)  # an open UI asks every second
def _mapping_in(text: str) -> Json:
    return mapping(load_yaml(text))


def with_merges(value: object) -> Json:
    """A mapping, with what its `<<` key brings in."""
    fields = mapping(value)
    merged = sequence(fields.get("<<")) or [fields.get("<<")]
    inherited = {key: inner for other in merged for key, inner in mapping(other).items()}
    return {key: inner for key, inner in (inherited | fields).items() if key != "<<"}


def block_of(text: str, heading: str) -> str:
    """The lines of the entry that begins with this heading, for showing."""
    found = re.search(rf"(?m)^( *)(?:- )?{re.escape(heading)}[ \t]*(?:[#&].*)?$", text)
    if found is None:
        return heading
    first, *rest = text[found.start() :].split("\n")
    inside = takewhile(lambda line: not line.strip() or line.startswith(f"{found[1]} "), rest)
    return "\n".join((first, *inside)).rstrip()
