"""The examples, from the checkout."""

import os
import re
import subprocess
import sys

import pytest
from built import DEBUG, ROOT

EXAMPLES = ROOT / "examples"
EXPECTED = (ROOT / "examples/main_job.txt").read_text()


def output_of(*command, cwd=ROOT, **variables):
    output = subprocess.check_output(command, cwd=cwd, env=os.environ | variables, text=True)
    return re.sub(r"(?m)(?<=this skill: ).*?(?=/\.claude/)", "…", output)


@pytest.mark.parametrize(
    "command",
    [
        [DEBUG / "examples/main_job"],
        [sys.executable, EXAMPLES / "main_job.py"],
        ["node", EXAMPLES / "main_job.mjs"],
    ],
    ids=["rust", "python", "node"],
)
def test_the_main_job(command):
    assert output_of(*command) == EXPECTED
