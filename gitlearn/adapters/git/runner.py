"""The one door to git."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING, cast

from gitlearn.adapters import programs
from gitlearn.core.errors import GitlearnError

if TYPE_CHECKING:
    import subprocess

# Git exports these to hooks. They name the hook's repository, which may not be ours.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_LIST_CONFIG = ("config", "--list", "--show-origin", "-z")


class GitError(GitlearnError):
    def __init__(self, args: tuple[str, ...], status: int, stderr: str) -> None:
        lines = [line.strip() for line in stderr.splitlines() if not line.startswith("hint:")]
        said = " ".join(filter(None, lines))[:600] or f"exit status {status}"
        super().__init__("git", f"git {args[2] if args[0] == '-c' else args[0]} failed: {said}")
        self.status = status
        self.stderr = stderr


class Git:
    """A working tree and its repository."""

    def __init__(self, path: str = ".", found: tuple[str, str, str] | None = None) -> None:
        """With the `RepoPaths` that were `found` already, git is not started until it is needed."""
        if not os.path.isdir(path):
            raise GitlearnError("path", f"{path} is not a directory: name one in a repository.")
        self.root = os.path.realpath(path)
        self.start = self.root
        # Without optional locks, `git status` does not rewrite the user's index.
        self.env = {**os.environ, "GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "en"}
        if self.root != os.path.realpath("."):
            for name in _LOCATION_VARIABLES:
                self.env.pop(name, None)
        if found and self.env.keys().isdisjoint(_LOCATION_VARIABLES):
            self.root, self.git_dir, self.common_dir = found
        else:
            self._locate()

    def _locate(self) -> None:
        # Nearly every command needs the config, so git reads it meanwhile.
        reading = self.spawn(*_LIST_CONFIG)
        try:
            places = self.run("rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir")
        except GitError as error:
            if "not a git repository" not in error.stderr and "work tree" not in error.stderr:
                raise
            raise GitlearnError(
                "no-repository",
                f"{self.root} is not in a git working tree: move into one, or run `git init`.",
            ) from None
        finally:
            listed = reading.communicate()[0]
        self._settings = _parse_config(listed)
        self.root, self.git_dir, self.common_dir = (
            os.path.normpath(os.path.join(self.start, place))
            for place in os.fsdecode(places).removesuffix("\n").split("\n")
        )
        if "GIT_DIR" in self.env:
            self.env.update(GIT_DIR=self.git_dir, GIT_WORK_TREE=self.root)

    def spawn(self, *args: str, env: dict[str, str] | None = None) -> subprocess.Popen[bytes]:
        """Start a command, for `finish` to collect while other work goes on."""
        # Importing it costs a tenth of a prompt's hook, which seldom starts git.
        import subprocess

        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(
                [self._program, *args],
                cwd=self.root,
                env={**self.env, **env} if env else self.env,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                # Killed along with us, it would leave a lock that blocks the user's own git.
                start_new_session=args[0] == "update-ref",
                creationflags=programs.NO_WINDOW,
            )
        except FileNotFoundError:
            if os.path.isdir(self.root):
                raise
            raise GitlearnError("path", f"{self.root} has been removed or moved.") from None

    @cached_property
    def _settings(self) -> list[tuple[str, str, str]]:
        return _parse_config(self.run(*_LIST_CONFIG))

    @cached_property
    def config(self) -> dict[str, str]:
        return {key: value for _, key, value in self._settings}

    def config_files(self) -> list[str]:
        """The files that settings come from, and those from which they would if they existed."""
        if chosen := self.env.get("GIT_CONFIG_GLOBAL"):
            files = [chosen]
        else:
            folder = self.env.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
            files = [os.path.expanduser("~/.gitconfig"), os.path.join(folder, "git", "config")]
        files.append(os.path.join(self.git_dir, "config.worktree"))
        for origin, key, value in self._settings:
            if not origin.startswith("file:"):
                continue
            file = os.path.join(self.root, origin.removeprefix("file:"))
            files.append(file)
            if key.startswith("include") and key.endswith(".path"):
                files.append(os.path.join(os.path.dirname(file), os.path.expanduser(value)))
        return list(dict.fromkeys(map(os.path.normpath, files)))

    @cached_property
    def _program(self) -> str:
        if found := programs.find("git"):
            return found
        raise GitlearnError("git", "git is not on PATH: install git 2.32 or later.")

    def finish(
        self, process: subprocess.Popen[bytes], input: bytes = b"", ok: tuple[int, ...] = (0,)
    ) -> bytes:
        output, errors = process.communicate(input)
        if process.returncode not in ok:
            if b"--add safe.directory" in errors:
                raise GitlearnError(
                    "git",
                    f"Git refuses to read {self.root}, because another user owns it",
                    f"if you trust it, run `git config --global --add safe.directory {self.root}`",
                )
            args = tuple(cast("list[str]", process.args)[1:])
            raise GitError(args, process.returncode, errors.decode("utf-8", "replace"))
        return output

    def run(
        self,
        *args: str,
        input: bytes = b"",
        env: dict[str, str] | None = None,
        ok: tuple[int, ...] = (0,),
    ) -> bytes:
        return self.finish(self.spawn(*args, env=env), input, ok)

    def text(self, *args: str, ok: tuple[int, ...] = (0,)) -> str:
        return self.run(*args, ok=ok).decode("utf-8", "replace").strip()

    def fields(self, *args: str) -> list[str]:
        """The output of a command given `-z`."""
        return split_fields(self.run(*args))

    def transfer(
        self, *args: str, env: dict[str, str] | None = None, seconds: int | None = None
    ) -> str:
        """Talk to a remote. GitPython's wrapper is too slow to import for anything else."""
        # On import it would run a bare `git`, which Windows looks for in the current folder.
        os.environ.setdefault("GIT_PYTHON_GIT_EXECUTABLE", self._program)
        from git.cmd import Git as Wrapper
        from git.util import remove_password_if_present

        # The wrapper can override a variable that it inherits, but cannot drop one.
        index = os.path.join(self.git_dir, "index")
        ours = zip(
            _LOCATION_VARIABLES, (self.git_dir, self.root, index, self.common_dir), strict=True
        )
        places = {name: self.env.get(name, place) for name, place in ours if name in os.environ}
        status, output, errors = Wrapper(self.root).execute(
            [self._program, *args],
            with_extended_output=True,
            with_exceptions=False,
            env=places | (env or {}),
            # The wrapper cannot stop a process on Windows.
            kill_after_timeout=None if os.name == "nt" else seconds,
        )
        if status:
            words = remove_password_if_present(f"{output}\n{errors}".split(" "))
            raise GitError(args, status, " ".join(words))
        return f"{output}\n{errors}"

    def reread_config(self) -> None:
        vars(self).pop("config", None)
        vars(self).pop("_settings", None)

    def flag(self, key: str) -> bool:
        return self.config.get(key, "").lower() not in ("", "0", "false", "no", "off")

    def setting(self, key: str, variable: str | None = None) -> str | None:
        """A personal setting. These never come from the repository's own files."""
        from_environment = self.env.get(variable) if variable else None
        return from_environment or self.config.get(f"gitlearn.{key.lower()}") or None


def _parse_config(listed: bytes) -> list[tuple[str, str, str]]:
    """The origin, key and value of each setting."""
    fields = split_fields(listed)
    settings = []
    for origin, setting in zip(fields[::2], fields[1::2], strict=False):
        key, separator, value = setting.partition("\n")
        settings.append((origin, key, value if separator else "true"))
    return settings


def split_fields(output: bytes) -> list[str]:
    return output.decode("utf-8", "replace").split("\0")[:-1]


def literal(paths: list[str]) -> list[str]:
    """Paths as pathspecs that are neither patterns nor options."""
    return ["--", *(f":(top,literal){path}" for path in paths)]
