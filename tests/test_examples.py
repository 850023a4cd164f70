"""The examples and the README's snippets, from the checkout and from packages installed outside it."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from built import RELEASE, ROOT

EXAMPLES = ROOT / "examples"
EXPECTED = (ROOT / "examples/main_job.txt").read_text()


def output_of(*command, cwd=ROOT, **variables):
    output = subprocess.check_output(command, cwd=cwd, env=os.environ | variables, text=True)
    return re.sub(r"(?m)(?<=this skill: ).*(?=/\.claude/)", "…", output)


@pytest.mark.parametrize(
    "command",
    [
        ["cargo", "run", "--quiet", "--example", "main_job"],
        [sys.executable, EXAMPLES / "main_job.py"],
        ["node", EXAMPLES / "main_job.mjs"],
    ],
    ids=["rust", "python", "node"],
)
def test_the_main_job(command):
    assert output_of(*command) == EXPECTED


@pytest.mark.parametrize(
    ("language", "command", "opening", "isolated"),
    [
        (
            "python",
            [sys.executable, "-c"],
            'trust="trusted"',
            'trust="trusted", home={home!r}, managed_dir={managed_dir!r}',
        ),
        (
            "js",
            ["node", "--input-type=module", "-e"],
            'trust: "trusted"',
            'trust: "trusted", home: {home!r}, managedDir: {managed_dir!r}',
        ),
    ],
)
def test_the_readmes_snippet(project, language, command, opening, isolated):
    (snippet,) = re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / "README.md").read_text())
    assert opening in snippet
    assert output_of(*command, snippet.replace(opening, isolated.format(**project.options))) == "deny no sudo here\n"


@pytest.mark.skipif(not os.environ.get("TEST_INSTALLS"), reason="each compiles the library; set TEST_INSTALLS=1")
class TestInstallingTheLastCommitFromAGitUrl:
    @pytest.fixture
    def install(self, tmp_path):
        shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
        target = str(RELEASE.parent / "installs")
        return lambda *command: output_of(*command, f"git+{ROOT.as_uri()}", cwd=tmp_path, CARGO_TARGET_DIR=target)

    def test_pip(self, tmp_path, install):
        subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
        install(tmp_path / "venv/bin/pip", "install")
        assert output_of(tmp_path / "venv/bin/python", "main_job.py", cwd=tmp_path) == EXPECTED
        assert output_of(tmp_path / "venv/bin/agentcore", "--version").startswith("agentcore ")

    def test_npm(self, tmp_path, install):
        (tmp_path / "package.json").write_text("{}")
        install("npm", "install")
        assert output_of("node", "main_job.mjs", cwd=tmp_path) == EXPECTED
