"""What people and forges do to a shared remote."""

from helpers import RULES

from gitlearn.stores.workspace import within
from gitlearn.workflows.remote.sync import sync

BRANCH = "gitlearn/ada"


def propose(repo, *rules):
    """Capture several rules, each given as its text or its place in RULES."""
    return [repo.propose(RULES[rule] if isinstance(rule, int) else rule) for rule in rules]


def states(repo):
    return {item["id"]: item["state"] for item in repo.json("review", "--list")}


def verdicts(repo):
    """Sync, and give what became of each id that it settled."""
    result = repo.json("sync")
    return {id: kind for kind in ("accepted", "rejected", "returned") for id in result[kind]}


def share_decisions(repo):
    """Sync as a person does who reads their decisions, and agrees to send them."""
    within(str(repo.path), lambda ws: sync(ws, agrees=lambda lines, default: True), print)


def file_of(repo, id, ref):
    found = repo.git("grep", "--name-only", f"id:{id}", ref, code=None)
    return found.partition(":")[2] or None


def changed_files(team, branch=BRANCH):
    """What a forge shows under "Files changed"."""
    return team.remote.git("diff", "--name-status", f"{team.branch}...{branch}").splitlines()


def review_branch(team, edits, branch=BRANCH):
    """Push a reviewer's commit. `edits` maps an id to (old, new) text, or to None to delete it."""
    reviewer = team.maintainer
    reviewer.git("fetch", "--quiet", "origin")
    reviewer.git("switch", "--quiet", "--detach", f"origin/{branch}")
    paths = {file_of(reviewer, id, "HEAD"): edit for id, edit in edits.items()}
    files = {path: edit and reviewer.read(path).replace(*edit) for path, edit in paths.items()}
    commit = reviewer.commit(files, "Apply suggestions")
    reviewer.git("push", "--quiet", "origin", f"HEAD:{branch}")
    reviewer.git("switch", "--quiet", team.branch)
    return commit


def merge(team, branch=BRANCH):
    """The merge button: a merge commit, and the branch is deleted."""
    team.maintainer.git("fetch", "--quiet", "origin")
    team.maintainer.git("merge", "--quiet", "--no-ff", "-m", "Merge", f"origin/{branch}")
    team.maintainer.git("push", "--quiet", "origin", team.branch, f":{branch}")


def server_hook(team, name, script):
    team.remote.write({f"hooks/{name}": f"#!/bin/sh\n{script}\n"})
    (team.remote.path / "hooks" / name).chmod(0o755)
