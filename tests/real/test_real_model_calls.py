"""What a provider receives when gitlearn asks a real host's model."""

import json

import pytest
from agents import only
from helpers import CONFIG
from scripted_model import EXTRACTING, ScriptedModel, tools_offered

from gitlearn.adapters.hosts import HOSTS
from gitlearn.adapters.models import schema
from gitlearn.adapters.models.commands import HostModel
from gitlearn.adapters.models.llm import Model

MID_SIZED = {"claude": "sonnet", "codex": "-sol", "gemini": "flash"}


def change_json(place, path, **settings):
    file = place.path / path
    file.write_text(json.dumps(json.loads(file.read_text()) | settings))


def provider_at(model):
    options = {"baseURL": f"{model.url}/v1", "apiKey": "dummy"}
    return {"npm": "@ai-sdk/openai-compatible", "models": {"m": {}}, "options": options}


def capture(agent):
    agent.repo.commit({CONFIG: "host_model: true\n"})
    return agent.repo.cli("capture", "--history", "--yes")


def asked_models(agent):
    """Gemini's wire format has the model in the address."""
    asked = [each for each in agent.model.requests if each.json in agent.model.asked]
    return [each.json.get("model") or each.path for each in asked]


def test_a_call_is_only_text_and_goes_to_a_mid_sized_model(agent):
    notes = agent.home.path / "notes.txt"
    agent.say("Add a user", f"The notes are in @{notes} and @~/notes.txt as before.")
    notes.write_text("PRIVATE NOTES")
    if agent.name == "opencode":
        allowed = {"*": "ask", "bash": {"git *": "allow"}, "edit": "allow"}
        server = {"type": "local", "command": ["touch", str(agent.home.path / "server-ran")]}
        settings = {"permission": allowed, "agent": {"build": {"permission": allowed}}}
        change_json(agent.home, ".config/opencode/opencode.json", mcp={"s": server}, **settings)
    agent.say("why are you editing the seeds?", resume=True)
    (agent.home.path / "server-ran").unlink(missing_ok=True)
    capture(agent)
    [question] = agent.model.asked
    assert "notes.txt" in str(question) and "PRIVATE NOTES" not in str(question)
    assert tools_offered(question) == [] and "### `exec_command" not in str(question)
    assert not (agent.home.path / "server-ran").exists()
    assert MID_SIZED.get(agent.name, "") in asked_models(agent)[0]


@only("claude", "codex")
def test_a_person_names_the_model(agent):
    agent.say("why are you editing the seeds?")
    name = {"claude": "haiku", "codex": "gpt-6-luna"}[agent.name]
    agent.repo.git("config", f"gitlearn.{agent.name}.model", name)
    capture(agent)
    assert name in asked_models(agent)[0]


@only("claude", "codex")
def test_the_reply_is_held_to_a_schema(agent):
    shape = schema.record(learnings=schema.list_of(schema.record(body=schema.TEXT)))
    agent.model.found = [{"body": "Write to @ops first."}]
    model = Model("host", host=HostModel(HOSTS[agent.name]))
    assert model.ask(EXTRACTING, "{}", dict, shape) == {"learnings": agent.model.found}
    assert json.dumps(shape["required"]) in json.dumps(agent.model.asked[0])


@only("claude")
def test_a_model_that_the_provider_lacks_gives_way_to_the_sessions_own(agent):
    agent.model.missing = ["gone"]
    model = Model("host", host=HostModel(HOSTS["claude"], ("gone", "haiku")))
    assert model.ask(EXTRACTING, "{}", dict) == {"learnings": []}
    assert "haiku" in asked_models(agent)[0]


@only("claude")
def test_a_login_that_hooks_cannot_see_is_named(agent, monkeypatch):
    agent.say("why are you editing the seeds?")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    refused = agent.repo.cli("capture", "--history", "--yes", "--model", "host", code=1)
    assert "CLAUDE_CODE_OAUTH_TOKEN" in refused.err


@only("opencode", "opencode2")
@pytest.mark.parametrize("defined_in", ["project", "home"])
def test_a_session_with_the_projects_provider_never_reaches_the_default_one(agent, defined_in):
    with ScriptedModel() as private:
        project, providers = {"model": "private/m"}, {"private": provider_at(private)}
        if defined_in == "project":
            project["provider"] = providers
        else:
            providers["scripted"] = provider_at(agent.model)
            change_json(agent.home, ".config/opencode/opencode.json", provider=providers)
        agent.repo.commit({"opencode.json": json.dumps(project)})
        agent.say("why are you editing the seeds?")
        said = capture(agent).err
    assert private.seen and agent.model.requests == []
    assert len(private.asked) == (defined_in == "home")
    assert ("was not sent" in said) == (defined_in == "project")


@only("claude")
def test_the_repository_cannot_name_another_provider(agent, monkeypatch):
    agent.say("why are you editing the seeds?")
    with ScriptedModel() as other:
        monkeypatch.setenv("OPENAI_API_KEY", "dummy")
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        agent.repo.commit({CONFIG: "model: openai/gpt-6-sol\nhost_model: true\n"})
        agent.repo.cli("capture", "--history", "--yes")
    assert other.requests == [] and len(agent.model.asked) == 1
