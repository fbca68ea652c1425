"""Running someone's agent: its output streams through and is kept, and signals are passed on."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from gitlearn.core.errors import GitlearnError

# How long to go on reading after it has exited, in case something it started holds the pipes.
_DRAIN_SECONDS = 2
# An agent that prints in a loop must not fill the disk.
MAX_KEPT_BYTES = 256 * 2**20


class NotStartedError(GitlearnError):
    exit_code = 127


def run(
    command: list[str], cwd: str, env: dict[str, str], stdin: bytes | None, copy: IO[bytes]
) -> tuple[int, bool]:
    """Its exit code as a shell reports it, and whether a signal cut the run short."""
    pipe = subprocess.PIPE
    received: list[int] = []
    children: list[subprocess.Popen[bytes]] = []
    with _forwarding(children, received):
        try:
            source = None if stdin is None else pipe
            child = subprocess.Popen(
                command, cwd=cwd, env=env, stdin=source, stdout=pipe, stderr=pipe
            )
        except OSError as error:
            message = (
                f"{command[0]} could not start ({error.strerror}): check the command after `--`."
            )
            raise NotStartedError("command", message) from None
        children.append(child)
        readers = [
            _start(_tee, child.stdout, sys.stdout.buffer, copy),
            _start(_tee, child.stderr, sys.stderr.buffer, copy),
        ]
        _start(_feed, child.stdin, stdin)
        code = child.wait()
        for reader in readers:
            _drain(reader)
    if code < 0:
        return 128 - code, True  # Python reports death by signal N as -N, a shell as 128 + N.
    return code, bool(received)


def _start(job: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=job, args=arguments, daemon=True)
    thread.start()
    return thread


def _drain(job: threading.Thread) -> None:
    job.join(_DRAIN_SECONDS)
    # It may only be waiting for a slow reader of our own output.
    while job.is_alive() and _writing.locked():
        job.join(_DRAIN_SECONDS)


_writing = threading.Lock()


def _tee(source: IO[bytes], target: IO[bytes], copy: IO[bytes]) -> None:
    with source:
        while data := os.read(source.fileno(), 65536):
            with _writing:
                with suppress(OSError, ValueError):
                    copy.write(data[: MAX_KEPT_BYTES - copy.tell()])
                try:
                    target.write(data)
                    target.flush()
                except BrokenPipeError:
                    # The reader has gone, as `| head` does. Closing the pipe passes that on, and
                    # what is left in our buffer would fail again at exit and change the exit code.
                    os.dup2(os.open(os.devnull, os.O_WRONLY), target.fileno())
                    return
                except (OSError, ValueError):
                    continue  # A terminal that is busy or hung up is no reason to end the agent.


def _feed(pipe: IO[bytes] | None, data: bytes | None) -> None:
    if pipe and data is not None:
        with suppress(OSError), pipe:
            pipe.write(data)


@contextmanager
def _forwarding(children: list[subprocess.Popen[bytes]], received: list[int]) -> Iterator[None]:
    def forward(number: int, _: object) -> None:
        received.append(number)
        if not (number == signal.SIGINT and _child_got_ctrl_c()):
            for child in children:
                child.send_signal(number)

    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    previous = {number: signal.signal(number, forward) for number in numbers}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _child_got_ctrl_c() -> bool:
    """Whether the terminal has sent SIGINT to the child too, as it does to a foreground group.

    Passing it on would then look like a second Ctrl-C, which makes many agents quit at once.
    """
    if sys.platform == "win32":
        return True
    for descriptor in (0, 1, 2):
        with suppress(OSError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return False
