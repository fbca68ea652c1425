"""What the benchmarks share: their data, and scratch repositories full of rules."""

from __future__ import annotations

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from gitlearn.core.events import digest
from gitlearn.core.fileformat.editing import render
from gitlearn.core.layout import SHARED, file_for
from gitlearn.core.model import Learning

GITLEARN = shutil.which("gitlearn", path=str(Path(sys.executable).parent)) or "gitlearn"
# Bytecode is cached in any real installation, and mulch would look for updates.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
ENVIRONMENT["npm_config_offline"] = "true"
# An embedding model that happens to be on disk would be used unasked.
WORDS_ONLY = ENVIRONMENT | {"GITLEARN_EMBEDDING_MODEL": "./none"}
Row = dict[str, str]


def data_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    return parser


def load(path: Path) -> list[Row]:
    if not path.is_file():
        raise SystemExit(f"{path} does not exist: give --data the folder that holds {path.name}.")
    with path.open(encoding="utf-8-sig") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def mixed(rules: list[Row], size: int) -> list[Row]:
    """Any number of rules with a real vocabulary: each joins halves of two real ones."""

    def splice(one: str, other: str) -> str:
        first, second = one.split(), other.split()
        return " ".join(first[: len(first) // 2] + second[len(second) // 2 :])

    pick = random.Random(0).sample
    pairs = [pick(rules, 2) for _ in range(size)]
    return [
        {"id": str(n), **{key: splice(a[key], b[key]) for key in ("title", "body")}}
        for n, (a, b) in enumerate(pairs)
    ]


def learning_id(rule_id: str) -> str:
    """A rule's own id names its repository, which must not help a search."""
    return digest(rule_id, digits=8)


def git(path: Path, *args: str) -> None:
    subprocess.run(["git", "-C", str(path), *args], check=True, capture_output=True)


def repository(path: Path, rules: list[Row]) -> Path:
    (path / SHARED).mkdir(parents=True)
    git(path, "init", "--initial-branch=main")
    for setting in (
        "user.name Ada",
        "user.email ada@example.com",
        "commit.gpgSign false",
        "gc.auto 0",
    ):
        git(path, "config", *setting.split())
    for rule in rules:
        id, title = learning_id(rule["id"]), " ".join(rule["title"].split())
        # One line with no leading mark, so that a body cannot open a heading or a fence.
        body = " ".join(rule["body"].split()).lstrip("#`~ ")
        learning = Learning(id, title, body, source="manual", confidence=1.0, date="2026-01-01")
        learning = replace(learning, **rule.get("triggers", {}))
        (path / file_for(SHARED, title, id)).write_text(render(learning), encoding="utf-8")
    git(path, "add", "--all")
    git(path, "commit", "--no-verify", "--allow-empty", "-m", "Add rules")
    git(path, "gc", "--quiet")
    return path
