import time
from datetime import datetime, timedelta, timezone

import pytest
from fake_github import FakeGitHub

from gitlearn.adapters.forges import http
from gitlearn.adapters.forges.detect import Address
from gitlearn.adapters.forges.forge import Comment
from gitlearn.adapters.forges.github import GitHub
from gitlearn.core.errors import GitlearnError

FORGE = Address("github", "github.com", "acme/app")
BRANCH = "gitlearn/zoë+1"
TOKEN = "made-up-" + "credential"


@pytest.fixture(autouse=True)
def only_our_token(monkeypatch, tmp_path):
    for name in (
        "GITHUB_TOKEN",
        "GH_ENTERPRISE_TOKEN",
        "GITHUB_ENTERPRISE_TOKEN",
        "GITHUB_API_URL",
    ):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GH_TOKEN", TOKEN + "\n")
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.fixture
def server():
    with FakeGitHub() as fake:
        yield fake


@pytest.fixture
def github(server):
    return GitHub.connect(FORGE, server.url)


@pytest.fixture
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr(http.time, "sleep", slept.append)
    return slept


def failure(call, *args):
    with pytest.raises(GitlearnError) as caught:
        call(*args)
    assert TOKEN not in caught.value.message
    assert "\n" not in caught.value.message
    return caught.value


def token_sent(server, host):
    GitHub.connect(Address("github", host, "acme/app"), server.url).pulls(BRANCH)
    return server.requests[-1].headers["Authorization"]


def test_the_api_address_comes_from_config_then_environment_then_host(monkeypatch, server):
    def address(host, configured=None):
        return GitHub.connect(Address("github", host, "acme/app"), configured).api_url

    assert address("github.com") == "https://api.github.com"
    assert address("acme.ghe.com") == "https://api.acme.ghe.com"
    assert address("code.example:8443") == "https://code.example:8443/api/v3"
    assert "gitlearn.githubApi" in failure(address, "").message
    monkeypatch.setenv("GITHUB_API_URL", server.url)
    assert address("github.com") == server.url
    assert address("github.com", server.url + "/api/v3") == server.url + "/api/v3"


@pytest.mark.parametrize("url", ["code.example", "ftp://h:21", "http://h:x", f"http://{TOKEN}@h"])
def test_an_unusable_api_address_is_refused(url):
    assert failure(GitHub.connect, FORGE, url).code == "config"


def test_the_enterprise_token_goes_only_to_enterprise_hosts(monkeypatch, server):
    assert token_sent(server, "code.example") is None
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "inside")
    assert token_sent(server, "code.example") == "Bearer inside"
    assert token_sent(server, "github.com") == f"Bearer {TOKEN}"


def test_gh_is_asked_when_the_environment_has_no_token(monkeypatch, server, tmp_path):
    monkeypatch.delenv("GH_TOKEN")
    assert not GitHub.connect(FORGE, server.url).has_token
    gh = tmp_path / "gh"
    gh.write_text('#!/bin/sh\n[ "$*" = "auth token --hostname code.example" ] && echo from-gh\n')
    gh.chmod(0o755)
    assert token_sent(server, "code.example") == "Bearer from-gh"
    assert token_sent(server, "github.com") is None


def test_a_mangled_token_is_named_but_not_shown(monkeypatch, server):
    monkeypatch.setenv("GH_TOKEN", f"{TOKEN}\nmore")
    assert "GH_TOKEN" in failure(GitHub.connect, FORGE, server.url).message


def test_pulls_of_a_branch_in_every_state_newest_first(server, github):
    for branch in (BRANCH, "feature", BRANCH, BRANCH):
        server.add_pull(branch)
    server.merge(1, "c" * 40)
    server.close(3)
    assert [(pull.number, pull.state) for pull in github.pulls(BRANCH)] == [
        (4, "open"),
        (3, "closed"),
        (1, "merged"),
    ]


def test_publish_opens_then_updates_then_opens_again_after_a_merge(server, github):
    first = github.publish(BRANCH, "main", "One", "a")
    assert github.publish(BRANCH, "main", "Two", "b") == first
    server.merge(1, "c" * 40)
    assert github.publish(BRANCH, "main", "Three", "c").url.endswith("/pull/2")
    assert [(pull["title"], pull["body"]) for pull in server.pulls] == [
        ("Two", "b"),
        ("Three", "c"),
    ]


def test_publish_updates_a_pull_request_opened_since_it_looked(server, github):
    server.add_pull(BRANCH)
    server.fail(200, [], on="GET /repos/acme/app/pulls")
    assert github.publish(BRANCH, "main", "Ours", "a").number == 1
    assert [request.method for request in server.requests[-3:]] == ["POST", "GET", "PATCH"]
    assert [pull["title"] for pull in server.pulls] == ["Ours"]


@pytest.mark.parametrize(
    ("error", "said"),
    [
        ({"message": "No commits between"}, "No commits between"),
        ({"field": "head"}, "invalid head"),
    ],
)
def test_other_validation_failures_are_quoted(server, github, error, said):
    server.fail(422, {"message": "Validation Failed", "errors": [error]}, on="POST")
    assert said in failure(github.publish, BRANCH, "main", "One", "a").message


def test_a_long_body_is_cut_between_rows(server, github):
    github.publish(BRANCH, "main", "Many", "| 規則 |\n" * 20_000)
    *rows, _, note = server.pulls[0]["body"].splitlines()
    assert set(rows) == {"| 規則 |"}
    assert "Cut short" in note


