"""Text that fills space and says nothing new."""

from collections.abc import Iterator

from ....models.counters import first_occurrences
from ....models.draft import SECTIONS, Grade, Try
from ....models.findings import Finding, Location
from ....models.text import comparable, is_placeholder, quoted, visible
from ..case import Case
from .floors import try_texts


def no_padding(case: Case) -> Iterator[Finding]:
    for name, medium in case.draft.media.items():
        yield from _placeholder(("media", name, "summaryJa"), medium.summary_ja)
        for section, items in medium.sections.items():
            first = first_occurrences(items)
            for index, item in enumerate(items):
                if isinstance(item, Grade):
                    break
                path = ("media", name, section, index)
                if not visible(item.text):
                    message = f"{SECTIONS[section]} {index + 1} has no text"
                    fix = "Write it, or remove the item."
                    yield Finding("item.placeholder", (*path, "text"), message, fix)
                elif (original := first.get(comparable(item.text), index)) != index:
                    message = f"{quoted(item.text)} repeats {SECTIONS[section]} {original + 1}"
                    fix = "Remove it, or say something else."
                    yield Finding("item.duplicate", (*path, "text"), message, fix)
                texts = {("text",): item.text} | (try_texts(item) if isinstance(item, Try) else {})
                for field, text in texts.items():
                    yield from _placeholder(path + field, text)


def _placeholder(path: Location, text: str) -> Iterator[Finding]:
    if is_placeholder(text):
        message = f"{path[-1]} is only a placeholder: {quoted(text, 24)}"
        yield Finding("item.placeholder", path, message, "Write what it stands for.")
