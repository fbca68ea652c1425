"""Rules from an organisation, a folder and a person."""

import pytest
from helpers import RULES, Repo, Team, fake_token, rule_file
from sessions import CORRECTED, Agent, session

from gitlearn.stores.workspace import within
from gitlearn.workflows.review.batch import ReviewBatch
from gitlearn.workflows.review.verdict import Verdict

PIN = ".gitlearn/shared.yaml"
PIP = rule_file("pip", "Add dependencies with `uv add`.", command="pip install", enforce="block")


@pytest.fixture
def org(tmp_path):
    org = Team(tmp_path / "org")
    org.land(rule_file("utc", RULES[0]) | rule_file("00123456", RULES[1]))
    return org


def subscribe(repo, org, *flags):
    repo.cli("shared", "add", "acme", org.remote.path, *flags)
    repo.cli("accept", "--all")
    return repo


def changes(repo):
    repo.cli("shared", "update")
    return {item["id"]: item["action"] for item in repo.json("review", "--list")}


def test_one_correction_binds_three_other_repositories_and_one_opts_out(org, tmp_path):
    first, *others = [Repo.create(tmp_path / name) for name in "abcd"]
    for repo in (first, *others):
        repo.commit({"README.md": ""})
        subscribe(repo, org)
    [rule] = first.json("capture", "--transcript", "-", input=session(*CORRECTED))["proposed"]
    first.cli("edit", rule["id"], "--command", "pip install", "--enforce", "block", "--accept")
    sent = first.json("pr", rule["id"], "--to", "acme")
    org.squash(sent["branch"])
    [id] = sent["sent"]
    assert changes(first) == {rule["id"]: "remove", id: "add"}
    for repo, verdict in zip(others, ("accept", "accept", "reject"), strict=True):
        assert changes(repo) == {id: "add"}
        assert "Blocks: pip install (always)" in repo.cli("review", "--list").out
        repo.cli("accept", "--all", code=1)
        repo.cli(verdict, id)
    assert [bool(Agent(repo).run("pip install x").refusal) for repo in others] == [
        True,
        True,
        False,
    ]
    shown = others[0].json("show", id)
    assert (shown["origin"], shown["run"], shown["source"]) == (
        "shared from acme",
        "s1",
        "approval",
    )
    org.land(rule_file("new", RULES[2]))
    assert changes(others[2]) == {"new": "add"}
    others[2].cli("accept", "--all")
    assert id in others[2].read(PIN) and others[2].git("status", "--short") == ""


def test_an_update_proposes_additions_edits_and_removals_once(repo, org):
    subscribe(repo, org)
    assert changes(repo) == {} and "acme: 2 rules from" in repo.cli("status").out
    tip = org.land(rule_file("utc", RULES[3]) | dict.fromkeys(rule_file("00123456", "")) | PIP)
    assert changes(repo) == changes(repo) == {"utc": "edit", "00123456": "remove", "pip": "add"}
    repo.cli("accept", "utc", "00123456", "pip")
    assert repo.json("shared", "list")[0]["commit"] == tip and repo.findings() == []
    repo.cli("shared", "remove", "acme")
    repo.cli("accept", "--all")
    assert repo.ids() == [] and not (repo.path / PIN).exists()


def test_the_pin_lands_with_the_pull_request_beside_a_colleagues(team, org):
    ada, bob = team.clone("ada"), team.clone("bob")
    ada.cli("shared", "add", "acme", org.remote.path)
    bob.propose(RULES[5])
    for branch in [clone.json("pr")["branch"] for clone in (ada, bob)]:
        team.squash(branch)
    bob.cli("sync")
    assert len(bob.ids()) == 3 and changes(bob) == {}


def test_a_retired_rule_stays_out_and_an_edited_one_becomes_local(repo, org):
    subscribe(repo, org)
    repo.cli("retire", "00123456", "--accept")
    [local] = repo.json("edit", "utc", "Store timestamps in local time.", "--accept")["accepted"]
    org.land(rule_file("utc", "Store timestamps in TAI."))
    result = repo.cli("shared", "update")
    assert f"acme has changed utc, which your {local} replaces" in result.err
    assert (repo.ids(), repo.ids("review")) == ([local], [])
    assert repo.json("shared", "list")[0]["skip"] == ["00123456", "utc"]


