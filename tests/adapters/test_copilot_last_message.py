import json
import threading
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


def test_copilots_last_message_is_awaited_while_its_transcript_ends_in_a_turn(tmp_path):
    def line(type, **data):
        return json.dumps({"type": f"assistant.{type}", "data": data}) + "\n"

    def finish():
        with transcript.open("a") as file:
            file.write(line("message", content="Done.", toolRequests=[]) + line("turn_end"))

    transcript = tmp_path / "events.jsonl"
    earlier = line("message", content="Earlier.") + line("turn_end") + line("turn_start")
    transcript.write_text(earlier + line("message", content="Looking.", toolRequests=[{}]))
    copilot = HOSTS["copilot"]
    event = copilot.read({"hook_event_name": "Stop", "transcript_path": str(transcript)}, ".")
    threading.Timer(0.1, finish).start()
    assert copilot.last_message(event) == "Done."
