"""What each format of JSON transcript provides."""

from __future__ import annotations

from gitlearn.adapters.transcripts.recorder import Recorder
from gitlearn.adapters.transcripts.records import Record


class Reader:
    """One is made for each transcript, so it may remember earlier records."""

    # For a host's format, the host's name.
    format = ""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def recognises(self, record: Record) -> bool:
        raise NotImplementedError

    def read(self, record: Record) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Record what it has been holding back."""