def test_lint_compares_layers_but_not_a_source_with_itself_and_fails_a_hand_edit(repo, org):
    org.land(rule_file("twin", RULES[0]))
    subscribe(repo, org)
    assert len(repo.ids()) == 3 and repo.findings() == []
    file = repo.json("show", "utc")["file"]
    repo.write({file: repo.read(file).replace("UTC", "CET")})
    repo.write(rule_file("mine", "Never run the linter before pushing."))
    assert {finding["rule"] for finding in repo.findings()} == {"shared", "conflict"}


@pytest.mark.parametrize("fault", ["gone", "damaged", "emptied", "branch", "tag"])
def test_a_source_that_cannot_be_read_changes_nothing(repo, org, fault):
    org.remote.git(*(("tag", "v1") if fault == "tag" else ("branch", "v1")))
    subscribe(repo, org, *["--ref", "v1"] * (fault in ("tag", "branch")))
    files = [f".gitlearn/learnings/{id}.md" for id in ("utc", "00123456")]
    org.land({files[0]: "<<<<<<< HEAD\n"} if fault == "damaged" else dict.fromkeys(files))
    org.remote.git(*(("tag", "--force", "v1") if fault == "tag" else ("branch", "-D", "v1")))
    if fault == "gone":
        org.remote.path.rename(org.folder / "moved")
    before = repo.state()
    repo.cli("shared", "update", code=1)
    assert (repo.state(), repo.proposals()) == (before, [])


@pytest.mark.parametrize(
    "line",
    [
        "url: ext::sh -c touch% ran",
        "url: --upload-pack=touch ran",
        "url: x\n  ref: --upload-pack=x",
    ],
)
def test_an_address_in_the_file_runs_nothing(repo, line):
    repo.commit({PIN: f"acme:\n  {line}\n"})
    assert f"{PIN}:1: the " in repo.cli("shared", "update", code=1).err
    assert [finding["rule"] for finding in repo.findings()] == ["config"]


def test_a_clashing_id_and_a_credential_are_reported_and_a_path_picks_a_folder(repo, org):
    repo.commit(rule_file("utc", RULES[4]))
    org.land(rule_file("key", f"Use {fake_token()}.") | {"go/a.md": "### [tip] Wrap errors\n"})
    skipped = repo.json("shared", "add", "acme", org.remote.path)["skipped"]
    assert sorted(row["reason"] for row in skipped) == ["duplicate-id", "secret"]
    [rule] = repo.store.shared_add("go", str(org.remote.path), path="go").proposed
    assert rule.title == "Wrap errors"


def test_a_submodule_where_rules_should_be_is_reported(repo):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},.gitlearn/learnings/org")
    repo.git("commit", "-m", "Add a submodule")
    assert "gitlearn shared add" in repo.cli("status").out


def in_folder(folder, *args, **keys):
    return {f"{folder}/{path}": text for path, text in rule_file(*args, **keys).items()}


def test_a_folders_rules_hold_only_there(repo):
    repo.commit(
        in_folder("web", "web", "Always use pnpm.", from_="root")
        | in_folder("api", "api", "Never use pnpm.")
        | in_folder("api", "log", "Log it.", paths="*.py", adds="print(", enforce="block")
        | rule_file("root", RULES[0])
        | {"api/db/a.py": ""}
    )
    assert repo.findings() == []
    assert [rule["id"] for rule in repo.json("context", "--path", "web/a.ts")["patterns"]] == [
        "web"
    ]
    assert sorted(repo.ids("list", "--path", "api/db/a.py")) == ["api", "log", "root"]
    agent = Agent(repo)
    assert (
        agent.write("api/db/a.py", "print(1)").refusal
        and not agent.write("a.py", "print(1)").refusal
    )
    new = repo.json("show", repo.learn(RULES[2], "--path", "api/db/"))
    assert new["file"].startswith("api/.gitlearn/learnings/") and new["paths"] == ["/db/"]


