"""The server as an agent meets it: a process, spoken to by the SDK's own client."""

import asyncio
import json
import os
import shutil
from pathlib import Path

from helpers import RULES, rule_file
from mcp import Client, StdioServerParameters
from sessions import pending, reasons

TOOLS = {"context", "search", "capture", "log_decision", "record_outcome", "cite"}


def converse(repo, dialogue):
    async def connect():
        environment = {**os.environ, "CLAUDE_PROJECT_DIR": str(repo.path)}
        server = StdioServerParameters(command="gitlearn", args=["mcp"], env=environment)
        async with Client(server) as client:
            await dialogue(client)

    asyncio.run(connect())


async def call(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result.content
    return result.content[0].text


def test_an_agent_reads_new_commits_and_keeps_records(repo):
    async def dialogue(client):
        assert await call(client, "context", task="Fix the script") == "No rules apply."
        repo.commit(rule_file("aaaa1111", "Quote shell variables."))
        assert "[aaaa1111] Quote" in await call(client, "context", task="Fix the script")
        found = json.loads(await call(client, "search", query="shell"))
        assert found["results"][0]["id"] == "aaaa1111"

        assert "ffff" in await call(client, "cite", ids=["ffff"], fails=True)
        await call(client, "cite", ids=["aaaa1111"])
        decision = json.loads(await call(client, "log_decision", text="Chose dash over bash."))
        await call(client, "record_outcome", id=decision["id"], outcome="failure", reason="Arrays")

    converse(repo, dialogue)

    assert repo.json("show", "aaaa1111")["usage"]["cited"] == 1
    exported = repo.cli("export", "--decisions").json
    assert (exported["text"], exported["outcome"]) == ("Chose dash over bash.", "failure")


def test_the_embedding_model_stays_loaded(repo, semantic, tmp_path, monkeypatch):
    repo.commit(rule_file("aaaa1111", "Compress screenshots with oxipng."))
    [model] = Path(os.environ["HF_HUB_CACHE"]).glob("models--Xenova--all-MiniLM-L6-v2")
    cache = shutil.copytree(model, tmp_path / "cache" / model.name, symlinks=True).parent
    monkeypatch.setenv("HF_HUB_CACHE", str(cache))

    async def dialogue(client):
        assert "aaaa1111" in await call(client, "search", query="shrink png images")
        for weights in cache.glob("*/snapshots/**/*.onnx"):
            weights.unlink()
            weights.write_bytes(b"not a model")
        assert "aaaa1111" in await call(client, "search", query="smaller png pictures")

    converse(repo, dialogue)


def test_captures_are_auto_and_capped_and_no_tool_accepts(repo):
    before = repo.state()

    async def dialogue(client):
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools if tool.description} == TOOLS
        for number, rule in enumerate(RULES[:4]):
            unoffered = {"source": "manual", "accept": True, "run": f"r{number}"}
            last = json.loads(await call(client, "capture", text=rule, **unoffered))
        assert reasons(last) == ["run-cap"]

    converse(repo, dialogue)

    assert [learning["source"] for learning in pending(repo)] == ["auto"] * 3
    assert repo.state() == before
