import json
import os
import signal
import subprocess
import time

import pytest
from built import CLI

# A shell starts a background job with SIGINT ignored. Our children would inherit that, and the Ctrl-C tests would hang.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Every test in these files needs a tool that only tests/run-full installs.
FULL_FILES = {"test_c_install.py", "test_kotlin.py", "test_mcp_conformance.py", "test_powershell.py"}


def pytest_itemcollected(item):
    if item.path.name in FULL_FILES:
        item.add_marker("full")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Fails a test that skips itself in CI, unless it is a test for another operating system."""
    report = yield
    is_skipped = report.skipped and not hasattr(report, "wasxfail")
    if is_skipped and os.environ.get("CI") and item.path.name != "test_systems.py":
        report.outcome, report.longrepr = "failed", f"CI must run every test. {report.longrepr[2]}"
    return report


class Project:
    """A temporary home, managed folder and project."""

    def __init__(self, root):
        self.root = root
        self.options = {"cwd": f"{root}/project", "home": f"{root}/home", "managed_dir": f"{root}/managed"}
        for folder in self.options.values():
            os.mkdir(folder)

    def write(self, name, content):
        text = content if isinstance(content, str) else json.dumps(content)
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        path.chmod(0o755 if text.startswith("#!") else 0o644)

    def hook(self, command, event="PreToolUse"):
        settings = {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}
        self.write("project/.claude/settings.json", settings)

    def hang(self):
        """Sets a PreToolUse hook that writes its process id, and never ends."""
        self.hook("echo $$ > pid.new; mv pid.new pid; exec sleep 600")

    def wait_for_hook(self):
        wait_until((self.root / "project/pid").exists)

    def wait_for_hook_to_end(self):
        command = ["ps", "-o", "stat=", "-p", (self.root / "project/pid").read_text().strip()]
        wait_until(lambda: subprocess.run(command, capture_output=True, text=True).stdout.strip()[:1] in ("", "Z"))


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("CLAUDE")]:
        monkeypatch.delenv(name)
    return Project(tmp_path.resolve())


@pytest.fixture
def command(project):
    return [CLI, "--home", project.options["home"], "--managed-dir", project.options["managed_dir"]]


@pytest.fixture
def cli(command, project):
    def run(*words, stdin=None):
        return subprocess.run(
            [*command, *words], cwd=project.options["cwd"], input=stdin, capture_output=True, text=True
        )

    return run
