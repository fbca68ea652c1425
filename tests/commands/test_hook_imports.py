"""A tool call's hook must be quick, so a module joins these lists only once it is measured."""

import pytest
from helpers import rule_file
from sessions import event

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
    "gitlearn.stores.local": "failures files recent_commands session session_log texts "
    "trigger_cache",
    "gitlearn.workflows": "",
    "gitlearn.workflows.agent": "action guard handle notices places record refusals reminders "
    "session",
    "gitlearn.workflows.enforce": "refuse",
}


def imported(repo, *arguments, input=None):
    lines = repo.process("python", "-X", "importtime", *arguments, input=input).err.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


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
    allowed = imported(repo, "-c", f"import {', '.join(STANDARD.split())}")
    for package, modules in OWN.items():
        allowed |= {package, *(f"{package}.{module}" for module in modules.split())}
    assert "gitlearn.hook" in loaded and loaded - allowed == set()
