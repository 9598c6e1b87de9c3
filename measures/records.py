"""Which objects of a JSON file are its rows, where there is one choice, and which keys changed."""

import json
import re
from collections.abc import Collection, Generator, Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple

from ..models.json_values import Json, mapping, sequence, with_unique_keys
from .cells import is_spelt_as_time, spelt_number
from .job import Unmeasurable
from .totals import Hints

EACH_VALUE = "."  # as `rows`
FAILURE = (
    "unauthori[sz]ed|forbidden|not.?found|denied|too.many|bad.gateway|unavailable|error|failure"
    "|invalid|expired|rate.limit|(sign|log) in"
)

# An object with one of these is a thing in its own right, and no wrapper around its lists.
_IDENTITIES = {"id", "uri", "sku", "slug", "name", "title", "text"}
_COMPLAINTS = {"error", "errors", "warnings"}
_MESSAGE_KEYS = {"message", "msg", "detail", "documentation_url"}
_ERROR_KEYS = {*_MESSAGE_KEYS, "error", "errors", "status", "code"}
# A file is an error too if its only object has no keys but those and these.
_REPLY_KEYS = r"err\w*|status_?code|ok|success|title|type|data"
_CODE_KEYS = ("code", "id", "name", "type")
# How a reply says that it is one page of more. Its keys are spelt here with letters alone.
_MORE_FLAG = r"has(more|next)(pages?|results|items)?|more(available)?|istruncated"
_NEXT_CURSOR = r"(next|end)?cursor|next(page)?token|next(page|offset)|continuation(token)?"
_NEXT_LINK = r"(odata)?next(page)?(ur[li]|link|href)?"
_KIND_KEYS = ("type", "kind", "event", "action")  # each kind of row has keys of its own


def json_rows(
    name: str, text: str, path: str, hints: Hints, is_in_glob: bool
) -> Generator[Json, None, bool]:
    """Yield the rows of an array, of values one after another, or of the list that `path` names.

    Returns whether the file ends in a page of a reply that says that there are more.
    """
    values = _values_in(name, text)
    first = list(islice(values, 2))
    is_json = name.lower().removesuffix(".gz").endswith(".json")
    if is_json and not first:
        raise Unmeasurable(f"{name} is empty")
    is_document = is_json and len(first) == 1
    has_more = False
    for place, value in chain(first, values):
        fields = mapping(value)
        if len(first) == 1 or (fields and fields.keys().isdisjoint(mapping(first[0][1]))):
            _refuse_a_lone_error(place, value)
        if (is_document or path or fields.keys() <= _ERROR_KEYS) and not _has_identity(fields):
            _refuse_an_error(place, fields)
        if path:
            found = _rows_at_path(place, value, path)
        elif _is_list(value):
            found = value
        elif is_document:
            found = _rows_of_document(name, value, hints, is_in_glob)
        else:
            _refuse_a_page(place, fields, hints)
            found = [value]
        if not all(type(record) is dict for record in found):
            raise Unmeasurable(f"{place} must hold objects, one for each row")
        yield from found
        outer = _as_list(value)[-1] if found else None
        has_more = bool(found) and found[-1] is not outer and _says_more_follow(mapping(outer))
    return has_more


def _values_in(name: str, text: str) -> Iterator[tuple[str, Any]]:
    """Each JSON value of a text, with the file and line at which it starts."""
    decoder = json.JSONDecoder(object_pairs_hook=with_unique_keys)
    filled = re.compile(r"[^\s\ufeff]")
    line, start, end = 1, 0, 0
    try:
        while opening := filled.search(text, end):
            line += text.count("\n", start, opening.start())
            start = opening.start()
            value, end = decoder.raw_decode(text, start)
            yield f"{name}:{line}", value
    except json.JSONDecodeError as error:
        raise Unmeasurable(f"{name}:{error.lineno} is not JSON: {error.msg}") from None
    except ValueError as error:  # a repeated key, or a number of endless digits
        raise Unmeasurable(f"{name}:{line}: {error}") from None


