"""Telling a file that its writer has not finished from one that was edited down.

YAML that is cut short usually still parses, and would read as the deletion of all the rest.
"""

from ..models.document import Node

_REQUIRED = ("keep", "problem", "tryNext")


def looks_half_written(before: Node, after: Node, data: bytes | None) -> bool:
    """Whether `after`, read from `data`, is `before` without its end."""
    old, new = before.content(), after.content()
    if not old:
        return False
    if data is None or not new or not _sections(before) <= _sections(after):
        return True
    (old_path, old_text), (new_path, new_text) = old.popitem(), next(reversed(new.items()))
    if old_text in new.values():
        return False
    ends_mid_line = not data.rstrip(b"\0").endswith((b"\n", b"}"))
    is_other_text = new_path != old_path or old_text.startswith(new_text)
    return new_path[-1] != old_path[-1] or (ends_mid_line and is_other_text)


def _sections(root: Node) -> set[tuple[str, str]]:
    media = (root.child("media") or Node()).fields.items()
    return {(name, key) for name, medium in media for key in _REQUIRED if medium.child(key)}
