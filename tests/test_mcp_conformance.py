"""The official conformance suite, driving tests/conformance/client.rs, which tools/build builds."""

import re
import subprocess

import pytest
from built import DEBUG, ROOT

SUITE = ROOT / "tools/node_modules/@modelcontextprotocol/conformance/dist/index.js"
CLIENT = DEBUG / "examples/conformance_client"
# The suite needs Node 22, which tests/run-full installs.
NODE = ROOT / "target/tools/conda/bin/node"
# Extensions that we do not offer. The suite does not score them.
UNSUPPORTED = {"client-credentials-basic", "client-credentials-jwt", "dpop", "dpop-nonce", "wif-jwt-bearer"}


@pytest.mark.parametrize(
    ("selection", "count"),
    # Each revision's scored runs, with enterprise-managed authorization and the preservation of schemas.
    [("--requirements=2025-11-25", 18 + 2), ("--requirements=2026-07-28", 32 + 2), ("--suite=backcompat", 2)],
)
def test_every_scenario_passes(selection, count, tmp_path):
    command = [NODE, SUITE, "client", "--command", CLIENT, selection]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    runs = re.findall(r"^(.) (\S+): (\d+) passed, \d+ failed", run.stdout, re.MULTILINE)
    passed = {name: int(checks) for mark, name, checks in runs if mark == "✓" and checks != "0"}
    assert {name.removeprefix("auth/") for _, name, _ in runs if name not in passed} <= UNSUPPORTED, run.stdout
    assert (run.returncode, len(passed)) == (0, count), run.stdout
    # A client that does nothing passes this one, with fewer checks.
    assert passed.get("http-standard-headers", 9) == 9
