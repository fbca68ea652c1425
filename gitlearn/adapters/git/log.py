"""Walking history."""

from __future__ import annotations

from typing import NamedTuple

from gitlearn.adapters.git.objects import Blob, FileChange, raw_change
from gitlearn.adapters.git.runner import Git, literal, split_fields

# Each of these settings in a user's config would change the output's shape.
_PLAIN = ("-c", "log.follow=false", "log", "-z", "--no-show-signature", "--no-color", "--root")


class Commit(NamedTuple):
    id: str
    author: str
    date: str
    files: list[FileChange]


class Message(NamedTuple):
    id: str
    time: int
    text: str


def file_changes(git: Git, *args: str) -> list[Commit]:
    """The commits that `git log` selects, newest first, with the files that each changed."""
    options = ("--raw", "--no-renames", "--no-abbrev", "--format=%H%x1f%aN%x1f%aI")
    fields = iter(git.fields(*_PLAIN, *options, *args))
    commits: list[Commit] = []
    for field in fields:
        if field.lstrip("\n").startswith(":"):
            commits[-1].files.append(raw_change(field, next(fields)))
        elif field.strip():
            id, author, date = field.strip().split("\x1f")
            commits.append(Commit(id, author, date, []))
    return commits


def written_on(git: Git, tips: list[str], base: str) -> list[tuple[str, str]]:
    """The path and the last blob of each file that a branch has written since it left `base`."""
    options = ("--raw", "--no-renames", "--no-abbrev", "--no-merges", "--topo-order", "--stdin")
    listed = "\n".join([*tips, f"^{base}", ""]).encode()
    fields = iter(split_fields(git.run(*_PLAIN, *options, "--format=%S", input=listed)))
    tip = ""
    newest: dict[tuple[str, str], Blob | None] = {}
    for field in fields:
        if field.lstrip("\n").startswith(":"):
            change = raw_change(field, next(fields))
            newest.setdefault((tip, change.path), change.new)
        elif field.strip():
            tip = field.strip()
    return [(path, blob.id) for (_, path), blob in newest.items() if blob]


def last_to_change(git: Git, tip: str, paths: list[str]) -> dict[str, str]:
    """For each path, the newest commit that changed it."""
    folders = literal(sorted({path.rpartition("/")[0] or path for path in paths}))
    commits = reversed(file_changes(git, tip, *folders))
    return {file.path: commit.id for commit in commits for file in commit.files}


def messages(git: Git, *args: str) -> list[Message]:
    rows = (field.split(" ", 2) for field in git.fields(*_PLAIN, "--format=%H %ct %B", *args))
    return [Message(id, int(time), text) for id, time, text in rows]


def renames(git: Git, commit: str | None) -> dict[str, str]:
    """Old path to new, in one commit or, for None, in what is not committed yet."""
    command = ("diff-tree", "-r", "--no-commit-id", commit) if commit else ("diff-index", "HEAD")
    fields = git.fields(
        command[0], "-z", "-M", "--diff-filter=R", "--name-status", *command[1:], "--"
    )
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def parents(git: Git, tip: str) -> dict[str, tuple[int, list[str]]]:
    """The commit time and the parents of every commit behind `tip`."""
    rows = (
        line.split() for line in git.text("rev-list", "--timestamp", "--parents", tip).split("\n")
    )
    return {row[1]: (int(row[0]), row[2:]) for row in rows}


def first_parents(git: Git, tip: str, base: str) -> list[Message]:
    """The commits of a branch since a base, oldest first, without its merges."""
    return messages(git, "--first-parent", "--no-merges", "--reverse", tip, f"^{base}", "--")


def author_of(git: Git, commit: str) -> dict[str, str]:
    """As the variables with which git would give a new commit the same author."""
    [row] = git.fields(*_PLAIN, "-1", "--format=%an%n%ae%n%aI", commit, "--")
    return dict(
        zip(
            ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"), row.split("\n"), strict=True
        )
    )


def merged_by(git: Git, first_parent: str, second_parent: str) -> list[str]:
    """The commits that a merge of these parents brought in."""
    return git.text("rev-list", second_parent, f"^{first_parent}").split()


def recent_messages(git: Git, tip: str, limit: int) -> list[Message]:
    return messages(git, f"-{limit}", "--full-history", tip, "--")


def recent_touching(git: Git, tip: str, limit: int, specs: list[str]) -> set[str]:
    """The newest commits that changed a file that the pathspecs match."""
    return set(git.text("rev-list", f"-{limit}", "--full-history", tip, *specs).split())


def touching_since(git: Git, tip: str, base: str, path: str) -> list[str]:
    """The commits since a base that changed a file, oldest first."""
    return git.text("rev-list", "--reverse", tip, f"^{base}", *literal([path])).split()


def reverts(git: Git, tips: set[str]) -> list[Message]:
    """The commits that say what they revert, each before its ancestors."""
    options = ("--topo-order", "--fixed-strings", "--grep=This reverts commit")
    return messages(git, *options, *tips, "--")


def committed_here(git: Git) -> set[str]:
    """The blobs of markdown files that were committed in this worktree, by git or by gitlearn.

    The reflog tells, and unlike a commit's author it cannot be written by someone else.
    """
    own = ("--extended-regexp", r"--grep-reflog=^(commit|commit \(initial\)|gitlearn):")
    commits = file_changes(git, "--walk-reflogs", *own, "HEAD", "--", "*.md")
    return {file.new.id for commit in commits for file in commit.files if file.new}


def authors(git: Git, tip: str, since: str) -> dict[str, str]:
    """The names of those who have committed since a time, by their address in lower case."""
    rows = git.fields(*_PLAIN, "--format=%aE%n%aN", f"--since={since}", tip, "--")
    pairs = [row.partition("\n") for row in rows]
    return {address.lower(): name for address, _, name in pairs}
