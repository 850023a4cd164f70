"""The manual's links, and its Python, JavaScript and JSON. The other languages' tests run their own snippets."""

import functools
import json
import re
import subprocess
import sys
import threading
from types import SimpleNamespace
from urllib.request import ProxyHandler, build_opener

import anthropic.types
import pytest
from manual import PAGES, ROOT, isolate, programs, run_python, snippets
from test_examples import output_of
from test_mcp import FEATURES, serving

import agentcore


@pytest.mark.parametrize(("code", "output"), programs("python"), ids=lambda _: "")
def test_a_python_program(project, code, output):
    code = isolate(
        code, 'Workspace("."', "Workspace({cwd!r}, home={home!r}, managed_dir={managed_dir!r}".format(**project.options)
    )
    assert output_of(sys.executable, "-c", code) == output


@pytest.mark.parametrize(("code", "output"), programs("js"), ids=lambda _: "")
def test_a_node_program(project, code, output):
    code = isolate(
        code, 'cwd: "."', "cwd: {cwd!r}, home: {home!r}, managedDir: {managed_dir!r}".format(**project.options)
    )
    assert output_of("node", "--input-type=module", "-e", code) == output


@pytest.fixture
def run(project, monkeypatch):
    """Runs the fragment at an index on a page."""
    monkeypatch.chdir(project.options["cwd"])
    folders = {name: project.options[name] for name in ("home", "managed_dir")}
    isolated = SimpleNamespace(Workspace=functools.partial(agentcore.Workspace, **folders))
    return lambda page, index=0, /, **names: run_python(
        snippets(f"docs/{page}.md", "python")[index][0], {"agentcore": isolated, **names}
    )


def document(page):
    ((text, _),) = snippets(f"docs/{page}.md", "json")
    return json.loads(text)


def test_every_fragment_has_a_test():
    counts = {
        f"{page.removeprefix('docs/').removesuffix('.md')} {language} {count}"
        for page in PAGES
        for language in ("python", "js", "json", "c", "cpp", "kotlin", "rust")
        if (count := sum(not output for _, output in snippets(page, language)))
    }
    assert counts == {
        *(
            f"{page} python 1"
            for page in ("agents", "decisions", "hook-types", "mcp-auth", "mcp-calls", "tools", "trust")
        ),
        *(f"{page} json 1" for page in ("hooks", "mcp", "mcp-auth", "shell")),
        "mcp-hosted python 2",
        # These are in tests/adapters.
        "adapters python 4",
        "adapters js 2",
    }


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", (ROOT / page).read_text())
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], path


def test_parts(project, run):
    project.write("home/.claude/settings.json", {"permissions": {"allow": ["Edit(*.py)"], "deny": ["Edit(.env)"]}})
    with agentcore.Workspace(**project.options) as workspace:
        decide = lambda *paths: run("tools", 1, session=workspace.session(), patch="", files=dict.fromkeys(paths, ""))  # noqa: E731
        assert [decide("a.py", last)["decision"].behavior for last in ("b.py", ".env")] == ["allow", "deny"]


def test_pausing(project, run):
    with agentcore.Workspace(**project.options) as workspace:
        workspace.on(
            "PreToolUse",
            lambda event: agentcore.ask("?") | {"updatedInput": {"command": event["tool_input"]["command"] + " -n"}},
        )
        call = {"tool": "Bash", "input": {"command": "make"}, "id": "1", "run": lambda input: input["command"]}
        assert (
            run("decisions", 1, workspace=workspace, session=workspace.session(), **call)["result"].content[0]["text"]
            == "make -n"
        )


def test_a_subagent(project, run):
    project.write("project/.claude/agents/r.md", "---\nname: reviewer\ndescription: Reviews\n---\nBe strict.")
    with agentcore.Workspace(**project.options) as workspace:
        workspace.on(
            "SubagentStart",
            lambda _: {"hookSpecificOutput": {"hookEventName": "SubagentStart", "additionalContext": "Hi"}},
        )
        names = run("agents", workspace=workspace, session=workspace.session())
    assert (names["definition"].prompt, names["context"]) == ("Be strict.", ["Hi"])


