"""What a program can rely on, as a set of lines, each found by asking or running gitlearn."""

import asyncio
import dataclasses
import inspect
import json
import os

import click
import yaml
from helpers import rule_file
from mcp import Client, StdioServerParameters
from scenario import TARGETS

import gitlearn
from gitlearn.cli.main import cli

LINT_RULES = (
    *("syntax", "duplicate-id", "duplicate", "conflict", "similar", "low-confidence", "run-cap"),
    *("apply-cap", "core-cap", "unsafe", "stale", "resurrected", "config"),
)
REQUIRES = " requires "


def broken(promised, present):
    """The promises that are gone, and what something old has come to require."""
    gone = {line for line in promised - present if REQUIRES not in line}
    demands = {line for line in present - promised if REQUIRES in line}
    return sorted(gone | {line for line in demands if line.split(REQUIRES)[0] in promised})


def promises(release, part):
    return set((release / "surface" / f"{part}.txt").read_text("utf-8").splitlines())


def commands(promised=()):
    """A promised command is looked up by name, since it may be hidden from the list."""
    context = click.Context(cli, **cli.context_settings)
    names = {*cli.list_commands(context), *(line.split()[0] for line in promised)}
    yield from _command("gitlearn", cli)
    for name in names:
        if command := cli.get_command(context, name):
            yield from _command(name, command)


def _command(name, command):
    yield name
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    for param in command.params:
        if param in arguments:
            spellings = [f"argument {arguments.index(param) + 1}"]
        else:
            value = "" if param.is_flag else " VALUE"
            spellings = [flag + value for flag in param.opts + param.secondary_opts]
        for spelling in spellings:
            yield f"{name} {spelling}"
            if param.multiple or param.nargs == -1:
                yield f"{name} {spelling} repeats"
            if param.required:
                yield f"{name}{REQUIRES}{spelling}"
            for choice in getattr(param.type, "choices", ()):
                yield f"{name} {spelling} may be {choice}"


def hook_ids(checkout):
    for hook in yaml.safe_load((checkout / ".pre-commit-hooks.yaml").read_text("utf-8")):
        yield hook["id"]
        yield from (f"{hook['id']} runs at {stage}" for stage in hook["stages"])


def signatures():
    yield from (name for name in gitlearn.__all__ if hasattr(gitlearn, name))
    for kind in (gitlearn.Learnings, gitlearn.Learning, gitlearn.GitlearnError):
        yield from _signature(kind.__name__, kind)
        for name, member in inspect.getmembers(kind):
            if name.startswith("_") or hasattr(Exception, name):
                continue
            yield f"{kind.__name__}.{name}"
            if inspect.isfunction(member):
                yield from _signature(f"{kind.__name__}.{name}", member)


def _signature(name, function):
    """`**flags` may give way to named keywords, so `library_calls` checks those instead."""
    params = [
        each for each in inspect.signature(function).parameters.values() if each.name != "self"
    ]
    for position, param in enumerate(params, 1):
        if param.kind is param.VAR_POSITIONAL:
            yield f"{name} takes any number of arguments"
        elif param.kind is not param.VAR_KEYWORD:
            if param.kind is not param.POSITIONAL_ONLY:
                yield f"{name} takes {param.name}="
            if param.kind is not param.KEYWORD_ONLY:
                yield f"{name} takes {param.name} as argument {position}"
            if param.default is param.empty:
                yield f"{name}{REQUIRES}{param.name}"


def shape(name, value):
    """Every key or attribute in a value, however deep, and the type of each that is set."""
    yield name
    if isinstance(value, dict):
        for key, item in value.items():
            yield from shape(f"{name}[{key}]", item)
    elif dataclasses.is_dataclass(value):
        properties = inspect.getmembers(type(value), lambda member: isinstance(member, property))
        yield from (f"{name}.{key}" for key, _ in properties if not key.startswith("_"))
        for field in dataclasses.fields(value):
            yield from shape(f"{name}.{field.name}", getattr(value, field.name))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from shape(f"{name}[]", item)
    elif isinstance(value, bool):
        yield f"{name} is true or false"
    elif isinstance(value, int | float):
        yield f"{name} is a number"
    elif isinstance(value, str):
        yield f"{name} is text"


def _provoke(clone):
    """Fill the lists that a healthy store leaves empty. Returns two new ids."""
    clone.git("switch", "--create", "work")
    clone.write(
        {"RULES.md": "- Translations live in the locales folder.\n- Quote shell variables.\n"}
    )
    clone.write(rule_file("cccc0001", "Prefer small modules.", confidence=0.1))
    decision = clone.json("decide", "Retry the whole test suite on a timeout")["id"]
    clone.cli("outcome", decision, "failure", "--reason", "It hid a deadlock")
    return decision, clone.propose("Never quote shell variables.")


