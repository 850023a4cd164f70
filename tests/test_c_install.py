"""Programs outside the checkout, built against an installed prefix."""

import json
import os
import shlex
import shutil
import subprocess

import pytest
from built import COMPILERS, ROOT, library
from manual import isolate, programs
from test_c import FUNCTIONS
from test_examples import EXAMPLES, EXPECTED, output_of


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    subprocess.run([ROOT / "tools/install", "first", library("c").with_suffix(".a")], cwd=folder, check=True)
    return (folder / "first").rename(folder / "moved here")


def build(prefix, source, package):
    environment = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", package], env=environment, text=True)
    program = source.with_suffix("")
    subprocess.run([*COMPILERS[source.suffix], source, *shlex.split(flags), "-o", program], check=True)
    return program


def main_job(project, program, **variables):
    options = {**project.options, "cwd": str(EXAMPLES / "workspace"), "trust": "trusted"}
    return output_of(program, json.dumps(options), cwd=project.root, **variables)


def test_both_libraries_export_only_our_symbols(prefix):
    for name, option in [("libagentcore_c.so", "--dynamic"), ("libagentcore_c.a", "--extern-only")]:
        listed = subprocess.check_output(["nm", option, "--defined-only", "-j", prefix / "lib" / name], text=True)
        assert set(listed.split()) == set(FUNCTIONS)


@pytest.mark.parametrize(("name", "package"), [("main_job.c", "agentcore"), ("main_job.cpp", "agentcore-static")])
def test_the_main_job_by_pkg_config(project, prefix, name, package):
    program = build(prefix, shutil.copy(EXAMPLES / name, project.root / name), package)
    variables = {"LD_LIBRARY_PATH": str(prefix / "lib")} if package == "agentcore" else {}
    assert main_job(project, program, **variables) == EXPECTED


def test_the_main_job_by_cmake(project, prefix):
    source, built = shutil.copytree(EXAMPLES, project.root / "source"), project.root / "built"
    subprocess.run(["cmake", "-S", source, "-B", built, f"-DCMAKE_PREFIX_PATH={prefix}"], check=True)
    subprocess.run(["cmake", "--build", built], check=True)
    assert main_job(project, built / "main_job_c") == main_job(project, built / "main_job_cpp") == EXPECTED


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_the_manuals_snippets(project, prefix, language):
    """The README's names its folder, and the others take a workspace's options."""
    options = json.dumps(project.options)
    for code, output in programs(language):
        if "argv" not in code:
            code = isolate(code, r"\"cwd\": \".\"", json.dumps(options[1:-1])[1:-1])
        (source := project.root / f"snippet.{language}").write_text(code)
        assert output_of(build(prefix, source, "agentcore"), options, LD_LIBRARY_PATH=str(prefix / "lib")) == output
