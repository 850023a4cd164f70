"""`agentcore check`: for each lint, files that trip it and files that are as close as can be and do not."""

import json
import re

import pytest
from built import ROOT

SETTINGS = "project/.claude/settings.json"
MANIFEST = "project/.claude-plugin/plugin.json"
SCRIPT = "$CLAUDE_PROJECT_DIR/guard.sh"
GUARD = {"project/guard.sh": "#!/bin/sh"}
TOKEN = "ghp_" + "a1" * 18
CODES = json.loads((ROOT / "schema/agentcore.schema.json").read_text())["definitions"]["Code"]["enum"]


def settings(**keys):
    return {SETTINGS: keys}


def rules(**lists):
    return settings(permissions=lists)


def hook(event="PreToolUse", group=None, **keys):
    return settings(hooks={event: [{**(group or {}), "hooks": [{"type": "command", "command": "true", **keys}]}]})


def matcher(text, event="PreToolUse", **keys):
    return hook(event, {"matcher": text}, **keys)


def script(text, command="./guard.sh"):
    return hook(command=command) | {"project/guard.sh": text}


def skill(more="", body="Go", name="go", description="Goes"):
    return {"project/.claude/skills/go/SKILL.md": f"---\nname: {name}\ndescription: {description}\n{more}\n---\n{body}"}


def agent(header):
    return {"project/.claude/agents/a.md": f"---\nname: a\n{header}\n---\nGo"}


def server(**keys):
    return {"project/.mcp.json": {"mcpServers": {"s": {"command": "sh", **keys}}}}


def plugin(**keys):
    return {MANIFEST: {"name": "p", **keys}}


def remote(url="https://docs.invalid/mcp", **keys):
    return server(type="http", url=url, **keys)


