"""The C ABI and the C++ header. The programs in c/ hold the assertions."""

import ctypes
import json
import os
import re
import subprocess
import sys
import threading
from http.server import ThreadingHTTPServer

import pytest
from built import COMPILERS, ROOT, compile_c, library
from servers import deaf

HEADER = re.sub(r"(?s)/\*.*?\*/", "", (ROOT / "include/agentcore.h").read_text())
FUNCTIONS = dict(re.findall(r"\b(agentcore_\w+)\(([^)]*)\);", HEADER))
FROZEN = ROOT / "tests/formats/abi-1.h"
PROGRAMS = [
    pytest.param(path.name, marks=[pytest.mark.full] if path.suffix == ".cpp" else [])
    for path in sorted(ROOT.glob("tests/c/*.c*"))
]
# The background thread is still there at exit.
LEAKS = "--leak-check=full --show-leak-kinds=definite,indirect --errors-for-leak-kinds=definite,indirect"
VALGRIND = f"valgrind -q --error-exitcode=99 --child-silent-after-fork=yes {LEAKS}"


def group(matcher, command, **handler):
    return {"matcher": matcher, "hooks": [{"type": "command", "command": command, **handler}]}


def furnish(project):
    hooks = {
        "PreToolUse": [
            group("Deaf", "exec <&-; sleep 0.1; exit 2"),
            group("Hang", "echo $$ > pid.new; mv pid.new pid; exec sleep 600"),
        ],
        "SessionStart": [
            group("", 'echo export A=1 >> "$CLAUDE_ENV_FILE"'),
            group("", """echo '{"systemMessage": "from the background"}'""", **{"async": True}),
        ],
    }
    allow = ["mcp__own", "mcp__pipe", "mcp__socket"]
    project.write("project/.claude/settings.json", {"hooks": hooks, "permissions": {"allow": allow}})
    project.write("project/.claude/skills/greet/SKILL.md", "---\ndescription: Greets.\n---\nHello")
    project.write("project/.claude/skills/rusty/SKILL.md", "---\ndescription: Rust.\npaths: '*.rs'\n---\nHello")
    project.write("project/.claude/agents/helper.md", "---\nname: helper\ndescription: Helps.\n---\nHelp")


@pytest.fixture
def deaf_servers():
    with ThreadingHTTPServer(("127.0.0.1", 0), deaf.Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield {
            "pipe": {"command": sys.executable, "args": [deaf.__file__]},
            "socket": {"type": "http", "url": f"http://127.0.0.1:{server.server_port}"},
        }
        server.shutdown()


@pytest.mark.parametrize("checker", ["", pytest.param(VALGRIND, marks=pytest.mark.full)], ids=["plain", "valgrind"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_program(project, deaf_servers, name, checker):
    furnish(project)
    servers = deaf_servers if name == "signals.c" else {"own": {"type": "sdk"}}
    options = json.dumps({**project.options, "trust": "trusted", "mcp_servers": servers})
    done = subprocess.run(
        [*checker.split(), compile_c(ROOT / "tests/c" / name), options],
        cwd=project.options["cwd"],
        env=os.environ | ({"TEST_FEWER": "1"} if checker else {}),
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert checker or done.stdout + done.stderr == ""


def test_every_function_takes_null_for_everything(tmp_path):
    def zero(parameter):
        return "(agentcore_str){0}" if re.search(r"agentcore_str \w", parameter) else "0"

    lines = []
    for name, parameters in FUNCTIONS.items():
        call = f"{name}({'' if parameters == 'void' else ', '.join(map(zero, parameters.split(',')))})"
        has_status = re.search(rf"agentcore_status {name}\(", HEADER)
        lines.append(
            f"assert({call} == AGENTCORE_INVALID_INPUT && *agentcore_last_error());" if has_status else f"{call};"
        )
    source = tmp_path / "nulls.c"
    source.write_text(f"#include <agentcore.h>\n#include <assert.h>\nint main(void) {{ {' '.join(lines)} }}\n")
    subprocess.run([compile_c(source)], check=True)


def test_the_version_is_the_packages():
    version = ctypes.CDLL(library("c")).agentcore_version
    version.restype = ctypes.c_char_p
    assert version().decode() == json.loads((ROOT / "package.json").read_text())["version"]


def check_abi(header, folder):
    (folder / "agentcore.h").write_text(header)
    command = [*COMPILERS[".c"], "-fsyntax-only", f"-I{folder}", "-xc", FROZEN]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    listed = subprocess.check_output(["nm", "--dynamic", "--defined-only", "-j", library("c")], text=True)
    names, codes = r"\b(agentcore_\w+)\(", r"\b(AGENTCORE_\w+) ==? (\d+)"
    assert set(listed.split()) == set(re.findall(names, header)) == set(re.findall(names, FROZEN.read_text()))
    assert set(re.findall(codes, header)) <= set(re.findall(codes, FROZEN.read_text()))


def test_no_symbol_type_or_code_has_changed(tmp_path):
    check_abi(HEADER, tmp_path)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("const char *agentcore_version(void);", ""),
        ("uint32_t minor", "uint64_t minor"),
        ("size_t len", "uint32_t len"),
        ("AGENTCORE_REFUSED = 4,", ""),
        ("AGENTCORE_REFUSED = 4,", "AGENTCORE_REFUSED = 10,"),
        ("AGENTCORE_REFUSED = 4,", "AGENTCORE_REFUSED = 4, AGENTCORE_UNRECORDED = 10,"),
    ],
)
def test_a_change_to_the_abi_is_noticed(tmp_path, old, new):
    with pytest.raises(AssertionError):
        check_abi(HEADER.replace(old, new), tmp_path)


def test_the_cpp_header_wraps_every_function():
    wrapped = set(re.findall(r"agentcore_\w+", (ROOT / "include/agentcore.hpp").read_text()))
    assert set(FUNCTIONS) - wrapped == {"agentcore_version"}
