"""`retro prove` on the demo's week, against node running the same files twice."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from timing import RETRO, build_demo, compile_package, medians, report

PACKAGES, FILES_IN_A_PACKAGE, FILE_BYTES = 1000, 30, 34_000


def with_packages(demo, folder):
    shutil.copytree(demo, folder)
    (folder / ".git/info").mkdir(exist_ok=True)
    (folder / ".git/info/exclude").write_text("node_modules\n")
    for package in range(PACKAGES):
        (inside := folder / f"node_modules/package-{package}/lib").mkdir(parents=True)
        for file in range(FILES_IN_A_PACKAGE):
            (inside / f"{file}.js").write_bytes(os.urandom(FILE_BYTES))
    return folder


def main():
    compile_package()
    with tempfile.TemporaryDirectory() as scratch:
        demo = build_demo(Path(scratch) / "demo")
        large = with_packages(demo, Path(scratch) / "large")
        said = subprocess.run([RETRO, "prove", "--json"], cwd=demo, capture_output=True, check=True)
        proofs = json.loads(said.stdout)
        assert sum(proof["state"] == "bites" for proof in proofs) > 20
        files = {proof["case"].partition("::")[0] for proof in proofs}
        once = "node --test " + " ".join(sorted(file for file in files if (demo / file).exists()))
        times = medians(
            {
                "node": (["sh", "-c", f"{once} && {once}"], demo, 0),
                "demo": ([RETRO, "prove"], demo, 0),
                "large": ([RETRO, "prove"], large, 0),
            },
            rounds=7,
        )
        report("prove, against the runner twice", times["demo"], times["node"])
        report(
            "prove with 1 GB of packages, against the runner twice", times["large"], times["node"]
        )


if __name__ == "__main__":
    main()
