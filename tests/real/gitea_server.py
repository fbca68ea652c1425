"""A real Gitea on loopback, with its state in a temporary folder."""

import base64
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

PASSWORD = "only-for-tests"


def eventually(attempt):
    """Gitea takes in a push, and tests a merge, after it has replied."""
    for _ in range(300):
        with suppress(OSError):
            if result := attempt():
                return result
        time.sleep(0.1)
    result = attempt()
    assert result, "Gitea never got there"
    return result


class Account:
    def __init__(self, url, name):
        self.url, self.name = url, name
        self._login = "Basic " + base64.b64encode(f"{name}:{PASSWORD}".encode()).decode()
        self.token = self.post(f"users/{name}/tokens", name="tests", scopes=["all"])["sha1"]
        self._login = f"token {self.token}"

    def call(self, method, path, **body):
        headers = {"Authorization": self._login, "Content-Type": "application/json"}
        data = None if method == "GET" else json.dumps(body).encode()
        request = Request(f"{self.url}/api/v1/{path}", data, headers, method=method)
        try:
            with build_opener(ProxyHandler({})).open(request, timeout=60) as reply:
                return json.loads(reply.read() or "true")
        except HTTPError as error:
            raise OSError(f"{path}: {error.code} {error.read()}") from None

    def post(self, path, **body):
        return self.call("POST", path, **body)

    def address(self, repository):
        return self.url.replace("://", f"://{self.name}:{self.token}@") + f"/{repository}.git"


@contextmanager
def running(binary, names):
    """Yields an account for each name. The first is the site's administrator."""
    with tempfile.TemporaryDirectory(prefix="gitea-") as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        url = f"http://127.0.0.1:{port}"
        Path(folder, "app.ini").write_text(
            f"WORK_PATH={folder}\n[server]\nHTTP_ADDR=127.0.0.1\nHTTP_PORT={port}\nROOT_URL={url}/\n"
            "DISABLE_SSH=true\nOFFLINE_MODE=true\n[database]\nDB_TYPE=sqlite3\nSQLITE_JOURNAL_MODE=WAL\n"
            "[security]\nINSTALL_LOCK=true\n[cron.update_checker]\nENABLED=false\n"
        )
        # It refuses to run as root, and another user may be unable to reach the original.
        gitea = [shutil.copy(binary, folder), "--config", f"{folder}/app.ini"]
        env = {"HOME": folder, "USER": "git", "GITEA_WORK_DIR": folder, "PATH": "/usr/bin:/bin"}
        how = {"cwd": folder, "env": env, "stdout": subprocess.DEVNULL}
        if os.geteuid() == 0:
            subprocess.run(["chown", "-R", "65534:65534", folder], check=True)
            how |= {"user": 65534, "group": 65534, "extra_groups": []}
        subprocess.run([*gitea, "migrate"], check=True, **how)
        for name in names:
            account = ["--username", name, "--email", f"{name}@example.com", "--password", PASSWORD]
            role = ["--must-change-password=false", *["--admin"] * (name == names[0])]
            subprocess.run([*gitea, "admin", "user", "create", *account, *role], check=True, **how)
        with subprocess.Popen([*gitea, "web"], **how) as server:
            try:
                yield [eventually(lambda name=name: Account(url, name)) for name in names]
            finally:
                server.kill()
