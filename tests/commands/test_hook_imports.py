"""Hooks and `context` must be quick, so a module joins these lists only once it is measured."""

import helpers
import pytest
from helpers import CONFIG, rule_file
from sessions import Agent, event

TASK = "Add a migration to db/models.py"
RULES = {
    **rule_file("step", "Test it.", needs="make test", enforce="once"),
    **rule_file("print", "Log it.", adds="print(", enforce="block"),
    **rule_file("gen", "It is generated.", paths="gen/", enforce="block"),
}
# What these load in turn, which differs between versions of Python, is allowed too.
STANDARD = "__future__ contextlib datetime errno gc importlib json runpy typing zlib"
OWN = {
    "gitlearn": "hook",
    "gitlearn.adapters": "files programs",
    "gitlearn.adapters.configfiles": "jsonc",
    "gitlearn.adapters.git": "repo_paths",
    "gitlearn.adapters.hosts": "claude host model_call paths tools",
    "gitlearn.core": "errors events hook_event scopes text",
    "gitlearn.core.triggers": "added conditions patterns shell_paths skim trigger",
    "gitlearn.stores": "",
    "gitlearn.stores.local": "failures files pauses recent_commands session session_log texts "
    "trigger_cache",
    "gitlearn.workflows": "",
    "gitlearn.workflows.agent": "action guard handle notices places record refusals reminders "
    "session",
    "gitlearn.workflows.enforce": "refuse",
}
# What choosing rules adds. It needs neither `dataclasses`, `subprocess` nor `hashlib`.
STANDARD_FOR_RULES = "array bisect encodings.utf_16_le importlib.util sqlite3 unicodedata"
OWN_FOR_RULES = {
    "gitlearn.adapters.git": "objects refs runner worktree",
    "gitlearn.adapters.models": "embeddings",
    "gitlearn.core": "config constants decoding layout problem prompt tokens",
    "gitlearn.stores": "git_answers trust workspace",
    "gitlearn.stores.index": "database search snapshot terms",
    "gitlearn.stores.learnings": "in_force links loaded personal",
    "gitlearn.stores.ledger": "ledger reader spool",
    "gitlearn.stores.local": "locks",
    "gitlearn.workflows.context": "deliver order overlap request selection tasks",
}


def own(*tables):
    names = set()
    for table in tables:
        for package, modules in table.items():
            names |= {package, *(f"{package}.{module}" for module in modules.split())}
    return names


def standard(repo, *lists):
    """With the SHA-256 that is built into this Python, under either of its names."""
    names = " ".join(lists).split()
    return imported(repo, "-c", f"import {', '.join(names)}") | {"_sha256", "_sha2"}


def imported(repo, *arguments, input=None):
    lines = repo.process("python", "-X", "importtime", *arguments, input=input).err.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines if line.startswith("import time")}


@pytest.mark.parametrize(
    ("name", "tool", "arguments"),
    [
        ("PreToolUse", "Bash", {"command": "./build.sh >out.txt && ls -l"}),
        ("PostToolUse", "Write", {"file_path": "a.py", "content": "x = 1"}),
    ],
)
def test_a_call_that_triggers_nothing_loads_only_what_is_listed(repo, name, tool, arguments):
    repo.commit(RULES | {"a.py": ""})
    call = event(repo, name, tool_name=tool, tool_input=arguments)
    repo.cli("hook", "--host", "claude", input=call)
    loaded = imported(repo, "-m", "gitlearn", "hook", "--host", "claude", input=call)
    assert "gitlearn.hook" in loaded and loaded - standard(repo, STANDARD) - own(OWN) == set()


@pytest.fixture
def busy(repo):
    """More rules than fit, a config, an instruction file, a proposal and a personal rule."""
    for number, rule in enumerate(helpers.RULES):
        repo.write(rule_file(f"r{number}", rule))
    repo.commit({CONFIG: "budget: 200\n", "CLAUDE.md": f"- {helpers.RULES[0]}\n"})
    repo.propose("Be brief.")
    repo.propose("Answer in French.", "--personal")
    return repo


def test_a_prompt_loads_only_what_is_listed(busy):
    for id in ("earlier", "s1"):
        Agent(busy, id=id).start()
    Agent(busy, id="earlier").prompt(TASK)
    call = event(busy, "UserPromptSubmit", prompt=TASK, transcript_path="s1.jsonl")
    loaded = imported(busy, "-m", "gitlearn", "hook", "--host", "claude", input=call)
    allowed = standard(busy, STANDARD, STANDARD_FOR_RULES)
    allowed |= own(OWN, OWN_FOR_RULES, {"gitlearn.workflows.agent": "background delivery"})
    assert "gitlearn.stores.index.search" in loaded and loaded - allowed == set()


def test_context_loads_only_what_is_listed(busy):
    busy.cli("context", TASK)
    loaded = imported(busy, "-m", "gitlearn", "context", TASK)
    allowed = standard(busy, STANDARD, STANDARD_FOR_RULES, "click dataclasses subprocess")
    more = {
        "gitlearn.cli": "common context main",
        "gitlearn.core": "model",
        "gitlearn.workflows.context": "builder reasons",
    }
    assert "click" in loaded and loaded - allowed - own(OWN, OWN_FOR_RULES, more) == set()
