"""Gitea and Forgejo, whose API is GitHub's with a few differences."""

from __future__ import annotations

import os
from datetime import datetime
from functools import cached_property

from gitlearn.adapters.forges.detect import Address, in_gitea_actions
from gitlearn.adapters.forges.forge import Comment, in_utc, token_in
from gitlearn.adapters.forges.github import GitHub
from gitlearn.adapters.forges.http import Dialect, RefusedError


class Gitea(GitHub):
    dialect = Dialect("Gitea", "giteaApi", "set GITEA_TOKEN", {"limit": 50})

    @classmethod
    def connect(cls, address: Address, api_url: str | None = None) -> Gitea:
        names = ["GITEA_TOKEN", "FORGEJO_TOKEN"]
        if in_gitea_actions() and address.is_named_by("GITHUB_SERVER_URL"):
            api_url = api_url or os.environ["GITHUB_API_URL"]
            names += ["GH_TOKEN", "GITHUB_TOKEN"]
        # It may be served from a folder of its host.
        usual = "/".join([address.site, *address.path.split("/")[:-2], "api/v1"])
        return cls(address, api_url or usual, token_in(*names))

    def comments(self, number: int) -> list[Comment]:
        path = f"/pulls/{number}/reviews"
        reviews = self._api.pages(
            path,
            lambda r: int(r["id"]) if r["comments_count"] and r["state"] != "PENDING" else None,
        )
        comments = []
        for review in reviews:
            comments += self._comments("inline", f"{path}/{review}/comments")
        comments += self._comments("review", path)
        comments += self._comments("conversation", f"/issues/{number}/comments")
        return comments

    def comments_since(self, since: datetime) -> list[Comment]:
        """It lists no inline comments across pull requests, so each changed one is read whole."""
        query = {"type": "pulls", "state": "all", "since": in_utc(since)}
        numbers = self._api.pages("/issues", lambda issue: int(issue["number"]), **query)
        comments = []
        for number in sorted(numbers):
            comments += self.comments(number)
        return comments

    def _permission(self, login: str) -> str | None:
        # Only an administrator may ask about others. Those who can be assigned work can write.
        return super()._permission(login) or ("write" if login in self._assignees else "read")

    @cached_property
    def _assignees(self) -> list[str]:
        try:
            return self._api.pages("/assignees", lambda user: str(user["login"]))
        except RefusedError:
            return []
