"""Schedulers that are not the machine's: each test has its own `crontab`, `systemctl` and home."""

import os

import pytest

from support import SMALL_POLICY

CRONTAB = """#!/bin/sh
table="$HOME/crontab"
if [ "$1" = -l ]; then
  [ -e "$HOME/unreadable" ] && { echo "Permission denied" >&2; exit 1; }
  [ -e "$table" ] || { echo "no crontab for you" >&2; exit 1; }
  exec cat "$table"
fi
[ -e "$HOME/failing" ] && { echo "refused" >&2; exit 1; }
exec cat > "$table"
"""
MANAGER = """#!/bin/sh
echo "$@" >> "$HOME/calls"
case "$*" in *enable*|*bootstrap*) [ ! -e "$HOME/failing" ];; esac
"""


@pytest.fixture(autouse=True)
def schedulers(own_home, tmp_path, monkeypatch):
    folder = tmp_path / "schedulers"
    folder.mkdir()
    for name, script in {"crontab": CRONTAB, "systemctl": MANAGER, "launchctl": MANAGER}.items():
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return folder


@pytest.fixture
def shop(small):
    small.policy(SMALL_POLICY + "leverage:\n  scheduler: cron\n")
    return small