# What is reported, words of its message, the faulty files, and sound ones.
LINTS = [
    ("error invalid-file", "cannot be read", {SETTINGS: "{"}, settings()),
    ("error invalid-file", "cannot be", {"managed/managed-settings.json": "{"}, {"managed/managed-settings.json": {}}),
    ("warning unread-file", 'under "hooks"', {"project/.claude/hooks.json": {}}, {"project/.claude/own.json": {}}),
    (
        "warning unread-file",
        "go/SKILL.md",
        {"project/.claude/skills/go.md": ""},
        {"project/.claude/skills/README.md": ""},
    ),
    (
        "warning unread-file",
        "hooks/hooks.json",
        plugin() | {"project/.claude-plugin/hooks.json": {"hooks": {}}},
        plugin(hooks="./.claude-plugin/hooks.json") | {"project/.claude-plugin/hooks.json": {"hooks": {}}},
    ),
    ("warning loose-json", "comments", {SETTINGS: "{} // x"}, {SETTINGS: '{"a": "// x"}'}),
    ("warning duplicate-key", "twice", {SETTINGS: '{"a": 1, "a": 2}'}, {SETTINGS: '{"a": {"a": 2}}'}),
    ("error invalid-value", "a number", hook(timeout="5"), hook(timeout=5)),
    ("error unknown-key", "mean permissions?", settings(permission={}), settings(statusLine={}, model="x")),
    ("error unknown-key", "mean deny?", rules(denny=[]), rules(deny=[])),
    ("error unknown-key", 'under "permissions"', settings(deny=[]), rules(deny=[])),
    ("error unknown-key", 'under "hooks"', settings(PreToolUse=[]), settings(hooks={"PreToolUse": []})),
    ("warning unknown-key", "mean timeout?", hook(timout=5), hook(rewakeMessage="x", _comment="x")),
    ("warning unknown-key", "mean matcher?", hook(group={"matchers": "Bash"}), hook(group={"description": "x"})),
    ("warning unknown-key", "beside", hook(matcher="Bash"), matcher("Bash")),
    ("warning unknown-key", "mean user-invocable?", skill("user_invocable: true"), skill("user-invocable: true")),
    ("warning unknown-key", "mean allowed-tools?", skill("tools: Read"), skill("allowed-tools: Read")),
    (
        "warning unknown-key",
        "mean tools?",
        agent("description: x\nallowed-tools: Read"),
        agent("description: x\ntools: Read"),
    ),
    ("warning unknown-key", "mean args?", server(arg=[]), server(args=[], note="x")),
    ("warning unknown-key", "mean mcpServers?", plugin(mcpServer={}), plugin(keywords=[])),
    (
        "warning ignored-setting",
        "only in managed",
        settings(allowManagedHooksOnly=True),
        {"managed/managed-settings.json": {"allowManagedHooksOnly": True}},
    ),
    (
        "warning switched-off",
        "disableAllHooks",
        settings(**hook()[SETTINGS], disableAllHooks=True),
        settings(disableAllHooks=True),
    ),
    (
        "warning switched-off",
        "allowManagedPermissionRulesOnly",
        rules(deny=["Bash", "Edit"]) | {"managed/managed-settings.json": {"allowManagedPermissionRulesOnly": True}},
        rules(deny=["Bash", "Edit"]) | {"managed/managed-settings.json": {"allowManagedPermissionRulesOnly": False}},
    ),
    ("warning unsupported", "no sandbox", settings(sandbox={"enabled": True}), settings(sandbox={"enabled": False})),
    ("error unknown-event", "mean PreToolUse?", hook("preToolUse"), hook("PreToolUse")),
    ("error invalid-hook", "a group needs", settings(hooks={"Stop": [{"command": "true"}]}), hook("Stop")),
    ("error invalid-hook", "keys are events", skill("hooks:\n  - event: Stop"), skill("hooks:\n  Stop: []")),
    ("error invalid-hook", "mean command?", hook(type="comand"), hook()),
    ("error invalid-matcher", "not a regex", matcher("*.py"), matcher("*")),
    ("error dead-matcher", "mean Bash?", matcher("bash"), matcher("bash|Bash")),
    ("error dead-matcher", "mean Write?", matcher("Edit|Wirte"), matcher("Edit|Write|Task|own_tool")),
    ("error dead-matcher", 'in "if"', matcher("Bash(rm .*)"), matcher("(Bash|Edit)")),
    ("error dead-matcher", "mcp__github__.*", matcher("mcp__github"), matcher("mcp__github__search")),
    (
        "error dead-matcher",
        "leaves out",
        matcher("Edit", **{"if": "Bash(rm *)"}),
        matcher("Bash", **{"if": "Bash(rm *)"}),
    ),
    ("error dead-matcher", 'in "if"', matcher("git push.*"), matcher(".*delete.*")),
    ("error dead-matcher", "mean Bash?", matcher("^bash$"), matcher("^Bash$")),
    ("error dead-matcher", "mean Write?", matcher("^(Edit|Wirte)$"), matcher("^(Edit|Write|Notebook.*|Own)$")),
    ("warning dead-matcher", "none of", matcher(".*/src/.*"), matcher(".*src.*")),
    ("warning dead-matcher", "two underscores", matcher("mcp_github_.*"), matcher("mcp_.*|mcp__mcp_a__.*")),
    ("warning dead-matcher", "startup", matcher("start", "SessionStart"), matcher("startup|clear", "SessionStart")),
    ("warning broad-matcher", "every time", matcher("Bash", "Stop"), matcher("*", "Stop")),
    ("warning broad-matcher", "other servers", matcher("mcp__git__*"), matcher("mcp__git__.*")),
    (
        "error missing-script",
        "guard.sh",
        hook(command=SCRIPT),
        hook(command=SCRIPT) | {"project/guard.sh": "#!/bin/sh"},
    ),
    (
        "error missing-script",
        "guard.sh",
        hook(command=f'sh "{SCRIPT}"'),
        hook(command=f'sh "{SCRIPT}"') | {"project/guard.sh": ""},
    ),
    ("error missing-script", "only for a plugin", hook(command="${CLAUDE_PLUGIN_ROOT}/x"), hook(command="$OWN/x")),
    ("warning missing-script", "guard.sh", hook(command=f"{SCRIPT} || true"), hook(command="sh -c 'ls ./none'")),
    (
        "error not-executable",
        "chmod +x",
        hook(command=SCRIPT) | {"project/guard.sh": "true"},
        hook(command=SCRIPT) | {"project/guard.sh": "#!/bin/sh"},
    ),
    (
        "error missing-script",
        "a folder",
        hook(command="./.claude"),
        hook(command="python3 ./.claude") | {"project/.claude/__main__.py": ""},
    ),
    ("error missing-script", "plain text", hook(command=f"'{SCRIPT}'") | GUARD, hook(command=f'"{SCRIPT}"') | GUARD),
    (
        "error missing-script",
        "plain text",
        hook(command=SCRIPT, args=[]) | GUARD,
        hook(command="${CLAUDE_PROJECT_DIR}/guard.sh", args=[]) | GUARD,
    ),
    ("warning missing-script", "/opt/none", hook(command="/opt/none/guard"), hook(command="/bin/sh -c true")),
    ("warning missing-script", "node_modules", hook(command="node_modules/.bin/x"), hook(command="$(npm bin)/x")),
    (
        "warning missing-script",
        "mean CLAUDE_PROJECT_DIR?",
        hook(command="$CLAUDE_PROJECTDIR/guard.sh"),
        hook(command="${CLAUDE_OWN:-.}/guard.sh"),
    ),
    ("error not-executable", "CRLF", script("#!/bin/sh\r\n"), script("#!/bin/sh\n")),
    (
        "error not-executable",
        "CRLF",
        script("exit 2\r\n", "sh guard.sh"),
        script("#!/usr/bin/python3\r\n", "python3 guard.sh"),
    ),
    ("warning missing-program", "no-such", script("#!/usr/bin/env no-such"), script("#!/usr/bin/env -S sh -e")),
    ("warning missing-program", "/no/such", script("#!/no/such"), script("#! /bin/sh -e")),
    ("warning missing-program", "sh x", hook(command="sh x", args=[]), hook(command="sh", args=["-c", "x/y"])),
    ("warning invalid-value", "does not parse", hook(command='echo "x'), hook(command='echo "x"')),
    ("warning missing-program", "no-such", hook(command="no-such-program x"), hook(command="cd . && A=1 cat")),
    ("warning missing-program", "no-such", server(command="no-such-program"), server()),
    ("warning timeout-unit", "83 minutes", hook(timeout=5000), hook(timeout=600)),
    ("warning timeout-unit", "milliseconds", server(timeout=30), server(timeout=30000)),
    ("error invalid-rule", "Edit:*", rules(allow=["Edit:*"]), rules(allow=["Edit(/src/**)"])),
    ("error invalid-rule", "mean Bash?", rules(deny=["bash(rm *)"]), rules(deny=["Bash(rm *)"])),
    ("warning dead-rule", "mean WebFetch?", rules(deny=["Webfetch"]), rules(deny=["WebFetch", "own_tool"])),
    ("warning dead-rule", "mean WebSearch?", rules(allow=["Websearch"]), rules(allow=["WebSearch"])),
    ("warning dead-rule", "Edit(src/**)", rules(allow=["Write(src/**)"]), rules(allow=["Edit(src/**)"])),
    (
        "warning dead-rule",
        "Read(//etc/**)",
        rules(deny=["Read(/etc/**)"]),
        rules(deny=["Read(//etc/**)", "Read(/src/x)"]),
    ),
    ("warning dead-rule", "only at the end", rules(deny=["Bash(git:* -f)"]), rules(deny=["Bash(npm run test:*)"])),
    ("warning dead-rule", "no regex", rules(deny=["Bash(^rm.*)"]), rules(deny=["Bash(grep ^a *)"])),
    ("warning dead-rule", "do not expand", rules(deny=["Read($HOME/.ssh/**)"]), rules(deny=["Read(~/.ssh/**)"])),
    ("warning dead-rule", "one path", rules(deny=["Read(*.env, *.key)"]), rules(deny=["Read(a? b.txt)"])),
    ("warning dead-rule", "no escape", rules(deny=[r"Bash(rm C\:/*:*)"]), rules(deny=["Bash(rm C:/*:*)"])),
    ("warning dead-rule", "each part", rules(allow=["Bash(make && cat *)"]), rules(allow=["Bash(make && make test)"])),
    (
        "warning shadowed-rule",
        "deny rule Bash(git *)",
        rules(allow=["Bash(git add *)"], deny=["Bash(git *)"]),
        rules(allow=["Bash(git *)"], deny=["Bash(git add *)"]),
    ),
    (
        "warning shadowed-rule",
        "deny rule Bash(git *)",
        rules(ask=["Bash(git push *)"], deny=["Bash(git *)"]),
        rules(ask=["Bash(git *)"], deny=["Bash(git push *)"]),
    ),
    (
        "warning shadowed-rule",
        "deny rule",
        rules(allow=["Read(a)"], deny=["Read(a)"]),
        rules(allow=["Read(a)"], deny=["Read(b)"]),
    ),
    (
        "warning shadowed-rule",
        "already",
        rules(deny=["Bash(rm *)"] * 2),
        rules(deny=["Bash(rm *)"]) | {"managed/managed-settings.json": {"permissions": {"deny": ["Bash(rm *)"]}}},
    ),
    ("warning broad-rule", "every command", rules(allow=["Bash(*)"]), rules(ask=["Bash(*)"])),
    ("warning broad-rule", "any code", rules(allow=["Bash(python3:*)"]), rules(allow=["Bash(python3 -m pytest *)"])),
    ("warning broad-rule", "any removal", rules(allow=["Bash(rm *)"]), rules(allow=["Bash(rm -r build)"])),
    ("warning broad-rule", "any host", rules(allow=["Bash(curl *)"]), rules(allow=["Bash(curl --version)"])),
    ("warning broad-rule", "outside", rules(allow=["Edit"]), rules(allow=["Edit(/**)"])),
    ("warning broad-rule", "subcommand", rules(allow=["Bash(git * main)"]), rules(allow=["Bash(git log * main)"])),
    ("warning broad-rule", "every command", skill("allowed-tools: Bash"), skill("allowed-tools: Bash(git log *)")),
    ("error invalid-header", "is ignored", skill("prose\nmore prose"), skill("# prose")),
    ("warning loose-yaml", "not valid YAML", skill(description="Use when: x"), skill(description='"Use when: x"')),
    ("warning skill-format", "needs a description", skill(description=""), {"project/.claude/commands/go.md": "Go"}),
    ("warning skill-format", "its folder", skill(name="run"), skill()),
    ("warning skill-format", "a-z", skill(name="Go"), skill()),
    ("warning skill-format", "1025", skill(description="é" * 1025), skill(description="é" * 1024)),
    ("warning skill-format", "under metadata", skill("version: 1"), skill("metadata:\n  version: '1'")),
    ("warning skill-format", "to text", skill("metadata: [a]"), skill("metadata: {a: b}")),
    ("warning skill-format", "501 lines", skill(body="x\n" * 501), skill(body="x\n" * 500)),
    ("warning skill-argument", "second", skill(body="Fix $1"), skill(body="Fix $0 and $1")),
    ("warning skill-argument", "second", skill(body="awk '{print $1}'"), skill(body=r"awk '{print \$1}' $1M")),
    ("warning skill-argument", "replaces $2", skill(body="It costs $2.50"), skill(body=r"It costs \$2.50")),
    ("error invalid-agent", "description", agent(""), agent("description: x")),
    ("warning invalid-agent", "name", {"project/.claude/agents/README.md": "Agents"}, agent("description: x")),
    (
        "warning shadowed-name",
        "same name",
        skill() | {"project/.claude/commands/go.md": "Go"},
        skill() | {"project/.claude/commands/run.md": "Go"},
    ),
    ("error invalid-plugin", "./", plugin(skills="own"), plugin(skills="./own") | {"project/own/x": ""}),
    ("warning missing-plugin", "p@m", settings(enabledPlugins={"p@m": True}), settings(enabledPlugins={"p@m": False})),
    (
        "error missing-plugin",
        "no such folder",
        {"project/.claude-plugin/marketplace.json": {"plugins": [{"name": "p", "source": "./p"}]}},
        {"project/.claude-plugin/marketplace.json": {"plugins": [{"name": "p", "source": "./"}]}} | plugin(),
    ),
    (
        "warning unset-option",
        "required",
        plugin(userConfig={"a": {"type": "string", "required": True}}),
        plugin(userConfig={"a": {"type": "string", "required": True, "default": "x"}}),
    ),
    (
        "error committed-secret",
        "command",
        skill(f"hooks: {json.dumps(hook(command=f'echo {TOKEN}')[SETTINGS]['hooks'])}"),
        skill(f"hooks: {json.dumps(hook(command='echo $TOKEN')[SETTINGS]['hooks'])}"),
    ),
    ("error invalid-server", "url", server(type="http"), remote()),
    ("warning unset-variable", "NOT_SET", server(args=["${NOT_SET}"]), server(args=["${NOT_SET:-x}", "${PATH}"])),
    ("error committed-secret", "env.A", server(env={"A": TOKEN}), server(env={"API_KEY": "your-key-here-123"})),
    (
        "error committed-secret",
        "env.A",
        server(env={"A": TOKEN}),
        server(env={"A": TOKEN}) | {"project/.gitignore": ".mcp.json"},
    ),
    (
        "error committed-secret",
        "args[1]",
        server(args=["--api-key", "f00dfeed42"]),
        server(args=["--key", "./key1.pem"]),
    ),
    (
        "error committed-secret",
        "Authorization",
        remote(headers={"Authorization": "Bearer f00dfeed42"}),
        remote(headers={"Authorization": "Bearer ${PATH}", "X-Version": "2025-01-01"}),
    ),
    (
        "error committed-secret",
        "url",
        remote("https://a.invalid/?api_key=f00dfeed42"),
        remote("https://a.invalid:8443/?v=12345678"),
    ),
    (
        "error committed-secret",
        "env.DB_PASSWORD",
        settings(env={"DB_PASSWORD": "f00d&feed42"}),
        {"project/.claude/settings.local.json": {"env": {"DB_PASSWORD": "f00d&feed42"}}},
    ),
]


