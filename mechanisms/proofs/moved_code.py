"""Giving a module's old version the definitions that the week only moved into it."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from ..reading.code.outline import ALL_NAMES, TopStatement, words_in
from .stand_ins import export_statement, is_es_module

_COMMONJS_DEFINITION = re.compile(r"(?:module\.)?exports\.")


def names_defined_by(statement: TopStatement) -> Sequence[str]:
    if statement.is_import:
        return ()
    return statement.exports if _COMMONJS_DEFINITION.match(statement.text) else statement.binds


def moved_in(
    old: Sequence[TopStatement],
    today: Sequence[TopStatement],
    left_elsewhere: Mapping[str, TopStatement],
    renamed: Collection[str],
) -> list[str]:
    """The statements to add to the old version: what moved here, and all that it needs.

    `left_elsewhere` holds the old form of each definition that has gone from another file.
    `renamed` names the functions that came under a new name, and are otherwise unchanged.
    """
    present = {name for one in old for name in (*one.binds, *one.exports)}
    added = [one for one in today if set(one.binds or names_defined_by(one)) - present]
    arrivals = {*left_elsewhere, *renamed}
    waiting = [one for one in added if arrivals.intersection(names_defined_by(one))]
    if not waiting:
        return []
    waiting += (one for one in added if ALL_NAMES in one.binds)
    chosen: dict[str, TopStatement] = {}  # the form to use, by today's text
    while waiting:
        statement = waiting.pop()
        if statement.text not in chosen:
            earlier = filter(None, map(left_elsewhere.get, names_defined_by(statement)))
            chosen[statement.text] = form = next(earlier, statement)
            used = words_in(form.text)
            waiting += (one for one in added if used.intersection(one.binds))
    statements = [chosen[one.text] for one in today if one.text in chosen]
    # Python takes these only at the top of a file.
    heading = [one.text for one in today if one.text.startswith("from __future__") and not old]
    texts = dict.fromkeys(one.text for one in statements)
    return [*heading, *texts, *_exports_for(statements, today)]


def _exports_for(
    statements: Sequence[TopStatement], today: Sequence[TopStatement]
) -> Iterator[str]:
    """JavaScript may export a name apart from its definition, or may not have exported it then."""
    wanted = {name for one in today for name in one.exports}
    wanted -= {name for one in statements for name in one.exports}
    as_es_module = any(is_es_module(one.text) for one in today)
    for name in sorted(wanted.intersection(name for one in statements for name in one.binds)):
        yield export_statement(name, name, as_es_module)
