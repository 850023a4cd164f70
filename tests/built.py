"""Where the built products are."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve() / "release"
CLI = RELEASE / "agentcore"


def compile_c(source):
    """Builds a program against the header and the shared library, unless it is up to date."""
    header, program = ROOT / "include/agentcore.h", RELEASE / f"c-{source.stem}"
    if not any(RELEASE.glob("libagentcore_c.*")):
        subprocess.run(["cargo", "build", "--release", "--package", "agentcore-c"], cwd=ROOT, check=True)
    if not program.exists() or program.stat().st_mtime < max(source.stat().st_mtime, header.stat().st_mtime):
        flags = [
            "-std=gnu11",
            "-Wall",
            "-Wextra",
            "-Werror",
            f"-I{header.parent}",
            f"-L{RELEASE}",
            f"-Wl,-rpath,{RELEASE}",
        ]
        fresh = program.with_suffix(f".{os.getpid()}")
        subprocess.run(["cc", source, *flags, "-lagentcore_c", "-o", fresh], check=True)
        fresh.replace(program)
    return program
