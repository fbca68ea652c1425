"""`install cloud`: one script that installs gitlearn, and having each cloud agent run it."""

from __future__ import annotations

from gitlearn.adapters.configfiles.jsonc import ShapeError
from gitlearn.adapters.hosts import HOSTS, settings
from gitlearn.adapters.hosts.host import CloudSetUp, Json
from gitlearn.adapters.templates import MARK, template
from gitlearn.core.errors import GitlearnError
from gitlearn.workflows.install import source
from gitlearn.workflows.install.edits import Edits

SCRIPT = ".gitlearn/cloud-setup.sh"
COMMAND = f"sh {SCRIPT}"


def plan(edits: Edits, remove: bool) -> list[str]:
    if remove:
        _remove(edits)
        return []
    if edits.read(SCRIPT) is None:
        edits.put(SCRIPT, template("cloud-setup.sh"))
    if not source.recorded(edits):
        edits.ws.note(
            f"{SCRIPT} cannot work until it knows where to install gitlearn from: "
            "run `gitlearn install cloud --source git+https://HOST/gitlearn.git@TAG`."
        )
    for host in HOSTS.values():
        is_connected = "gitlearn hook" in (edits.read(host.hook_file) or "")
        # Said at every run, since gitlearn cannot see whether a website's settings have it.
        if host.cloud and is_connected and not _write(edits, host.cloud):
            edits.ws.note(f"For {host.title}'s cloud agent, add `{COMMAND}` to {host.cloud.where}.")
    return ["Commit these files, and push them to the default branch."]


def _write(edits: Edits, cloud: CloudSetUp) -> bool:
    """False if a person has to add the command."""
    text = edits.read(cloud.file) if cloud.file else None
    if text is None and cloud.template:
        edits.put(cloud.file, template(cloud.template))
    elif text is not None and cloud.key and SCRIPT not in text:
        _set_command(edits, cloud, text, remove=False)
    return bool(cloud.file) and SCRIPT in (edits.read(cloud.file) or "")


def _remove(edits: Edits) -> None:
    if MARK not in (edits.read(SCRIPT) or ""):
        return
    edits.put(SCRIPT, None)
    for host in HOSTS.values():
        cloud = host.cloud
        text = edits.read(cloud.file) if cloud and cloud.file else None
        if not (cloud and text and SCRIPT in text):
            continue
        if cloud.key:
            _set_command(edits, cloud, text, remove=True)
        elif text.replace("\r\n", "\n") == template(cloud.template):
            edits.put(cloud.file, None)
        if SCRIPT in (edits.read(cloud.file) or ""):
            edits.ws.note(f"{cloud.file} still runs {SCRIPT}: take that out.")
    edits.next_steps.append(f"Take `{COMMAND}` out of any setup script on an agent's website.")


def _set_command(edits: Edits, cloud: CloudSetUp, text: str, remove: bool) -> None:
    def change(values: Json) -> None:
        theirs = str(values.get(cloud.key) or "")
        if remove:
            values[cloud.key] = theirs.removeprefix(COMMAND).removeprefix("; ")
        else:
            # First, because the team's own command may leave the repository's root.
            values[cloud.key] = f"{COMMAND}; {theirs}" if theirs else COMMAND
        if not values[cloud.key]:
            del values[cloud.key]

    try:
        edits.put(cloud.file, settings.edit_json(text, change, allows_comments=True) or "{}\n")
    except ShapeError as error:
        problem = f"Cannot edit {cloud.file} because {error}"
        raise GitlearnError("settings", problem, "fix that, and run this again") from None
