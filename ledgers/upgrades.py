"""Reading the content of an older week's row as today's. The stored line never changes.

The few fields that changed in other rows are handled by each row type's `upgraded`.
"""

from ..models.draft import SECTIONS
from ..models.json_values import Json, mapping, sequence
from ..models.paths import SUMMARY

FORMAT_VERSION = 4
FLAT_MEDIUM = "all"  # holds the items of a row from before there were media


def upgraded_week(row: Json, version: int) -> Json:
    if "media" not in row and any(section in row for section in SECTIONS):
        return row | {"media": {FLAT_MEDIUM: {key: row.get(key) for key in (SUMMARY, *SECTIONS)}}}
    if version >= 2:
        return row
    # Format 1 compared lines, so its digests get names of their own.
    media = mapping(row.get("media"))
    return row | {"media": {name: _medium(medium) for name, medium in media.items()}}


def _medium(medium: object) -> object:
    if not (tries := sequence(mapping(medium).get("tryNext"))):
        return medium
    return mapping(medium) | {"tryNext": list(map(_try, tries))}


def _try(item: object) -> object:
    if not (evidence := mapping(mapping(item).get("evidence"))):
        return item
    evidence = _renamed(evidence, "hashes", "lineHashes")
    if mapping(mapping(item).get("mechanization")).get("kind") == "commit-gate":
        evidence["test"] = evidence.get("source")  # format 1 knew no other gate
    if novelty := mapping(evidence.get("novelty")):
        changes = list(map(_change, sequence(novelty.get("changes"))))
        evidence["novelty"] = _renamed(novelty | {"changes": changes}, "changes", "lineChanges")
    return mapping(item) | {"evidence": evidence}


def _change(change: object) -> object:
    """A quota's declaration was stored as if it were a line."""
    is_quota = str(mapping(change).get("name")).startswith("quota ")
    return mapping(change) | {"gained": 0} if is_quota else change


def _renamed(fields: Json, old: str, new: str) -> Json:
    new_names = {old: new}
    return {new_names.get(key, key): value for key, value in fields.items()}