@pytest.fixture
def check(cli, project):
    def check(files, *words):
        for name, content in files.items():
            project.write(name, content)
        done = cli("check", "--json", *words)
        return done.returncode, json.loads(done.stdout).get("diagnostics")

    return check


@pytest.mark.parametrize(("kind", "words", "faulty"), [lint[:3] for lint in LINTS], ids=[lint[0] for lint in LINTS])
def test_a_fault_is_reported_once(check, kind, words, faulty):
    status, found = check(faulty)
    assert [f"{fault['severity']} {fault['code']}" for fault in found] == [kind]
    assert words in found[0]["message"]
    assert status == kind.startswith("error")


@pytest.mark.parametrize("sound", [lint[3] for lint in LINTS], ids=[lint[0] for lint in LINTS])
def test_a_sound_file_is_not(check, sound):
    assert check(sound, "--strict") == (0, [])


def test_every_code_is_tested_and_in_the_manual(cli):
    # These two need a host's own tools, or a running session.
    assert {lint[0].split()[1] for lint in LINTS} == set(CODES) - {"unreachable-guard", "runtime"}
    rows = re.findall(r"(?m)^\| `(.*?)` \| (.*?) \|$", (ROOT / "docs/codes.md").read_text())
    assert rows == [(code, json.loads(cli("--json", "check", "--explain", code).stdout)["meaning"]) for code in CODES]


