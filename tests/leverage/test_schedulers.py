import getpass
import os
import plistlib
import re
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from retrogate.authority.adoption import propose_install
from retrogate.leverage.schedulers import scheduler_for, systemd
from retrogate.leverage.schedulers.unit import Unit
from retrogate.models.errors import RetroError
from retrogate.models.leverage import Schedule

from routines import build, crontab, item, limits, needs_sandbox
from support import Project

AWKWARD = "50% off $HOME 'a' \"b\" \\ 店"


def install(project, name="digest"):
    propose_install(project.operator, name).carry_out("")


def moved(project, name):
    return Project(shutil.copytree(project.root, project.root.parent / name))


def units():
    return sorted(path.name for path in Path.home().rglob("*retro-*")) + crontab().splitlines()


@pytest.mark.parametrize("scheduler", ["cron", "systemd", "launchd"])
def test_printing_writes_nothing_a_failed_install_leaves_nothing_and_retiring_clears_up(
    shop, scheduler
):
    limits(shop, scheduler=scheduler)
    build(shop)
    before = shop.files()
    printed = shop.retro("leverage", "schedule", "digest").out
    assert ("digest" in printed, "routines/digest.sh" in printed, shop.files(), units()) == (
        True,
        False,
        before,
        [],
    )

    (Path.home() / "failing").touch()
    with pytest.raises(RetroError, match="was not installed"):
        install(shop)
    assert (item(shop)["status"], units()) == ("building", [])

    (Path.home() / "failing").unlink()
    install(shop)
    assert units()
    shop.retro("leverage", "set", "digest", "retired")
    assert units() == []


def test_a_ledger_that_cannot_be_written_leaves_no_unit(shop):
    build(shop)
    shop.append_line({"v": 6}, "leverage")
    with pytest.raises(RetroError, match="was not installed"):
        install(shop)
    assert units() == []


def test_other_entries_and_other_workspaces_are_left_alone(shop):
    theirs = "MAILTO=\n# backups\n0 3 * * * backup --all"
    (Path.home() / "crontab").write_text(theirs)
    build(shop)
    twin = moved(shop, "twin")
    install(shop)
    install(twin)
    shop.retro("leverage", "set", "digest", "retired")
    assert crontab().startswith(f"{theirs}\n")
    assert (crontab().count("leverage run"), str(twin.root) in crontab()) == (1, True)


def test_a_crontab_that_cannot_be_read_is_not_replaced(shop):
    build(shop)
    (Path.home() / "crontab").write_text("0 3 * * * backup\n")
    (Path.home() / "unreadable").touch()
    with pytest.raises(RetroError, match="left alone"):
        install(shop)
    assert crontab() == "0 3 * * * backup\n"


def test_a_unit_that_outlived_its_item_removes_itself(shop):
    build(shop)
    install(shop)
    stale = crontab()
    shop.retro("leverage", "set", "digest", "retired")
    (Path.home() / "crontab").write_text(stale)
    assert (shop.retro("leverage", "run", "digest").status, crontab()) == (1, "")


@pytest.mark.skipif(sys.platform == "darwin", reason="launchd comes first")
def test_auto_takes_systemd_only_where_its_timers_outlive_a_logout(tmp_path, monkeypatch):
    monkeypatch.setattr(systemd, "_LINGERING", tmp_path)
    assert scheduler_for("auto") == "cron"
    (tmp_path / getpass.getuser()).touch()
    assert scheduler_for("auto") == "systemd"


def test_a_schedule_is_moved_to_the_machines_clock():
    moved = Schedule.parse("Weekly Monday 8:00").shifted(timedelta(hours=-9, minutes=-30))
    assert (moved.text, moved.days, moved.hour, moved.minutes) == (
        "weekly mon 08:00",
        (6,),
        22,
        (30,),
    )


