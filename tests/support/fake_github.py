"""A loopback server that behaves as GitHub's REST API does for one repository, of any name."""

import re
import time
from urllib.parse import urlencode

from loopback import Loopback

_ANCHORS = {
    "inline": "discussion_r",
    "review": "pullrequestreview-",
    "conversation": "issuecomment-",
}
_NOT_FOUND = 404, {"message": "Not Found"}, {}


class FakeGitHub(Loopback):
    def __init__(self, owner="acme", page_size=2):
        self.owner = owner
        self.page_size = page_size
        self.pulls = []  # as GitHub's JSON; pull N is at N - 1
        self.comments = {kind: [] for kind in _ANCHORS}
        self.permissions = {}  # login: admin, write or read; None if the token may not ask
        self.head_sha = lambda branch: "a" * 40  # replace it to follow a real remote
        self._failures = []

    def add_pull(self, branch, base="main", title="", body=""):
        number = len(self.pulls) + 1
        pull = {
            "number": number,
            "html_url": self._web(f"pull/{number}"),
            "state": "open",
            "title": title,
            "body": body,
            "head": {"ref": branch, "sha": self.head_sha(branch)},
            "base": {"ref": base},
            "merged_at": None,
            "merge_commit_sha": "f" * 40,
        }
        self.pulls.append(pull)
        return pull

    def close(self, number):
        """Close a pull request. Call it before deleting the branch, whose tip it records."""
        pull = self.pulls[number - 1]
        pull["head"]["sha"] = self.head_sha(pull["head"]["ref"])
        pull["state"] = "closed"

    def merge(self, number, sha):
        self.close(number)
        self.pulls[number - 1].update(merged_at="2026-01-02T00:00:00Z", merge_commit_sha=sha)

    def add_comment(self, number, body, author="ada", kind="inline", **fields):
        """A number that no pull request has is a plain issue. `fields` override GitHub's JSON."""
        identifier = len(self.comments[kind]) + 1
        page = "pull" if number <= len(self.pulls) else "issues"
        user = author and {"login": author, "type": "Bot" if author.endswith("[bot]") else "User"}
        comment = {
            "id": identifier,
            "html_url": self._web(f"{page}/{number}#{_ANCHORS[kind]}{identifier}"),
            "body": body,
            "user": user,
            "author_association": "MEMBER",
            "updated_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        }
        if kind == "inline":
            comment.update(path="app.py", diff_hunk="@@ -1 +1 @@\n-old\n+new")
        self.comments[kind].append(comment | fields)
        return self.comments[kind][-1]

    def fail(self, status, body=None, headers=None, on=""):
        """Answer so, once, the next request whose "METHOD /path" contains `on`."""
        body = {"message": "Scripted failure"} if body is None else body
        self._failures.append((on, (status, body, headers or {})))

    def hang(self, on=""):
        self._failures.append((on, None))

    def respond(self, request):
        for index, (on, _) in enumerate(self._failures):
            if on in f"{request.method} {request.path}":
                return self._failures.pop(index)[1]
        if request.method != "GET" and "Authorization" not in request.headers:
            return 401, {"message": "Requires authentication"}, {}
        for pull in self.pulls:
            if pull["state"] == "open":
                pull["head"]["sha"] = self.head_sha(pull["head"]["ref"])
        route = re.fullmatch(r"(?:/api/v3)?/repos/[^/]+/[^/]+(.*)", request.path)
        return self._route(request, route[1].split("/")[1:]) if route else _NOT_FOUND

    def _route(self, request, parts):
        match request.method, *parts:
            case ["GET"]:
                return 200, {"owner": {"login": self.owner}}, {}
            case "GET", "pulls":
                return self._page(request, self._matching_pulls(request.query))
            case "POST", "pulls":
                return self._create(request.json)
            case "PATCH", "pulls", number:
                self.pulls[int(number) - 1].update(request.json)
                return 200, self.pulls[int(number) - 1], {}
            case "GET", "collaborators", login, "permission":
                if self.permissions is None:
                    return 403, {"message": "Resource not accessible by integration"}, {}
                return 200, {"permission": self.permissions.get(login, "read")}, {}
            case "GET", "pulls" | "issues" as area, *number, "comments" | "reviews" as listing:
                inline = "inline" if area == "pulls" else "conversation"
                return self._comments(
                    request, "review" if listing == "reviews" else inline, *number
                )
        return _NOT_FOUND

    def _matching_pulls(self, query):
        return [
            pull
            for pull in reversed(self.pulls)
            if query.get("state", "open") in ("all", pull["state"])
            and query.get("head") in (None, f"{self.owner}:{pull['head']['ref']}")
        ]

    def _create(self, sent):
        if self._matching_pulls({"head": f"{self.owner}:{sent['head']}"}):
            problem = f"A pull request already exists for {self.owner}:{sent['head']}."
        elif len(sent["body"]) > 65536:
            problem = "body is too long (maximum is 65536 characters)"
        else:
            return 201, self.add_pull(sent["head"], sent["base"], sent["title"], sent["body"]), {}
        return 422, {"message": "Validation Failed", "errors": [{"message": problem}]}, {}

    def _comments(self, request, kind, number=None):
        if number and int(number) > len(self.pulls):
            return _NOT_FOUND
        found = [
            comment
            for comment in self.comments[kind]
            if (number is None or f"/{number}#" in comment["html_url"])
            and comment["updated_at"] >= request.query.get("since", "")
        ]
        return self._page(request, found)

    def _page(self, request, items):
        page = int(request.query.get("page", 1))
        links = {"first": 1} if page > 1 else {}
        if len(items) > page * self.page_size:
            links["next"] = page + 1
        header = ", ".join(
            f'<{self.url}{request.path}?{urlencode(request.query | {"page": to})}>; rel="{name}"'
            for name, to in links.items()
        )
        return 200, items[(page - 1) * self.page_size :][: self.page_size], {"Link": header}

    def _web(self, page):
        return f"https://github.example/{self.owner}/app/{page}"
