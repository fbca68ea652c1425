"""Findings in the formats that terminals and forges read."""

from __future__ import annotations

import json
from collections.abc import Callable
from urllib.parse import quote

from gitlearn.core.events import digest
from gitlearn.core.findings import CHECKS, JUDGED, Finding
from gitlearn.core.text import count, markdown_text, one_line, printable
from gitlearn.workflows.lint.linter import RULES

# A job summary holds 1 MiB.
_SUMMARY_ROWS = 1000


def tally(findings: list[Finding]) -> str:
    errors = sum(finding.severity == "error" for finding in findings)
    return f"{count(errors, 'error')}, {count(len(findings) - errors, 'warning')}"


def _text(findings: list[Finding]) -> str:
    return "\n".join(
        printable(one_line(f"{f.path}:{f.line}: {f.rule} {f.message}"))
        + (" (warning)" if f.severity == "warning" else "")
        for f in findings
    )


def _json(findings: list[Finding]) -> str:
    return json.dumps([vars(finding) for finding in findings], indent=2)


def _github(findings: list[Finding]) -> str:
    def escape(text: str, also: str = "") -> str:
        return "".join(f"%{ord(c):02X}" if c in "%\r\n" + also else printable(c) for c in text)

    return "\n".join(
        f"::{f.severity} "
        f"file={escape(f.path, ':,')},line={f.line},title={f.rule}::{escape(f.message)}"
        for f in findings
    )


def _fingerprint(finding: Finding) -> str:
    """Stable while lines move. GitLab collapses findings that share one."""
    # One rule may be broken on many lines of a file.
    place = finding.id if finding.id and finding.rule not in CHECKS else str(finding.line)
    # A model words the same finding differently each time.
    what = finding.id if finding.rule == JUDGED else finding.message
    return digest(finding.rule, finding.path, place, what, digits=32)


def _gitlab(findings: list[Finding]) -> str:
    issues = [
        {
            "description": finding.message,
            "check_name": finding.rule,
            "fingerprint": _fingerprint(finding),
            "severity": "major" if finding.severity == "error" else "minor",
            "location": {"path": finding.path, "lines": {"begin": finding.line}},
        }
        for finding in findings
    ]
    return json.dumps(issues, indent=2)


def _sarif(findings: list[Finding]) -> str:
    summaries = {rule.name: rule.summary for rule in RULES.values()} | CHECKS
    rules = [
        {
            "id": name,
            "shortDescription": {"text": summary},
            "fullDescription": {"text": summary},
            "help": {"text": summary},
        }
        for name, summary in summaries.items()
    ]
    results = [
        {
            "ruleId": finding.rule,
            "level": finding.severity,
            "message": {"text": finding.message},
            "partialFingerprints": {"gitlearn/v1": _fingerprint(finding)},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": quote(finding.path)},
                        "region": {"startLine": finding.line},
                    }
                }
            ],
        }
        for finding in findings
    ]
    run = {"tool": {"driver": {"name": "gitlearn", "rules": rules}}, "results": results}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def markdown(findings: list[Finding], command: str = "lint") -> str:
    lines = [f"### gitlearn {command}: {tally(findings)}", ""]
    if findings:
        lines += ["| Where | Rule | Severity | Finding |", "|---|---|---|---|"]
    for f in sorted(findings, key=lambda finding: finding.severity)[:_SUMMARY_ROWS]:
        cells = (f"{f.path}:{f.line}", f.rule, f.severity, f.message)
        lines.append(f"| {' | '.join(map(markdown_text, cells))} |")
    if len(findings) > _SUMMARY_ROWS:
        lines += ["", f"{len(findings) - _SUMMARY_ROWS:,} more are in the job's log."]
    return "\n".join(lines)


FORMATS: dict[str, Callable[[list[Finding]], str]] = {
    "text": _text,
    "json": _json,
    "github": _github,
    "gitlab": _gitlab,
    "sarif": _sarif,
    "markdown": markdown,
}
