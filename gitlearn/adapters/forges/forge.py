"""What gitlearn asks of any forge: a branch's pull requests, and reviewers' comments."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Literal

from gitlearn.adapters.forges.detect import Address, clip, one_line_title
from gitlearn.adapters.forges.http import Dialect, RefusedError
from gitlearn.core.errors import GitlearnError

BODY_LIMIT = 65_536
PullState = Literal["open", "closed", "merged"]


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    state: PullState
    head_sha: str


@dataclass(frozen=True)
class Comment:
    id: str  # inline-N, review-N or conversation-N: a forge may number each kind separately
    pull: int
    body: str
    url: str
    author: str | None  # None if the account was deleted
    is_bot: bool
    association: str
    path: str | None
    diff_hunk: str | None


class Forge(ABC):
    """One repository. `fork` is the path of the repository that holds a branch, if another does."""

    dialect: Dialect

    def __init__(self, address: Address, token: str | None) -> None:
        self.address, self.has_token = address, bool(token)

    @abstractmethod
    def pulls(self, branch: str, fork: str | None = None) -> list[PullRequest]:
        """Every pull request ever opened from a branch, newest first."""

    @abstractmethod
    def comments(self, number: int) -> list[Comment]:
        """A pull request's inline comments, review summaries and conversation."""

    @abstractmethod
    def comments_since(self, since: datetime) -> list[Comment]:
        """Comments on any pull request, written or edited since then (local time if naive)."""

    @abstractmethod
    def can_write(self, comment: Comment) -> bool:
        """Whether a comment is by a person who may push to the repository."""

    @abstractmethod
    def _open(
        self, branch: str, fork: str | None, base: str, title: str, body: str
    ) -> PullRequest: ...

    @abstractmethod
    def _update(self, number: int, title: str, body: str) -> PullRequest: ...

    def publish(
        self, branch: str, base: str, title: str, body: str, fork: str | None = None
    ) -> PullRequest:
        """Open a pull request from a pushed branch, or update the one that is open."""

        def find_open() -> PullRequest | None:
            return next((pull for pull in self.pulls(branch, fork) if pull.state == "open"), None)

        text = one_line_title(title), clip(body, BODY_LIMIT)
        if (existing := find_open()) is None:
            try:
                return self._open(branch, fork, base, *text)
            except RefusedError as error:
                # Another run may have opened it since the look-up.
                if error.status not in (409, 422) or (existing := find_open()) is None:
                    raise
        return self._update(existing.number, *text)

    def page_to_open(self, branch: str, base: str, fork: str | None) -> str | None:
        """Where a person can open the pull request themselves."""
        return f"{self.address.site}/{self.address.path}/compare/{base}...{head_name(branch, fork)}"


def head_name(branch: str, fork: str | None) -> str:
    return f"{fork.split('/')[-2]}:{branch}" if fork else branch


def in_utc(when: datetime) -> str:
    return when.astimezone(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def token_in(*variables: str) -> str | None:
    name = next((name for name in variables if os.environ.get(name, "").strip()), None)
    return name and sendable(os.environ[name].strip(), name)


def sendable(token: str, source: str) -> str:
    """http.client refuses other characters with an exception that quotes the whole header."""
    if not re.fullmatch(r"[!-~]+", token):
        raise GitlearnError(
            "github", f"The token from {source} has spaces or other stray characters: set it again."
        )
    return token
