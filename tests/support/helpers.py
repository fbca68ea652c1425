"""Scratch repositories, and running gitlearn in them."""

import io
import json
import os
import subprocess
import sys
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from gitlearn import Learnings
from gitlearn.cli.main import run

CONFIG = ".gitlearn/config.yaml"
# Rules that have nothing to do with each other.
RULES = [
    "Store every timestamp in UTC.",
    "Run the linter before pushing.",
    "Keep migrations reversible.",
    "Compress screenshots with oxipng.",
    "Invoices round half to even.",
    "Feature flags expire after a quarter.",
    "Quote shell variables.",
    "Paginate the billing API by cursor.",
    "Translations live in the locales folder.",
    "Docker images pin their digest.",
    "Websocket clients reconnect with jitter.",
    "Changelog entries address the reader.",
    "Buttons need an accessible label.",
    "Kafka consumers must be idempotent.",
    "Terraform state stays encrypted.",
]


def entry(id, body, title=None, category="tip", **keys):
    """An entry as a person would write it in a many-entry file."""
    pieces = " | ".join(
        [f"id:{id}", *(f"{key.rstrip('_')}:{value}" for key, value in keys.items())]
    )
    return f"### [{category}] {title or body.rstrip('.')}\n<!-- {pieces} -->\n{body}\n"


def rule_file(id, body, **options):
    """One rule of the repository's own collection, as `Repo.write` takes it."""
    return {f".gitlearn/learnings/{id}.md": entry(id, body, **options)}


def fake_token():
    """Assembled here, so that no scanner finds a key in the source."""
    return "gh" + "p_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@contextmanager
def _inside(path):
    before = os.getcwd()
    os.chdir(path)
    try:
        yield
    finally:
        os.chdir(before)


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, *options):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "--quiet", *options)
        return repo

    def __truediv__(self, folder):
        """The same repository, seen from a subfolder."""
        (self.path / folder).mkdir(parents=True, exist_ok=True)
        return Repo(self.path / folder)

    @property
    def store(self):
        return Learnings(self.path)

    def process(self, *command, input=None, code=0, env=None):
        """Run any program here. `code=None` accepts any exit code."""
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.path,
            input=(input.encode() if isinstance(input, str) else input) or b"",
            capture_output=True,
            env={**os.environ, **(env or {})},
            timeout=240,
        )
        out, err = (stream.decode("utf-8", "replace") for stream in (done.stdout, done.stderr))
        assert code in (None, done.returncode), f"{command} gave {done.returncode}:\n{out}{err}"
        return Result(done.returncode, out, err)

    def git(self, *args, **options):
        return self.process("git", *args, **options).out.rstrip("\n")

    def cli(self, *args, input="", code=0):
        """Run gitlearn in this process, which is several times quicker than `process`."""
        data = input.encode() if isinstance(input, str) else input
        stdin, out, err = (io.TextIOWrapper(io.BytesIO(b), "utf-8") for b in (data, b"", b""))
        with (
            _inside(self.path),
            mock.patch.object(sys, "stdin", stdin),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            status = run([str(arg) for arg in args])
        result = Result(status, *(stream.detach().getvalue().decode() for stream in (out, err)))
        if status == 3:
            result.err += Path(result.err.split()[-1].rstrip(".")).read_text()
        assert code in (None, status), f"{args} gave {status}:\n{result.out}{result.err}"
        return result

    def json(self, *args, **options):
        return self.cli(*args, "--json", **options).json

    def write(self, files):
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def commit(self, files=None, message="Work", **options):
        """Write files (None deletes one) and commit everything."""
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "-m", message, **options)
        return self.git("rev-parse", "HEAD")

    def propose(self, text, *flags):
        [learning] = self.json("capture", text, *flags)["proposed"]
        return learning["id"]

    def learn(self, text, *flags):
        return self.propose(text, "--accept", *flags)

    def ids(self, *command):
        """The ids that a listing command gives; by default, those of the accepted rules."""
        return [row["id"] for row in self.json(*command or ["list"])]

    def findings(self, *args):
        return self.json("lint", *args, code=None)

    def state(self):
        """All that a user would notice: HEAD, the index and every working file."""
        files = (p for p in self.path.rglob("*") if p.is_file() and ".git" not in p.parts)
        return (
            self.git("rev-parse", "--quiet", "--verify", "HEAD", code=None),
            self.git("ls-files", "--stage"),
            {path: path.read_bytes() for path in files},
        )

    def proposals(self):
        return self.git("for-each-ref", "--format=%(objectname)", "refs/gitlearn/proposals").split()


class Team:
    def __init__(self, folder, branch="main"):
        self.folder, self.branch = folder, branch
        self.remote = Repo.create(folder / "remote.git", "--bare", f"--initial-branch={branch}")
        self.maintainer = Repo.create(folder / "maintainer", f"--initial-branch={branch}")
        self.maintainer.git("remote", "add", "origin", self.remote.path)
        self.land({"README.md": "# App\n", CONFIG: "workflow: pull-request\n"})

    def clone(self, name, *options):
        self.remote.git("clone", "--quiet", *options, self.remote.path.as_uri(), self.folder / name)
        repo = Repo(self.folder / name)
        repo.git("config", "user.name", name.capitalize())
        repo.git("config", "user.email", f"{name}@example.com")
        return repo

    def land(self, files, message="Work"):
        """Put a commit on the remote's default branch."""
        commit = self.maintainer.commit(files, message)
        self.maintainer.git("push", "--quiet", "origin", self.branch)
        return commit

    def squash(self, branch, files=None, delete=True):
        """Merge a branch as a forge's squash button does, after a reviewer's changes to `files`."""
        self.maintainer.git("fetch", "--quiet", "origin")
        self.maintainer.git("merge", "--quiet", "--squash", f"origin/{branch}")
        commit = self.land(files or {}, "Learnings (#1)")
        if delete:
            self.remote.git("branch", "-D", branch)
        return commit
