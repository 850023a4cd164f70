"""The stored answer, from Python and from the command line."""

import json
import os
import pty
import subprocess

import pytest

import agentcore


@pytest.fixture(autouse=True)
def _grant(project):
    project.write("project/.claude/settings.json", {"permissions": {"allow": ["Bash(make *)"]}})


def trust_of(project, **options):
    with agentcore.Workspace(**project.options, **options) as workspace:
        return workspace.inventory().trust


def cli_trust(cli, *words):
    return json.loads(cli("list", "--json", *words).stdout)["trust"]


def never(review):
    raise LookupError(review.digest)


@pytest.mark.parametrize(("answer", "trust"), [(True, "trusted"), (False, "restricted")])
def test_an_answer_is_asked_for_once_and_counts_for_the_command_line(project, cli, answer, trust):
    shown = []
    assert trust_of(project, consent=lambda review: shown.append(review.entries[0].summary) or answer) == trust
    assert (shown, trust_of(project, consent=never), cli_trust(cli)) == (["Bash(make *)"], trust, trust)


def test_only_a_clear_answer_is_stored(project):
    assert trust_of(project, consent=lambda _: None) == "restricted"
    with pytest.raises(TypeError):
        trust_of(project, consent=lambda _: "no")
    with pytest.raises(LookupError):
        trust_of(project, consent=never)
    assert trust_of(project, consent=never, trust="untrusted") == "untrusted"


def test_the_flags_of_review(project, cli):
    assert (cli("review").returncode, cli_trust(cli)) == (0, "untrusted")
    for flag, trust in [("--reject", "restricted"), ("--forget", "untrusted"), ("--approve", "trusted")]:
        assert (cli("review", flag).returncode, cli_trust(cli)) == (0, trust)
    assert trust_of(project, consent=never) == "trusted"
    assert cli_trust(cli, "--trust", "untrusted") == "untrusted"
    project.hook("true")
    assert cli_trust(cli) == "restricted"
    assert cli("review", "--approve", "--reject").returncode == 2


def test_review_fails_if_the_answer_cannot_be_stored(project, cli):
    project.write("home/.claude/agentcore", "a file")
    done = cli("review", "--approve")
    assert (done.returncode, "not stored" in done.stderr) == (2, True)


@pytest.mark.parametrize(("typed", "trust"), [(b"yes\n", "trusted"), (b"n\n", "restricted"), (b"\n", "untrusted")])
def test_review_asks_on_a_terminal(project, command, cli, typed, trust):
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    subprocess.run([*command, "review"], cwd=project.options["cwd"], check=True, timeout=30, **streams)
    shown = b""
    while b"Trust this project?" not in shown:
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert (b"Bash(make *)" in shown, cli_trust(cli)) == (True, trust)
