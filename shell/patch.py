"""Codex's patch format. The hook's quick check reads it too, so this imports next to nothing."""

import re

PATCH_TOOL = "apply_patch"


def patched_files(patch: str) -> list[str]:
    return re.findall(r"(?m)^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$", patch)
