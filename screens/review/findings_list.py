"""Every finding, as `retro check` prints it."""

from dataclasses import dataclass

from textual.message import Message
from textual.widgets import OptionList

from ...models.findings import Finding, tally
from ...models.paths import is_within
from ...reports.check_report import finding_lines
from ..styling import Paragraph, plain


class FindingsList(OptionList):
    class Entered(Message):
        pass

    @dataclass
    class Chosen(Message):
        finding: Finding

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

    def on_focus(self) -> None:
        self.post_message(self.Entered())

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.post_message(self.Chosen(self.findings[event.option_index]))


def _prompt(finding: Finding) -> Paragraph:
    is_in_policy = is_within(finding.path, ("policy",))
    place = finding.place if is_in_policy else f"line {finding.line}"
    return Paragraph(finding_lines(finding, place))
