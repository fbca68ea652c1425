"""Lint's formats and `review REF`, given text that is out to break them."""

import re
from urllib.parse import unquote

import mistune
import pytest
from helpers import RULES, entry, fake_token, rule_file

PATH = "a, b: 100% é.learnings.md"
TITLE = "<img src=x> | @all [a](b) %0A::error::x \x1b[2J"


@pytest.fixture
def report(repo):
    """Runs lint on a store with one finding, which quotes TITLE, at line 4 of PATH."""
    repo.write({PATH: entry("aaaa", RULES[0], title=TITLE) + entry("bbbb", RULES[0])})
    return lambda format: repo.cli("lint", "--select=duplicate", "--format", format, code=1)


def table(markdown):
    """The rendered cells of each row."""
    html = mistune.create_markdown(escape=False, plugins=["table"])(markdown)
    rows = re.findall(r"(?s)<tr>(.*?)</tr>", html)[1:]
    return [re.findall(r"(?s)<td>(.*?)</td>", row) for row in rows]


def test_text(report):
    result = report("text")

    [line] = result.out.splitlines()
    assert line.startswith(f"{PATH}:4: duplicate repeats aaaa") and "<U+001B>" in line
    assert result.err == "1 error, 0 warnings.\n"


def test_json(report):
    [finding] = report("json").json

    assert TITLE in finding.pop("message")
    where = {"path": PATH, "line": 4, "id": "bbbb", "related": "aaaa"}
    assert finding == {"rule": "duplicate", "severity": "error", **where}


def test_github(report):
    [line] = report("github").out.splitlines()

    _, command, message = line.split("::", 2)
    assert command == "error file=a%2C b%3A 100%25 é.learnings.md,line=4,title=duplicate"
    assert "%250A" in message and "\x1b" not in message


def test_gitlab_fingerprints_survive_a_move(repo, report):
    [issue] = report("gitlab").json
    repo.write({PATH: "# Title\n\n" + repo.read(PATH)})
    [moved] = report("gitlab").json

    assert issue["location"] == {"path": PATH, "lines": {"begin": 4}}
    assert (issue["check_name"], issue["severity"]) == ("duplicate", "major")
    assert moved["fingerprint"] == issue["fingerprint"]


def test_sarif(report):
    [run] = report("sarif").json["runs"]

    [result] = run["results"]
    place = result["locations"][0]["physicalLocation"]
    uri = place["artifactLocation"]["uri"]
    assert (unquote(uri), place["region"]) == (PATH, {"startLine": 4}) and " " not in uri
    assert result["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]


def test_markdown(report):
    [[where, rule, _, message]] = table(report("markdown").out)

    assert (where, rule) == (f"{PATH}:4", "duplicate")
    assert "<" not in message and "@all" not in message and "[a](b)" in message


def test_a_clean_run_is_still_a_valid_report(repo):
    assert repo.cli("lint", "--format", "gitlab").json == []
    assert repo.cli("lint", "--format", "sarif").json["runs"][0]["results"] == []
    assert repo.cli("lint", "--format", "github").out == ""


def test_review_shows_a_colleagues_branch_as_rule_changes(team):
    team.land({"bot.learnings.md": "".join(entry(id, RULES[n]) for n, id in enumerate("abcd"))})
    bob = team.clone("bob")
    changed = entry("a", "Store times in UTC.") + entry("b", RULES[1], tier="core")
    added = entry("d", RULES[3]) + entry("e", "Never compress screenshots with oxipng.")
    bob.commit({"bot.learnings.md": changed + added})
    bob.git("push", "--quiet", "origin", "HEAD:refs/heads/topic")
    team.land(rule_file("later", RULES[9]))
    ada = team.clone("ada")

    rows = table(ada.cli("review", "topic", "--format", "markdown").out)
    text = ada.cli("review", "origin/topic").out

    cells = {re.sub(r"</?strong>| \(.*", "", row[0]): row for row in rows}
    assert sorted(cells) == ["Added e", "Promoted b", "Removed c", "Reworded a"]
    assert f"Was: {RULES[0]}" in cells["Reworded a"][0]
    assert cells["Added e"][4] == f"conflicts with d (accepted): {RULES[3]}"
    assert all(word in text.lower() for word in ("added", "promoted", "removed", "reworded"))


def test_a_branchs_text_stays_text_in_the_table_and_its_secrets_are_masked(repo):
    repo.git("switch", "--quiet", "-c", "topic")
    secret = fake_token()
    keys = {"by": "<b%3E%7C@all", "sess": secret, "ref": f"https://example.com/?t={secret}"}
    repo.commit(rule_file("aaaa", f"{TITLE}\n\n| x |\n{secret}", title=TITLE, **keys))

    markdown = repo.cli("review", "topic", "--base", "main", "--format", "markdown").out

    [row] = table(markdown)
    assert len(row) == 5
    assert set(re.findall(r"</?(\w+)", "".join(row))) == {"strong", "br"}
    assert secret[4:] not in markdown and "@all" not in markdown
