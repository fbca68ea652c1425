"""Runs a command in a terminal, and presses one key at its prompt: press.py KEY COMMAND..."""

import os
import pty
import re
import sys
import time
from contextlib import suppress

key, *command = sys.argv[1:]
child, terminal = pty.fork()
if child == 0:
    os.execvp(command[0], command)
shown = b""
with suppress(OSError):
    while chunk := os.read(terminal, 4096):
        shown += chunk
        if key and b"[q]uit? " in shown:
            # A key that comes before the terminal is in raw mode is thrown away.
            time.sleep(0.5)
            os.write(terminal, key.encode())
            key = ""
print(re.sub(r"\x1b\[[\d;]*m|\r", "", shown.decode()).strip())
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
