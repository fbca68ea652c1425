"""A clone, its remote and the personal rules as text files that name no machine, and back again."""

import json
import shutil
import sys
from pathlib import Path

from helpers import Repo

RELEASES = sorted(path for path in (Path(__file__).parent / "releases").iterdir() if path.is_dir())
# The index is a cache, which any version may rebuild.
NOT_SAVED = ("watch-*", "index*", "*lock*", "*.sample")


def personal_store():
    return Path.home() / ".local/share/gitlearn/personal"


def _places(folder):
    return {"<folder>": str(folder), "<bin>": str(Path(sys.executable).parent)}


def anonymous(text, folder):
    for mark, place in _places(folder).items():
        text = text.replace(place, mark)
    return text


def located(text, folder):
    for mark, place in _places(folder).items():
        text = text.replace(mark, place)
    return text


def _copy(source, target, rewrite, folder):
    """Copy a tree of text files, with their modes."""
    shutil.copytree(source, target, ignore=shutil.ignore_patterns(*NOT_SAVED), dirs_exist_ok=True)
    for path in target.rglob("*"):
        if path.is_file():
            path.write_text(rewrite(path.read_text("utf-8"), folder), "utf-8")


def _refs(repo):
    lines = repo.git("for-each-ref", "--format=%(refname) %(objectname)").splitlines()
    return dict(line.split() for line in lines)


def save(folder, release):
    """Save `folder`, which holds `clone`, `remote.git` and `transcripts`."""
    clone, remote = Repo(folder / "clone"), Repo(folder / "remote.git")
    assert clone.git("status", "--porcelain") == "", "only committed files are saved"
    (release / "history.txt").write_text(clone.process("git", "fast-export", "--all").out, "utf-8")
    settings = clone.git("config", "--local", "--get-regexp", r"^(remote|branch|merge|gitlearn)\.")
    state = {
        "refs": _refs(clone),
        "remote_refs": _refs(remote),
        "config": [line.split(" ", 1) for line in anonymous(settings, folder).splitlines()],
    }
    write_json(release / "git.json", state)
    for name in ("gitlearn", "hooks"):
        _copy(clone.path / ".git" / name, release / "git" / name, anonymous, folder)
    _copy(folder / "transcripts", release / "transcripts", anonymous, folder)
    personal = Repo(personal_store()).process("git", "fast-export", "--all").out
    (release / "personal.txt").write_text(personal, "utf-8")


def restore(release, folder):
    """The clone, beside its remote, with every commit under the id that it had."""
    state = read_json(release / "git.json")
    options = ("--template=", "--initial-branch=main")
    clone = Repo.create(folder / "clone", *options)
    remote = Repo.create(folder / "remote.git", "--bare", *options)
    clone.git("fast-import", "--quiet", input=(release / "history.txt").read_bytes())
    clone.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
    assert _refs(clone) == state["refs"]
    clone.git("reset", "--quiet", "--hard")
    clone.git("push", remote.path, *(f"{id}:{ref}" for ref, id in state["remote_refs"].items()))
    for key, value in state["config"]:
        clone.git("config", "--add", key, located(value, folder))
    for name in ("gitlearn", "hooks"):
        _copy(release / "git" / name, clone.path / ".git" / name, located, folder)
    _copy(release / "transcripts", folder / "transcripts", located, folder)
    if (release / "personal.txt").exists():
        shutil.rmtree(personal_store(), ignore_errors=True)
        personal = Repo.create(personal_store(), *options)
        personal.git("fast-import", "--quiet", input=(release / "personal.txt").read_bytes())
        personal.git("reset", "--quiet", "--hard")
    return clone


def read_json(path):
    return json.loads(path.read_text("utf-8"))


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")


def without(value, keys):
    if isinstance(value, dict):
        return {key: without(item, keys) for key, item in value.items() if key not in keys}
    if isinstance(value, list):
        return [without(item, keys) for item in value]
    return value


def differences(old, new, where=""):
    """Where `new` lacks or alters what `old` held. More keys and another order of rows are fine."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key in new:
                yield from differences(old[key], new[key], f"{where}.{key}")
            else:
                yield f"{where}.{key} is gone"
    elif isinstance(old, list) and isinstance(new, list) and old and isinstance(old[0], dict):
        if len(old) != len(new):
            yield f"{where} had {len(old)} rows, and has {len(new)}"
        for number, row in enumerate(old):
            candidates = (list(differences(row, other, f"{where}[{number}]")) for other in new)
            yield from min(candidates, key=len, default=[])
    elif old != new:
        yield f"{where} was {old!r}, and is {new!r}"


def write_transcript(path, correction):
    """A Claude Code session in which a person corrects the agent."""
    turns = [("user", "Tidy the project."), ("assistant", "Done."), ("user", correction)]
    rows = [
        {"type": role, "sessionId": path.stem, "message": {"role": role, "content": text}}
        for role, text in turns
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


def payload(clone, event, session, **fields):
    """What Claude Code and Codex write to a hook."""
    common = {"hook_event_name": event, "session_id": session, "cwd": str(clone.path)}
    return json.dumps(common | fields)
