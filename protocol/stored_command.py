"""The two stored forms of a command: the whole on this machine, and its harmless words in git."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ..host.project_files import WorkTree
from ..ledgers.secrets import MASK, TOKEN_SHAPES, masked, masked_command, names_a_secret
from ..models.protocol import Protocol
from ..shell.declared import read_commands

_FLAG = re.compile(r"--?|-[A-Za-z]|--[A-Za-z][\w.-]{0,39}", re.ASCII)
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]{0,59}")
_SMALL_NUMBER = re.compile(r"-?[0-9]{1,5}(?:\.[0-9]{1,4})?")
_WRAPPERS = ("env", "exec", "nice", "nohup", "sudo", "time")  # the next word is a program too


class StoredCommand:
    def __init__(
        self, command: Sequence[str], protocol: Protocol, root: Path, folder: Path
    ) -> None:
        self._command, self._root, self._folder = command, root, folder
        self._rules = protocol.command_rules
        self._flags = {
            flag for rule in self._rules for flag in (*rule.flag_names, rule.differs_from)
        }

    @cached_property
    def whole(self) -> list[str]:
        """The words as this machine keeps them, with known secrets masked."""
        words = list(map(TOKEN_SHAPES.without_tokens, masked_command(self._command)))
        for index in filter(self._is_ruled_value, range(len(words))):
            words[index] = self._command[index]
        return words

    @cached_property
    def committed(self) -> list[str]:
        """The words as the ledger keeps them. Each is masked unless it is known to be harmless.

        Harmless are the program, the names of flags and variables, the project's existing paths and
        declared commands, numbers of up to five digits, the words in a rule, and the values of a
        flag that a rule names, unless that flag is a secret's, such as `--api-key`.
        """
        words: list[str] = []
        awaits_program = True
        for index, word in enumerate(self.whole):
            is_program = awaits_program and "=" not in word and not word.startswith("-")
            is_kept = is_program or self._is_ruled_value(index) or self._starts_a_script(index)
            words.append(word if is_kept else self._harmless_part(word))
            awaits_program &= word in _WRAPPERS or bool(_VARIABLE.fullmatch(word.split("=")[0]))
        return words

    def _is_ruled_value(self, index: int) -> bool:
        """Whether the word gives the value of a flag that a rule names, and is no plain secret."""
        before, word = ("", *self._command)[index : index + 2]
        if before in self._flags and not re.match(r"-\D", word):
            flag = before
        elif (flag := word.partition("=")[0]) not in self._flags:
            return False
        value = word.removeprefix(f"{flag}=")
        is_secret = names_a_secret(flag) and value not in self._named_words
        return not is_secret and TOKEN_SHAPES.without_tokens(masked(value)) == value

    def _starts_a_script(self, index: int) -> bool:
        """Whether the word is the `run` before a known script, as in `npm run lint`."""
        word, following = self.whole[index], self.whole[index + 1 : index + 2]
        return word == "run" and any(map(self._is_harmless, following))

    def _harmless_part(self, word: str) -> str:
        if _FLAG.fullmatch(word) or word in self._flags or self._is_harmless(word):
            return word
        name, sign, value = word.partition("=")
        is_name = _FLAG.fullmatch(name) or _VARIABLE.fullmatch(name) or name in self._flags
        if sign and is_name and value.strip("="):  # base64 ends in these signs
            return word if self._is_harmless(value) else f"{name}={MASK}"
        if re.match(r"-[A-Za-z]", word):
            return word if _SMALL_NUMBER.fullmatch(word[2:]) else word[:2] + MASK
        return MASK

    def _is_harmless(self, word: str) -> bool:
        return (
            word in ("", MASK)
            or _SMALL_NUMBER.fullmatch(word) is not None
            or word in self._named_words
            or self._is_project_path(word)
            or word in self._declared_commands
        )

    def _is_project_path(self, word: str) -> bool:
        return any(
            os.path.lexists(path := Path(os.path.normpath(folder / word)))
            and path.is_relative_to(self._root)
            and not re.search(r"[^./]/+\.\.", word)  # `word/..` exists, whatever the word
            for folder in (self._folder, self._root)
        )

    @cached_property
    def _named_words(self) -> set[str | None]:
        return {
            word
            for rule in self._rules
            for word in (*re.split(r"[*?\s]+", rule.when), rule.equals, *(rule.one_of or ()))
        }

    @cached_property
    def _declared_commands(self) -> set[str]:
        return set(read_commands(WorkTree(self._root)).defined)
