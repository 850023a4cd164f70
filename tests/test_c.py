import json
import subprocess

from built import ROOT, compile_c


def test_the_boundary_holds(project):
    group = {"matcher": "Write", "hooks": [{"type": "command", "command": "exec <&-; sleep 0.1; exit 2"}]}
    project.write("project/.claude/settings.json", {"hooks": {"PreToolUse": [group]}})
    options = json.dumps({**project.options, "trust": "trusted"})
    done = subprocess.run([compile_c(ROOT / "tests/boundary.c"), options], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.strip() == json.loads((ROOT / "package.json").read_text())["version"]


def test_the_main_job(project):
    options = json.dumps({**project.options, "cwd": str(ROOT / "examples/workspace"), "trust": "trusted"})
    output = subprocess.check_output([compile_c(ROOT / "examples/main_job.c"), options])
    *decisions, listing, skill, tag, search, add = map(json.loads, output.splitlines())
    assert [decision["behavior"] for decision in [*decisions, tag]] == ["allow", "deny", "deny", "deny", "ask", "allow"]
    assert (decisions[2]["reason"], tag["context"]) == ("no sudo here", ["Tags start with v, as in v1.2.0."])
    assert "release-notes" in listing["text"]
    assert "version 1.2.0" in skill["text"]
    assert (search["error"], add["error"]) == (False, True)
