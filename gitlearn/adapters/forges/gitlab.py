"""Merge requests and their notes on GitLab."""

from __future__ import annotations

import os
from datetime import datetime
from functools import cached_property, partial
from typing import Any
from urllib.parse import quote

from gitlearn.adapters.forges.detect import Address
from gitlearn.adapters.forges.forge import Comment, Forge, PullRequest, PullState, in_utc, token_in
from gitlearn.adapters.forges.http import Api, Dialect, RefusedError

_DEVELOPER = 30
_STATES: dict[str, PullState] = {"merged": "merged", "closed": "closed"}


class GitLab(Forge):
    dialect = Dialect("GitLab", "gitlabApi", "set GITLAB_TOKEN", {"per_page": 100})

    def __init__(self, address: Address, api_url: str, token: str | None) -> None:
        super().__init__(address, token)
        self._at = partial(Api, self.dialect, api_url, token=token)
        self._ids: dict[str, int] = {}
        self._user_ids: dict[str | None, int] = {}
        self._writers: dict[int, bool] = {}

    @classmethod
    def connect(cls, address: Address, api_url: str | None = None) -> GitLab:
        is_for_another = os.environ.get("GITLAB_HOST") and not address.is_named_by("GITLAB_HOST")
        token = token_in("GITLAB_TOKEN") if address.is_certain and not is_for_another else None
        return cls(address, api_url or f"{address.site}/api/v4", token)

    @cached_property
    def _api(self) -> Api:
        """Made when first needed: with no token, only the push reaches GitLab."""
        return self._project(self.address.path)

    def _project(self, path: str) -> Api:
        return self._at(f"projects/{quote(path, safe='')}")

    def _id(self, path: str) -> int:
        if path not in self._ids:
            self._ids[path] = self._project(path).call("GET", "", lambda found: int(found["id"]))
        return self._ids[path]

    def pulls(self, branch: str, fork: str | None = None) -> list[PullRequest]:
        source = self._id(fork or self.address.path)

        def ours(item: Any) -> PullRequest | None:
            is_ours = (item["source_project_id"], item["source_branch"]) == (source, branch)
            return _pull(item) if is_ours else None

        found = self._api.pages("/merge_requests", ours, source_branch=branch, state="all")
        return sorted(found, key=lambda pull: -pull.number)

    def _open(self, branch: str, fork: str | None, base: str, title: str, body: str) -> PullRequest:
        wanted = {
            "source_branch": branch,
            "target_branch": base,
            "title": title,
            "description": body,
        }
        target = {"target_project_id": self._id(self.address.path)}
        return self._project(fork or self.address.path).call(
            "POST", "/merge_requests", _pull, wanted | target
        )

    def _update(self, number: int, title: str, body: str) -> PullRequest:
        text = {"title": title, "description": body}
        return self._api.call("PUT", f"/merge_requests/{number}", _pull, text)

    def page_to_open(self, branch: str, base: str, fork: str | None) -> None:
        """There is no need of one: with no token, the push opens it."""

    def comments(self, number: int) -> list[Comment]:
        return self._notes(self._api.call("GET", f"/merge_requests/{number}", _pull))

    def comments_since(self, since: datetime) -> list[Comment]:
        pulls = self._api.pages("/merge_requests", _pull, updated_after=in_utc(since), state="all")
        comments = []
        for pull in pulls:
            comments += self._notes(pull)
        return comments

    def _notes(self, pull: PullRequest) -> list[Comment]:
        def read(note: Any) -> Comment | None:
            if (
                any(map(note.get, ("system", "confidential", "internal")))
                or not note["body"].strip()
            ):
                return None
            author, path = note["author"]["username"], (note.get("position") or {}).get("new_path")
            self._user_ids[author] = int(note["author"]["id"])
            url, is_bot = f"{pull.url}#note_{note['id']}", bool(note["author"].get("bot"))
            return Comment(
                f"note-{note['id']}",
                pull.number,
                note["body"].strip(),
                url,
                author,
                is_bot,
                "NONE",
                path,
                None,
            )

        return self._api.pages(f"/merge_requests/{pull.number}/notes", read, sort="asc")

    def can_write(self, comment: Comment) -> bool:
        user = self._user_ids[comment.author]
        if user not in self._writers:
            self._writers[user] = not comment.is_bot and self._is_writing_person(user)
        return self._writers[user]

    def _is_writing_person(self, user: int) -> bool:
        try:
            level = self._api.call("GET", f"/members/all/{user}", lambda m: int(m["access_level"]))
            return level >= _DEVELOPER and not self._at(f"users/{user}").call(
                "GET", "", lambda u: u.get("bot")
            )
        except RefusedError as error:
            if error.status in (401, 403, 404):
                return False
            raise


def _pull(item: Any) -> PullRequest:
    return PullRequest(
        int(item["iid"]), item["web_url"], _STATES.get(item["state"], "open"), item["sha"] or ""
    )
