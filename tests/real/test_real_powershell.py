"""The installed lines in PowerShell, in which every host runs them on Windows."""

import json

import pytest
from hook_lines import RULES, HookLines, installed


class TestInPowerShell(HookLines):
    @pytest.fixture
    def shell(self, program, monkeypatch):
        monkeypatch.setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
        return lambda line: [program("pwsh/powershell/pwsh"), "-NoProfile", "-Command", line]

    def test_the_event_may_be_piped_into_the_line(self, repo, shell, tmp_path):
        repo.cli("install", "cursor")
        repo.commit(RULES)
        event = tmp_path / "event.json"
        event.write_text(json.dumps({"hook_event_name": "sessionStart", "conversation_id": "c"}))
        line = installed(repo, "cursor", "sessionStart")

        done = repo.process(*shell(f"Get-Content -Raw '{event}' | & {{ $input | {line} }}"))

        assert "(CORE)" in done.json["additional_context"]

    def test_no_line_uses_what_windows_powershell_lacks(self, repo, shell):
        """Version 5.1 has no `&&` or `||`, so they may stand only in what it takes for comments."""
        repo.cli("install", "claude")
        tokens = "$t = $null; $null = $parser::ParseInput($env:LINE, [ref]$t, [ref]$null); $t.Kind"
        script = f"$parser = [System.Management.Automation.Language.Parser]; {tokens}"
        line = installed(repo, "claude", "SessionStart")

        kinds = repo.process(*shell(script), env={"LINE": line}).out.split()

        assert "If" in kinds and not {"AndAnd", "OrOr"} & set(kinds)
