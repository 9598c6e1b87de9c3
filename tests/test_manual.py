"""The manual against the code. `UPDATE_GOLDENS=1 make test` rewrites its generated parts."""

import os
import re

import click
import pytest

from retrogate.cli.main import GROUPS, retro
from retrogate.screens.review.actions import help_groups

from support import REPOSITORY

DOCS = REPOSITORY / "docs"
SOURCE_FOLDERS = [path.parent.name for path in REPOSITORY.glob("*/__init__.py")]


def command_rows(command, words, summary=""):
    """A row for the command if it runs by itself, and one for each command below it."""
    context, is_group = click.Context(command), isinstance(command, click.Group)
    if not is_group or command.invoke_without_command:
        arguments = [param for param in command.params if isinstance(param, click.Argument)]
        usage = " ".join([*words, *(argument.make_metavar(context) for argument in arguments)])
        sentence = summary or re.split(r"\.(?: |$)", " ".join(command.help.split()))[0]
        yield "| `{}` | {}. |\n".format(usage.replace("|", r"\|"), sentence)
    for name, child in command.commands.items() if is_group else ():
        yield from command_rows(child, [*words, name])


def command_tables():
    tables = []
    for title, commands in GROUPS.items():
        rows = "".join(
            row
            for name, (_, summary) in commands.items()
            for row in command_rows(retro.get_command(click.Context(retro), name), [name], summary)
        )
        tables.append(f"## {title}\n\n| Command | Purpose |\n|---|---|\n{rows}")
    return "\n".join(tables)


def key_table():
    tables = []
    for title, actions in help_groups().items():
        rows = "".join(f"| `{keys.replace(' ', '` `')}` | {text} |\n" for keys, text in actions)
        tables.append(f"### {title}\n\n| Key | Action |\n|---|---|\n{rows}")
    return "\n".join(tables)


@pytest.mark.parametrize(
    ("page", "generate"),
    [
        ("commands.md", command_tables),
        ("review.md", key_table),
    ],
)
def test_generated_parts_are_current(page, generate):
    text = (DOCS / page).read_text("utf-8")
    pattern = r"(<!-- generated: \w+ -->\n).*(<!-- end -->)"
    current, found = re.subn(pattern, lambda part: part[1] + generate() + part[2], text, flags=re.S)
    if os.environ.get("UPDATE_GOLDENS"):
        (DOCS / page).write_text(text := current, "utf-8")
    assert (found, text) == (1, current)


def test_every_rule_is_documented():
    source = "".join(path.read_text("utf-8") for path in (REPOSITORY / "week").rglob("*.py"))
    families = (
        "draft|week|medium|floor|item|review|prior|reference|novelty|proof|measure|supersede|policy"
        "|problem|expect"
    )
    rules = set(re.findall(rf'"((?:{families})\.[a-z-]+)"', source))
    manual = "".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    assert len(rules) > 15
    assert [rule for rule in rules if f"`{rule}`" not in manual] == []


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8").lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_links_lead_somewhere():
    for page in [*REPOSITORY.glob("*.md"), *DOCS.glob("*.md")]:
        links = re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
        for target, anchor in links:
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            assert not anchor or anchor in anchors_in(linked), f"{page.name}: {target}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (REPOSITORY / "README.md").read_text("utf-8")
    assert [page.name for page in DOCS.glob("*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_architecture_names_only_what_the_code_has():
    files = [path for folder in SOURCE_FOLDERS for path in (REPOSITORY / folder).rglob("*.py")]
    source = "".join(path.read_text("utf-8") for path in files)
    text = (DOCS / "architecture.md").read_text("utf-8")
    paths = set(re.findall(r"`([a-z_0-9/]+(?:\.py|/))`", text)) - {
        "docs/images/",
        "tests/fixtures/",
    }
    names = set(re.findall(r"`(_?[A-Z]\w+)[`.]", text)) - {"HEAD"}
    assert {f"{folder}/" for folder in SOURCE_FOLDERS} <= paths
    known = "\n".join(f"/{path.relative_to(REPOSITORY)}" for path in files)
    assert [path for path in paths if f"/{path}" not in known] == []
    assert [name for name in names if not re.search(rf"(?m)^(class )?{name}\b", source)] == []
