"""Editing a rule in git's editor."""

from __future__ import annotations

import subprocess
from pathlib import Path

from gitlearn.adapters import programs
from gitlearn.cli.common import call, talk
from gitlearn.core.decoding import decode
from gitlearn.core.errors import GitlearnError
from gitlearn.core.fileformat.editing import render
from gitlearn.core.model import Learning
from gitlearn.workflows.revise import editor_setting, from_markdown


def open_editor(editor: str, file: Path) -> None:
    # As git does: the setting is a shell fragment, and the file its argument.
    shell = programs.find("sh")
    words = [shell, "-c", f'{editor} "$@"', editor] if shell else programs.split(editor)
    if subprocess.run([programs.require(words[0]), *words[1:], str(file)], check=False).returncode:
        raise GitlearnError(
            "editor", f"The editor ({editor}) failed: set another with `git config core.editor`."
        )


def edit_in_editor(learning: Learning) -> Learning | None:
    """The edited rule, or None if the file was emptied."""
    editor, name = call(editor_setting)
    file = Path(name)
    file.write_text(render(learning), encoding="utf-8")
    open_editor(editor, file)
    try:
        edited = from_markdown(learning, decode(file.read_bytes(), name))
    except GitlearnError as error:
        if error.code != "secret":
            raise GitlearnError(error.code, f"{error.message} Your text is in {name}.") from None
        file.unlink()
        raise
    file.unlink()
    if edited is None:
        talk("The file was emptied, so the edit is cancelled.")
    return edited
