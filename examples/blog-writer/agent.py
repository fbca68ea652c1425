"""A stand-in for a real agent, so that the example needs no model.

It reads its prompt from standard input and prints each command that it runs, as agents do.
"""

import subprocess
import sys

PUBLISH = ["publish.py", "draft.md"]
SECTION = ["--section", "engineering"]


def works(arguments: list[str]) -> bool:
    print("$ python3", *arguments, flush=True)
    return subprocess.run([sys.executable, *arguments], stderr=subprocess.STDOUT).returncode == 0


guidelines = sys.stdin.read().partition("## Learned Guidelines")[2]
attempts = [PUBLISH + SECTION] if "--section" in guidelines else [PUBLISH, PUBLISH + SECTION]
sys.exit(0 if any(map(works, attempts)) else 1)
