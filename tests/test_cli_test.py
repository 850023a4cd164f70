"""`agentcore test`. tests/test_cases.py shows that right cases pass; here wrong ones fail."""

import json
import xml.etree.ElementTree as ET

import pytest

LS = {"call": {"tool": "Bash", "input": {"command": "ls"}}}
STOP = {"event": {"name": "Stop"}}
SKILL = {"skill": {"name": "go"}, "files": {"project/.claude/commands/go.md": "Go on"}}


@pytest.fixture
def run(cli, project):
    def run(*cases, words=()):
        lines = [json.dumps({"name": f"case {number}", **case}) for number, case in enumerate(cases, 1)]
        project.write("cases.jsonl", "\n".join(lines))
        return cli("test", "../cases.jsonl", *words)

    return run


@pytest.mark.parametrize(
    ("action", "expect"),
    [
        (LS, {"decision": "deny"}),
        (LS, {"input": {"command": "pwd"}}),
        (LS, {"stopped": True}),
        (LS, {"reason_has": "no"}),
        (LS, {"context_has": ["more"]}),
        (LS, {"files_exist": ["nothing"]}),
        (LS, {"files_absent": ["${ROOT}"]}),
        (LS, {"file_lines": {"log": 1}}),
        (STOP, {"blocked": True}),
        (SKILL, {"error": True}),
        (SKILL, {"text_has": ["Go", "Stop"]}),
        (SKILL, {"text_lacks": ["Go"]}),
        (SKILL, {"listing_has": ["stop"]}),
        (SKILL, {"listing_lacks": ["go"]}),
        (SKILL | {"then": [LS["call"]]}, {"decisions": ["deny"]}),
        ({"skill": {"name": "missing"}}, {}),
    ],
)
def test_each_expectation_can_fail(run, action, expect):
    done = run({**action, "expect": expect}, words=["--json"])
    (case,) = json.loads(done.stdout)["cases"]
    assert (done.returncode, [difference["key"] for difference in case["differences"]]) == (1, [*expect] or ["error"])


def test_a_case_without_files_runs_in_the_real_workspace(run, project):
    project.hook("touch ran; exit 2")
    real = {**LS, "expect": {"decision": "deny", "files_exist": ["ran"]}}
    assert run(real, words=["--trust", "untrusted"]).returncode == 1
    assert not (project.root / "project/ran").exists()
    assert run(real, {**LS, "files": {}, "expect": {"decision": "allow"}}).returncode == 0


def test_a_case_with_files_does_not_see_the_users_configuration(run, project, monkeypatch):
    project.write("home/.claude/settings.json", {"permissions": {"deny": ["Bash"]}})
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", f"{project.root}/home/.claude")
    done = run({**LS, "files": {}, "expect": {"decision": "allow"}}, {**LS, "expect": {"decision": "deny"}})
    assert done.returncode == 0


def test_a_failure_shows_the_difference_and_its_cause(run, project):
    project.hook("echo '<no>' >&2; exit 1")
    cases = [{**LS, "expect": {"decision": decision}} for decision in ["allow", "deny"]]
    done = run(*cases, words=["--junit", "report.xml"])
    assert 'case 2  ../cases.jsonl:2\n  decision\n    expected: "deny"\n         got: "allow"\n' in done.stdout
    assert "failed: it exited with 1: <no>" in done.stdout
    (suite,) = ET.parse(project.root / "project/report.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    assert [(case.get("name"), len(case)) for case in suite] == [("case 1", 0), ("case 2", 1)]
    assert "exited with 1: <no>" in suite[1][0].text
    assert run(*cases, words=["--only", "1"]).returncode == 0
    assert run(*cases, words=["--only", "3"]).returncode == 2


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ({**LS, "expect": {"decison": "deny"}}, "unknown field `decison`"),
        ({**LS, "expect": {"blocked": False}}, 'cannot expect "blocked"'),
        ({**LS, "expect": {}}, "is empty"),
        ({**LS, "expect": {"context_has": [], "reason_has": ""}}, "is empty"),
        ({**SKILL, "then": [LS["call"]], "expect": {}}, "one for each call"),
        ({**LS, "files": {".claude/settings.json": {}}, "expect": {"decision": "allow"}}, "write project/.claude"),
        ({**LS, **STOP, "expect": {"stopped": False}}, "exactly one"),
        ({**LS, "file": {}, "expect": {"stopped": False}}, "unknown field `file`"),
    ],
)
def test_a_case_that_would_test_nothing_is_refused(run, case, cause):
    done = run({**LS, "expect": {"decision": "allow"}}, case)
    assert (done.returncode, done.stdout) == (2, "")
    assert "cases.jsonl:2: " in done.stderr
    assert cause in done.stderr


@pytest.mark.parametrize(("text", "cause"), [("\n", "holds no case"), ("[]", "no list")])
def test_a_file_without_cases_is_refused_beside_good_ones(run, project, text, cause):
    project.write("project/more.json", text)
    done = run({**LS, "expect": {"decision": "allow"}}, words=["more.json"])
    assert done.returncode == 2
    assert cause in done.stderr


def test_a_plugin_on_the_command_line_reaches_a_case_with_files(run, project):
    project.write("p/hooks/hooks.json", {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "exit 2"}]}]}})
    case = {**STOP, "files": {}, "expect": {"blocked": True}}
    assert run(case, words=["--plugin-dir", "../p"]).returncode == 0
    assert run(case, words=["--plugin-dir", "../p", "--host", "true"]).returncode == 2


def test_an_expected_credential_stays_out_of_the_reports(run, project):
    token = "ghp_" + "a1" * 18
    done = run({**LS, "expect": {"reason_has": token}}, words=["--junit", "report.xml"])
    assert done.returncode == 1
    assert token not in done.stdout + (project.root / "project/report.xml").read_text()


def test_a_case_may_span_lines_and_have_a_bom(cli, project):
    case = json.dumps({"name": "x", **LS, "expect": {"decision": "allow"}}, indent=2).replace("\n", "\r\n")
    project.write("project/cases.json", f"\ufeff{case}\r\n\r\n{case}")
    assert [case["line"] for case in json.loads(cli("--json", "test", "cases.json").stdout)["cases"]] == [1, 14]


def test_a_case_writes_only_in_its_own_folder(run, project):
    target = project.root / "escaped"
    for layout in [
        {"files": {str(target): "x"}},
        {"files": {f"project/../../..{target}": "x"}},
        {"symlinks": {"a": str(project.root), "a/escaped": "x"}},
    ]:
        assert "outside the case's folder" in run({**LS, **layout, "expect": {"decision": "allow"}}).stdout
    assert not target.exists()
    assert not target.is_symlink()


@pytest.mark.parametrize(
    ("host", "cause"),
    [("sh -c 'echo broken >&2; exit 3'", "broken"), ("echo []", "0 results"), ("echo [{}]", "without")],
)
def test_a_host_that_fails_fails_its_case(run, host, cause):
    done = run({**LS, "files": {}, "expect": {"context_lacks": ["x"]}}, words=["--host", host])
    assert done.returncode == 1
    assert cause in done.stdout