@pytest.fixture
def machine_in(monkeypatch):
    def move(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    yield move
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize("may_be_late", [False, True])
@pytest.mark.parametrize("text", ["daily 09:00", "daily 02:30", "daily 01:30", "weekly sun 19:30"])
@pytest.mark.parametrize(
    ("machine", "zone"),
    [
        ("UTC", "America/New_York"),
        ("Europe/Berlin", "America/New_York"),
        ("America/New_York", "Asia/Tokyo"),
        ("Asia/Kolkata", "Australia/Lord_Howe"),
    ],
)
def test_a_year_of_firings_starts_a_routine_at_its_own_times(
    machine_in, machine, zone, text, may_be_late
):
    machine_in(machine)
    installed, schedule = datetime(2027, 1, 1, 12, tzinfo=ZoneInfo(zone)), Schedule.parse(text)
    end = installed + timedelta(days=365)
    local, _ = Unit("a", (), "", schedule, installed).on_this_clock()
    here = installed.astimezone(ZoneInfo(machine))
    firings = sorted(at.astimezone(UTC) for each in local for at in each.moments(here, end))
    starts = [installed]
    for firing in firings:
        now = (firing + timedelta(seconds=2)).astimezone(installed.tzinfo)
        if schedule.is_due(now, starts[-1], may_be_late):
            starts.append(firing)
    assert starts[1:] == [at.astimezone(UTC) for at in schedule.moments(installed, end)]


@pytest.mark.parametrize("scheduler", ["cron", "launchd"])
def test_nine_in_new_york_on_a_machine_in_utc(shop, clock, machine_in, scheduler):
    machine_in("UTC")
    shop.policy(f"timezone: America/New_York\nleverage: {{scheduler: {scheduler}}}\n")
    clock.now = datetime(2027, 3, 13, 1, tzinfo=UTC)  # the clocks go forward on the 14th
    build(shop)
    install(shop)
    if scheduler == "cron":
        lines = [line.split() for line in crontab().splitlines()]
        hours, words = [int(line[1]) for line in lines], lines[0][:-4]
    else:
        agent = plistlib.loads(next((Path.home() / "Library/LaunchAgents").iterdir()).read_bytes())
        hours = [start["Hour"] for start in agent["StartCalendarInterval"]]
        words = agent["ProgramArguments"]

    def starts_at(day, hour):
        clock.now = datetime(2027, 3, day, hour, tzinfo=UTC)
        return "three orders" in shop.retro(*words[words.index("leverage") :]).out

    started = [(day, hour) for day in (13, 14) for hour in hours if starts_at(day, hour)]
    assert started == [(13, 14), (14, 13)]
    assert starts_at(15, 17) == (scheduler == "launchd")  # a Mac that slept until then
    shop.retro("leverage", "set", "digest", "retired")
    assert units() == []


def test_a_machine_in_the_policys_zone_needs_one_line(shop, machine_in):
    machine_in("America/New_York")
    shop.policy("timezone: America/New_York\nleverage: {scheduler: cron}\n")
    build(shop)
    install(shop)
    (line,) = crontab().splitlines()
    assert line.startswith("0 9 * * * ")
    assert "--if-due-in" not in line


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
@pytest.mark.parametrize(
    "schedule", ["daily 09:00", "weekdays 18:30", "weekly sun 07:05", "hourly", "every 15m"]
)
def test_systemd_accepts_the_units(shop, tmp_path, schedule):
    shop.policy(
        "timezone: Asia/Tokyo\nleverage: {scheduler: systemd, protectedHours: [22:00-06:00]}\n"
    )
    build(shop, schedule=schedule)
    install(moved(shop, AWKWARD))
    service, timer = sorted((Path.home() / ".config/systemd/user").iterdir())
    verify = ["systemd-analyze", "--user", "verify", "--recursive-errors=no", service, timer]
    done = subprocess.run(
        verify,
        capture_output=True,
        text=True,
        check=False,
        env=os.environ | {"XDG_RUNTIME_DIR": str(tmp_path)},
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "50%% off $$HOME" in service.read_text()
    assert "Asia/Tokyo" in timer.read_text()
    assert f"enable --now {timer.name}" in (Path.home() / "calls").read_text()


def test_the_launchd_agent_is_a_property_list(shop):
    limits(shop, scheduler="launchd")
    build(shop, schedule="every 30m")
    awkward = moved(shop, "<a & b>")
    install(awkward)
    agent = plistlib.loads(next((Path.home() / "Library/LaunchAgents").iterdir()).read_bytes())
    assert agent["ProgramArguments"][-5:] == ["-C", str(awkward.root), "leverage", "run", "digest"]
    assert len(agent["StartCalendarInterval"]) == 2


def systemd_units():
    service, timer = sorted((Path.home() / ".config/systemd/user").iterdir())
    return service.read_text(), timer.read_text()


def test_a_timer_makes_up_for_a_missed_start_and_forgets_them_when_it_is_retired(shop):
    limits(shop, scheduler="systemd")
    build(shop)
    install(shop)
    service, timer = systemd_units()
    assert "Persistent=true" in timer
    assert service.endswith("leverage run digest\n")
    shop.retro("leverage", "set", "digest", "retired")
    assert "clean --what=state retro-digest-" in (Path.home() / "calls").read_text()


def test_a_laptop_that_boots_in_protected_hours_makes_up_for_the_start_as_they_end(shop, clock):
    limits(shop, scheduler="systemd", protectedHours="[09:00-12:00, 11:00-17:30]")
    build(shop, schedule="daily 03:00")
    install(shop)
    service, timer = systemd_units()
    assert re.findall(r"OnCalendar=\S+ (\S+)", timer) == ["03:00:00", "17:30:00"]

    def starts_at(day, hour, minute):
        clock.now = datetime(2024, 8, day, hour, minute, 1, tzinfo=UTC)
        return "three orders" in shop.retro(*service[service.rindex("leverage") :].split()).out

    firings = [(5, 17, 30), (6, 3, 0), (6, 17, 30), (7, 9, 5), (7, 17, 30), (9, 8, 0), (9, 17, 30)]
    assert [at for at in firings if starts_at(*at)] == [(6, 3, 0), (7, 17, 30), (9, 8, 0)]


@pytest.mark.parametrize(
    ("scheduler", "folder", "is_warned"),
    [
        ("launchd", "Documents/work", True),
        ("launchd", "Library/Mobile Documents", True),
        ("launchd", "Documents-old", False),
        ("cron", "Documents", sys.platform == "darwin"),
    ],
)
def test_a_project_in_a_folder_that_macos_guards_gets_a_warning(shop, scheduler, folder, is_warned):
    limits(shop, scheduler=scheduler)
    build(shop)
    shop = moved(shop, Path.home() / folder / "shop")
    assert ("Full Disk Access" in shop.retro("leverage", "schedule", "digest").err) == is_warned
    install(shop)
    assert ("warning: the project is in" in shop.retro("leverage", "list").out) == is_warned
    shop.retro("leverage", "run", "digest")
    assert item(shop)["warning"] is None


def shut_out_of_home():
    """As a client's sandbox does. A file is in the way of root too, whom no mode would stop."""
    for name in (".cache", ".config/systemd", "Library"):
        shutil.rmtree(path := Path.home() / name, ignore_errors=True)
        path.parent.mkdir(exist_ok=True)
        path.touch()


@needs_sandbox
@pytest.mark.parametrize("scheduler", ["cron", "systemd", "launchd"])
def test_a_trial_from_a_clients_sandbox_says_what_to_do(shop, scheduler):
    limits(shop, scheduler=scheduler)
    build(shop)
    shut_out_of_home()
    result = shop.retro("leverage", "trial", "digest")
    assert (result.status, item(shop)["status"]) == (2, "building")
    assert "run the same command outside it, or ask the operator" in result.err


def test_retiring_from_a_clients_sandbox_says_how_to_remove_the_unit(shop):
    build(shop)
    install(shop)
    shut_out_of_home()
    assert (
        "`retro leverage sweep` outside" in shop.retro("leverage", "set", "digest", "retired").err
    )
    (Path.home() / ".cache").unlink()
    assert (shop.retro("leverage", "sweep").status, crontab()) == (0, "")


def has_crond():
    applets = (
        shutil.which("busybox")
        and subprocess.run(
            ["busybox", "--list"], capture_output=True, text=True, check=False
        ).stdout
    )
    return applets and {"crond", "crontab"} <= set(applets.split()) and os.geteuid() == 0


@needs_sandbox
@pytest.mark.skipif(not has_crond(), reason="needs root and a busybox with crond")
def test_a_real_cron_fires_a_real_trial(shop, schedulers, tmp_path):
    spool = tmp_path / "spool"
    spool.mkdir()
    (schedulers / "crontab").write_text(f'#!/bin/sh\nexec busybox crontab -c "{spool}" "$@"\n')
    build(shop, schedule="every 1m")
    shop = moved(shop, AWKWARD)
    assert shop.process("leverage", "trial", "digest").status == 0
    assert "# trial-" in (spool / getpass.getuser()).read_text()
    with subprocess.Popen(["busybox", "crond", "-f", "-L", tmp_path / "log", "-c", spool]) as crond:
        try:
            deadline = time.monotonic() + 150  # it fires on the minute
            while not item(shop)["runs"] and time.monotonic() < deadline:
                time.sleep(0.5)
        finally:
            crond.terminate()
    assert (shop.root / item(shop)["outputFolder"] / "report").read_text() == "three orders\n"
