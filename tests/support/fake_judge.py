"""A model command that gives a scripted reply, and keeps each prompt that it is sent."""

import json
import shlex

SWALLOWS = (
    "def load(path):\n    try:\n        return open(path)\n    except OSError:\n        pass\n"
)
AGENTS = (
    "# Rules\n\n- Never swallow an error: log it or raise it.\n- Name tests for what they show.\n"
)
_SCRIPT = """\
cat > "$1/prompt.$$"
while [ -e "$1/held" ]; do sleep 0.05; done
if [ ! -e "$1/only" ] || grep -qF -f "$1/only" "$1/prompt.$$"; then exec cat "$1/reply"; fi
echo '{"findings": []}'
"""


def finding(rule="AGENTS.md:3", path="app.py", quote="pass", why="The error is lost.", sure=True):
    return {"rule": rule, "path": path, "quote": quote, "why": why, "sure": sure}


class FakeJudge:
    def __init__(self, folder, monkeypatch):
        self.folder = folder / "judge"
        self.folder.mkdir()
        (self.folder / "script").write_text(_SCRIPT)
        command = shlex.join(["sh", str(self.folder / "script"), str(self.folder)])
        monkeypatch.setenv("GITLEARN_MODEL_COMMAND", command)
        self.finds()

    def finds(self, *findings, only_in=None):
        """With `only_in`, a prompt that lacks that text gets no findings."""
        self.replies(json.dumps({"findings": findings}))
        if only_in:
            (self.folder / "only").write_text(only_in)

    def replies(self, text):
        (self.folder / "reply").write_text(text)

    def hold(self):
        (self.folder / "held").touch()

    def release(self):
        (self.folder / "held").unlink(missing_ok=True)

    @property
    def prompts(self):
        paths = sorted(self.folder.glob("prompt.*"), key=lambda path: path.stat().st_mtime_ns)
        return [path.read_text() for path in paths]
