"""The UI as a process in a pseudo-terminal: signals, input methods and $EDITOR."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from pexpect.fdpexpect import fdspawn

from retrogate.tui.output import DrainingWriter

from driving import CONFIRM, Terminal
from support import MIDWEEK, PREVIOUS_WEEK, RETRO, SMALL_POLICY, WEEK, a_try, kana, small_week

TO_FIRST_KEEP = "jj"


def opened(project, **variables):
    terminal = Terminal(project.root, "edit", WEEK, **variables)
    terminal.wait_for("Keep 1/1")
    return terminal


def editor(project, code):
    script = project.write(
        "editor.py", f"import sys, pathlib\npath = pathlib.Path(sys.argv[-1])\n{code}"
    )
    return f"{sys.executable} {script}"


def test_an_input_methods_long_commit_and_a_paste_arrive_whole(small):
    small.draft(small_week(summaryJa=None))
    with opened(small) as terminal:
        terminal.send(f"\r{kana(20)}　続き\x1b[200~\r二行目\x1b[201~")
        terminal.wait_for("summary 27/60")
        terminal.send("\x11")
        assert terminal.exit_status() == 0
        assert b"\x1b[>" not in terminal.output  # the kitty keyboard protocol stays off
    assert f"{kana(20)}　続き\n      二行目\n" in small.draft_path().read_text()


@pytest.mark.parametrize(
    "ending", [signal.SIGHUP, signal.SIGTERM, signal.SIGKILL], ids=lambda one: one.name
)
def test_typing_survives_the_end_of_the_process(small, ending):
    small.draft(small_week(keep=["one"]))
    with opened(small) as terminal:
        terminal.send(f"{TO_FIRST_KEEP}\r and my words")
        terminal.wait_for("one and my words")
        if ending == signal.SIGKILL:
            terminal.wait_until(lambda: b"my words" in b"".join(_saved(small)))
        terminal.child.kill(ending)
        terminal.exit_status()
    with opened(small) as terminal:
        terminal.wait_for("one and my words")


def test_it_saves_and_ends_when_a_terminal_that_does_not_control_it_goes(small):
    small.draft(small_week(keep=["one"]))
    ours, its = pty.openpty()
    app = subprocess.Popen(
        [*RETRO, "edit", WEEK], cwd=small.root, stdin=its, stdout=its, stderr=its,
        start_new_session=True,
    )  # fmt: skip
    os.close(its)
    try:
        with fdspawn(ours, timeout=60) as terminal:
            terminal.expect("Keep 1/1")
            terminal.send(f"{TO_FIRST_KEEP}\r and mine")
            terminal.expect("mine")
        assert app.wait(60) == -signal.SIGHUP
    finally:
        app.kill()
    assert "one and mine" in small.draft_path().read_text()


def test_it_ends_when_it_is_quit_and_its_terminal_goes_while_it_records(repo):
    repo.commit(MIDWEEK, {"test/a.sh": "sleep 2; test -f built\n", "built": "yes"})
    repo.append_line(small_week(PREVIOUS_WEEK, tryNext=[a_try(reference="test/a.sh")]))
    repo.policy(SMALL_POLICY.replace("newTry: 1", "newTry: 0") + "testCommand: [sh]\n")
    repo.draft(small_week(tryNext=[]))
    ours, its = pty.openpty()
    app = subprocess.Popen(
        [*RETRO, "edit", WEEK], cwd=repo.root, stdin=its, stdout=its, stderr=its,
        start_new_session=True,
    )  # fmt: skip
    os.close(its)
    try:
        with fdspawn(ours, timeout=60) as terminal:
            assert terminal.expect(["Can be recorded", "Cannot"]) == 0
            terminal.send(f"\x13{CONFIRM}")
            terminal.expect("0 of 1 done")
            terminal.send("\x11")
        app.wait(60)
    finally:
        app.kill()
    assert repo.rows()[-1]["week"] == WEEK or repo.draft_path().exists()


def test_output_to_a_terminal_that_has_gone_blocks_nobody():
    ours, its = pty.openpty()
    os.close(ours)
    with suppress(OSError), os.fdopen(its, "w") as terminal:
        writer = DrainingWriter(terminal)
        writer.start()
        for _ in range(200):  # far more than its queue holds
            writer._queue.put("frame\n", timeout=60)
        writer.stop()
    assert not writer.is_alive()


def test_quitting_after_the_first_week_says_what_comes_next(small):
    small.draft(small_week())
    with opened(small) as terminal:
        terminal.send(f"\x13{CONFIRM}")
        terminal.wait_for("✓ Recorded")
        terminal.wait_until(lambda: "Recording" not in terminal.screen)
        terminal.send(f"q{CONFIRM}")
        assert terminal.exit_status() == 0
    assert b"commit .retro/, and teach the agent" in terminal.output


def _saved(project):
    for path in (project.draft_path(), project.workspace.local / f"unsaved/{WEEK}.json"):
        try:
            yield path.read_bytes()
        except FileNotFoundError:
            continue


def test_a_change_on_disk_appears_without_a_key(small):
    small.draft(small_week(keep=["one"]))
    with opened(small) as terminal:
        small.draft(small_week(keep=["one", "from the agent"]))
        terminal.wait_for("from the agent")


def test_a_field_goes_to_the_editor_and_back(small):
    small.draft(small_week(keep=["one"]))
    with opened(
        small, EDITOR=editor(small, "path.write_text(path.read_text().upper())")
    ) as terminal:
        terminal.send(f"{TO_FIRST_KEEP}\x0f")
        terminal.wait_until(lambda: "- text: ONE\n" in small.draft_path().read_text())


def test_the_whole_draft_in_the_editor_merges_with_what_the_agent_wrote_meanwhile(small):
    draft = small.draft(small_week(keep=["first"], problem=["second"]))
    code = (
        "path.write_text(path.read_text().replace('first', 'first by me'))\n"
        f"draft = pathlib.Path({str(draft)!r})\n"
        "draft.write_text(draft.read_text().replace('second', 'second by the agent'))\n"
    )
    with opened(small, EDITOR=editor(small, code)) as terminal:
        terminal.send(f"E{CONFIRM}")
        terminal.wait_until(lambda: "first by me" in draft.read_text())
    assert "second by the agent" in draft.read_text()


def test_a_missing_editor_is_a_message(small):
    small.draft(small_week())
    with opened(small, EDITOR="no-such-editor") as terminal:
        terminal.send(f"E{CONFIRM}")
        terminal.wait_for("did not start")


def test_escape_counts_with_another_key_hard_behind_it(small):
    small.draft(small_week(keep=["one"]))
    with opened(small) as terminal:
        terminal.send("\x13")
        terminal.wait_for("Once recorded")
        terminal.send(f"\x1b{TO_FIRST_KEEP}\r!\x1b\r?\x1bq{CONFIRM}")
        assert terminal.exit_status() == 0
    assert (small.rows(), "- text: one!?\n" in small.draft_path().read_text()) == ([], True)


def test_a_paste_with_escape_characters_stays_one_paste(small):
    small.draft(small_week(keep=["one"]))
    with opened(small) as terminal:
        terminal.send(f"{TO_FIRST_KEEP}\r\x1b[200~ \x1b[31mred\rdd\x1b[2")
        terminal.send("01~!\x11")
        assert terminal.exit_status() == 0
    assert "one \ufffd[31mred\n          dd!\n" in small.draft_path().read_text()


@pytest.mark.parametrize("keys", [f"{TO_FIRST_KEEP}e", "E"], ids=["field", "draft"])
def test_an_editor_that_returns_at_once_has_each_later_save_taken_in(small, keys):
    draft = small.draft(small_week(keep=["first words"]))
    with opened(small, EDITOR="true") as terminal:
        terminal.send(keys + CONFIRM)
        terminal.wait_for("The editor saved nothing yet")
        (copy,) = (small.workspace.local / "editing").iterdir()
        for old, new in (("first words", "later words"), ("later words", "last words")):
            copy.write_text(copy.read_text().replace(old, new))
            terminal.wait_until(lambda new=new: f"- text: {new}\n" in draft.read_text())
    assert draft.read_text().count(" words") == 1