def test_a_transferred_repository_is_followed(server, github):
    server.owner = "buyer"
    server.fail(301, headers={"Location": f"{server.url}/repos/buyer/app"})
    server.fail(307, headers={"Location": "/repos/buyer/app/pulls"}, on="POST")
    opened = github.publish(BRANCH, "main", "One", "a")
    assert github.pulls(BRANCH) == [opened]


def test_comments_of_all_three_kinds_across_pages(server, github):
    server.add_pull("one")
    server.add_pull("two")
    for number in range(5):
        server.add_comment(1, f"Inline\r\n{number}")
    server.add_comment(2, "Elsewhere")
    server.add_comment(1, "Summary", kind="review")
    server.add_comment(1, "", kind="review")
    server.add_comment(1, "Draft", kind="review", state="PENDING")
    server.add_comment(1, "Talk", kind="conversation", author=None)
    comments = github.comments(1)
    assert [comment.body for comment in comments[4:]] == ["Inline\n4", "Summary", "Talk"]
    assert len({comment.id for comment in comments}) == 7
    assert (comments[0].path, comments[0].diff_hunk[:2]) == ("app.py", "@@")
    url = server.comments["conversation"][0]["html_url"]
    assert comments[-1] == Comment(
        "conversation-1", 1, "Talk", url, None, False, "MEMBER", None, None
    )


def test_comments_since_leaves_out_old_ones_and_plain_issues(server, github):
    server.add_pull("one")
    server.add_comment(1, "Old", updated_at="2026-03-01T09:59:00Z")
    server.add_comment(1, "New", updated_at="2026-03-01T10:01:00Z")
    for number in (1, 7):
        server.add_comment(number, "Talk", kind="conversation", updated_at="2026-04-01T00:00:00Z")
    noon = datetime(2026, 3, 1, 12, tzinfo=timezone(timedelta(hours=2)))
    assert [(c.pull, c.body) for c in github.comments_since(noon)] == [(1, "New"), (1, "Talk")]


@pytest.fixture
def comments(server, github):
    server.add_pull("one")
    server.add_comment(1, "Private member", "ada", author_association="CONTRIBUTOR")
    server.add_comment(1, "Again", "ada", author_association="CONTRIBUTOR")
    server.add_comment(1, "Read-only member", "bob")
    for nobody in ("helper[bot]", "ghost", None):
        server.add_comment(1, "Not a person", nobody, author_association="OWNER")
    server.permissions = {"ada": "write", "helper[bot]": "admin", "ghost": "admin"}
    return github.comments(1)


def test_write_access_is_asked_once_per_person(server, github, comments):
    server.requests.clear()
    assert [c.body for c in comments if github.can_write(c)] == ["Private member", "Again"]
    assert len(server.requests) == 2


def test_association_decides_when_the_token_may_not_ask(server, github, comments):
    server.permissions = None
    assert [c.author for c in comments if github.can_write(c)] == ["bob"]


@pytest.mark.parametrize(("status", "message"), [(403, "secondary rate limit"), (500, "Oops")])
def test_a_passing_failure_grants_nobody_access(server, github, comments, status, message):
    server.fail(status, {"message": message})
    failure(github.can_write, comments[2])
    assert not github.can_write(comments[2])


def test_a_short_rate_limit_is_waited_out(server, github, waits):
    server.fail(429, headers={"Retry-After": 3})
    server.fail(403, headers={"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1})
    assert github.pulls(BRANCH) == []
    assert waits == [3, 1]


def test_waiting_is_bounded(server, github, waits):
    for _ in range(10):
        server.fail(429, headers={"Retry-After": 2})
    assert failure(github.pulls, BRANCH).code == "rate-limit"
    assert waits == [2, 2, 2]


def test_a_long_rate_limit_says_when_to_retry(server, github, waits):
    reset = int(time.time()) // 60 * 60 + 1800
    server.fail(403, headers={"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": reset})
    assert time.strftime("after %H:%M", time.localtime(reset)) in failure(github.pulls, "b").message
    assert waits == []


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (401, {"message": f"Bad credentials {TOKEN}"}, "gh auth login"),
        (403, {"message": "Resource not accessible"}, "write access"),
        (404, None, "private repository"),
        (502, b"<html>\nBad gateway", "try again later"),
        (200, b"<html>Sign in", "did not answer as GitHub's API does"),
        (200, {}, "did not answer as GitHub's API does"),
        (200, [{"id": 1}], "did not answer as GitHub's API does"),
    ],
)
def test_each_failure_is_one_sentence(server, github, status, body, said):
    server.fail(status, body)
    assert said in failure(github.comments, 1).message


def test_a_silent_or_absent_server(monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT_SECONDS", 0.1)
    with FakeGitHub() as server:
        github = GitHub.connect(FORGE, server.url)
        server.hang()
        assert "timed out" in failure(github.pulls, BRANCH).message
    assert failure(github.pulls, BRANCH).code == "network"


def test_nothing_follows_a_redirect_or_link_to_another_server(server, github):
    with FakeGitHub() as other:
        server.fail(302, headers={"Location": other.url})
        server.fail(200, [], {"Link": f'<{other.url}>; rel="next"'})
        for _ in range(2):
            assert "another host" in failure(github.comments, 1).message
        assert other.requests == []
