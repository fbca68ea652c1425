"""Rebuild the benchmarks' data from public repositories, into a folder outside this project.

    python benchmarks/rebuild.py DIR [--clones FOLDER]

benchmarks/data/ holds only labels and positions, since the texts are other people's. In those files
a text is {"of": SOURCES, "cut": PIECES}. Each source is [view, repository, commit, path], and each
piece is either [start, end] in the sources joined together, or a few characters as they are.

Five repositories are cloned from GitHub into DIR/clones, over 600 MB in all. With --clones, nothing
is downloaded: FOLDER holds each one, with its history and all its branches, as NAME or
OWNER+NAME/repo.
"""

from __future__ import annotations

import argparse
import io
import json
import re
import subprocess
import tarfile
from functools import cache
from pathlib import Path
from typing import Any

import yaml

PROJECT = Path(__file__).resolve().parents[1]
REVIEW_RULES = ("baz-scm/awesome-reviewers", "9dda0315de12b762e13b340c0476fe2dd71394a1")
MAX_RULE_CHARACTERS = 600


class Clones:
    def __init__(self, folder: Path, *, may_download: bool = False) -> None:
        self.folder, self.may_download = folder, may_download
        self.text = cache(self._text)

    def path(self, repository: str) -> Path:
        own = self.folder / repository.replace("/", "+") / "repo"
        for place in (own, self.folder / repository.partition("/")[2]):
            if place.is_dir():
                return place
        if not self.may_download:
            raise SystemExit(f"{self.folder} has no clone of {repository}: put one at {own}.")
        address = f"https://github.com/{repository}.git"
        if subprocess.run(["git", "clone", "--bare", address, str(own)]).returncode:
            raise SystemExit(f"{address} could not be cloned. If you have a clone, use --clones.")
        return own

    def git(self, repository: str, *args: str) -> bytes:
        path = self.path(repository)
        done = subprocess.run(["git", "-C", str(path), *args], capture_output=True)
        if done.returncode:
            why = done.stderr.decode(errors="replace").strip()
            raise SystemExit(f"{path}: {why}\nFetch all the history and branches of {repository}.")
        return done.stdout

    def _text(self, view: str, repository: str, commit: str, path: str) -> str:
        """A view is `file`, `json`, `lines:FIRST-LAST` of JSON Lines, or the commit's `diff`."""
        if view == "diff":
            # Plumbing, so that nobody's diff settings move the positions.
            asked = ["diff-tree", "-p", "--no-renames", "-U0", f"{commit}^", commit, "--", path]
            return self.git(repository, *asked).decode(errors="replace")
        text = self.git(repository, "cat-file", "blob", f"{commit}:{path}").decode(errors="replace")
        if view == "file":
            return text
        if view == "json":
            return "\n".join(strings_in(json.loads(text)))
        first, last = (int(number) for number in re.findall(r"\d+", view))
        lines = text.split("\n")[first - 1 : last]
        return "\n".join(strings_in([json.loads(line) for line in lines if line.strip()]))


def strings_in(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    if isinstance(value, dict):
        value = list(value.values())
    found = []
    if isinstance(value, list):
        for item in value:
            found += strings_in(item)
    return found


def rebuild(spans: Path, clones: Clones) -> Any:
    def with_text(fields: dict[str, Any]) -> Any:
        if "cut" not in fields:
            return fields
        joined = "".join(clones.text(*source) for source in fields["of"])
        text = ""
        for piece in fields["cut"]:
            text += piece if isinstance(piece, str) else joined[piece[0] : piece[1]]
        return text

    return json.loads(spans.read_text(encoding="utf-8"), object_hook=with_text)


def review_rules(clones: Clones) -> list[dict[str, str]]:
    """Each rule's title and summary. The speed benchmarks need only their real vocabulary."""
    repository, commit = REVIEW_RULES
    archive = clones.git(repository, "archive", commit, "_reviewers/*.md")
    rules = []
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        for member in files:
            file = files.extractfile(member)
            if file is None:
                continue
            fields = yaml.safe_load(file.read().decode().split("\n---", 1)[0])
            if fields.get("description"):
                body = str(fields["description"])[:MAX_RULE_CHARACTERS]
                rules.append({"id": Path(member.name).stem, "title": fields["title"], "body": body})
    return rules


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--clones", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    folder = options.folder.resolve()
    if folder.is_relative_to(PROJECT):
        parser.error("DIR must be outside this project, so that the texts are never committed.")
    folder.mkdir(parents=True, exist_ok=True)
    clones = Clones(options.clones or folder / "clones", may_download=options.clones is None)
    for spans in sorted((PROJECT / "benchmarks" / "data").glob("*.spans.json")):
        target = folder / spans.name.replace(".spans", "")
        target.write_text(json.dumps(rebuild(spans, clones), indent=1), encoding="utf-8")
        print(f"Wrote {target}")
    lines = "".join(json.dumps(rule) + "\n" for rule in review_rules(clones))
    (folder / "rules.jsonl").write_text(lines, encoding="utf-8")
    print(f"Wrote {folder / 'rules.jsonl'}")


if __name__ == "__main__":
    main()
