import subprocess

import pytest

from gitlearn.adapters.forges.detect import Address, detect, gitlab_push_options
from gitlearn.core.errors import GitlearnError


@pytest.fixture(autouse=True)
def no_ci_hosts(monkeypatch):
    for name in ("GH_HOST", "GITHUB_SERVER_URL", "CI_SERVER_HOST"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/acme/app",
        "https://www.GitHub.com:443/acme/app.git/\n",
        "https://ada:" + "p@ss@github.com/acme/app.git",
        "git@github.com:acme/app.git",
        "github.com:/acme/app",
        "git@github.com-work:acme/app.git",
        "ssh://git@ssh.github.com:443/acme/app.git",
        "git://github.com/acme/app.git",
    ],
)
def test_every_spelling_of_a_github_remote(url):
    assert detect(url) == Address("github", "github.com", "acme/app")


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("git@gitlab.com:acme/web/app.git", ("gitlab", "gitlab.com", "acme/web/app")),
        ("ssh://git@gitlab.example:2222/acme/app", ("gitlab", "gitlab.example", "acme/app")),
        ("https://acme.ghe.com/acme/app", ("github", "acme.ghe.com", "acme/app")),
        ("https://code.example:8443/acme/app", ("other", "code.example:8443", "acme/app")),
        ("https://github.com.example/acme/app", ("other", "github.com.example", "acme/app")),
        ("https://github.com@code.example/acme/app", ("other", "code.example", "acme/app")),
        ("git@[::1]:acme/app.git", ("other", "[::1]", "acme/app")),
        ("/srv/git/acme/app.git", ("other", "", "acme/app")),
        ("file:///srv/acme/app/.git", ("other", "", "acme/app")),
        ("./github.com:acme/app", ("other", "", "github.com:acme/app")),
        (r"C:\git\acme\app.git", ("other", "", "acme/app")),
    ],
)
def test_other_remotes(url, expected):
    assert detect(url) == Address(*expected)


@pytest.mark.parametrize(
    ("variable", "value", "kind"),
    [
        ("GH_HOST", "Code.Example", "github"),
        ("GITHUB_SERVER_URL", "https://code.example:8443/", "github"),
        ("CI_SERVER_HOST", "code.example", "gitlab"),
    ],
)
def test_the_environment_names_one_host_and_config_overrides_it(monkeypatch, variable, value, kind):
    monkeypatch.setenv(variable, value)
    assert detect("git@code.example:acme/app").kind == kind
    assert detect("git@elsewhere.example:acme/app").kind == "other"
    assert detect("git@code.example:acme/app", "Other").kind == "other"


def test_bad_input_is_explained_without_the_url():
    with pytest.raises(GitlearnError, match=r"gitlearn\.forge is 'sourcehut'"):
        detect("git@code.example:acme/app", "sourcehut")
    with pytest.raises(GitlearnError, match="git remote set-url") as caught:
        detect("https://ada:" + "hunter/2@code.example/acme/app")
    assert "hunter" not in caught.value.message


def test_only_real_line_breaks_become_gitlab_line_breaks():
    assert gitlab_push_options("main", "Two\nrules", "a\r\nend in \\n/merge") == [
        "merge_request.create",
        "merge_request.target=main",
        "merge_request.title=Two rules",
        "merge_request.description=a\\nend in &#92;n/merge",
    ]


@pytest.mark.parametrize("text", ["| 規則 |\n", "\\n", "\n", "a\0"])
def test_git_can_push_the_options_of_a_huge_description(tmp_path, text):
    def git(*args):
        identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
        subprocess.run(["git", *identity, *args], cwd=tmp_path, check=True, capture_output=True)

    git("init")
    git("commit", "--allow-empty", "-m", "Start")
    git("init", "--bare", "remote.git")
    git("-C", "remote.git", "config", "receive.advertisePushOptions", "true")
    options = gitlab_push_options("main", text * 90_000, text * 90_000)
    git("push", *(f"--push-option={option}" for option in options), "remote.git", "HEAD")
    assert "Cut short" in options[-1]
