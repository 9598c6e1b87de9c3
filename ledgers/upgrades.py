"""Reading rows of an older format as today's. The stored line, and so its id, never changes."""

from ..models.rows import FORMAT_VERSION, Json, mapping, sequence


def is_current(row: Json) -> bool:
    return str(row.get("v")) == str(FORMAT_VERSION)


def upgraded_media(row: Json) -> Json:
    """A week's media. Format 1 compared lines, so its digests get names of their own."""
    media = mapping(row.get("media"))
    if is_current(row):
        return media
    return {name: _medium(medium) for name, medium in media.items()}


def upgraded_proof(row: Json) -> Json:
    """Format 1 judged a whole file by its exit status. That proves no case, and has no hash."""
    return row if is_current(row) else row | {"hash": "", "passed": row.get("exitCode") == 0}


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
    return {new if key == old else key: value for key, value in fields.items()}
