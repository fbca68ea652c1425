"""Where teammates, CI and cloud agents install gitlearn from."""

from __future__ import annotations

import json
import os
import re
from importlib import metadata
from urllib.parse import urlsplit
from urllib.request import url2pathname

from gitlearn.adapters.git import config as git_config
from gitlearn.adapters.hosts import settings
from gitlearn.core.errors import UsageError
from gitlearn.core.guards.checks import redact, refuse_secrets
from gitlearn.workflows.install.edits import Edits

_HEADING = "# Where to install gitlearn from: `pip install -r` this file.\n"


def record(edits: Edits, given: str | None, *, detect: bool) -> None:
    """Write the source down: the one given or, with none on record, this installation's own."""
    if given:
        _check(given)
    elif detect and edits.read(settings.SOURCE_FILE) is None:
        given = of_this_installation(edits)
    # A path outside the repository can serve one CI runner, but not a team.
    if given and not (os.path.isabs(given) or given.startswith(("~", "..", "file:"))):
        edits.put(settings.SOURCE_FILE, f"{_HEADING}{given}\n")


def forget(edits: Edits) -> None:
    if (edits.read(settings.SOURCE_FILE) or "").startswith(_HEADING.rstrip()):
        edits.put(settings.SOURCE_FILE, None)


def recorded(edits: Edits) -> str | None:
    source = settings.recorded_source(edits.read)
    if source:
        _check(source)
    return source


def _check(source: str) -> None:
    refuse_secrets(source)
    if re.search(r"[\n\r$]|^-", source):
        raise UsageError(
            "The source must be one pip requirement, such as git+https://HOST/gitlearn.git@TAG."
        )
    if re.search(r"https?://[^/]*@", source):
        raise UsageError("The source is committed, so take the login out of its address.")


def of_this_installation(edits: Edits) -> str | None:
    """From what pip noted when it installed gitlearn. None if others could not use it."""
    try:
        noted = json.loads(metadata.distribution("gitlearn").read_text("direct_url.json") or "{}")
    except (metadata.PackageNotFoundError, ValueError):
        return None
    url = str(noted.get("url", ""))
    if url.startswith("file:"):
        return _of_checkout(edits, os.path.realpath(url2pathname(urlsplit(url).path)))
    address = _shareable(url)
    if address and "vcs_info" in noted:
        revision = noted["vcs_info"].get("requested_revision")
        address = f"git+{address}@{revision}" if revision else f"git+{address}"
    if address and noted.get("subdirectory"):
        address += f"#subdirectory={noted['subdirectory']}"
    return address


def _of_checkout(edits: Edits, folder: str) -> str | None:
    git = edits.ws.git
    address = _shareable(git_config.origin_of(git, folder) or "")
    if address:
        return f"git+{address}"
    if folder.startswith(git.root + os.sep):
        return "./" + os.path.relpath(folder, git.root).replace(os.sep, "/")
    return None


def _shareable(url: str) -> str | None:
    """The address with no login in it. None if it is local, or may still hold a secret."""
    parts = urlsplit(re.sub(r"^([\w.-]+@[\w.-]+):/?", r"ssh://\1/", url))
    if parts.scheme not in ("https", "http", "ssh", "git") or parts.query:
        return None
    if parts.hostname in (None, "localhost", "127.0.0.1", "::1"):
        return None
    # Forges take every ssh connection as the user git. Any other name is this person's.
    user = "git@" if parts.scheme == "ssh" and parts.username == "git" else ""
    address = f"{parts.scheme}://{user}{parts.netloc.rpartition('@')[2]}{parts.path}"
    return address if redact(address) == address else None
