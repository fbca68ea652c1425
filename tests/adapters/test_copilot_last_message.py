import json
import time

import pytest

from gitlearn.adapters.hosts import HOSTS
from gitlearn.core.hook_event import HookEvent

START = {"type": "assistant.turn_start", "data": {}}
CLOSING = {"type": "assistant.message", "data": {"content": "All done."}}


@pytest.mark.parametrize("written", [None, [{"type": "session.start"}], [START]])
def test_a_stop_waits_for_the_rest_of_the_transcript(tmp_path, monkeypatch, written):
    transcript = tmp_path / "events.jsonl"

    def write(records):
        transcript.write_text("".join(json.dumps(record) + "\n" for record in records))

    if written:
        write(written)
    monkeypatch.setattr(time, "sleep", lambda _: write([START, CLOSING]))
    stop = HookEvent("stop", session="s", directory=str(tmp_path), transcript=str(transcript))

    assert HOSTS["copilot"].last_message(stop) == "All done."
