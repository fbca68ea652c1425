"""How well a rule's `command` tells forbidden commands from innocent ones.

The data is commands.jsonl, with lines of {forbid, command, violates, kind}.
"""

import argparse
import json
import re
from pathlib import Path

from gitlearn.core.triggers import commands


def by_gitlearn(case):
    return bool(commands.matching([case["forbid"]], [], case["command"]))


def by_word_regex(case):
    words = r"\s+".join(map(re.escape, case["forbid"].split()))
    return bool(re.search(rf"\b{words}\b", case["command"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of commands.jsonl")
    lines = (parser.parse_args().data / "commands.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [json.loads(line) for line in lines]
    bad, fine = ([case for case in cases if case["violates"] is side] for side in (True, False))
    for name, blocks in (("gitlearn", by_gitlearn), ("word regex", by_word_regex)):
        caught, false = (sum(map(blocks, group)) for group in (bad, fine))
        print(f"{name}: caught {caught} of {len(bad)}, blocked {false} of {len(fine)} innocent")
    for case in cases:
        if by_gitlearn(case) != case["violates"]:
            print("Wrong:", json.dumps(case))


if __name__ == "__main__":
    main()
