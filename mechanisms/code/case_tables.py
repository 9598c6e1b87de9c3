"""The rows of a table-driven test."""

import re
from collections.abc import Callable

from .syntax import Role, Syntax, callee, is_name

_EACH = re.compile(r"forEach|for_each|each(?:_\w+)?|map")
_LIST_OF_ARGUMENTS = re.compile(r"(?:Stream|IntStream|List|Set)\.of(?:\.stream)?|Arrays\.asList.*")
_VIEW = re.compile(
    r"(?:.*\.)?(?:entries|keys|values|items|enumerate|zip|sorted|list|tuple|iter|into_iter|vec"
    r"|freeze|stream|map|flatMap|each|for|Set|Map|dict)"
)
_MOST_STEPS = 8  # names may be defined by one another in a circle


def iterated_by(call: Syntax) -> Syntax | None:
    """The table of a call such as `rows.forEach(…)`."""
    chain = call.chain()
    is_each = any(is_name(link) and _EACH.fullmatch(link.text) for link in chain[1:])
    if not is_each:
        return None
    return Syntax(call.raw, Role.OTHER, children=[link for link in chain if not _is_code(link)])


def rows_in(
    table: Syntax, node_of: Callable[[str], Syntax | None], steps: int = _MOST_STEPS
) -> list[Syntax]:
    """The rows that are written out in the file. A computed table has none."""
    if table.role is Role.COLLECTION:
        return [row for row in table.children if row.role is not Role.TOKEN]
    if not steps:
        return []
    places = table.children
    if table.role in (Role.VARIABLE, Role.WORD):
        places = list(filter(None, [node_of(table.text)]))
    elif table.role is Role.FUNCTION:
        if yielded := [node for node in table.walk() if node.type.startswith("yield")]:
            return [node for node in yielded if node.children]
        places = [node for node in table.walk() if node.role is Role.RETURN]
    elif table.role is Role.CALL:
        chain = table.chain()
        if _LIST_OF_ARGUMENTS.fullmatch(callee(chain)):
            return next(
                (link.children for link in chain if link.role is Role.ARGUMENTS), list[Syntax]()
            )
        places = chain if _VIEW.fullmatch(callee(chain)) else chain[:1]
    return next(
        filter(None, (rows_in(place, node_of, steps - 1) for place in places)), list[Syntax]()
    )


def _is_code(link: Syntax) -> bool:
    return link.role is Role.FUNCTION or link.first(Role.FUNCTION) is not None