def test_warnings_fail_on_request_and_a_code_can_be_allowed(check):
    assert check(hook(timeout=5000), "--strict")[0] == 1
    assert check({}, "--strict", "--allow", "timeout-unit") == (0, [])


@pytest.mark.parametrize(
    "files",
    [
        remote("${NOT_SET}/mcp"),
        plugin(dependencies=["another"]),
        plugin(userConfig={"a": {"type": "string", "required": True}}, **hook(args=["${user_config.a}"])[SETTINGS]),
    ],
)
def test_what_only_this_machine_lacks_is_a_warning(check, files):
    status, found = check(files)
    assert (status, {fault["severity"] for fault in found}) == (0, {"warning"})


@pytest.mark.parametrize(
    "line",
    [
        "A=1 ./guard.sh",
        "exec ./guard.sh",
        "timeout 5 ./guard.sh",
        "./guard.sh; exit 2",
        "cat | ./guard.sh",
        'set -e; cd "$CLAUDE_PROJECT_DIR" && ./guard.sh',
        "cd .claude && ../guard.sh",
        '"${CLAUDE_PROJECT_DIR:-.}"/guard.sh',
        "bash -eu guard.sh",
        ". ./guard.sh",
        "/bin/sh guard.sh",
        "/usr/bin/env python3.13 -u guard.sh",
        "npx -y tsx ./guard.sh",
        "uv run --script ./guard.sh",
    ],
)
def test_a_script_is_found_behind_what_starts_it(check, line):
    status, found = check(hook(command=line), "--allow", "missing-program")
    assert (status, [fault["code"] for fault in found]) == (1, ["missing-script"])
    assert check(GUARD, "--allow", "missing-program") == (0, [])


