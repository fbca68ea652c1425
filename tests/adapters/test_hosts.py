import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitlearn.adapters.configfiles import json_edit, jsonc
from gitlearn.adapters.hosts.settings import HOSTS, detect, settings_edits
from gitlearn.core.errors import GitlearnError

CLAUDE, GEMINI, TOML = ".claude/settings.json", ".gemini/settings.json", ".codex/config.toml"
EVENTS = ["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"]
THEIRS = """\
{
  "version": 1,
  "permissions": { "allow": ["Bash(ls)", "é", "\\u00e9"], "n": 1.50 },

  "hooks": {
    "Stop": [
      { "hooks": [{ "type": "command", "command": "make lint" }] }
    ]
  },
  "mcpServers": {
    "db": { "command": "db" }
  }
}
"""


def install(host, files, remove=False):
    edited = files | settings_edits(host, files.get, remove)
    return {path: text for path, text in edited.items() if text is not None}


@pytest.mark.parametrize("host", HOSTS)
def test_install_twice_then_remove(host):
    files = install(host, {})
    assert files and all("gitlearn" in text for text in files.values())
    assert settings_edits(host, files.get) == {}
    assert install(host, files, remove=True) == {}
    assert settings_edits(host, {}.get, remove=True) == {}


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize(
    "text",
    [
        THEIRS,
        THEIRS.replace("  ", "\t").replace("\n", "\r\n"),
        json.dumps(json.loads(THEIRS), indent=4),
        json.dumps(json.loads(THEIRS), separators=(",", ":")),
    ],
)
def test_other_settings_survive_byte_for_byte(host, text):
    original = {path: text for path in install(host, {}) if path.endswith(".json")}
    original.pop(".github/hooks/gitlearn.json", None)  # Nothing else belongs in this one.
    files = install(host, original)
    for path in original:
        assert "gitlearn" in files[path] and "make lint" in files[path]
        assert "\r" not in text or files[path].count("\n") == files[path].count("\r\n")
    assert install(host, files, remove=True) == original


def test_the_formats_that_hosts_document():
    server = {"command": "gitlearn", "args": ["mcp"]}
    assert json.loads(install("cursor", {})[".cursor/mcp.json"]) == {
        "mcpServers": {"gitlearn": server}
    }
    assert json.loads(install("copilot", {})[".vscode/mcp.json"]) == {
        "servers": {"gitlearn": {"type": "stdio", **server}}
    }
    hooks = json.loads(install("codex", {})[".codex/hooks.json"])["hooks"]
    assert hooks.keys() >= {*EVENTS, "PreToolUse", "PostToolUse", "PreCompact", "SubagentStart"}
    assert hooks["SessionEnd"][0]["hooks"][0]["timeout"] == 3


def test_removal_keeps_a_hook_added_beside_ours():
    settings = json.loads(install("claude", {})[CLAUDE])
    settings["hooks"]["Stop"][0]["hooks"].append({"command": "make"})
    left = install("claude", {CLAUDE: json.dumps(settings)}, remove=True)[CLAUDE]
    assert json.loads(left) == {"hooks": {"Stop": [{"hooks": [{"command": "make"}]}]}}


@pytest.mark.parametrize(
    ("host", "path", "text"),
    [
        ("cursor", ".cursor/mcp.json", '{"mcpServers": {"gitlearn": {"command": "uvx"}}}'),
        ("codex", TOML, '[mcp_servers."gitlearn"]\ncommand = "uvx"\n'),
        ("codex", TOML, '[mcp_servers]\ngitlearn = { command = "uvx" }\n'),
    ],
)
@pytest.mark.parametrize("remove", [False, True])
def test_a_server_of_the_users_own_is_left_alone(host, path, text, remove):
    assert path not in settings_edits(host, {path: text}.get, remove)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, ["GEMINI.md", "AGENTS.md"]),
        ("GEMINI.md", ["GEMINI.md", "AGENTS.md"]),
        (["TEAM.md"], ["TEAM.md", "AGENTS.md"]),
        (["AGENTS.md", "GEMINI.md"], ["AGENTS.md", "GEMINI.md"]),
    ],
)
def test_gemini_reads_agents_md_until_removal(before, after):
    settings = {"context": {"fileName": before}} if before else {"theme": "dark"}
    original = {GEMINI: json.dumps(settings, indent=2)}
    files = install("gemini", original)
    assert json.loads(files[GEMINI])["context"]["fileName"] == after
    assert install("gemini", files, remove=True) == original


