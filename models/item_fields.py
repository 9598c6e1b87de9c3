"""The fields of each kind of item, as models/draft.py declares them.

The options of `retro item`, the MCP tools, a blank item and the app's form all read this list.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args, get_origin

from .base import Model, bare_type, is_model
from .draft import ITEM_TYPES, Mark, Review
from .paths import TreePath, dotted
from .text import one_line


class ItemField(NamedTuple):
    name: str  # such as `kind` or `expect.min`
    path: TreePath  # below the item
    choices: tuple[str, ...] = ()
    is_list: bool = False
    is_prose: bool = True  # sentences, not a name, a number or a choice
    is_optional: bool = False  # a blank item leaves it out
    is_about_data: bool = False


def _fields_of(model: type[Model], above: TreePath = ()) -> Iterator[ItemField]:
    for key, info in model.written_fields().items():
        path, held = (*above, key), bare_type(info.annotation)
        is_about_data = Mark.ABOUT_DATA in info.metadata
        if held is Review:  # a thread is written by commenting and replying
            continue
        if is_model(held):
            for inner in _fields_of(held, path):
                # The fields of a part that every item has go by their own keys.
                name = dotted(inner.path) if info.default is None else inner.name
                yield inner._replace(name=name, is_about_data=is_about_data)
            continue
        is_list = get_origin(held) is list
        entry = bare_type(get_args(held)[0]) if is_list else held
        yield ItemField(
            key,
            path,
            choices=get_args(held) if get_origin(held) is Literal else (),
            is_list=is_list,
            is_prose=entry is str and not is_about_data and Mark.NAME not in info.metadata,
            is_optional=Mark.NEEDED not in info.metadata,
            is_about_data=is_about_data,
        )


def _in_writing_order(model: type[Model]) -> dict[str, ItemField]:
    fields = sorted(_fields_of(model), key=lambda field: (field.is_about_data, field.is_optional))
    return {field.name: field for field in fields}


ITEM_FIELDS = {section: _in_writing_order(model) for section, model in ITEM_TYPES.items()}


def field_description(section: str, field: ItemField) -> str:
    *above, key = map(str, field.path)
    model: type[Model] = ITEM_TYPES[section]
    for step in above:
        model = bare_type(model.written_fields()[step].annotation)
    return one_line(model.description_of(key))
