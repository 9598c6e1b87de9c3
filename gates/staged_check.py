"""The pre-commit check, on what is staged."""

import tempfile
from pathlib import Path

from ..host.staged import StagedFiles
from ..ledgers.protocol_file import load_protocol
from ..ledgers.workspace import FOLDER, Workspace
from ..models.protocol import Violation
from .protocol.result_rules import pattern_of, result_violations
from .verify import VerifyResult, verify


def check_staged(workspace: Workspace) -> tuple[VerifyResult, list[Violation]]:
    """Drafts are not looked at, so an unfinished one never blocks a commit."""
    with tempfile.TemporaryDirectory() as scratch:
        files = StagedFiles(workspace.root, Path(scratch))
        files.export([f"{FOLDER}/ledgers/*", f"{FOLDER}/policy.*", f"{FOLDER}/protocol.*"])
        staged = Workspace(files.root)
        staged.folder.mkdir(parents=True, exist_ok=True)
        protocol = load_protocol(staged)
        files.export(list(filter(None, map(pattern_of, protocol.rules))))
        ledgers = verify(staged, committing_in=files.git)
        return ledgers, list(result_violations(protocol, staged.root))
