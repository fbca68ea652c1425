"""Requests to one forge's API: pages, redirects, rate limits, and a sentence for each failure."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPException
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote, urlencode, urljoin, urlsplit
from urllib.request import HTTPErrorProcessor, Request, build_opener

from gitlearn import __version__
from gitlearn.core.errors import GitlearnError

T = TypeVar("T")

TIMEOUT_SECONDS = 30.0
LONGEST_WAIT_SECONDS = 15
MAX_ATTEMPTS = 4
_NEXT_PAGE = re.compile(r'<([^<>]*)>;\s*rel="next"')


class Dialect(NamedTuple):
    name: str
    # The `git config` key that overrides its API's address, and how to get a token.
    setting: str
    log_in: str
    # The query that asks for the largest pages.
    page_size: dict[str, int]

    @property
    def check_api(self) -> str:
        return f"check the address in `git config gitlearn.{self.setting}` and any proxy"


class RefusedError(GitlearnError):
    """A forge answered with an error status, for a reason other than a rate limit."""

    def __init__(self, code: str, status: int, message: str) -> None:
        super().__init__(code, message)
        self.status = status


@dataclass(frozen=True)
class _Reply:
    status: int
    headers: Message
    body: bytes


class _EveryStatus(HTTPErrorProcessor):
    """Stops urllib from following redirects, which it does to any host with the token attached."""

    def http_response(self, request: Request, response: Any) -> Any:
        return response

    https_response = http_response


class Api:
    """The endpoints under one repository. Paths are relative to `url` and `root` joined."""

    def __init__(self, dialect: Dialect, url: str, root: str, token: str | None) -> None:
        self._dialect, self._code = dialect, dialect.name.lower()
        self._origin = _origin(url)
        if self._origin is None:
            raise GitlearnError(
                "config",
                f"{dialect.name}'s API has no usable address: set `git config "
                f"gitlearn.{dialect.setting}` to one like https://HOST/api/vN, with no password.",
            )
        self._host = urlsplit(url).netloc
        self._root = f"{url.rstrip('/')}/{root}"
        self._repository = unquote(root.partition("/")[2])
        self._token = token
        self._opener = build_opener(_EveryStatus)

    def call(self, method: str, path: str, read: Callable[[Any], T], payload: Any = None) -> T:
        reply = self._request(method, self._root + path, payload)
        with self._expecting_json():
            return read(json.loads(reply.body))

    def pages(self, path: str, read: Callable[[Any], T | None], **query: str) -> list[T]:
        """Every item of a list, but for those that `read` turns into None."""
        url = f"{self._root}{path}?{urlencode({**query, **self._dialect.page_size})}"
        items: list[T] = []
        seen = set()
        while url not in seen:
            seen.add(url)
            reply = self._request("GET", url, None)
            with self._expecting_json():
                page = json.loads(reply.body)
                if not isinstance(page, list):
                    raise TypeError("not a list")
                items += [item for item in map(read, page) if item is not None]
            if link := _NEXT_PAGE.search(reply.headers.get("Link", "")):
                url = self._follow(url, link[1])
        return items

    def _request(self, method: str, url: str, payload: Any) -> _Reply:
        for attempts_left in reversed(range(MAX_ATTEMPTS)):
            reply = self._send(method, url, payload)
            if reply.status < 300:
                return reply
            wait = _rate_limit_wait(reply)
            if wait is not None:
                if wait > LONGEST_WAIT_SECONDS or not attempts_left:
                    raise self._rate_limited(wait)
                time.sleep(wait)
            elif reply.status < 400 and "Location" in reply.headers:  # a renamed repository
                url = self._follow(url, reply.headers["Location"])
            else:
                break
        raise self._refused(reply)

    def _send(self, method: str, url: str, payload: Any) -> _Reply:
        headers = {"Accept": "application/json", "User-Agent": f"gitlearn/{__version__}"}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        data = None
        if payload is not None:
            data = json.dumps(payload).encode()
            headers["Content-Type"] = "application/json"
        request = Request(url, data, headers, method=method)
        try:
            with self._opener.open(request, timeout=TIMEOUT_SECONDS) as response:
                return _Reply(response.status, response.headers, response.read())
        except (OSError, HTTPException, UnicodeError) as error:
            reason = self._quotable(str(getattr(error, "reason", error)))
            raise GitlearnError(
                "network",
                f"Got no answer from {self._host} ({reason}): check your connection and try again.",
            ) from None

    def _follow(self, url: str, target: str) -> str:
        with self._expecting_json():
            target = urljoin(url, target)
        if _origin(target) != self._origin:
            raise GitlearnError(
                self._code,
                f"{self._host} pointed to another host, which is not followed: "
                f"{self._dialect.check_api}.",
            )
        return target

    @contextmanager
    def _expecting_json(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError):
            raise GitlearnError(
                self._code,
                f"{self._host} did not answer as {self._dialect.name}'s API does: "
                f"{self._dialect.check_api}.",
            ) from None

    def _rate_limited(self, wait: float) -> GitlearnError:
        when = time.strftime("%H:%M:%S %Z", time.localtime(time.time() + wait))
        advice = "" if self._token else f", or {self._dialect.log_in} for a higher limit"
        return GitlearnError(
            "rate-limit",
            f"The rate limit of {self._host} is used up: try again after {when}{advice}.",
        )

    def _refused(self, reply: _Reply) -> RefusedError:
        advice = {
            401: f"{self._dialect.log_in} for a valid token",
            403: "use a token with read and write access to its pull requests",
            404: f"check the name and number, and for a private repository {self._dialect.log_in}",
            422: "check that the branch is pushed and differs from its base",
        }.get(reply.status, "try again later" if reply.status >= 500 else self._dialect.check_api)
        detail = self._quotable(f"HTTP {reply.status} {_explanation(reply)}")
        return RefusedError(
            self._code,
            reply.status,
            f"{self._host} refused a request for {self._repository} ({detail}): {advice}.",
        )

    def _quotable(self, text: str) -> str:
        hidden = text.replace(self._token, "***") if self._token else text
        return " ".join(hidden.split())[:300].rstrip(".")


def _origin(url: str) -> tuple[str, str, int] | None:
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
    except (ValueError, KeyError):
        return None
    usable = parts.scheme in ("http", "https") and "@" not in parts.netloc
    return (parts.scheme, parts.hostname, port) if usable and parts.hostname else None


def _rate_limit_wait(reply: _Reply) -> float | None:
    """The seconds that the forge asks for, or None if this is no rate limit."""
    if reply.status not in (403, 429):
        return None
    retry_after = reply.headers.get("Retry-After", "")
    reset = reply.headers.get("X-RateLimit-Reset", "")
    if retry_after.isdecimal():
        return int(retry_after)
    if reply.headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    return 60 if reply.status == 429 or b"rate limit" in reply.body.lower() else None


def _explanation(reply: _Reply) -> str:
    """The forge's own words. For a 422 the useful ones are under `errors`."""
    try:
        body = json.loads(reply.body)
        details = []
        for error in body.get("errors", []):
            if isinstance(error, str):
                details.append(error)
            else:
                details.append(error.get("message") or f"invalid {error['field']}")
        return "; ".join(details) or str(body["message"])
    except (ValueError, LookupError, TypeError, AttributeError):
        return ""
