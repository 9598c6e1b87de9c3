"""A job of GitHub Actions and its relatives, of GitLab CI or of CircleCI, cited as `FILE::JOB`."""

import re
import shlex
from collections.abc import Iterator

from ...models.json_values import Json, mapping, sequence
from ...shell.command import Command, Commands
from ..command_stubs import FETCHES
from ..config_files import settings_in
from ..kinds import split_reference
from ..project_tree import ProjectTree
from .shell_sort import ShellSort
from .yaml_sources import block_of, commands_in, with_merges

_FILES = (
    *(f".{host}/workflows/*.y*ml" for host in ("github", "forgejo", "gitea")),
    ".gitlab-ci.yml",
    ".circleci/config.yml",
)
_FILE = re.compile(
    r"\.(?:github|forgejo|gitea)/workflows/[^/]+\.ya?ml|\.gitlab-ci\.yml|\.circleci/config\.yml"
)
_SET_UP_ACTION = r"checkout|setup|cache|install|toolchain"
_SET_UP_LINE = (
    r"(?m)^\s*(?:sudo )?(?:python3? -m )?"
    r"(?:npm|pnpm|yarn|bun|pip3?|pipx|uv|uv pip|poetry|pdm|bundle|composer|apt|apt-get|brew|go mod)"
    r" (?:-\S+ )*(?:ci|install|sync|update|download)\b[^&;|\n\\]*(?:&&|$)"
)
_VERSION = r"\d[\d.x]*"  # in a matrix, a number is one
_NOT_SETTINGS = "steps", "script", "runs-on", "needs", "timeout-minutes", "permissions", "image"


class CiJobs(ShellSort):
    kind = "commit-gate"
    noun = "CI job"
    where_to_add = "the workflow"

    def takes(self, reference: str, tree: ProjectTree) -> bool:
        return _FILE.fullmatch(split_reference(reference)[0]) is not None

    def read(self, tree: ProjectTree) -> Commands:
        paths = [path for pattern in _FILES for path in tree.files.glob(pattern)]
        return commands_in(tree, paths, _jobs)


def _jobs(path: str, text: str, document: Json) -> Iterator[Command]:
    is_gitlab = path == ".gitlab-ci.yml"
    jobs = document if is_gitlab else mapping(document.get("jobs"))
    for name, fields in jobs.items():
        job = with_merges(fields)
        is_job = not str(name).startswith(".") and job.keys() & {"script", "extends", "trigger"}
        if is_gitlab and not is_job:
            continue
        folder = mapping(mapping(job.get("defaults") or document.get("defaults")).get("run"))
        steps = [job] if "uses" in job else sequence(job.get("steps"))
        scripts = [line for step in steps for line in _lines(with_merges(step), folder)]
        scripts += map(str, sequence(job.get("script")) or filter(None, [job.get("script")]))
        scripts += (
            f"{key} {shlex.quote(str(job[key]))}" for key in ("extends", "trigger") if key in job
        )
        # An expression is no shell, and its braces would derail the parser.
        body = re.sub(
            r"\$\{\{.*?\}\}", lambda found: "$" + re.sub(r"\W", "", found[0]), "\n".join(scripts)
        )
        settings = {re.sub(_VERSION, "0", setting) for setting in settings_in(job, _NOT_SETTINGS)}
        yield Command(
            f"{path}::{name}",
            path,
            block_of(text, f"{name}:"),
            re.sub(_SET_UP_LINE, "", body),
            settings=tuple(sorted(settings)),
            stub=_why_never_fails(job),
        )


def _lines(step: Json, defaults: Json) -> Iterator[str]:
    """A step of a job, as lines of shell."""
    if _why_never_fails(step):
        return
    if (run := step.get("run")) is not None:
        folder = step.get("working-directory") or defaults.get("working-directory")
        if folder:
            yield f"cd {shlex.quote(str(folder))}"
        yield str(mapping(run).get("command", run))
        if folder and folder != ".":
            depth = len(str(folder).strip("./").split("/"))
            yield "cd " + "../" * depth
    elif (action := str(step.get("uses", ""))) and not re.search(_SET_UP_ACTION, action):
        verb = FETCHES if "download" in action else "uses"
        yield shlex.join((verb, action.partition("@")[0], *settings_in(step.get("with", {}))))


def _why_never_fails(job: Json) -> str:
    if (
        re.fullmatch(r"(?:\$\{\{)?\s*false\s*(?:\}\})?", str(job.get("if")))
        or job.get("when") == "never"
    ):
        return "is always skipped"
    is_allowed = "true" in (job.get("continue-on-error"), job.get("allow_failure"))
    return "is allowed to fail, so it stops nothing" if is_allowed else ""
