import random

import pytest

from retrogate.host.commands import read_commands
from retrogate.host.trees import Folder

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
    return read_commands(Folder(folder))


@pytest.mark.parametrize(
    "saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_makefile_targets(tmp_path, saved):
    found = commands(tmp_path, Makefile=saved(MAKEFILE), extra_mk="include Makefile\nextra:\n")
    assert (set(found.defined), found.doubts) == ({"build", "docs", "deploy", "extra"}, ())
    assert "@echo recipe" in found.defined["docs"].definition
    assert not (tmp_path / "ran").exists()


def test_computed_targets_cast_doubt_only_on_what_variables_hold(tmp_path):
    (doubt,) = commands(
        tmp_path, Makefile="TOOLS = fmt vet\n$(TOOLS):\n\t./run $@ quickly\n"
    ).doubts
    assert (doubt.covers("vet"), doubt.covers("quickly")) == (True, False)


def test_justfile_recipes(tmp_path):
    found = commands(
        tmp_path, justfile=JUSTFILE, extra_just="extra:\n  true", blog_just="post:\n  true\n"
    )
    assert (set(found.defined), found.doubts) == (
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
        assert found.defined or found.doubts
