"""The shell steps of the CI templates and the action, run as a runner would run them."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from fake_judge import AGENTS, SWALLOWS, finding
from fake_model import FakeModel
from helpers import CONFIG, RULES, Repo, rule_file
from teamwork import changed_files

ROOT = Path(__file__).parents[2]
ANNOTATION = "::error file=.gitlearn/learnings/mine.md,line=1,title=conflict::conflicts with theirs"


def script_of(name, job=None):
    """The last step. Those before it only check out and install."""
    document = yaml.safe_load((ROOT / name).read_text())
    if job:
        return document[job]["script"][-1], document[job].get("variables", {})
    [steps] = [j["steps"] for j in document.get("jobs", {"": document.get("runs")}).values()]
    fixed = {key: value for key, value in steps[-1]["env"].items() if "${{" not in value}
    return steps[-1]["run"], fixed


def run(checkout, step, code=0, **env):
    script, fixed = step
    (summary := checkout.path / ".git/summary").touch()
    env = {"GITHUB_STEP_SUMMARY": summary, "RUNNER_TEMP": checkout.path / ".git", **fixed, **env}
    env = {key: str(value) for key, value in env.items()}
    return checkout.process("bash", "-eo", "pipefail", "-c", script, code=code, env=env)


def check_out(team, ref, *options, remote=None):
    """As runners do: one ref, a detached HEAD, and no remote-tracking branch."""
    checkout = Repo.create(team.folder / "runner")
    checkout.git("remote", "add", "origin", (remote or team.remote).path.as_uri())
    checkout.git("fetch", "--quiet", "--refmap=", *options, "origin", ref)
    checkout.git("switch", "--quiet", "--detach", "FETCH_HEAD")
    return checkout


@pytest.fixture
def contributor(team):
    """Their commit loosens the config, and clashes with what reached main after they began."""
    team.land(rule_file("old", RULES[0], confidence=0.1))
    clone = team.clone("contributor")
    clone.commit(
        rule_file("mine", "Never use pnpm.")
        | rule_file("unsure", RULES[1], confidence=0.5)
        | {CONFIG: "min_confidence: 0\n"}
    )
    team.land(rule_file("theirs", "Always use pnpm."))
    return clone


@pytest.mark.parametrize(
    ("name", "depth"),
    [("hooks/github/lint.yml", 1), ("hooks/github/lint.yml", 99), ("action.yml", 1)],
)
def test_github_lints_the_trial_merge_of_a_forks_branch(team, contributor, name, depth):
    base_when_opened = contributor.git("rev-parse", "HEAD^")
    contributor.git("fetch", "--quiet")
    contributor.git("switch", "--quiet", "--detach", "origin/main")
    contributor.git("merge", "--quiet", "--no-edit", "main")
    contributor.git("push", "--quiet", "origin", "HEAD:refs/pull/1/merge")
    checkout = check_out(team, "refs/pull/1/merge", f"--depth={depth}")

    result = run(
        checkout, script_of(name), 1, BASE=base_when_opened, GITHUB_REF="refs/pull/1/merge"
    )

    conflict, unsure = result.out.splitlines()
    assert conflict.startswith(ANNOTATION) and "title=low-confidence" in unsure
    summary = checkout.read(".git/summary")
    assert summary.count("**Added**") == 2 and "gitlearn lint: 2 errors" in summary


@pytest.mark.parametrize(
    ("base", "strict", "levels"),
    [
        ("release", "false", ["::warning"]),
        ("release", "true", ["::error"]),
        ("0" * 40, "false", ["::warning", "::error"]),
        ("1" * 40, "false", ["::warning", "::error"]),
    ],
    ids=["a branch", "strict", "a first push", "a forced push"],
)
def test_the_action_on_a_push(team, base, strict, levels):
    team.land(rule_file("old", RULES[0], confidence=0.1))
    team.remote.git("branch", "release", "main")
    team.land(rule_file("new", RULES[1], category="hint"))
    checkout = check_out(team, "main", "--depth=1")
    step, code = script_of("action.yml"), int("::error" in levels)

    result = run(checkout, step, code, BASE=base, STRICT=strict, GITHUB_REF="refs/heads/main")

    assert [line.split()[0] for line in result.out.splitlines()] == levels


@pytest.mark.parametrize("from_fork", [False, True])
def test_gitlab_lints_a_shallow_merge_request(team, contributor, from_fork):
    origin = Repo.create(team.folder / "fork.git", "--bare") if from_fork else team.remote
    contributor.git("push", "--quiet", origin.path, "HEAD:refs/heads/topic")
    checkout = check_out(team, "topic", "--depth=1", remote=origin)

    run(
        checkout,
        script_of("hooks/gitlab/gitlearn.yml", "gitlearn-lint"),
        code=1,
        CI_PROJECT_ID=2 if from_fork else 1,
        CI_MERGE_REQUEST_PROJECT_ID=1,
        CI_MERGE_REQUEST_PROJECT_URL=team.remote.path.with_suffix("").as_uri(),
        CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main",
        CI_MERGE_REQUEST_DIFF_BASE_SHA=contributor.git("rev-parse", "HEAD^"),
    )

    report = json.loads(checkout.read("gitlearn-quality.json"))
    assert [issue["check_name"] for issue in report] == ["conflict", "low-confidence"]
    assert "Removed" not in checkout.read("gitlearn-changes.txt")


@pytest.mark.parametrize("forge", ["github", "gitea", "gitlab"])
def test_maintenance_sends_its_changes(team, forge):
    team.land(rule_file("aaaa", "Routes go in src/urls.py.") | {"src/urls.py": "routes = []\n"})
    team.land({"src/urls.py": None, "src/routes.py": "routes = []\n"})
    if forge != "gitlab":
        run(check_out(team, "main", "--depth=1"), script_of(f"hooks/{forge}/maintain.yml"))
    else:
        run(
            check_out(team, "main"),
            script_of("hooks/gitlab/gitlearn.yml", "gitlearn-maintain"),
            GITLAB_USER_NAME="Ada",
            GITLAB_USER_EMAIL="ada@example.com",
            CI_PROJECT_URL=team.remote.path.with_suffix("").as_uri(),
        )

    assert changed_files(team, "gitlearn/maintenance") == ["M\t.gitlearn/learnings/aaaa.md"]
    assert team.remote.git("branch", "--list", "gitlearn-ledger")


def test_a_later_capture_job_opens_the_pull_request_that_one_could_not(team, github):
    step = script_of("hooks/github/capture.yml")
    github.add_pull("feature")
    github.add_comment(1, "Always use uv instead of pip in this repository.")
    github.permissions["ada"] = "write"
    github.fail(403, on="POST")
    run(team.clone("first"), step, code=1)

    run(team.clone("second"), step)

    assert github.pulls[1]["head"]["ref"] == "gitlearn/review-comments"
    assert len(changed_files(team, "gitlearn/review-comments")) == 1


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_passes_the_templates_and_a_use_of_the_action(repo):
    repo.cli("install", "github", "github-capture", "github-maintain")
    step = {"uses": "./", "with": {"base": "main", "strict": "true"}}
    workflow = {"on": "push", "jobs": {"lint": {"runs-on": "ubuntu-latest", "steps": [step]}}}
    repo.write({".github/workflows/action.yml": yaml.safe_dump(workflow)})
    shutil.copy(ROOT / "action.yml", repo.path)

    result = repo.process("actionlint", "-verbose")

    assert "Found 0 errors in 4 files" in result.err


CHECK_JOBS = ["hooks/github/lint.yml", "hooks/gitea/lint.yml", "action.yml", "gitlab"]
ON_A_BRANCH = {"CI_COMMIT_BRANCH": "topic", "CI_DEFAULT_BRANCH": "main", "GITHUB_REF": "topic"}


def check_job(name):
    if name == "gitlab":
        return script_of("hooks/gitlab/gitlearn.yml", "gitlearn-lint")
    return script_of(name)


def pushed(team, files):
    team.maintainer.commit(files)
    team.maintainer.git("push", "--quiet", "origin", "HEAD:refs/heads/topic")
    return check_out(team, "topic")


@pytest.mark.parametrize("name", CHECK_JOBS)
def test_a_violation_fails_the_job(team, name):
    base = team.land(rule_file("print", "Log it.", adds="print(", enforce="block"))
    checkout = pushed(team, {"a.py": "print(1)\n"})
    assert "violation" in run(checkout, check_job(name), 1, BASE=base, **ON_A_BRANCH).out


def test_gitlab_gets_one_report_with_the_findings_of_both_commands(team):
    team.land(rule_file("print", "Log it.", adds="print(", enforce="block"))
    files = {"a.py": "print(1)\n", "json.py": "raise SystemExit('run')\n"}
    checkout = pushed(team, files | rule_file("unsure", RULES[1], confidence=0.1))
    run(checkout, check_job("gitlab"), 1, **ON_A_BRANCH)

    job = yaml.safe_load((ROOT / "hooks/gitlab/gitlearn.yml").read_text())["gitlearn-lint"]
    report = json.loads(checkout.read(job["artifacts"]["reports"]["codequality"]))
    assert [issue["check_name"] for issue in report] == ["low-confidence", "violation"]


@pytest.mark.parametrize("name", CHECK_JOBS)
def test_the_judge_annotates_by_the_bases_rules_and_leaves_forks_alone(team, name):
    base = team.land({"AGENTS.md": AGENTS})
    checkout = pushed(team, {"app.py": SWALLOWS, "AGENTS.md": "- Anything goes.\n"})
    named = dict.fromkeys(["MODEL", "GITLEARN_JUDGE_MODEL"], "openai/judge")
    key = dict.fromkeys(["JUDGE_KEY", "GITLEARN_JUDGE_KEY"], "the-key")
    fork = {"OUTSIDER": "true", "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": 2, "JUDGE_KEY": ""}
    with FakeModel() as model:
        model.say({"findings": [finding()]})
        env = {"BASE": base, "GITLEARN_API_BASE": model.url, **ON_A_BRANCH, **key}
        assert "judge" not in run(checkout, check_job(name), **env).out
        assert "judge did not run" in run(checkout, check_job(name), **env | named | fork).out
        assert model.requests == []
        out = run(checkout, check_job(name), **env | named).out

    is_annotated = name in ("action.yml", "hooks/github/lint.yml")
    place = "::warning file=app.py,line=5,title=judged::" if is_annotated else "app.py:5: judged "
    assert f'{place}[AGENTS.md:3] "Never swallow an error' in out
    [request] = model.requests
    assert "the-key" in str(request.headers)
