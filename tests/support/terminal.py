"""Running gitlearn in a real pseudo-terminal."""

import io

import pexpect

QUESTIONS = [r"\[q\]uit\? ", r"(?i)\[y/n(/pick)?\]: ", r"\[(solo|team)\]: "]


def in_terminal(repo, command, *answers):
    """Answer each question in turn, and return all that was shown."""
    child = pexpect.spawn(f"gitlearn {command}", cwd=repo.path, encoding="utf-8", timeout=120)
    child.logfile_read = screen = io.StringIO()
    for answer in answers:
        if child.expect(QUESTIONS) == 0:
            # A key sent before the terminal is raw would be thrown away.
            child.waitnoecho()
        child.send(answer)
    child.expect(pexpect.EOF)
    child.close()
    return screen.getvalue()