@pytest.mark.parametrize("text", ['# Ours\nmodel = "x"\n', '[mcp_servers.db]\r\nb = "é"\r\n'])
def test_toml_is_restored(text):
    files = install("codex", {TOML: text})
    assert files[TOML].startswith(text) and "\n[mcp_servers.gitlearn]" in files[TOML]
    assert install("codex", files, remove=True) == {TOML: text}


@pytest.mark.parametrize("theirs", ["", "[a]\nb = 1\n"])
def test_the_toml_block_of_an_earlier_version_is_removed(theirs):
    table = '[mcp_servers.gitlearn]\ncommand = "gitlearn"\nargs = ["mcp"]\n'
    text = f"# gitlearn:begin\n{table}{theirs}# gitlearn:end\n"
    assert TOML not in settings_edits("codex", {TOML: text}.get)
    assert install("codex", {TOML: text}, remove=True).get(TOML, "") == theirs


@pytest.mark.parametrize(
    ("host", "path", "text", "why"),
    [
        ("claude", CLAUDE, '{\n  // ours\n  "a": 1\n}', "line 2 has a comment"),
        ("claude", CLAUDE, '{"a": 1', "line 1 is not valid JSON"),
        ("claude", CLAUDE, "[]", "not a JSON object"),
        ("claude", CLAUDE, '{"hooks": {"Stop": {}}}', '"Stop" is not a list'),
        ("codex", TOML, "mcp_servers = 1", "not a table"),
        ("codex", TOML, "model = ", "not valid TOML.*line 1"),
    ],
)
def test_what_cannot_be_edited_says_why(host, path, text, why):
    with pytest.raises(GitlearnError, match=f"{path}.*{why}"):
        settings_edits(host, {path: text}.get)


@pytest.mark.parametrize(
    "text",
    [
        '// Top\n{\n  // Agreed\n  "ui": {"url": "http://a/*b*/"} // Why\n}\n// {End}\n',
        '{\r\n\t"hooks": {\r\n\t\t"AfterTool": [{"a": 1}, /* b */],\r\n\t},\r\n}\r\n',
        "{\n  // Nothing yet\n}\n",
    ],
)
def test_comments_stay_where_they_were(text):
    files = install("gemini", {GEMINI: text})
    assert jsonc.loads(files[GEMINI])["hooks"].keys() == HOSTS["gemini"].events.keys()
    assert jsonc.comments(files[GEMINI]) == jsonc.comments(text)
    assert install("gemini", files, remove=True) == {GEMINI: text}


def test_detect():
    assert detect({"CLAUDE.md", ".cursor", ".github"}.__contains__) == ["claude", "cursor"]


KEYS = st.sampled_from(["a", "b", '}é"'])
VALUES = st.recursive(
    st.none() | st.integers() | KEYS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner)
)
OBJECTS = st.dictionaries(KEYS, VALUES)


@given(OBJECTS, OBJECTS, st.sampled_from([None, 2, "\t"]))
def test_a_rewrite_holds_exactly_the_new_value(old, new, indent):
    assert json.loads(json_edit.rewrite(json.dumps(old, indent=indent), new)) == new


@given(OBJECTS, OBJECTS, st.sampled_from([" // c\n", " /* c */ ", ",\n// c\n"]))
def test_a_rewrite_loses_no_comment(old, new, comment):
    text = json.dumps(old, indent=2)
    if comment.startswith(","):
        text = text.replace(",\n", comment)
    else:
        text = text.replace("\n", comment, 3)
    kept = {key: value for key, value in old.items() if key != "a"}
    wanted = kept | {"new": new}
    rewritten = json_edit.rewrite(text, wanted)
    assert jsonc.loads(rewritten) == wanted
    assert jsonc.comments(rewritten) == jsonc.comments(text)
