"""`retro check` on the demo, alone and on top of 50,000 commits and 20,000 files."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from timing import RETRO, build_demo, compile_package, medians, report

COMMITS, FILES = 50_000, 20_000
WHO = "Sample shop <shop@example.com>"


def git(folder, *arguments, **options):
    done = subprocess.run(
        ["git", *arguments], cwd=folder, check=True, capture_output=True, **options
    )
    return done.stdout


def with_long_history(demo, folder):
    """The demo's commits among evenly spread others, so that its week holds some of those too."""
    shutil.copytree(demo / ".retro", folder / ".retro")
    git(folder, "init", "--initial-branch=main")
    (folder / ".git/objects/info/alternates").write_text(f"{demo}/.git/objects\n")
    now, span = int(time.time()), 5 * 365 * 86400
    commits = []
    for number in range(COMMITS):
        path, data = f"archive/{number % 200}/{number % FILES}.js", f"entry({number});\n"
        when = now - span + span * number // COMMITS
        commits.append((when, f"M 100644 inline {path}\ndata {len(data)}\n{data}"))
    for line in git(demo, "log", "--format=%ct %H").decode().splitlines():
        entries = git(
            demo, "ls-tree", "-r", "--format=M %(objectmode) %(objectname) %(path)", line.split()[1]
        )
        commits.append((int(line.split()[0]), entries.decode()))
    commits.sort(key=lambda commit: commit[0])
    stream = (
        f"commit refs/heads/main\ncommitter {WHO} {when} +0000\ndata 0\n{change}\n"
        for when, change in commits
    )
    git(folder, "fast-import", "--quiet", input="".join(stream).encode())
    git(folder, "reset", "--hard")
    return folder


def main():
    compile_package()
    with tempfile.TemporaryDirectory() as scratch:
        demo = build_demo(Path(scratch) / "demo")
        large = with_long_history(demo, Path(scratch) / "large")
        for state, grace in (("after the grace", 0), ("while the work tree counts", 7)):
            outputs = set()
            for folder in (demo, large):
                policy = folder / ".retro/policy.yaml"
                kept = [line for line in policy.read_text().splitlines() if "graceDays" not in line]
                policy.write_text("\n".join([*kept, f"graceDays: {grace}\n"]))
                outputs.add(
                    subprocess.run(
                        [RETRO, "check"], cwd=folder, capture_output=True, check=False
                    ).stdout
                )
            assert len(outputs) == 1, "both must reach the same verdict"
            times = medians({folder: ([RETRO, "check"], folder, 1) for folder in (demo, large)})
            report(f"check in a large repository, {state}", times[large], times[demo])


if __name__ == "__main__":
    main()
