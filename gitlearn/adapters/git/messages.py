"""Commit messages that a person is writing."""

from __future__ import annotations

from gitlearn.adapters.git.runner import Git

_APPEND = ("--no-divider", "--if-exists=add", "--if-missing=add", "--where=end")
# More could overflow a command line.
_TRAILERS_AT_ONCE = 200


def with_trailers(git: Git, message: bytes, trailers: list[str]) -> bytes:
    for start in range(0, len(trailers), _TRAILERS_AT_ONCE):
        options = [f"--trailer={line}" for line in trailers[start : start + _TRAILERS_AT_ONCE]]
        message = message.rstrip(b"\n") + b"\n"
        message = git.run("interpret-trailers", *_APPEND, *options, input=message)
    return message


def is_empty(git: Git, message: bytes) -> bool:
    """Whether it has only comments above the line where `commit --verbose` starts its diff."""
    comment = git.config.get("core.commentchar", "#").replace("auto", "#").encode()
    written = message.partition(comment + b" ------------------------ >8")[0]
    return all(line.startswith(comment) or not line.strip() for line in written.splitlines())