def _refuse_an_error(place: str, reply: Json) -> None:
    """Raise if a whole reply is an error message. A row of a log may have the same keys."""
    said = {key.lower(): value for key, value in reply.items() if value}
    status = said.get("status") or said.get("code") or said.get("statuscode")
    has_bad_status = re.fullmatch(r"error|fail|[45]\d\d", str(status))
    has_failed = reply.get("ok") is False or reply.get("success") is False
    has_error = any(re.fullmatch(r"errors?|error_?(code|message)", key) for key in said)
    if has_error or has_bad_status or has_failed or (reply and reply.keys() <= _MESSAGE_KEYS):
        raise _error_instead_of_data(place)


def _error_instead_of_data(place: str) -> Unmeasurable:
    return Unmeasurable(f"{place} holds an error message, not data. Export it again")


def _refuse_a_lone_error(place: str, value: Any) -> None:
    """Raise if a value that is alone in its file, or unlike the first, is an error message."""
    reply = mapping(value[0] if len(sequence(value)) == 1 else value)
    if all(re.fullmatch(_REPLY_KEYS, key.lower()) for key in reply.keys() - _ERROR_KEYS):
        _refuse_an_error(place, reply)
    codes = [code for key in _CODE_KEYS if " " not in (code := str(reply.get(key)).lower())]
    is_failure = reply.keys() & _MESSAGE_KEYS and re.search(FAILURE, " ".join(codes))
    # A line of a log has a time.
    if value == {} or (is_failure and not any(map(is_spelt_as_time, map(str, reply.values())))):
        raise _error_instead_of_data(place)


def _says_more_follow(reply: Json) -> bool:
    """Whether a reply has further pages. A flag decides, as a last page may have a cursor too."""
    fields = list(_fields_outside_lists(reply))
    flags = [
        value for key, value in fields if re.fullmatch(_MORE_FLAG, key) and type(value) is bool
    ]
    if flags:
        return any(flags)
    numbers = {key: value for key, value in fields if type(value) is int}
    if page := numbers.get("page") or numbers.get("currentpage"):
        pages = numbers.get("totalpages") or numbers.get("lastpage") or numbers.get("pages")
        if pages:
            return page < pages
    return any(
        (
            re.fullmatch(_NEXT_CURSOR, key)
            and type(value) in (str, int)
            and value not in ("", 0, "0")
        )
        or (re.fullmatch(_NEXT_LINK, key) and str(value).startswith(("http", "/")))
        for key, value in fields
    )


def _fields_outside_lists(reply: Json) -> Iterator[tuple[str, Any]]:
    for key, value in reply.items():
        yield re.sub("[^a-z]", "", key.lower()), value
        yield from _fields_outside_lists(mapping(value))


def _rows_at_path(place: str, value: Any, path: str) -> list[Any]:
    """The values at a dotted path. A list on the way is followed into each of its items."""
    found = _as_list(value)
    for key in filter(None, path.split(".")):
        if not all(key in mapping(outer) for outer in found):
            lists = ", ".join(_lists_in(mapping(value))) or "none"
            raise Unmeasurable(f"{place} has no `rows: {path}`. Its lists are: {lists}")
        found = [item for outer in found for item in _as_list(outer[key])]
    return found


def _is_list(value: object) -> bool:
    return isinstance(value, list)


def _as_list(value: Any) -> list[Any]:
    return value if _is_list(value) else [value]


def _lists_in(value: Json) -> dict[str, list[Any]]:
    """The lists in an object that hold objects or are empty, by their dotted paths."""
    lists: dict[str, list[Any]] = {}
    for key, inner in value.items():
        if mapping(inner):
            lists |= {f"{key}.{path}": items for path, items in _lists_in(inner).items()}
        elif key not in _COMPLAINTS and (inner == [] or any(map(mapping, sequence(inner)))):
            lists[key] = inner
    return lists


def _is_named(hints: Hints, *objects: Any) -> bool:
    """Whether the measure uses a key of any of the objects."""
    keys = {key.lower() for one in objects for key in mapping(one)}
    return any(name in keys or name.partition(".")[0] in keys for name in hints.names)


