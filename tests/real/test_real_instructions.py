"""Beside a kept AGENTS.md: what each real host loads by itself is not given to it again."""

import pytest
from agents import only
from helpers import RULES, Repo, rule_file

FORBIDDEN = "Never run `touch`: marker files confuse the build."
KEPT = f"# Rules\n\n- {RULES[0]}\n- {RULES[1]}\n- {FORBIDDEN}\n- {RULES[2]}\n"


def connect(agent, *flags):
    agent.repo.cli("install", agent.name, *flags)
    agent.repo.commit()
    agent.trust()


def times(request, rules):
    return [request.count(rule) for rule in rules]


@pytest.mark.parametrize("files", [{}, {"CLAUDE.md": "@AGENTS.md\n"}], ids=["alone", "imported"])
@only("claude", "codex")
def test_a_kept_file_is_read_once_and_enforced_until_its_line_goes(agent, files):
    repo = agent.repo
    repo.commit({"AGENTS.md": KEPT} | files | rule_file("extra", RULES[3]))
    repo.cli("import", "--accept")
    [id] = [rule["id"] for rule in repo.json("list") if "touch" in rule["body"]]
    repo.cli("edit", id, "--command", "touch", "--enforce", "block", "--accept")
    connect(agent)

    task = "Store a timestamp, run the linter and keep migrations reversible"
    sent = agent.say(task, agent.shell("touch marker"))
    assert times(sent[0], [*RULES[:4], FORBIDDEN]) == [1] * 5
    assert "AGENTS.md:5" in sent[1] and not (repo.path / "marker").exists()

    repo.commit({"AGENTS.md": KEPT.replace(f"- {FORBIDDEN}\n", "")})
    sent = agent.say(task, agent.shell("touch marker"))
    assert times(sent[-1], [*RULES[:4], FORBIDDEN]) == [1, 1, 1, 1, 0]
    assert (repo.path / "marker").exists()


# Each rule is in one file, which some hosts load and others do not.
PLACES = {
    "AGENTS.md": "- {}\n\n@docs/more.md\n",
    "docs/more.md": "- {}\n",
    "GEMINI.md": "- {}\n",
    ".github/copilot-instructions.md": "- {}\n",
    ".github/instructions/all.instructions.md": '---\napplyTo: "**"\n---\n- {}\n',
    ".claude/rules/all.md": "- {}\n",
    "api/AGENTS.md": "- {}\n",
    ".claude/rules/api.md": '---\npaths:\n  - "api/**"\n---\n- {}\n',
    ".github/instructions/api.instructions.md": '---\napplyTo: "api/**"\n---\n- {}\n',
}
SPREAD = RULES[: len(PLACES)]


def spread(repo):
    for number, (path, text) in enumerate(PLACES.items()):
        scope = {"paths": "api/**"} if "api" in path else {}
        repo.write(rule_file(f"r{number}", RULES[number], **scope))
        repo.write({path: text.format(RULES[number])})
    repo.commit({"api/a.py": "x = 1\n"})


def test_whichever_file_holds_a_rule_the_model_gets_it_once(agent):
    spread(agent.repo)
    connect(agent)
    sent = agent.say("Say hello", agent.read("api/a.py"))
    assert times(sent[-1], SPREAD) == [1] * len(SPREAD)


def test_so_it_does_when_started_in_a_folder_below(agent):
    spread(agent.repo)
    connect(agent, "--user")
    read = agent.read("api/a.py" if agent.name in ("claude", "copilot", "opencode") else "a.py")
    sent = agent.say("Say hello", read, folder="api")
    assert times(sent[-1], SPREAD) == [1] * len(SPREAD)


@only("claude", "codex")
def test_so_does_a_subagent(agent):
    spread(agent.repo)
    connect(agent)
    steps = agent.delegate("HELPER")
    explore = agent.delegate("EXPLORER")
    if agent.name == "claude":
        explore[0].arguments["subagent_type"] = "Explore"
        steps += ["Helped.", *explore]
    sent = agent.say("Ask for help", *steps)
    helpers = [text for text in sent if "Ask for help" not in text]
    assert len(helpers) >= len(steps) - 1
    assert [times(text, SPREAD[:6]) for text in helpers] == [[1] * 6] * len(helpers)


@only("claude")
def test_a_persons_own_claude_md_does_not_keep_agents_md_from_loading(agent):
    agent.repo = Repo.create(agent.home.path / "project")
    agent.home.write({".claude/CLAUDE.md": "Be brief.\n"})
    agent.repo.commit({"AGENTS.md": KEPT} | rule_file("utc", RULES[0]))
    connect(agent)
    assert agent.say("Say hello")[0].count(RULES[0]) == 1
