"""Pull requests and their comments on GitHub and GitHub Enterprise."""

from __future__ import annotations

import os
import re
import subprocess
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cached_property, partial
from typing import Any, Literal
from urllib.parse import quote

from gitlearn.adapters.forges.detect import Forge, clip, one_line_title
from gitlearn.adapters.forges.http import Api, RefusedError
from gitlearn.core.errors import GitlearnError

BODY_LIMIT = 65_536
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")
_PULL_NUMBER = re.compile(r"/pull/(\d+)(?:/\w+)?#")

PullState = Literal["open", "closed", "merged"]


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    state: PullState
    head_sha: str


@dataclass(frozen=True)
class Comment:
    id: str  # inline-N, review-N or conversation-N: GitHub numbers each kind separately
    pull: int
    body: str
    url: str
    author: str | None  # None if the account was deleted
    is_bot: bool
    association: str
    path: str | None
    diff_hunk: str | None


class GitHub:
    """One repository on GitHub."""

    def __init__(self, api_url: str, repository: str, token: str | None) -> None:
        self.api_url = api_url
        self.has_token = bool(token)
        self._api = Api(api_url, repository, token)
        self._permissions: dict[str, str | None] = {}

    @classmethod
    def connect(cls, forge: Forge, api_url: str | None = None) -> GitHub:
        """Find the API and a token for it. Sends nothing."""
        url = api_url or os.environ.get("GITHUB_API_URL") or _default_api(forge.host)
        repository = "/".join(forge.path.split("/")[-2:])
        return cls(url.strip(), quote(repository), _find_token(forge.host))

    def pulls(self, branch: str) -> list[PullRequest]:
        """Every pull request ever opened from a branch of this repository, newest first."""
        found = self._api.pages("/pulls", _pull, head=f"{self._owner}:{branch}", state="all")
        return sorted(found, key=lambda pull: -pull.number)

    def publish(self, branch: str, base: str, title: str, body: str) -> PullRequest:
        """Open a pull request from a pushed branch, or update the one that is open."""
        text = {"title": one_line_title(title), "body": clip(body, BODY_LIMIT)}
        existing = self._open_pull(branch)
        if existing is None:
            try:
                return self._api.call(
                    "POST", "/pulls", _pull, {**text, "head": branch, "base": base}
                )
            except RefusedError as error:
                # Another run may have opened it since the look-up.
                if error.status == 422:
                    existing = self._open_pull(branch)
                if existing is None:
                    raise
        return self._api.call("PATCH", f"/pulls/{existing.number}", _pull, text)

    def comments(self, number: int) -> list[Comment]:
        """A pull request's inline comments, review summaries and conversation."""
        return [
            *self._comments("inline", f"/pulls/{number}/comments"),
            *self._comments("review", f"/pulls/{number}/reviews"),
            *self._comments("conversation", f"/issues/{number}/comments"),
        ]

    def comments_since(self, since: datetime) -> list[Comment]:
        """Comments on any pull request, written or edited since then (local time if naive).

        Review summaries are missing: GitHub lists those only one pull request at a time.
        """
        moment = since.astimezone(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
        query = {"since": moment, "sort": "created", "direction": "asc"}
        return [
            *self._comments("inline", "/pulls/comments", **query),
            *self._comments("conversation", "/issues/comments", **query),
        ]

    def can_write(self, comment: Comment) -> bool:
        """Whether a comment is by a person who may push to the repository.

        Its association is only the fallback: a private member appears as CONTRIBUTOR, and a
        MEMBER may have no more than read access.
        """
        if comment.is_bot or comment.author is None:
            return False
        if comment.author not in self._permissions:
            self._permissions[comment.author] = self._permission(comment.author)
        permission = self._permissions[comment.author]
        if permission is None:
            return comment.association in _INSIDERS
        return permission in ("admin", "write")  # GitHub reports "maintain" as "write"

    @cached_property
    def _owner(self) -> str:
        """Asked for, because a remote keeps working under its old name after a transfer."""
        return self._api.call("GET", "", lambda repository: str(repository["owner"]["login"]))

    def _open_pull(self, branch: str) -> PullRequest | None:
        return next((pull for pull in self.pulls(branch) if pull.state == "open"), None)

    def _comments(self, kind: str, path: str, **query: str) -> list[Comment]:
        return self._api.pages(path, partial(_comment, kind), **query)

    def _permission(self, login: str) -> str | None:
        if not self.has_token:
            return None
        path = f"/collaborators/{quote(login, safe='')}/permission"
        try:
            return self._api.call("GET", path, lambda reply: str(reply["permission"]))
        except RefusedError as error:
            if error.status in (403, 404):
                return None
            raise


def _pull(item: Any) -> PullRequest:
    merged = bool(item.get("merged_at"))
    return PullRequest(
        number=int(item["number"]),
        url=item["html_url"],
        state="merged" if merged else item["state"],
        head_sha=item["head"]["sha"],
    )


def _comment(kind: str, item: Any) -> Comment | None:
    """None for a comment on a plain issue, a wordless approval or a review still in draft."""
    pull = _PULL_NUMBER.search(item["html_url"])
    body = (item.get("body") or "").replace("\r\n", "\n").strip()
    if not pull or not body or item.get("state") == "PENDING":
        return None
    user = item.get("user") or {}
    login = user.get("login", "ghost")
    return Comment(
        id=f"{kind}-{item['id']}",
        pull=int(pull[1]),
        body=body,
        url=item["html_url"],
        author=None if login == "ghost" else login,
        is_bot=user.get("type") == "Bot" or login.endswith("[bot]"),
        association=item.get("author_association") or "NONE",
        path=item.get("path"),
        diff_hunk=item.get("diff_hunk"),
    )


def _default_api(host: str) -> str:
    if host == "github.com" or host.endswith(".ghe.com"):
        return f"https://api.{host}"
    return f"https://{host}/api/v3"


def _find_token(host: str) -> str | None:
    names = ["GH_TOKEN", "GITHUB_TOKEN"]
    if host != "github.com":
        names = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", *names]
    for name in names:
        if token := os.environ.get(name, "").strip():
            return _sendable(token, name)
    token = _token_from_gh(host) if host else ""
    return _sendable(token, "`gh auth token`") if token else None


def _sendable(token: str, source: str) -> str:
    """http.client refuses other characters with an exception that quotes the whole header."""
    if not re.fullmatch(r"[!-~]+", token):
        raise GitlearnError(
            "github", f"The token from {source} has spaces or other stray characters: set it again."
        )
    return token


def _token_from_gh(host: str) -> str:
    try:
        return subprocess.run(
            ["gh", "auth", "token", "--hostname", host],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=10,
            check=True,
        ).stdout.strip()
    except (OSError, subprocess.SubprocessError):
        return ""
