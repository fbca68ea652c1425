"""Every key in the JSON table of docs/formats.md is in the output of its commands."""

import re
from pathlib import Path

from helpers import Repo, rule_file

PAGE = Path(__file__).parents[2] / "docs/formats.md"
# A key, then perhaps the keys of its value, or the name of another row.
KEY = re.compile(r"(\w+)(?:[\[{]([\w ]+)[\]}])?")


def documented(name, span=0):
    """One run of keys in the row whose first cell holds `name`."""
    table = PAGE.read_text("utf-8").partition("## JSON")[2].partition("\n## ")[0]
    rows = [line.split("|")[1:3] for line in table.splitlines() if line.startswith("|")]
    [shape] = [shape for names, shape in rows if name in names]
    return re.findall(r"`([^`]+)`", shape)[span]


def missing(shape, value):
    """The documented keys that a value, or any row of it, lacks."""
    named = {"learning": "a learning", "decision": "a decision", "item": "`review`"}
    if shape == "id":
        return []
    shape = documented(named[shape]) if shape in named else shape
    lacking = []
    for row in value if isinstance(value, list) else [value]:
        for key, inner in KEY.findall(shape):
            if key not in row:
                lacking.append(key)
            elif inner and row[key]:
                lacking += [f"{key}.{name}" for name in missing(inner, row[key])]
    return lacking


def test_a_missing_key_is_noticed():
    value = [{"id": "a", "usage": {"applied": 1}}]
    assert missing("id title usage{applied cited}", value) == ["title", "usage.cited"]


def test_each_command_gives_the_documented_keys(team, tmp_path):
    source = Repo.create(tmp_path / "standards")
    source.commit(rule_file("bbbb0001", "Never log card numbers."))
    team.land(
        rule_file("aaaa0001", "Use the logger.", adds="print(", enforce="block")
        | rule_file("aaaa0002", "Quote shell variables.")
        | {"RULES.md": "- Translations live in the locales folder.\n"}
    )
    clone = team.clone("ada")
    clone.git("switch", "--create", "work")
    decision = clone.json("decide", "Keep the queue in Postgres")["id"]
    sent, rejected = clone.propose("Pin the compiler."), clone.propose("Gzip backups.")
    clone.write({"app.py": "print(1)\n", **rule_file("cccc0001", "Be brief.", confidence=0.1)})

    capture = documented("`capture`")
    imported = f"{capture} {documented('`import`')}"
    calls = [
        ("learning", "list"),
        ("learning", "search", "logger"),
        ("decision", "list", "--decisions"),
        ("decision", "show", decision),
        (f"{documented('a learning')} {documented('`show`')}", "show", "aaaa0001"),
        (capture, "capture", "Label the axes of charts."),
        (capture, "capture", "Quote shell variables."),
        (capture, "edit", "aaaa0002", "--tier", "core", "--dry-run"),
        (capture, "retire", "aaaa0002", "--dry-run"),
        (imported, "import", "RULES.md", "--dry-run"),
        (imported, "shared", "add", "acme", source.path),
        ("item", "review"),
        (documented("`lint`"), "lint"),
        (documented("`check`"), "check"),
        (documented("`context`"), "context", "quote the shell variables", "--explain"),
        (documented("`pause`"), "pause", "--for", "1m"),
        (documented("`decide`"), "decide", "Serve fonts from our own domain"),
        (documented("`maintain`"), "maintain", "--dry-run"),
        (documented("`reject`", 1), "reject", rejected),
        (documented("`pr`"), "pr", sent),
        (documented("`sync`", 1), "sync"),
        (documented("`accept`"), "accept", "bbbb0001"),
    ]
    for shape, *call in calls:
        value = clone.json(*call, code=None)
        assert value and missing(shape, value) == [], call
    clone.git("push", "origin", "work:main")
    [listed] = clone.json("shared", "list")
    assert missing(documented("`shared list`"), listed) == []
    assert missing("error{code message}", clone.json("show", "ffffffff", code=1)) == []