def test_personal_rules_come_last_everywhere_and_never_reach_the_team(team, repo):
    team.land(rule_file("team", "Always use pnpm."))
    ada = team.clone("ada")
    mine = ada.propose("Be brief.", "--personal", "--tier", "core")
    ada.write({"CLAUDE.local.md": "- Never use pnpm.\n"})
    assert "conflicts with the team's team" in ada.cli("import", "--personal").err
    start = Agent(ada).start()
    assert start.ids == ["team", mine] and "personal rule" in start.context
    assert "which holds here" in start.json["systemMessage"]
    assert "Never use pnpm" in repo.cli("context").out
    ada.cli("edit", mine, "--command", "cowsay", "--enforce", "block")
    assert Agent(ada).run("cowsay hi").refusal and "[personal]" in ada.cli("list").out
    ada.cli("export", "agents-md")
    ada.cli("sync")
    assert mine not in ada.read("AGENTS.md") + team.remote.git("log", "--all", "--patch")
    assert ada.ids("review") == [] and ada.json("show", mine)["origin"] == "personal"
    ada.cli("retire", mine)
    assert mine not in repo.ids()


def test_personal_files_of_one_name_in_two_repositories_are_both_kept(repo, tmp_path):
    other = Repo.create(tmp_path / "other")
    for each, text in ((repo, "dev server on port 4001"), (other, "docs server on port 5002")):
        each.write({"CLAUDE.local.md": f"- Always start the {text}.\n"})
        each.cli("import", "--personal")
    assert len(repo.ids("list", "--personal")) == 2


def test_a_rule_that_cannot_be_made_personal_stays_pending(repo):
    repo.cli("retire", repo.propose(RULES[0], "--personal"))
    repo.propose("Use tabs for indentation.", "--personal")
    again, opposed = repo.propose(RULES[0]), repo.propose("Do not use tabs for indentation.")

    def make_both_mine(ws):
        batch = ReviewBatch(ws, None, False)
        for item in batch.items:
            batch.add(Verdict(item, "personal"))
        return batch.apply()

    applied = within(str(repo.path), make_both_mine, print)
    assert (applied.personal, [each.id for each in applied.refused]) == ([again], [opposed])
    assert repo.ids("review") == [opposed] and len(repo.ids("list", "--personal")) == 2


def test_the_pin_records_a_rejection_and_outlives_a_partial_removal(repo, org):
    org.land(rule_file("third", RULES[2]))
    repo.cli("shared", "add", "acme", org.remote.path)
    repo.cli("reject", "third")
    repo.cli("accept", "--all")
    assert repo.json("shared", "list")[0]["skip"] == ["third"]
    repo.cli("shared", "remove", "acme")
    repo.cli("accept", "utc")
    assert repo.json("shared", "list")[0]["rules"] == 1
    repo.cli("accept", "--all")
    assert repo.json("shared", "list") == []


def test_a_source_can_move_to_another_tag(repo, org):
    org.remote.git("tag", "v1", "main")
    subscribe(repo, org, "--ref", "v1")
    org.land(dict.fromkeys(rule_file("utc", "")))
    repo.cli("shared", "add", "acme", org.remote.path, "--ref", "main")
    repo.cli("accept", "--all")
    assert (repo.ids(), repo.json("shared", "list")[0]["ref"]) == (["00123456"], "main")


def test_a_folders_rule_keeps_its_scope_when_sent_and_cannot_be_scoped_outside(repo, org):
    subscribe(repo, org)
    repo.commit({f"web/{path}": text for path, text in rule_file("web", RULES[5]).items()})
    assert "holds only there" in repo.cli("edit", "web", "--path", "api/**", code=1).err
    branch = repo.json("pr", "web", "--to", "acme")["branch"]
    assert "paths:/web/" in org.remote.git("show", branch)


def test_an_empty_collection_takes_a_folders_first_rule(repo):
    (repo.path / "web/.gitlearn/learnings").mkdir(parents=True)
    repo.learn(RULES[0], "--path", "web/src/")
    assert repo.json("list")[0]["file"].startswith("web/.gitlearn/")


