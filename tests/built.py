"""Where the built products are, and how to build those that are missing."""

import fcntl
import os
import pwd
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = (ROOT / os.environ.get("CARGO_TARGET_DIR", "target")).resolve()
DEBUG = TARGET / "debug"
# The build under test. It must be the one that tools/build made last, which the Python and Node packages hold.
BUILT = TARGET / os.environ.get("TEST_PROFILE", "debug")
CLI = BUILT / "agentcore"
PROGRAMS = TARGET / "programs"
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
COMPILERS = {".c": ["cc", "-std=gnu11", *WARNINGS], ".cpp": ["c++", "-std=c++17", *WARNINGS]}
# For runs too short to repay an optimising compiler.
QUICK_JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]


def is_fresh(product, sources):
    return product.exists() and all(
        source.exists() and source.stat().st_mtime <= product.stat().st_mtime for source in sources
    )


def make(product, sources, *commands):
    """Runs the commands unless the product is newer than its sources. Of many callers at once, one does the work."""
    if is_fresh(product, sources):
        return product
    PROGRAMS.mkdir(parents=True, exist_ok=True)
    # The log is the lock too. If a time limit ends us, the script keeps both, and finishes for the next caller.
    with open(PROGRAMS / f"{product.name}.log", "a+") as log:
        fcntl.flock(log, fcntl.LOCK_EX)
        if is_fresh(product, sources):
            return product
        log.truncate(0)
        # The caller may have a test's HOME, and the toolchains are in the real one.
        environment = os.environ | {"HOME": pwd.getpwuid(os.getuid()).pw_dir}
        script = " && ".join(shlex.join(map(str, command)) for command in commands)
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        if subprocess.call(script, shell=True, cwd=ROOT, env=environment, **streams):
            sys.exit(f"{product.name} could not be built:\n{Path(log.name).read_text()}")
    return product


def sources_of(product):
    """Returns the files that Cargo last built the product from. They are listed beside it, as a rule for make."""
    listing = product.with_suffix(".d")
    words = re.findall(r"(?:\\ |\S)+", listing.read_text()) if listing.exists() else []
    return [ROOT / word.replace("\\ ", " ") for word in words[1:]] or [listing]


def library(binding):
    """Returns a binding's library from the build under test, or from any build that is up to date.

    If none is up to date, this function makes a debug build, so a host in tests/hosts works without tools/build.
    """
    name = f"libagentcore_{binding}.{'dylib' if sys.platform == 'darwin' else 'so'}"
    for folder in (BUILT, TARGET / "release"):
        if is_fresh(folder / name, sources_of(folder / name)):
            return folder / name
    return make(DEBUG / name, sources_of(DEBUG / name), ["cargo", "build", "--locked", "--workspace", "--lib"])


def compile_c(source):
    """Builds a C or C++ program against the headers and the shared library."""
    folder = library("c").parent
    program = PROGRAMS / f"{folder.name}-{source.name.replace('.', '-')}"
    flags = ["-g", "-pthread", "-Iinclude", f"-L{folder}", f"-Wl,-rpath,{folder}", "-lagentcore_c"]
    return make(
        program,
        [source, *source.parent.glob("*.h"), *ROOT.glob("include/*")],
        [*COMPILERS[source.suffix], source, *flags, "-o", f"{program}.new"],
        ["mv", f"{program}.new", program],
    )


def compile_kotlin(source):
    """Builds a Kotlin program against the bindings, and gives the command that runs it."""
    native = library("uniffi")
    folder = PROGRAMS / f"{native.parent.name}-kotlin"
    sources = [native, ROOT / "tools/uniffi", *ROOT.glob("bindings-uniffi/kotlin/*")]
    stamp = make(
        folder / "kotlin-built", sources, ["tools/uniffi", "kotlin", folder, native], ["touch", folder / "kotlin-built"]
    )

    program, jars = PROGRAMS / f"{folder.name}-{source.stem}.jar", ":".join(sorted(map(str, folder.glob("*.jar"))))
    compiler = Path(os.environ.get("KOTLIN_HOME", ROOT / "target/tools/kotlin/libexec/kotlin")) / "bin/kotlinc"
    fresh = program.with_suffix(".new.jar")
    make(
        program,
        [source, stamp],
        [compiler, *(f"-J{flag}" for flag in QUICK_JVM), "-Werror", "-classpath", jars, source, "-d", fresh],
        ["mv", fresh, program],
    )
    return [
        "java",
        *QUICK_JVM,
        f"-Djna.library.path={folder}",
        "-classpath",
        f"{program}:{jars}",
        f"{source.stem.capitalize()}Kt",
    ]