def test_consent_and_a_hook(project, run):
    project.write("project/.claude/settings.json", document("hooks"))
    project.write("project/check.sh", "#!/bin/sh\nexit 2")
    stored = {}
    for agrees, trust in [(False, "untrusted"), (True, "trusted"), (False, "trusted")]:
        names = run("trust", 1, path=project.options["cwd"], stored=stored, user_agrees=lambda _, said=agrees: said)
        assert names["workspace"].inventory().trust == trust
    with names["workspace"] as workspace:
        decisions = [workspace.session().authorize("Bash", {"command": line}) for line in ("git commit", "ls")]
    assert [decision.behavior for decision in decisions] == ["deny", "allow"]


def test_more_programs(project):
    with agentcore.Workspace(**project.options, programs=document("shell")) as workspace:
        assert workspace.session().authorize("Bash", {"command": "DEBUG=1 chronic bat -n a"}).behavior == "allow"


def test_a_model_service(project, run):
    def create(model, **_):
        content = [{"type": "text", "text": json.dumps({"ok": False, "reason": model})}]
        return anthropic.types.Message.construct(content=content)

    settings = {"hooks": {"Stop": [{"hooks": [{"type": "prompt", "prompt": "Done?"}]}]}}
    client = SimpleNamespace(messages=SimpleNamespace(create=create))
    with agentcore.Workspace(**project.options, settings=settings) as workspace:
        session = run("hook-types", workspace=workspace, client=client, SMALL="small")["session"]
        assert session.emit("Stop").reason == "small"


def test_server_entries_load(project, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "token")
    with agentcore.Workspace(
        **project.options, mcp_servers={**document("mcp")["mcpServers"], "api": document("mcp-auth")}
    ) as workspace:
        inventory = workspace.inventory()
    assert (sorted(server.name for server in inventory.servers), inventory.diagnostics) == (
        ["api", "files", "tracker"],
        [],
    )


def test_signing_in(project, run):
    browser = SimpleNamespace(open=lambda url: build_opener(ProxyHandler({})).open(url).close())
    command, pipes = (
        [sys.executable, ROOT / "tests/servers/remote.py", "--oauth"],
        dict.fromkeys(["stdin", "stdout"], subprocess.PIPE),
    )
    with (
        subprocess.Popen(command, text=True, **pipes) as server,
        serving(project, {"type": "http", "url": server.stdout.readline().strip() + "/mcp"}) as workspace,
    ):
        assert run("mcp-auth", workspace=workspace, webbrowser=browser)["session"].servers()[0].state == "connected"


def test_a_servers_question(project, run):
    with serving(project, FEATURES) as workspace:
        session = run("mcp-calls", workspace=workspace, input=str.upper)["session"]
        assert '"name": "WHO?"' in session.call_tool("mcp__s__ask", {}).content[0]["text"]


def test_functions_as_tools(run):
    with run("mcp-hosted")["workspace"] as workspace:
        assert (
            workspace.session().call_tool("mcp__calc__add", {"a": 1, "b": 2}, approved=True).content[0]["text"] == "3"
        )


def test_your_own_transport(project, run):
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "calc", "version": "1"},
        },
        "tools/list": {"tools": [{"name": "add", "inputSchema": {"type": "object"}}]},
    }

    async def handle(message):
        request = json.loads(message)
        return (
            [json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": results[request["method"]]})]
            if "id" in request
            else []
        )

    def list_tools():
        with workspace:
            listed.extend(tool.name for tool in workspace.session().tools())

    def attach(name):
        transport = workspace.attach(name)
        client.start()
        return transport

    workspace, listed = agentcore.Workspace(**project.options, mcp_servers={"calc": {"type": "sdk"}}), []
    client = threading.Thread(target=list_tools)
    run("mcp-hosted", 1, workspace=SimpleNamespace(attach=attach), my_server=SimpleNamespace(handle=handle))
    client.join()
    assert listed == ["mcp__calc__add"]
