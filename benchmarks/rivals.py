"""`retro check` against three validators that do less, and `retro --help` against bare Python."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import RETRO, build_demo, compile_package, medians, report

ITEMS = 40
YAMALE_SCHEMA = """\
week: str()
media: map(include('medium'))
---
medium:
  summaryJa: str()
  keep: list(include('item'))
  problem: list(include('item'))
  tryNext: list(include('try'))
  priorTryReview: list(map(), required=False)
item:
  text: str()
  measure: str(required=False)
try:
  text: str()
  expect: map(required=False)
  operation: str()
  mechanization:
    kind: enum('quota', 'commit-gate', 'cli', 'owner-decision', 'one-off')
    reference: str(required=False)
    note: str()
  mechanized:
    status: enum('new', 'existing')
    what: str()
    paths: list(str(), required=False)
"""


def add_doorstop_items(shop, doorstop):
    subprocess.run([doorstop, "create", "TRY", "tries"], cwd=shop, check=True, capture_output=True)
    tests = sorted(path.relative_to(shop) for path in (shop / "test").iterdir())
    for number in range(1, ITEMS + 1):
        reference = f"references:\n- path: {tests[number % len(tests)]}\n  type: file\n"
        item = (
            f"active: true\nderived: false\nlevel: 1.{number}\nlinks: []\nnormative: "
            f"true\n{reference}text: Try {number}\n"
        )
        (shop / f"tries/TRY{number:03}.yml").write_text(item)
    subprocess.run([doorstop, "review", "all"], cwd=shop, check=True, capture_output=True)


def main(rivals):
    compile_package()
    with tempfile.TemporaryDirectory() as scratch:
        shop, cold, other = (build_demo(Path(scratch) / name) for name in ("shop", "cold", "other"))
        (draft,) = (shop / ".retro/drafts").glob("*.yaml")
        (other / "yamale.yaml").write_text(YAMALE_SCHEMA)
        add_doorstop_items(other, rivals / "doorstop")
        schema = shop / ".retro/schemas/draft.json"
        times = medians(
            {
                "check": ([RETRO, "check"], shop, 1),
                "cold": ([RETRO, "check"], cold, 1),
                "check-jsonschema": (
                    [rivals / "check-jsonschema", "--schemafile", schema, draft],
                    shop,
                    0,
                ),
                "doorstop": ([rivals / "doorstop"], other, 0),
                "yamale": ([rivals / "yamale", "--schema", other / "yamale.yaml", draft], shop, 0),
                "help": ([RETRO, "--help"], shop, 0),
                "python": ([sys.executable, "-c", "pass"], shop, 0),
            },
            rounds=21,
            before=lambda _: shutil.rmtree(cold / ".retro/local/cache", ignore_errors=True),
        )
    for rival in ("check-jsonschema", "doorstop", "yamale"):
        report(f"check against {rival}", times["check"], times[rival])
    report("check with no cache against check-jsonschema", times["cold"], times["check-jsonschema"])
    report("--help against bare Python", times["help"], times["python"])


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
