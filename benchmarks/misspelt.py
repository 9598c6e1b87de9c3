"""`retro check` on a draft with 400 misspelt references, against one with 40."""

import json
import subprocess
import tempfile
from pathlib import Path

from timing import RETRO, build_demo, compile_package, medians, report


def misspelt_draft(week, references, count):
    def a_try(number):
        reference = references[number % len(references)]
        typo = f"{reference[:8]}{number}{reference[9:]}"
        return {
            "text": f"Sample Try {number}",
            "mechanization": {"kind": "commit-gate", "reference": typo},
            "mechanized": {"status": "new"},
        }

    return {"week": week, "media": {"gumroad": {"tryNext": [a_try(n) for n in range(count)]}}}


def main():
    compile_package()
    with tempfile.TemporaryDirectory() as name:
        shop = build_demo(Path(name) / "shop")
        (draft,) = (shop / ".retro/drafts").glob("*.yaml")
        listed = subprocess.run(
            [RETRO, "refs", "--json"], cwd=shop, capture_output=True, check=True
        )
        found = json.loads(listed.stdout)
        references = [match["reference"] for match in found if match["kind"] == "commit-gate"]
        commands = {}
        for count in (40, 400):
            path = Path(name) / f"{count}.json"
            path.write_text(json.dumps(misspelt_draft(draft.stem, references, count)))
            commands[count] = [RETRO, "check", path], shop, 1
        times = medians(commands)
    report("400 misspelt references against 40", times[400], times[40])


if __name__ == "__main__":
    main()