@pytest.mark.parametrize("verdict", ["reject", "retire"])
def test_a_rule_that_was_turned_down_can_be_taken_after_all(repo, org, verdict):
    repo.cli("shared", "add", "acme", org.remote.path)
    steps = [("reject", "utc"), ("accept", "--all")]
    for step in steps if verdict == "reject" else [steps[1], ("retire", "utc", "--accept")]:
        repo.cli(*step)
    said = repo.cli("shared", "update")
    assert "shared update --take utc" in said.out + said.err
    repo.cli("shared", "update", "--take", "typo", code=1)
    repo.cli("shared", "update", "--take", "utc")
    assert changes(repo) == {"utc": "add"}
    repo.cli("accept", "utc")
    org.land(rule_file("new", RULES[2]))
    assert changes(repo) == {"new": "add"}
    repo.cli("accept", "new")
    assert "utc" in repo.ids() and "utc" not in repo.read(PIN) and changes(repo) == {}


def test_a_source_added_anew_offers_all_that_it_has(repo, org):
    repo.cli("shared", "add", "acme", org.remote.path)
    repo.cli("reject", "--all")
    repo.cli("shared", "add", "acme", org.remote.path)
    repo.cli("accept", "utc")
    assert changes(repo) == {"00123456": "add"}
    repo.cli("accept", "--all")
    org.land(rule_file("utc", RULES[3]))
    repo.cli("shared", "update")
    repo.cli("reject", "utc")
    assert changes(repo) == {}
    repo.cli("shared", "remove", "acme")
    repo.cli("accept", "--all")
    assert sorted(subscribe(repo, org).ids()) == ["00123456", "utc"] and changes(repo) == {}


def test_a_sources_folder_rules_are_mentioned(repo, org):
    org.land({f"web/{path}": text for path, text in rule_file("web", RULES[2]).items()})
    assert "--path web" in repo.cli("shared", "add", "acme", org.remote.path).err


def test_two_opt_outs_that_conflict_are_sent_again_from_a_fresh_branch(team, org):
    ada, bob = team.clone("ada"), team.clone("bob")
    ada.cli("shared", "add", "acme", org.remote.path)
    team.squash(ada.json("pr")["branch"])
    for clone, id in ((ada, "utc"), (bob, "00123456")):
        clone.cli("sync")
        clone.cli("retire", id)
        clone.cli("pr")
    assert "cannot merge" not in bob.cli("sync").err
    team.squash("gitlearn/ada")
    assert "delete the branch gitlearn/bob" in bob.cli("sync").err
    team.remote.git("branch", "-D", "gitlearn/bob")
    team.squash(bob.json("pr")["branch"])
    bob.cli("sync")
    assert bob.json("shared", "list")[0]["skip"] == ["00123456", "utc"]


def test_a_folders_rule_that_names_a_wider_one_is_no_conflict(repo):
    repo.commit(rule_file("four", "Indent with four spaces."))
    two = rule_file("two", "Indent with two spaces.", **{"from": "four"})
    repo.write({f"web/{path}": text for path, text in two.items()})
    repo.cli("accept", "two")
    assert repo.findings() == []
    assert "four spaces" not in repo.cli("context", "--path", "web/a.js").out


@pytest.mark.parametrize(("scope", "is_given"), [("api/", True), ("*.py", False)])
def test_a_personal_rule_holds_where_the_teams_cannot_meet_it(repo, scope, is_given):
    team_rule = rule_file("two", "Indent with two spaces.", paths="web/")
    repo.commit(team_rule | {"web/a.py": "", "api/a.py": ""})
    repo.cli("capture", "--personal", "Indent with four spaces.", "--path", scope)
    assert ("four spaces" in repo.cli("context", "--path", "api/a.py").out) == is_given


def test_a_rule_taken_after_all_is_not_skipped_by_an_update_that_joins_its_branch(team, org):
    ada = team.clone("ada")
    ada.cli("shared", "add", "acme", org.remote.path)
    ada.cli("reject", "utc")
    team.squash(ada.json("pr")["branch"])
    ada.cli("sync")
    ada.cli("shared", "update", "--take", "utc")
    ada.cli("pr")
    org.land(rule_file("new", RULES[2]))
    ada.cli("shared", "update")
    team.squash(ada.json("pr")["branch"])
    ada.cli("sync")
    assert len(ada.ids()) == 3 and changes(ada) == {}
