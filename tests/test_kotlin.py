"""The uniffi bindings. kotlin/boundary.kt holds most of the assertions."""

import json
import re
import subprocess

from built import ROOT, compile_kotlin, library
from manual import isolate, programs
from test_c import FUNCTIONS, furnish
from test_examples import EXAMPLES, EXPECTED, output_of


def test_the_boundary_holds(project):
    furnish(project)
    command = [*compile_kotlin(ROOT / "tests/kotlin/boundary.kt"), project.root]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.strip() == json.loads((ROOT / "package.json").read_text())["version"]


def test_the_main_job(project):
    program = compile_kotlin(EXAMPLES / "main_job.kt")
    assert output_of(*program, EXAMPLES / "workspace", project.options["home"]) == EXPECTED


def test_the_manuals_snippet(project):
    ((code, output),) = programs("kotlin")
    options = 'cwd = "{cwd}", home = "{home}", managedDir = "{managed_dir}"'.format(**project.options)
    project.write("snippet.kt", isolate(code, 'cwd = "."', options))
    assert output_of(*compile_kotlin(project.root / "snippet.kt")) == output


def test_swift_is_generated_with_every_operation_that_c_has(tmp_path):
    subprocess.run([ROOT / "tools/uniffi", "swift", tmp_path, library("uniffi")], check=True)
    methods = {name.lower() for name in re.findall(r"func `?(\w+)", (tmp_path / "Agentcore.swift").read_text())}
    pattern = r"agentcore_(?:workspace|session|transport)_(\w+?)(?:_start)?$"
    operations = {match[1].replace("_", "") for name in FUNCTIONS if (match := re.match(pattern, name))}
    assert operations - methods == {"new", "newwithconsent", "free", "close", "serve", "reloadapproved", "recordwith"}
