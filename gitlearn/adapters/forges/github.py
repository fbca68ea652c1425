"""Pull requests and their comments on GitHub and GitHub Enterprise."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Callable
from datetime import datetime
from functools import cached_property, partial
from typing import Any
from urllib.parse import quote

from gitlearn.adapters import programs
from gitlearn.adapters.forges.detect import Address
from gitlearn.adapters.forges.forge import (
    Comment,
    Forge,
    PullRequest,
    head_name,
    in_utc,
    sendable,
    token_in,
)
from gitlearn.adapters.forges.http import Api, Dialect, RefusedError

_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")
_PULL_NUMBER = re.compile(r"/pulls?/(\d+)(?:/\w+)?#")


class GitHub(Forge):
    dialect = Dialect(
        "GitHub", "githubApi", "set GH_TOKEN or run `gh auth login`", {"per_page": 100}
    )

    def __init__(self, address: Address, api_url: str, token: str | None) -> None:
        super().__init__(address, token)
        self.api_url = api_url.strip()
        repository = quote("/".join(address.path.split("/")[-2:]))
        self._api = Api(self.dialect, self.api_url, f"repos/{repository}", token)
        self._permissions: dict[str, str | None] = {}

    @classmethod
    def connect(cls, address: Address, api_url: str | None = None) -> GitHub:
        """Find the API and a token for it. Sends nothing."""
        # A runner's API is not that of a remote on some other server.
        is_elsewhere = (
            address.host
            and os.environ.get("GITHUB_SERVER_URL")
            and not address.is_named_by("GITHUB_SERVER_URL")
        )
        runners = None if is_elsewhere else os.environ.get("GITHUB_API_URL")
        return cls(address, api_url or runners or _default_api(address.host), _find_token(address))

    def pulls(self, branch: str, fork: str | None = None) -> list[PullRequest]:
        owner = fork.split("/")[-2] if fork else self._owner
        found = self._api.pages(
            "/pulls", self._from(owner, branch), head=f"{owner}:{branch}", state="all"
        )
        return sorted(found, key=lambda pull: -pull.number)

    @staticmethod
    def _from(owner: str, branch: str) -> Callable[[Any], PullRequest | None]:
        """A server may ignore the filter, so each reply is checked: it might be a stranger's."""

        def read(item: Any) -> PullRequest | None:
            head = item["head"]
            # Once a branch is deleted, Gitea keeps its name only in the label.
            names = head.get("ref"), head.get("label")
            holder = str((head.get("repo") or {}).get("full_name") or "").partition("/")[0]
            is_ours = holder.lower() == owner.lower() or "repo" not in head
            return _pull(item) if is_ours and branch in names else None

        return read

    def _open(self, branch: str, fork: str | None, base: str, title: str, body: str) -> PullRequest:
        wanted = {"title": title, "body": body, "head": head_name(branch, fork), "base": base}
        return self._api.call("POST", "/pulls", _pull, wanted)

    def _update(self, number: int, title: str, body: str) -> PullRequest:
        return self._api.call("PATCH", f"/pulls/{number}", _pull, {"title": title, "body": body})

    def comments(self, number: int) -> list[Comment]:
        return [
            *self._comments("inline", f"/pulls/{number}/comments"),
            *self._comments("review", f"/pulls/{number}/reviews"),
            *self._comments("conversation", f"/issues/{number}/comments"),
        ]

    def comments_since(self, since: datetime) -> list[Comment]:
        """Review summaries are missing: GitHub lists those only one pull request at a time."""
        query = {"since": in_utc(since), "sort": "created", "direction": "asc"}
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
        return permission in ("owner", "admin", "write")  # GitHub reports "maintain" as "write"

    @cached_property
    def _owner(self) -> str:
        """Asked for, because a remote keeps working under its old name after a transfer."""
        return self._api.call("GET", "", lambda repository: str(repository["owner"]["login"]))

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


def _find_token(address: Address) -> str | None:
    """In gh's order. GH_TOKEN is for github.com, unless a runner of this very server set it."""
    host, names = address.host, ["GH_TOKEN", "GITHUB_TOKEN"]
    if host and host != "github.com" and not host.endswith(".ghe.com"):
        runners = names if address.is_named_by("GITHUB_SERVER_URL") else []
        names = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", *runners]
    if token := token_in(*names):
        return token
    token = _token_from_gh(host) if host else ""
    return sendable(token, "`gh auth token`") if token else None


def _token_from_gh(host: str) -> str:
    try:
        return subprocess.run(
            [programs.require("gh"), "auth", "token", "--hostname", host],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=10,
            check=True,
            creationflags=programs.NO_WINDOW,
        ).stdout.strip()
    except (OSError, subprocess.SubprocessError):
        return ""
