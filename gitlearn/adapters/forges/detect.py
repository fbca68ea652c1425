"""Which forge a remote lives on, and what GitLab needs to open a merge request."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field, replace
from typing import Literal
from urllib.parse import urlsplit

from gitlearn.core.errors import GitlearnError
from gitlearn.core.text import one_line

Kind = Literal["github", "gitlab", "gitea", "other"]
KINDS: tuple[Kind, ...] = ("github", "gitlab", "gitea", "other")
# Git sends each push option in one packet of at most 65,516 bytes, and escaping can triple a text.
GITLAB_DESCRIPTION_BYTES = 20_000
TITLE_CHARACTERS = 255

# The public hosts' other names, and SSH aliases for a second account such as github.com-work.
_PUBLIC_HOST = re.compile(r"(?:www\.|ssh\.|altssh\.)?(git(?:hub|lab)\.com)(?:[-_][\w-]+)?")
# As in git, a colon makes a host only if no slash precedes it; one letter is a Windows drive.
_SCP_STYLE = re.compile(r"((?:[^/\\@]*@)?(?:\[[^/\]]+\]|[^/\\:@]{2,})):(.*)")
_HOST_VARIABLES = {
    "GH_HOST": "github",
    "GITHUB_SERVER_URL": "github",
    "CI_SERVER_HOST": "gitlab",
    "GITLAB_HOST": "gitlab",
}


@dataclass(frozen=True)
class Address:
    kind: Kind
    host: str  # with its web port, if unusual; empty for a local path
    path: str  # owner/repo; GitLab's may have subgroups
    scheme: str = field(default="https", compare=False)
    # Whether the user or their CI said that this host is that forge. A guess earns it no token.
    is_certain: bool = field(default=True, compare=False)

    @property
    def site(self) -> str:
        return f"{self.scheme}://{self.host}"

    def is_named_by(self, variable: str) -> bool:
        return _is_named_by(self.host, variable)


def detect(remote_url: str, kind: str | None = None) -> Address:
    """The forge behind a remote. `kind` is the user's word for a host with a private name."""
    host, path = _split(remote_url.strip())
    name = (kind or "").strip().lower().replace("forgejo", "gitea") or _kind_of(host)
    chosen = next((known for known in KINDS if known == name), None)
    if chosen is None:
        raise GitlearnError(
            "config",
            f"git config gitlearn.forge is '{kind}': set it to github, gitlab, gitea or other.",
        )
    parts = [part for part in re.split(r"[/\\]", path.removesuffix(".git")) if part]
    scheme = "http" if remote_url.strip().startswith("http://") else "https"
    found = Address(chosen, host, "/".join(parts if host else parts[-2:]), scheme)
    is_named = any(map(found.is_named_by, _HOST_VARIABLES))
    return replace(
        found, is_certain=bool(kind) or is_named or host == "gitlab.com" or chosen != "gitlab"
    )


def gitlab_push_options(target: str, title: str, description: str) -> list[str]:
    """The values for `git push -o` that open a merge request, or update the open one."""
    # GitLab reads the two characters \n as a line break and has no escape for them. Left in a
    # rule's text, they would break its table row and could start a quick action such as /merge.
    text = clip(description, GITLAB_DESCRIPTION_BYTES).replace("\\n", "&#92;n")
    return [
        "merge_request.create",
        f"merge_request.target={target}",
        f"merge_request.title={one_line_title(title)}",
        "merge_request.description=" + "\\n".join(text.replace("\0", "").splitlines()),
    ]


def one_line_title(title: str) -> str:
    return one_line(title.replace("\0", ""), TITLE_CHARACTERS)


def clip(markdown: str, limit: int) -> str:
    """At most `limit` bytes of a description, cut between lines and saying that it was cut."""
    data = markdown.encode()
    if len(data) <= limit:
        return markdown
    note = "\n\n(Cut short: the changed files have the rest.)"
    kept = data[: limit - len(note)].decode(errors="ignore")
    return (kept.rpartition("\n")[0] or kept) + note


def _split(url: str) -> tuple[str, str]:
    if "://" not in url:
        scp = _SCP_STYLE.fullmatch(url)
        if not scp:
            return "", url.rstrip("/\\")
        url = f"ssh://{scp[1]}/{scp[2]}"
    try:
        parts = urlsplit(url)
        name, port = parts.hostname or "", parts.port
    except ValueError:
        # The URL stays out of the message because it may hold a password.
        raise GitlearnError(
            "remote",
            "The remote's URL has no valid host and port: fix it with `git remote set-url`.",
        ) from None
    if public := _PUBLIC_HOST.fullmatch(name):
        return public[1], parts.path.rstrip("/")
    host = f"[{name}]" if ":" in name else name
    # An SSH port says nothing about where the API listens.
    if parts.scheme in ("http", "https") and port not in (None, 80, 443):
        host += f":{port}"
    return host, parts.path.rstrip("/")


def in_gitea_actions() -> bool:
    """Its runner sets GitHub's variables too. Only the API's address tells them apart."""
    return os.environ.get("GITHUB_API_URL", "").rstrip("/").endswith("/api/v1")


def _kind_of(host: str) -> str:
    """GitHub is never guessed from a name like github.example.com: that host would get a token."""
    if host == "github.com" or host.endswith(".ghe.com"):
        return "github"
    for variable, kind in _HOST_VARIABLES.items():
        if _is_named_by(host, variable):
            return "gitea" if variable == "GITHUB_SERVER_URL" and in_gitea_actions() else kind
    return "gitlab" if host.startswith("gitlab.") else "other"


def _is_named_by(host: str, variable: str) -> bool:
    """Whether an environment variable holds a host's name or address."""
    return bool(host) and _bare_name(os.environ.get(variable, "")) == _bare_name(host)


def _bare_name(address: str) -> str:
    return re.sub(r":\d+$", "", address.strip().rpartition("://")[2].partition("/")[0]).lower()
