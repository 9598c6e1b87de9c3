import random

import pytest

from retrogate.host.project_files import WorkTree
from retrogate.shell.declared import read_commands

MAKEFILE = """\
# comment: not a target
CC := gcc
URL = https://example.com:8080
FILES = $(SRC:.c=.o) \\
\tmore: words
export PATH := bin:$(PATH)
.PHONY: build only-phony
-include extra.mk missing.mk

build docs: $(FILES:.o=.d) ## Both of them
\t@echo recipe: not a target

\t$(shell touch ran)
%.o: %.c
\t$(CC) -c $<
debug: FLAGS += -g
define HELP
usage: make build
endef
ifeq ($(MODE),a=b)
deploy:: ; ./deploy.sh
endif
$(info reading: now)
"""

JUSTFILE = '''\
set shell := ["bash", "-c"]
version := "1.0: first"
banner := """
fake: recipe
"""
export TOKEN := env("TOKEN",
  "none")
alias b := build
import 'extra.just'
mod blog

# Builds it
[group('dev')]
build target="a:b" *flags: clean
    echo it's: {{target}}

    touch ran
@clean:
\trm -rf out
'''


def commands(folder, **files):
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_bytes(
            text if isinstance(text, bytes) else text.encode()
        )
    return read_commands(WorkTree(folder))


@pytest.mark.parametrize(
    "saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_makefile_targets(tmp_path, saved):
    found = commands(tmp_path, Makefile=saved(MAKEFILE), extra_mk="include Makefile\nextra:\n")
    assert (set(found.defined), found.unread_sources) == ({"build", "docs", "deploy", "extra"}, ())
    assert "@echo recipe" in found.defined["docs"].definition
    assert not (tmp_path / "ran").exists()


def test_computed_targets_cast_doubt_only_on_what_variables_hold(tmp_path):
    (doubt,) = commands(
        tmp_path, Makefile="TOOLS = fmt vet\n$(TOOLS):\n\t./run $@ quickly\n"
    ).unread_sources
    assert (doubt.covers("vet"), doubt.covers("quickly")) == (True, False)


def test_justfile_recipes(tmp_path):
    found = commands(
        tmp_path, justfile=JUSTFILE, extra_just="extra:\n  true", blog_just="post:\n  true\n"
    )
    assert (set(found.defined), found.unread_sources) == (
        {"b", "build", "clean", "extra", "blog::post"},
        (),
    )
    assert found.defined["build"].definition.endswith("touch ran")


def test_pyproject_scripts(tmp_path):
    text = '[project.scripts]\nshop = "shop:main"\n[tool.poetry.scripts]\nsync = "shop:sync"\n'
    assert set(commands(tmp_path, pyproject_toml=text).defined) == {"shop", "sync"}


@pytest.mark.parametrize("seed", range(20))
def test_damaged_sources_never_raise(tmp_path, seed):
    chance = random.Random(seed)

    def damaged(text):
        data = bytearray(text.encode())
        for _ in range(4):
            position = chance.randrange(len(data))
            data[position : position + chance.randint(0, 9)] = bytes(
                [chance.choice(b"\n\t :=$(){}[]'\"`\\#*\0\xff")]
            )
        return bytes(data)

    for _ in range(15):
        found = commands(tmp_path, Makefile=damaged(MAKEFILE), justfile=damaged(JUSTFILE))
        assert found.defined or found.unread_sources


def test_an_include_is_followed_through_variables_or_else_casts_doubt(tmp_path):
    (tmp_path / "mk").mkdir()
    (tmp_path / "mk/a.mk").write_text("links:\n\tlychee .\n")
    for include in ("$(MK)/a.mk", "$(wildcard ${MK}/*.mk)", "$(CURDIR)/mk/a.mk"):
        found = commands(tmp_path, Makefile=f"TOP = mk\nMK := $(TOP)\ninclude {include}\n")
        assert (set(found.defined), found.unread_sources) == ({"links"}, ()), include
    assert commands(tmp_path, Makefile="include $(shell ./find)/a.mk\n").doubt_about("links")
    assert not commands(tmp_path, Makefile="-include $(OBJECTS:.o=.d)\n").unread_sources


def test_a_target_may_hold_an_escaped_colon(tmp_path):
    found = commands(tmp_path, Makefile="test\\:unit:\n\tpytest\nall: test\\:unit\n").defined
    assert (found["test:unit"].body.strip(), found["all"].needs) == ("pytest", ("test:unit",))


def test_a_just_module_may_name_a_folder(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/justfile").write_text("deploy:\n  rsync a b\n")
    assert set(commands(tmp_path, justfile="mod ops 'sub'\n").defined) == {"ops::deploy"}


def test_a_recipe_for_this_system_stands_before_its_twin(tmp_path):
    text = "[windows]\nlint:\n  echo no\n\n[unix]\nlint:\n  ruff check\n\n[windows]\nsign:\n  signtool\n"
    found = commands(tmp_path, justfile=text).defined
    assert (found["lint"].body.strip(), "sign" in found) == ("ruff check", True)
