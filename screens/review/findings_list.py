"""Every finding, as `retro check` prints it."""

from textual.widgets import OptionList

from ...models.findings import Finding, tally
from ...reports.lines import finding_lines
from ..text import Paragraph, plain


class FindingsList(OptionList):
    def __init__(self) -> None:
        super().__init__(id="findings")
        self.findings: tuple[Finding, ...] = ()
        self.border_title = "No findings"

    def show(self, findings: tuple[Finding, ...]) -> None:
        if findings == self.findings:
            return
        old, position = self.findings, self.highlighted or 0
        self.findings = findings
        self.border_title = plain(f"Findings · {tally(findings)}" if findings else "No findings")
        if len(old) == len(findings):  # as a rule, typing changes only a count in one of them
            for index, finding in enumerate(findings):
                if finding != old[index]:
                    self.replace_option_prompt_at_index(index, _prompt(finding))
            return
        self.set_options(map(_prompt, findings))
        self.highlighted = min(position, len(findings) - 1) if findings else None

    def highlight(self, finding: Finding) -> None:
        self.highlighted = self.findings.index(finding)


def _prompt(finding: Finding) -> Paragraph:
    return Paragraph(
        finding_lines(
            finding, finding.place if finding.path[:1] == ("policy",) else f"line {finding.line}"
        )
    )
