"""The manual's snippets."""

import ast
import asyncio
import inspect
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGES = [str(path.relative_to(ROOT)) for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])]


def snippets(page, language):
    """Each with its output. A whole program has one, and a fragment has none."""
    found = re.findall(rf"(?s)```{language}\n(.*?)```\n(?:\n```text\n(.*?)```)?", (ROOT / page).read_text())
    if page == "README.md":
        return [(code, re.search(r"(?:#|//) (.*\n)", code)[1]) for code, _ in found]
    return found


def programs(language):
    found = [snippet for page in PAGES for snippet in snippets(page, language) if snippet[1]]
    assert found
    return found


def isolate(code, start_directory, options):
    """Gives a program the test's folders."""
    assert start_directory in code
    return code.replace(start_directory, options)


def run_python(code, names):
    """Runs a fragment among these names, and gives them as it leaves them."""
    waiting = eval(compile(code, "snippet", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    if inspect.iscoroutine(waiting):
        asyncio.run(waiting)
    return names