def json_keys(clone):
    decision, conflict = _provoke(clone)
    dry = "--dry-run"
    calls = [
        ("init", "--workflow", "local", "--yes", dry),
        ("install", "--remove", *TARGETS, dry),
        ("export", "claude", "cursor", "copilot", "agents-md", dry),
        ("index", "--no-semantic"),
        ("capture", "Name branches after tickets.", dry),
        ("capture", "Quote shell variables.", dry),
        ("import", "RULES.md", dry),
        ("edit", "aaaa0007", "--tier", "core", dry),
        ("retire", "aaaa0007", dry),
        ("graduate", "aaaa0007", dry),
        ("review",),
        ("accept", "--all", dry),
        ("accept", conflict, "--replace", dry),
        ("reject", conflict, dry),
        ("pr", "aaaa0005", dry),
        ("sync", dry),
        ("context", "quote shell variables when tests retry on a timeout", "--explain", dry),
        ("context", "--budget", "1", dry),
        ("search", "invoices"),
        ("search", "queue", "--decisions"),
        ("list",),
        ("list", "--decisions"),
        ("show", "aaaa0001"),
        ("show", decision),
        ("status",),
        ("stats",),
        ("check",),
        ("shared", "list"),
        ("decide", "Serve fonts from our own domain", dry),
        ("cite", "aaaa0001", dry),
        ("outcome", "aaaa0001", "success", dry),
        ("maintain", dry),
    ]
    for call in calls:
        result = clone.json(*call, code=None)
        assert "error" not in result, f"{call}: {result}"
        yield from shape(call[0] + " --decisions" * ("--decisions" in call), result)
    selection = [f"--select={rule}" for rule in LINT_RULES]
    yield from shape("lint", clone.json("lint", *selection, code=1))
    yield from shape("error", clone.json("show", "ffffffff", code=1))
    for line in clone.cli("export", "--decisions").out.splitlines():
        yield from shape("export --decisions", json.loads(line))


def library_calls(clone):
    """A signature cannot say what `**flags` takes, so each keyword is really passed."""
    decision, conflict = _provoke(clone)
    store = gitlearn.Learnings(clone.path)
    dry = {"dry_run": True}
    reading = {"agent": "writer", "semantic": False}
    writing = {"accept": False, "no_commit": False, "run": "r-9", **reading, **dry}
    fields = {"title": "Branches", "category": "pattern", "tier": "pattern", "confidence": 0.9}
    origin = {"source": "approval", "ref": "https://example.com/1", "model": "none"}
    no_forge = {"pr": None, "pr_since": None}
    linting = {"staged": False, "base": None, "strict": True, "fix": False, "semantic": False}
    reasons = {"why": "Privacy", "confidence": 0.9, "commit": "HEAD", "architectural": True}
    calls = [
        ("capture", ["Name branches after tickets."], fields | origin | writing | no_forge),
        ("capture", ["Quote shell variables."], dry),
        ("capture", [], {"comment": "Too long.", "remember": "Keep functions short.", **dry}),
        ("import_files", ["RULES.md"], writing),
        ("edit", ["aaaa0007", "Quote every shell variable."], {"accept": False, **fields, **dry}),
        ("retire", ["aaaa0007"], dry),
        ("review", [], {}),
        ("accept", [], {"all": True, **dry}),
        ("reject", [conflict], dry),
        ("context", ["quote shell variables when tests retry on a timeout"], {"explain": True}),
        ("context", [], {"budget": 1, "run": "r-9", **reading, **dry}),
        ("search", ["invoices"], {"limit": 3, **reading}),
        ("search", ["queue"], {"decisions": True, "limit": 3, **reading}),
        ("list", [], {}),
        ("list", [], {"decisions": True}),
        ("show", ["aaaa0001"], {}),
        ("show", [decision], {}),
        ("status", [], {}),
        ("lint", [], linting),
        ("decide", ["Serve our own fonts"], {"agent": "writer", "run": "r-9", **reasons, **dry}),
        ("decide", ["Serve our own icons"], {"at": "2026-01-05T10:00:00Z", **dry}),
        ("cite", ["aaaa0001"], dry),
        ("outcome", ["aaaa0001", "success"], dry),
        ("maintain", [], dry),
    ]
    for method, arguments, keywords in calls:
        result = getattr(store, method)(*arguments, **keywords)
        yield from (f"{method} takes {keyword}=" for keyword in keywords)
        yield from shape(f"{method}()", result)
    yield from (f"Learnings().{name}" for name in vars(store) if not name.startswith("_"))
    try:
        store.show("ffffffff")
    except gitlearn.GitlearnError as error:
        yield from (f"GitlearnError().{name}" for name in vars(error))
        yield f"show raises {error.code}"


def mcp_tools(clone):
    calls = {
        "context": {"task": "Fix a script"},
        "search": {"query": "invoices"},
        "capture": {"text": "Name branches after tickets."},
        "log_decision": {"text": "Serve fonts from our own domain"},
        "record_outcome": {"id": "aaaa0001", "outcome": "success"},
        "cite": {"ids": ["aaaa0001"]},
    }

    async def ask():
        server = StdioServerParameters(
            command="gitlearn", args=["mcp"], env=dict(os.environ), cwd=clone.path
        )
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            return tools, {name: await client.call_tool(name, calls[name]) for name in calls}

    tools, replies = asyncio.run(ask())
    for tool in tools:
        yield from _tool(tool.name, tool.input_schema)
    for name, reply in replies.items():
        text = reply.content[0].text
        assert not reply.is_error, text
        if name == "context":
            assert "Store every timestamp in UTC" in text
        else:
            yield from shape(f"{name}()", json.loads(text))


def _tool(name, schema):
    yield name
    yield from (f"{name}{REQUIRES}{key}" for key in schema.get("required", ()))
    for key, parameter in schema["properties"].items():
        for option in parameter.get("anyOf", [parameter]):
            yield f"{name} takes {key} as {option['type']}"
            yield from (f"{name} {key} may be {choice}" for choice in option.get("enum", ()))