def _has_identity(value: Json) -> bool:
    return not _IDENTITIES.isdisjoint(map(str.lower, value))


def _rows_of_document(name: str, value: Any, hints: Hints, is_in_glob: bool) -> list[Any]:
    """The rows of a file that is one object: its only list, or else the object itself."""
    if not (fields := mapping(value)):
        raise Unmeasurable(f"{name} must hold objects, one for each row")
    lists = _lists_in(fields)
    names_inner = _is_named(hints, *chain(*lists.values()))
    outer = {key: inner for key, inner in fields.items() if not _lists_in({"": mapping(inner)})}
    names_outer = _is_named(hints, outer)
    if hints.only_counts:  # nobody counts the one object of one file
        is_row = is_in_glob and (_has_identity(fields) or not lists)
        is_wrapper = not is_in_glob or any(lists.values()) or len(fields) == 1
    else:
        is_row = not lists or (names_outer and not names_inner)
        is_wrapper = not (names_outer and _has_identity(fields))
    if is_row:
        return [fields]
    if is_wrapper and len(lists) == 1 and lists.keys() <= fields.keys():
        return lists.popitem()[1]
    raise _ask_for_rows(name, lists)


def _refuse_a_page(place: str, value: Json, hints: Hints) -> None:
    """Raise if a line's object may be a page around its rows, and not a row itself."""
    if {list, dict}.isdisjoint(map(type, value.values())) or _has_identity(value):
        return
    lists = {path: items for path, items in _lists_in(value).items() if items}
    if lists and (not _is_named(hints, value) or _is_named(hints, *chain(*lists.values()))):
        raise _ask_for_rows(place, lists)


def _ask_for_rows(place: str, lists: dict[str, list[Any]]) -> Unmeasurable:
    choices = [f"`rows: {path}`" for path in islice(lists, 8)]
    choices.append(f"`rows: {EACH_VALUE}` for the object itself")
    return Unmeasurable(
        f"{place} does not say which are its rows. Give the measure {' or '.join(choices)}"
    )


class Stretch(NamedTuple):
    first: int
    last: int
    sample: Mapping[str, object]


class Shapes:
    """Where in a file the rows of each kind have which of a measure's keys."""

    def __init__(self) -> None:
        self._kinds: dict[str, dict[frozenset[str], Stretch]] = {}

    def add(self, number: int, cells: Mapping[str, object], keys: Collection[str]) -> None:
        shapes = self._kinds.setdefault(str([cells.get(key) for key in _KIND_KEYS]), {})
        first, last, sample = shapes.get(frozenset(keys), (number, number, cells))
        shapes[frozenset(keys)] = Stretch(min(first, number), max(last, number), sample)

    def renamings(self, key: str) -> Iterator[tuple[Stretch, list[str]]]:
        """The rows before or after all that have the key, with the keys that they have instead.

        Those hold the same type of value. A key that comes and goes is only optional.
        """
        for shapes in self._kinds.values():
            having = [stretch for keys, stretch in shapes.items() if key in keys]
            lacking = [stretch for keys, stretch in shapes.items() if key not in keys]
            known = {typed for stretch in having for typed in _typed_keys(stretch.sample)}
            types = {held for name, held in known if name == key} or {float}
            for rows in lacking if having else ():
                others = [
                    name
                    for name, held in _typed_keys(rows.sample)
                    if held in types and (name, held) not in known
                ]
                if others and all(one.last < rows.first or rows.last < one.first for one in having):
                    yield rows, others


def _typed_keys(cells: Mapping[str, object]) -> Iterator[tuple[str, type]]:
    """The path of each key that holds something, and its type. Every number counts as a float."""
    for key, cell in cells.items():
        yield from ((f"{key.lower()}.{path}", held) for path, held in _typed_keys(mapping(cell)))
        if cell not in (None, ""):
            yield key.lower(), float if spelt_number(str(cell)) else type(cell)
