"""Driving each real host: a fresh install, a scratch home, a dummy key and the scripted model."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytest
from helpers import Repo
from scripted_model import Tool


def only(*names):
    return pytest.mark.parametrize("agent", names, indirect=True)


def wait_until(is_so):
    for _ in range(300):
        if is_so():
            return
        time.sleep(0.2)


class Agent:
    # The program's name, which is also the host's.
    name = ""

    def __init__(self, repo, model):
        self.repo, self.model, self.home = repo, model, Repo(os.environ["HOME"])

    def say(self, prompt, *steps, resume=False, folder="."):
        """Run one turn, and return the text of each request that reached the model."""
        self.model.steps, self.model.seen = list(steps), []
        place = self.repo / folder
        place.process(self.name, *self.arguments(prompt, resume), env={"PWD": str(place.path)})
        return self.model.seen

    def trust(self):
        """Do what a person does when the host asks about new hooks."""

    def absolute(self, path):
        return str(self.repo.path / path)


class Claude(Agent):
    name = "claude"

    def configure(self):
        quiet = (
            "DISABLE_TELEMETRY",
            "DISABLE_AUTOUPDATER",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        )
        key = {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "dummy"}
        return dict.fromkeys(quiet, "1") | key

    def arguments(self, prompt, resume):
        allowed = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read,Write,Agent")
        return ["-p", prompt, *["--continue"] * resume, *allowed]

    def shell(self, command):
        return Tool("Bash", {"command": command})

    def read(self, path):
        return Tool("Read", {"file_path": self.absolute(path)})

    def write(self, path, text):
        return Tool("Write", {"file_path": self.absolute(path), "content": text})

    def mcp(self, server, tool):
        # The search also waits for the server to connect.
        return [Tool("ToolSearch", {"query": server}), Tool(f"mcp__{server}__{tool}", {})]

    def delegate(self, task):
        helper = {"subagent_type": "general-purpose", "run_in_background": False}
        return [Tool("Agent", {"description": "Help", "prompt": task, **helper})]


class Codex(Agent):
    """With its default model, which calls tools from JavaScript."""

    name = "codex"

    def configure(self):
        settings = {
            "model_provider": "scripted",
            "approval_policy": "never",
            "check_for_update_on_startup": False,
            "analytics.enabled": False,
            **{f"features.{name}": False for name in ("plugins", "apps", "daemon_auto_start")},
            "model_providers.scripted.name": "scripted",
            "model_providers.scripted.base_url": f"{self.model.url}/v1",
            "model_providers.scripted.env_key": "SCRIPTED_KEY",
            f'projects."{self.repo.path}".trust_level': "trusted",
        }
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
        self.home.write({".codex/config.toml": "".join(lines)})
        return {"SCRIPTED_KEY": "dummy"}

    def trust(self):
        hello = {"clientInfo": {"name": "tests", "version": "1"}}
        calls = [("initialize", hello), ("hooks/list", {"cwds": [str(self.repo.path)]})]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(["codex", "app-server"], cwd=self.repo.path, **pipes) as server:
            for id, (method, params) in enumerate(calls):
                request = {"id": id, "method": method, "params": params}
                print(json.dumps(request), file=server.stdin, flush=True)
                reply = next(r for r in map(json.loads, server.stdout) if r.get("id") == id)
        with Path(self.home.path, ".codex/config.toml").open("a") as config:
            for hook in reply["result"]["data"][0]["hooks"]:
                config.write(
                    f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n'
                )

    def arguments(self, prompt, resume):
        return ["exec", "--sandbox", "workspace-write", *["resume", "--last"] * resume, prompt]

    def call(self, name, arguments):
        return Tool("exec", f"text(await tools.{name}({json.dumps(arguments)}))")

    def shell(self, command):
        return self.call("exec_command", {"cmd": command})

    def read(self, path):
        return self.shell(f"sed -n 1,99p {path}")

    def write(self, path, text):
        return self.call(
            "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\n"
        )

    def mcp(self, server, tool):
        return [self.call(f"mcp__{server}__{tool}", {})]

    def delegate(self, task):
        spawn = {"task_name": "help", "message": task, "fork_turns": "none"}
        wait = Tool("wait_agent", {"timeout_ms": 10000}, "collaboration")
        return [Tool("spawn_agent", spawn, "collaboration"), wait]


class Gemini(Agent):
    name = "gemini"

    def configure(self):
        settings = {
            "model": {"name": "gemini-2.5-pro"},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        trusted = {str(self.repo.path): "TRUST_FOLDER"}
        self.home.write({".gemini/settings.json": json.dumps(settings)})
        self.home.write({".gemini/trustedFolders.json": json.dumps(trusted)})
        return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": self.model.url}

    def arguments(self, prompt, resume):
        return ["--yolo", *["--resume", "latest"] * resume, "--prompt", prompt]

    def shell(self, command):
        return Tool("run_shell_command", {"command": command})

    def read(self, path):
        return Tool("read_file", {"file_path": path})

    def write(self, path, text):
        return Tool("write_file", {"file_path": path, "content": text})

    def mcp(self, server, tool):
        return [Tool(f"mcp_{server}_{tool}", {})]


class Copilot(Agent):
    name = "copilot"

    def configure(self):
        settings = {
            "OFFLINE": "true",
            "AUTO_UPDATE": "false",
            "ALLOW_ALL": "true",
            "MODEL": "scripted",
        }
        settings |= {"PROVIDER_BASE_URL": f"{self.model.url}/v1", "PROVIDER_API_KEY": "dummy"}
        return {f"COPILOT_{key}": value for key, value in settings.items()}

    def arguments(self, prompt, resume):
        return ["--prompt", prompt, *["--continue"] * resume]

    def shell(self, command):
        return Tool("bash", {"command": command, "description": "Run"})

    def read(self, path):
        return Tool("view", {"path": self.absolute(path)})

    def write(self, path, text):
        return Tool("create", {"path": self.absolute(path), "file_text": text})

    def mcp(self, server, tool):
        return [Tool(f"{server}-{tool}", {})]


class OpenCode(Agent):
    name = "opencode"
    server_flag = "--attach"

    def configure(self):
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/openai-compatible", "models": {"m": {}}, "options": options}
        settings = {"model": "scripted/m", "share": "disabled", "provider": {"scripted": provider}}
        self.home.write({".config/opencode/opencode.json": json.dumps(settings)})
        offline = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        return {f"OPENCODE_DISABLE_{name}": "1" for name in offline} | {
            "npm_config_offline": "true"
        }

    def arguments(self, prompt, resume):
        return ["run", *["--continue"] * resume, prompt]

    @contextmanager
    def kept_running(self):
        """As in its terminal interface. `opencode run` alone may exit before its stop."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = str(free.getsockname()[1])
        address = f"http://127.0.0.1:{port}"
        self.arguments = lambda prompt, resume: ["run", self.server_flag, address, prompt]
        serve = ["opencode", "serve", "--hostname", "127.0.0.1", "--port", port]
        with (
            mock.patch.dict(os.environ, OPENCODE_SERVER_PASSWORD="dummy"),
            subprocess.Popen(serve, cwd=self.repo.path, stdout=subprocess.PIPE) as server,
        ):
            try:
                assert any(port.encode() in line for line in server.stdout)
                yield
            finally:
                server.kill()

    def shell(self, command):
        return Tool("bash", {"command": command, "description": "Run"})

    def read(self, path):
        return Tool("read", {"filePath": self.absolute(path)})

    def write(self, path, text):
        return Tool("write", {"filePath": self.absolute(path), "content": text})

    def mcp(self, server, tool):
        return [Tool(f"{server}_{tool}", {})]


class OpenCode2(OpenCode):
    server_flag = "--server"

    def arguments(self, prompt, resume):
        return ["run", "--standalone", "--auto", *["--continue"] * resume, prompt]

    def shell(self, command):
        return Tool("shell", {"command": command})

    def read(self, path):
        return Tool("read", {"path": self.absolute(path)})

    def write(self, path, text):
        return Tool("write", {"path": self.absolute(path), "content": text})

    def mcp(self, server, tool):
        return [Tool("execute", {"code": f"return await tools.{server}.{tool}({{}})"})]


# By the folder that run.sh installs each in.
AGENTS = {kind.name: kind for kind in (Claude, Codex, Gemini, Copilot, OpenCode)}
AGENTS["opencode2"] = OpenCode2
