"""A program on PATH in an agent's place, which logs what it is asked."""

import json
import os
import sys

from sessions import Agent, session

from gitlearn.workflows.agent import background, worker

_SCRIPT = """
import json, pathlib, sys
here = pathlib.Path(__file__).parent
n = len(list(here.glob("prompt*")))
(here / f"prompt{n:02}").write_text(sys.stdin.read())
(here / f"words{n:02}").write_text(json.dumps(sys.argv[1:]))
reply = here / f"reply{n}"
said = json.loads(reply.read_text()) if reply.exists() else []
if isinstance(said, str):
    sys.exit(said)
print(json.dumps(said))
"""


class StandIn:
    def __init__(self, name, tmp_path, monkeypatch):
        self.folder = tmp_path / f"bin-{name}"
        self.folder.mkdir()
        (self.folder / name).write_text(f"#!{sys.executable} -S{_SCRIPT}")
        (self.folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{self.folder}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setattr(background, "start_worker", lambda *place: None)
        monkeypatch.setattr(worker, "LAG_SECONDS", 0)

    def say(self, *replies):
        """The next replies, in turn. Plain text is a failure's message."""
        for number, reply in enumerate(replies, len(self.prompts)):
            (self.folder / f"reply{number}").write_text(json.dumps(reply))

    @property
    def prompts(self):
        return [path.read_text() for path in sorted(self.folder.glob("prompt*"))]

    @property
    def arguments(self):
        return [json.loads(path.read_text()) for path in sorted(self.folder.glob("words*"))]


def happen(repo, event, *turns, id="s1", drain=True):
    """Send an event, and do what its worker would."""
    path = repo.path.parent / f"{id}.jsonl"
    path.write_text(session(*turns, id=id))
    Agent(repo, id=id).send(event, transcript_path=str(path), prompt="Go on")
    if drain:
        repo.cli("hook", "--drain", "--due")
