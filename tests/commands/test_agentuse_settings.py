"""What AgentUse 0.17 added: `learning.max`, `learning.model` and graduated entries."""

import pytest
from fake_model import FakeModel
from helpers import RULES, entry

RUN = "User: Write a post.\nAgent: Done.\nUser: why is it so long?\n"
GRADUATED = """Write posts.

<!-- agentuse:learned -->
## Learned Guidelines (override skill defaults on conflict)

Corrections graduated from previous runs:

- [tip] Keep introductions short.
- [error-fix] Feeds time out at night, so retry once.
<!-- /agentuse:learned -->
"""


def agent_file(*settings, body="Write posts.\n"):
    learning = "".join(f"  {line}\n" for line in settings)
    return {"writer.agentuse": f"---\nmodel: openai:large\nlearning:\n{learning}---\n{body}"}


def test_max_is_how_many_of_its_own_rules_an_agent_gets(repo):
    rules = "\n".join(entry(f"r{n}", f"Cite source{n} for topic{n}.") for n in range(14))
    repo.commit(agent_file("max: 12") | {"writer.agentuse.learnings.md": rules})
    given = repo.cli("context", "--agent", "writer.agentuse", "--json")
    assert len(given.json["patterns"]) == 12 and "unknown key" not in given.err
    assert "a run is given 12" in repo.cli("lint", code=None).out


@pytest.mark.parametrize("value", ["0", "51", "many", "true"])
def test_a_max_out_of_range_is_named(repo, value):
    repo.commit(agent_file(f"max: {value}"))
    assert "from 1 to 50" in repo.cli("lint", code=1).out


@pytest.mark.parametrize(("named", "asked"), [("openai:small", "small"), ("xai:grok", "large")])
def test_the_learning_model_reads_a_run_that_its_provider_has_seen(repo, monkeypatch, named, asked):
    repo.commit(agent_file(f"model: {named}"))
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    with FakeModel() as server:
        monkeypatch.setenv("GITLEARN_API_BASE", server.url)
        server.say({"learnings": []})
        repo.cli("capture", "--transcript", "-", "--agent", "writer.agentuse", input=RUN)
    assert [request.json["model"] for request in server.requests] == [asked]


def test_graduated_entries_are_pointed_to_and_imported_with_their_category(repo):
    old = {"old.learnings.md": entry("gone", RULES[0], state="graduated")}
    repo.commit(agent_file("capture: true", body=GRADUATED) | old)
    assert "<!-- agentuse:learned -->" in repo.cli("import", "old.learnings.md").err
    found = [(r["category"], r["body"]) for r in repo.json("import", "writer.agentuse")["proposed"]]
    assert found[-2:] == [
        ("tip", "Keep introductions short."),
        ("error-fix", "Feeds time out at night, so retry once."),
    ]
