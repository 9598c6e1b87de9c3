"""Repairs to how Textual writes: where Japanese text wraps, and a terminal that has gone."""

import re
from contextlib import suppress
from typing import Any, cast

from rich import _wrap as text_wrapping
from textual import _wrap as field_wrapping
from textual.drivers import linux_driver
from textual.drivers._writer_thread import WriterThread

# Japanese has no spaces. A line may break beside any of its characters, but not after one that
# opens something, nor before a stop, a closing bracket or a mark that belongs to the one before.
_JAPANESE = r"[\u2e80-\u2fff\u3001-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff]"
_NEVER_LAST = r"[「『（［｛〈《【〔｢“‘(\[{\"￥＄¥$]"
_NEVER_FIRST = (
    r"[。、，．・：；！？」』）］｝〉》】〕｡､｣”’…‥ー〜～％々ゝゞヽヾ)\]}\",.:;!?%"
    r"ぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮヵヶｰﾞﾟ\u3099\u309a\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
_BREAK = rf"(?:(?<={_JAPANESE})|(?={_JAPANESE}))(?<!{_NEVER_LAST})(?!{_NEVER_FIRST})"
_WORD = rf"\S(?:(?!{_BREAK})\S|[ \u3000]+[。、])*\s*"


class DrainingWriter(WriterThread):
    """Textual's thread dies with the terminal. Its queue then fills, and the app waits for good."""

    def run(self) -> None:
        while (text := self._queue.get()) is not None:
            with suppress(OSError):
                self._file.write(text)
                if self._queue.empty():
                    self._file.flush()
        with suppress(OSError):
            self._file.flush()


def repair_output() -> None:
    """Textual has no setting for what a word is, nor for its writer."""
    cast("Any", text_wrapping).re_word = re.compile(rf"\s*{_WORD}")
    cast("Any", field_wrapping).re_chunk = re.compile(rf"{_WORD}|\s+")
    cast("Any", linux_driver).WriterThread = DrainingWriter
