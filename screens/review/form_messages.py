"""The item form's messages. They stand apart, as the form itself loads only on first use."""

from textual.message import Message


class FormDone(Message):
    pass


class QuotaWanted(Message):
    pass