@pytest.mark.parametrize(
    "line",
    [
        "[ -x ./none.sh ] && ./none.sh",
        "[[ -x ./none.sh ]] && ./none.sh",
        "if test -f none.sh; then sh none.sh; fi",
        "command -v no-such && no-such",
        'cd "$OWN" && ./none.sh',
        "npx @scope/package",
        "node ./entry",
        "python3 -m none.py",
    ],
)
def test_a_script_that_may_be_there_or_is_tested_for_is_no_fault(check, line):
    assert check(hook(command=line) | {"project/entry.js": ""}, "--allow", "missing-program") == (0, [])


def test_a_folder_with_a_space_needs_quotes(check):
    def status(command):
        files = {"a b/.claude/settings.json": hook(command=command)[SETTINGS], "a b/guard.sh": "#!/bin/sh"}
        return check(files, "../a b")[0]

    assert (status(SCRIPT), status(f'"{SCRIPT}"')) == (1, 0)


def test_a_bom_before_the_interpreter_is_reported(check, project):
    check(script("\ufeff#!/bin/sh"))
    (project.root / "project/guard.sh").chmod(0o755)
    _, (fault,) = check({})
    assert "BOM" in fault["message"]
    assert fault["excerpt"]["marked"] == '"./guard.sh"'


def test_managed_settings_that_stop_the_check_of_a_path_are_reported(check):
    status, (fault,) = check(settings() | {"managed/managed-settings.json": "{"}, ".")
    assert (status, fault["code"]) == (1, "invalid-file")


