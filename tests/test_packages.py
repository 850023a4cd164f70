"""Each package of the last commit, installed outside the checkout. test_c_install.py has the C prefix."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import tomllib

import pytest
from built import CLI, DEBUG, ROOT
from manual import isolate, programs
from test_examples import EXAMPLES, EXPECTED, output_of

import agentcore

VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
URL = ROOT.as_uri()
# Stands in for cargo, and turns each request for a release build into one for a debug build.
DEBUG_CARGO = """#!/usr/bin/env bash
words=()
for word; do
  case $word in
    --release) ;;
    release) words+=(dev) ;;
    install) words+=(install --debug) ;;
    *) words+=("$word") ;;
  esac
done
exec {cargo} "${{words[@]}}"
"""


def test_one_version_serves_all():
    assert agentcore.__version__ == VERSION
    assert json.loads((ROOT / "package.json").read_text())["version"] == VERSION
    assert output_of("node", "--print", 'require("./").version') == f"{VERSION}\n"
    assert output_of(CLI, "--version") == f"agentcore {VERSION}\n"
    assert f"\n## {VERSION}\n" in (ROOT / "CHANGELOG.md").read_text()


@pytest.fixture(scope="module")
def quickly(tmp_path_factory):
    """Gives the variables with which an install reuses the debug build's dependencies. A release build takes minutes.

    The installs get a copy of those dependencies, because they would overwrite our own libraries in the original.
    """
    folder = tmp_path_factory.mktemp("installs")
    ours = shutil.ignore_patterns("*agentcore*", "api-*", "examples", "incremental")
    shutil.copytree(DEBUG, folder / "target/debug", ignore=ours)
    (folder / "bin").mkdir()
    (folder / "bin/cargo").write_text(DEBUG_CARGO.format(cargo=shlex.quote(shutil.which("cargo"))))
    (folder / "bin/cargo").chmod(0o755)
    yield {
        "PATH": f"{folder / 'bin'}:{os.environ['PATH']}",
        "CARGO_TARGET_DIR": str(folder / "target"),
        "CARGO_PROFILE_DEV_DEBUG": "false",
        "CARGO_INCREMENTAL": "0",
    }
    shutil.rmtree(folder)


# These tests run one after another: they share a target folder, in which each would replace another's product.
# Each install from git comes before the tests that pack the same code, so that those reuse its build.
@pytest.mark.xdist_group("packages")
@pytest.mark.full
class TestPackages:
    @pytest.fixture
    def user(self, tmp_path, quickly):
        """Runs a command in a copy of the examples."""
        shutil.copytree(EXAMPLES, tmp_path / "examples")
        (tmp_path / "examples/package.json").write_text("{}")
        return lambda *command: output_of(*command, cwd=tmp_path / "examples", **quickly)

    @pytest.fixture
    def clone(self, tmp_path):
        """Clones the last commit, with files dated in the past so that Cargo reuses an earlier test's build of them."""
        clone = tmp_path / "clone"
        subprocess.run(["git", "clone", "--quiet", URL, clone], check=True)
        for file in clone.rglob("*"):
            os.utime(file, (1e9, 1e9), follow_symlinks=False)
        return clone

    @pytest.fixture
    def pack(self, tmp_path, clone, quickly):
        """Runs a command in a clone, and gives the package that it puts in `dist`."""

        def pack(*command):
            (clone / "dist").mkdir()
            output_of(*command, cwd=clone, **quickly)
            (package,) = (clone / "dist").iterdir()
            package = package.rename(tmp_path / package.name)
            shutil.rmtree(clone)
            return package

        return pack

    @pytest.fixture
    def pip(self, tmp_path, user):
        def install_and_run(*words):
            folder = tmp_path / "venv/bin"
            user(sys.executable, "-m", "venv", "--without-pip", folder.parent)
            pip = [sys.executable, "-m", "pip", "--python", folder / "python"]
            user(*pip, "install", *words)
            assert user(*pip, "list", "--format=freeze") == f"agentcore-host=={VERSION}\n"
            assert user(folder / "python", "main_job.py") == EXPECTED
            assert user(folder / "agentcore", "--version") == f"agentcore {VERSION}\n"

        return install_and_run

    @pytest.fixture
    def cargo(self, tmp_path, project, user):
        def add_and_run(*source):
            ((code, output),) = programs("rust")
            options = (
                'cwd: Some("{cwd}".into()), home: Some("{home}".into()), managed_dir: Some("{managed_dir}".into())'
            )
            user("cargo", "new", "--vcs=none", "../app")
            project.write("app/src/bin/main_job.rs", (EXAMPLES / "main_job.rs").read_text())
            project.write("app/src/main.rs", isolate(code, 'cwd: Some(".".into())', options.format(**project.options)))
            # So that no new release of a dependency changes what is tested.
            shutil.copy(ROOT / "Cargo.lock", tmp_path / "app")
            manifest = "--manifest-path=../app/Cargo.toml"
            user("cargo", "add", manifest, "agentcore", *source)
            user("cargo", "add", manifest, "serde_json", "tempfile")
            assert user("cargo", "run", manifest, "--release", "--bin=main_job") == EXPECTED
            assert user("cargo", "run", manifest, "--release", "--bin=app") == output

        return add_and_run

    def test_pip_from_git(self, pip):
        pip(f"git+{URL}")

    def test_the_wheel(self, pack, pip):
        wheel = pack("maturin", "build", "--release", "--out", "dist")
        assert "-cp311-abi3-" in wheel.name
        pip("--no-index", wheel)

    def test_the_sdist(self, pack, pip):
        pip("--no-cache-dir", pack("maturin", "sdist", "--out", "dist"))

    def test_the_readmes_example(self, clone, quickly):
        assert output_of("cargo", "run", "--example", "main_job", cwd=clone, **quickly) == EXPECTED

    def test_npm_from_git(self, user):
        user("npm", "install", f"git+{URL}")
        assert user("node", "main_job.mjs") == EXPECTED

    def test_the_npm_tarball(self, pack, user):
        user("npm", "install", "--offline", "--ignore-scripts", pack("npm", "pack", "--pack-destination", "dist"))
        assert user("node", "main_job.mjs") == EXPECTED

    def test_the_crate(self, tmp_path, pack, cargo):
        package = "cargo package --locked --no-verify --package agentcore-policy --package agentcore"
        script = f'{package} && cd "$CARGO_TARGET_DIR"/package && tar -cf "$OLDPWD"/dist/crates.tar *.crate'
        with tarfile.open(pack("sh", "-c", script)) as both:
            for name in ("agentcore-policy", "agentcore"):
                with tarfile.open(fileobj=both.extractfile(f"{name}-{VERSION}.crate")) as crate:
                    assert f"{name}-{VERSION}/LICENSE-MIT" in crate.getnames()
                    crate.extractall(tmp_path, filter="data")
        # The packaged policy crate stands in for the one that a registry would serve.
        (tmp_path / ".cargo").mkdir()
        patch = f'[patch.crates-io]\nagentcore-policy.path = "agentcore-policy-{VERSION}"\n'
        (tmp_path / ".cargo/config.toml").write_text(patch)
        cargo("--path", tmp_path / f"agentcore-{VERSION}")

    def test_the_crate_from_git(self, cargo):
        cargo("--git", URL)

    def test_cargo_install_from_git(self, tmp_path, project, user):
        user("cargo", "install", "--locked", "--git", URL, "--root", tmp_path, "agentcore-cli")
        folders = ["--home", project.options["home"], "--managed-dir", project.options["managed_dir"]]
        command = [tmp_path / "bin/agentcore", *folders, "--cwd=workspace", "--trust=trusted", "--json"]
        assert json.loads(user(*command, "authorize", "Bash", "git add -A"))["behavior"] == "allow"
        assert "1.2.0" in json.loads(user(*command, "skill", "release-notes", "--args=1.2.0"))["text"]
        assert (
            json.loads(user(*command, "call", "mcp__notes__search", '{"text": "parser"}'))["content"][0]["text"]
            in EXPECTED
        )