def test_it_runs_nothing(check, project):
    files = hook("SessionStart", command="touch ran") | server(args=["-c", "touch ran"]) | skill(body="!`touch ran`")
    assert check(files, "--trust", "trusted") == (0, [])
    assert not (project.root / "project/ran").exists()


@pytest.mark.parametrize(
    ("path", "file", "content"),
    [
        ("../x", "x/SKILL.md", "---\nname: y\ndescription: y\n---"),
        ("../x/SKILL.md", "x/SKILL.md", "---\nname: y\ndescription: y\n---"),
        ("../x", "x/a b/SKILL.md", "no header"),
        ("../x", "x/hooks/hooks.json", {"hooks": {"Stp": []}}),
        ("../x", "x/commands/go.md", "$1"),
        ("../x", "x/plugins/p/.claude-plugin/plugin.json", {}),
        ("../x", "x/.claude/settings.json", {"hook": {}}),
        ("../x/.mcp.json", "x/.mcp.json", {"mcpServers": {"s": {}}}),
        ("../x/settings.json", "x/settings.json", {"hook": {}}),
        ("../x/managed-settings.json", "x/managed-settings.json", {"allowManagedHookOnly": True}),
    ],
)
def test_a_path_is_checked_as_what_it_is_and_alone(check, project, path, file, content):
    _, found = check({file: content, SETTINGS: "{", "home/.claude/settings.json": "{"}, path)
    assert [fault["file"] for fault in found] == [str(project.root / file)]


def test_a_path_that_nothing_reads_does_not_pass(check):
    assert check(settings() | {"project/notes.json": {}}, "notes.json")[0] == 2


def test_the_excerpt_marks_the_place_whatever_comes_before(check):
    _, (fault,) = check({SETTINGS: '\ufeff{\r\n\t"日本語": 1, "hooks": {"Stoop": []}\r\n}'})
    assert (fault["line"], fault["help"]) == (2, "did you mean Stop?")
    assert fault["excerpt"] == {"before": '\t"日本語": 1, "hooks": {', "marked": '"Stoop"', "after": ": []}"}


def test_no_line_is_shown_of_a_file_behind_a_link(check, project):
    project.write("home/diary", "private words")
    (project.root / "project/.mcp.json").symlink_to(project.root / "home/diary")
    status, found = check({})
    assert status == 1
    assert "private" not in json.dumps(found)
