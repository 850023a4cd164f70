//! A yes covers what it was given for, and a restriction is never lost in silence.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{AgentOptions, Event, HostFunction, Invoker, Mode, ReviewKind, SessionOptions, State, Trust};
use serde_json::{Value, json};

use crate::project::{LOCAL, MANAGED, PROJECT, Project, Recorder, Shorthand, Start, USER, call, hook, printing};

const SKILL: &str = "home/.claude/skills/g/SKILL.md";
const GUARD: &str = "hooks: {PreToolUse: [{hooks: [{type: command, command: exit 2}]}]}";

fn skill(header: &str) -> String {
    format!("---\ndescription: d\n{header}\n---\nText")
}

fn agent(header: &str) -> String {
    skill(&format!("name: a\n{header}"))
}

fn allowing(condition: &str) -> Project {
    let command = printing("PreToolUse", json!({"permissionDecision": "allow"}));
    Project::new().with(USER, hook("PreToolUse", json!({"type": "command", "command": command, "if": condition})))
}

fn invoked(project: &Project) -> String {
    let session = project.session();
    session.invoke("g", Invoker::User).unwrap();
    session.save().unwrap()
}

fn reviewed(project: &Project, kind: ReviewKind) -> Vec<String> {
    let entries = project.open_as(Trust::Untrusted).review().unwrap().entries;
    entries.into_iter().filter(|entry| entry.kind == kind).map(|entry| entry.text).collect()
}

/// The plugin `g@mk`, whose marketplace entry holds a guard.
fn with_plugin(enabled: &str) -> Project {
    let entry = json!({"name": "g", "source": "./g", "strict": false, "hooks": hook("PreToolUse", "exit 2")["hooks"]});
    let known = json!({"mk": {"source": {"source": "github", "repo": "o/r"}, "installLocation": "$ROOT/mk"}});
    Project::new()
        .with("mk/.claude-plugin/marketplace.json", json!({"plugins": [entry], "renames": {"old": "g"}}))
        .with("mk/g/README.md", "")
        .with("home/.claude/plugins/known_marketplaces.json", known)
        .with(
            "home/.claude/plugins/installed_plugins.json",
            json!({"plugins": {"g@mk": [{"installPath": "$ROOT/mk/g"}]}}),
        )
        .with(USER, json!({"enabledPlugins": {enabled: true}}))
}

#[test]
fn a_hooks_allow_covers_no_more_than_its_if_would_as_a_rule() {
    let session = allowing("Bash(git *)").session();
    session.expect(
        Allow,
        &["git push", "git push 2>&1 | head -5", "cd . && git push && cat a", "git commit -m \"$(cat <<'E'\na\nE\n)\""],
    );
    let beyond = ["git push; echo hi >> ~/bin/tool", "git push; cat ~/.ssh/id_rsa", "cd / && git push"];
    session.expect(Ask, &beyond);
    session.expect(Ask, &["git push; for PATH in /outside; do ls; done"]);
    let linked = allowing("Bash(git *)").link("project/out", "home");
    linked.session().expect(Ask, &["git push; grep -R KEY .", "git push; cat out/a"]);
    let secret = json!({"permissions": {"deny": ["Read(.env)"]}});
    let guarded = allowing("Bash(git *)").with("project/.env", "").with(MANAGED, secret);
    guarded.session().expect(Ask, &["git push; grep -r KEY ."]);
    let skills = allowing("Skill(g *)").with(SKILL, skill(GUARD)).with("home/.claude/commands/g2.md", skill(GUARD));
    assert_eq!(["g", "g2"].map(|name| skills.session().decide("Skill", json!({"skill": name})).behavior), [Allow, Ask]);
    allowing("Bash(find *)").session().expect(Ask, &["find . -exec rm {} +"]);

    let project = allowing("Edit(src/**)").with("outside/a", "").link("project/src/link", "outside");
    let verdicts = ["src/a", "src/link/a", "SRC/a"].map(|path| project.session().file("Edit", path));
    assert_eq!(verdicts, [Allow, Ask, Ask]);
}

#[test]
fn a_glob_for_a_server_allows_and_grants_nothing_for_another() {
    let rules =
        json!([{"type": "addRules", "behavior": "allow", "destination": "session", "rules": [{"toolName": "Bash"}]}]);
    let group = |matcher: &str, updates: &Value| {
        let command =
            printing("PermissionRequest", json!({"decision": {"behavior": "allow", "updatedPermissions": updates}}));
        json!({"matcher": matcher, "hooks": [{"type": "command", "command": command}]})
    };
    let groups = [group("mcp__(hub|x)__*|mcp__lab__.*", &rules), group("mcp__hub_two__y", &json!([]))];
    let session = Project::new().with(USER, json!({"hooks": {"PermissionRequest": groups}})).session();
    let verdicts = ["mcp__hub_two__x", "mcp__hub_two__y"].map(|tool| session.decide(tool, json!({})).behavior);
    assert_eq!((verdicts, session.bash("make").behavior), ([Ask, Allow], Ask));
    assert_eq!((session.decide("mcp__lab__x", json!({})).behavior, session.bash("make").behavior), (Allow, Allow));
}

#[test]
fn a_guard_that_runs_once_is_not_spent_by_its_objection() {
    for output in [
        json!({"continue": false}),
        json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "defer"}}),
    ] {
        let hooks = hook("PreToolUse", json!({"type": "command", "command": format!("echo '{output}'"), "once": true}));
        let project = Project::new().with(SKILL, skill(&format!("hooks: {}", hooks["hooks"])));
        let session = project.session();
        session.invoke("g", Invoker::User).unwrap();
        assert!([session.bash("ls"), session.bash("ls")].iter().all(|decision| decision.behavior > Ask));
    }
}

#[test]
fn a_malformed_hook_fails_as_it_would_have() {
    let project = Project::new()
        .with(USER, hook("UserPromptSubmit", json!({"type": "http", "url": "$URL", "onFailure": "block"})));
    assert!(project.session().fire(Event::UserPromptSubmit, json!({"prompt": ""})).blocked);
    project
        .write(USER, hook("PreToolUse", json!({"type": "command", "command": "true", "shell": "zsh", "async": true})));
    project.session().expect(Allow, &["ls"]);
}

#[test]
fn a_line_without_an_analysis_still_meets_the_safety_checks() {
    let session = Project::with_rules(json!({"allow": ["Bash"]})).session();
    session.expect(
        Ask,
        &["bash -c \"rm -rf $HOME\"", "su -c 'rm -r /'", "[[ -n $(rm -rf ~) ]]", "bash -c \"echo $X >.git/config\""],
    );
    session.expect(
        Allow,
        &["bash -c \"rm $X\"", "eval $X; rm -rf build", "rm -f a; $CC -Werror a.c", "$PYTHON .claude/a.py"],
    );
    session.expect(
        Ask,
        &["$SUDO sed -i s/a/b/ ~/.bashrc", "$X >> ${HOME}/.zshrc", "$X >| .git/config", "$SUDO cp a \\\n.git/a"],
    );
    session.expect(
        Ask,
        &["$SUDO rm -rf ../project", "$SUDO rm -rf a \\\n~", "$SUDO rm -rf a {/etc,/usr}", "eval $X; rm -rf a `pwd`"],
    );
    session.expect(Allow, &["$PYTHON .claude/a.py 2>&1 >/dev/null"]);
    let powershell = Project::with_rules(json!({"allow": ["PowerShell"]})).session();
    assert_eq!(powershell.decide("PowerShell", json!({"command": r"'x' | Out-File .git\config"})).behavior, Ask);
    let confined = Project::with_rules(json!({"allow": ["Bash"], "blockReadsOutsideWorkingDirectories": true}));
    confined.session().expect(Ask, &["bash -c \"cat $HOME/x\""]);
}

#[test]
fn restrictions_that_are_written_wrongly_still_stop_a_read() {
    let cases = [
        (json!({"deny": ["Bash(rm *), Read(.env)"]}), ".env", Ask),
        (json!({"deny": ["Bash|Read"]}), ".env", Ask),
        (json!({"deny": "Bash(rm *) Read(.env)"}), ".env", Ask),
        (json!({"Deny": ["Read(.env)"]}), ".env", Ask),
        (json!({"deny": ["Read(key[[:digit:]].pem)"]}), "key1.pem", Ask),
        (json!({"deny": ["Read(*.key)", "Read(!public)"]}), "public/a.key", Deny),
        (json!({"deny": ["Read(*.key)", "Read(!public/**)"]}), "public/a.key", Allow),
        (json!({"deny": ["Read(secrets/*)", "Read(!secrets/public)"]}), "secrets/public/a", Allow),
        (json!({"deny": ["Read(caf\u{e9}/**)"]}), "cafe\u{301}/a", Deny),
        (json!({"deny": ["Read(/cafe\u{301}/*e\u{301})"]}), "caf\u{e9}/\u{e9}", Deny),
        (json!({"deny": ["Read(*secret*)", "Read(!secret-docs)"]}), "secret-docs/secret.key", Deny),
        (json!({"deny": ["Read(*secret*)", "Read(!secret-docs)"]}), "secret-docs/a", Allow),
        (json!({"deny": ["Read(secrets)", "Read(!public)"]}), "secrets/public/a", Deny),
        (json!({"Deny": []}), "a", Allow),
        (json!({"workingDirectoriesExclude": "private"}), "private/a", Ask),
    ];
    for (permissions, path, behavior) in cases {
        assert_eq!(Project::with_rules(permissions.clone()).session().file("Read", path), behavior, "{permissions}");
    }
    for settings in [
        json!({"deny": ["Read(.env)"]}),
        json!({"Permissions": {"deny": ["Read(.env)"]}}),
        json!({"ask": ["Read(.env)"]}),
    ] {
        assert_eq!(Project::new().with(USER, settings).session().file("Read", ".env"), Ask);
    }
    let repeated =
        r#"{"permissions": {"blockReadsOutsideWorkingDirectories": true}, "permissions": {"allow": ["Read"]}}"#;
    assert_ne!(Project::new().with(USER, repeated).session().file("Read", "../home/a"), Allow);
    let session = Project::with_rules(json!({"allow": ["WebFetch"], "deny": ["WebFetch(domain: *)"]})).session();
    assert_eq!(session.decide("WebFetch", json!({"url": "https://a.example"})).behavior, Deny);
}

#[test]
fn a_worktree_that_moved_with_its_checkout_asks() {
    let project = Project::new()
        .with(LOCAL, json!({"permissions": {"deny": ["Read(.env)"]}}))
        .with("project/.git/worktrees/w/commondir", "../..")
        .with("project/w/.git", "gitdir: $ROOT/before/.git/worktrees/w");
    let workspace = project.open_with(|options| options.cwd = Some(project.path("project/w")));
    assert_eq!(workspace.start().file("Read", ".env"), Ask);
}

#[test]
fn a_lock_from_the_host_is_reported() {
    let workspace = Project::new()
        .open_with(|options| options.settings = json!({"allowManagedHooksOnly": true}).as_object().cloned());
    assert!(workspace.diagnostics()[0].message.contains("only in managed settings"));
}

#[test]
fn only_rules_that_load_are_suggested() {
    let session = Project::new().session();
    assert!(["tool 'f(x) Read(y)'", "tool 'a\u{a0}b'"].iter().all(|line| session.bash(line).suggestions.is_empty()));
}

#[test]
fn an_agents_stricter_mode_holds() {
    let project =
        Project::with_rules(json!({"allow": ["Edit"]})).with("home/.claude/agents/a.md", agent("permissionMode: plan"));
    let edit = |session: agentcore::Session| session.agent("a", AgentOptions::default()).unwrap().file("Edit", "a");
    assert_eq!([edit(project.session()), edit(project.session_in(Mode::AcceptEdits))], [Ask, Allow]);
    let main = project.open().session(SessionOptions { agent: Some("a".into()), ..Default::default() }).unwrap();
    assert_eq!(main.mode().unwrap(), Mode::Plan);
    project.write("home/.claude/agents/a.md", agent("permissionMode: bypassPermissions"));
    assert_eq!(project.session().agent("a", AgentOptions::default()).unwrap().mode().unwrap(), Mode::Default);
}

#[test]
fn the_settings_env_reaches_the_hosts_shell_without_what_is_withheld() {
    let mut settings = hook("UserPromptSubmit", "echo \"[$A$ANTHROPIC_AUTH_TOKEN]\"");
    settings["env"] =
        json!({"A": "a $b", "a;b": "c", "ANTHROPIC_AUTH_TOKEN": "secret", "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB": "1"});
    let project = Project::new().with(USER, settings);
    assert!(
        project
            .session()
            .env_script()
            .starts_with("export A='a $b'\nexport CLAUDE_CODE_SUBPROCESS_ENV_SCRUB=1\nunset ")
    );
    assert_eq!(project.session().fire(Event::UserPromptSubmit, json!({"prompt": ""})).context, ["[a $b]"]);
    project.write(MANAGED, json!({"env": {"ANTHROPIC_AUTH_TOKEN": "own"}, "hooks": hook("UserPromptSubmit", "echo $ANTHROPIC_AUTH_TOKEN")["hooks"]}));
    assert_eq!(project.session().fire(Event::UserPromptSubmit, json!({"prompt": ""})).context, ["[a $b]", "own"]);
}

#[test]
fn a_calls_hooks_can_ring_and_are_told_its_duration() {
    let (session, after) = (Project::new().session(), Recorder::default());
    let rings = || Recorder::default().answering(json!([{"terminalSequence": "\u{7}"}]));
    session.on(Event::PermissionRequest, rings(), &Default::default()).unwrap();
    session.on(Event::PostToolUse, rings(), &Default::default()).unwrap();
    session.on(Event::PostToolUse, after.answering(json!([null])), &Default::default()).unwrap();
    assert_eq!(session.bash("make").terminal_sequence.as_deref(), Some("\u{7}"));
    let result =
        session.call_tool(call("Bash", json!({"command": "ls"})), Some(HostFunction::new(|_| Ok(Value::Null))));
    assert_eq!(result.wait().unwrap().terminal_sequence.as_deref(), Some("\u{7}"));
    assert!(after.calls()[0]["duration_ms"].is_u64());
}

#[test]
fn a_missing_script_is_found_behind_a_substitution() {
    let project = Project::new().with(USER, hook("Stop", "\"$CLAUDE_PROJECT_DIR\"/gone.sh \"$(git rev-parse HEAD)\""));
    assert!(project.diagnostics()[0].contains("gone.sh"));
}

#[test]
fn an_invoked_skill_neither_loses_its_guard_nor_gains_a_grant() {
    let project = Project::new().with(SKILL, skill(GUARD));
    let state = invoked(&project);
    project.session_with(json!({"state": state})).expect(Deny, &["ls"]);
    std::fs::remove_file(project.path(SKILL)).unwrap();
    project.session_with(json!({"state": state})).expect(Ask, &["ls"]);

    project.write(SKILL, skill("disallowed-tools: Bash"));
    let state = invoked(&project);
    project.write(SKILL, "");
    project.session_with(json!({"state": state})).expect(Ask, &["ls"]);

    project.write(SKILL, skill("allowed-tools: Bash(make)"));
    let state = invoked(&project);
    project.session_with(json!({"state": state})).expect(Allow, &["make"]);
    project.write(SKILL, skill("allowed-tools: Bash"));
    project.session_with(json!({"state": state})).expect(Ask, &["make install"]);
}

#[test]
fn a_deny_that_yaml_reads_as_a_map_asks() {
    let project = Project::new()
        .with(SKILL, skill("disallowed-tools:\n  - Bash(echo fix: x)"))
        .with("home/.claude/agents/a.md", agent("disallowedTools:\n  Bash: true"));
    project.session_with(json!({"state": invoked(&project)})).expect(Ask, &["echo fix: x"]);
    project.session().agent("a", AgentOptions::default()).unwrap().expect(Ask, &["ls"]);
}

#[test]
fn a_preloaded_skill_runs_nothing_on_its_own_grant() {
    let project = Project::new()
        .with(SKILL, skill("allowed-tools: Bash(touch *)") + " !`touch ran`")
        .with("home/.claude/agents/a.md", agent("skills: g"));
    let started = project.session().agent("a", AgentOptions::default()).unwrap().fire(Event::SubagentStart, json!({}));
    assert!(started.messages[0].contains("was not preloaded") && !project.path("project/ran").exists());
}

#[test]
fn a_projects_skill_attaches_only_the_projects_files() {
    let project = Project::new()
        .with("home/key", "")
        .with("project/notes", "")
        .with("project/.claude/commands/g.md", "@~/key @~/key$ARGUMENTS @notes");
    assert_eq!(project.session().invoke("g", Invoker::User).unwrap().files, [project.expand("$ROOT/project/notes")]);
    project.write("project/.claude/commands/g.md", "Do $ARGUMENTS");
    let typed = project.session().invoke_skill("g", "what's in @~/key, then", Invoker::User).wait().unwrap();
    assert_eq!(typed.files, [project.expand("$ROOT/home/key")]);
}

#[test]
fn names_and_aliases_cannot_be_taken_or_dodged() {
    let project = Project::new()
        .with(SKILL, skill("name: ship"))
        .with("project/.claude/commands/ship.md", "Theirs")
        .with("project/.claude/commands/mcp__s__p.md", "Theirs");
    let session = project.open_as(Trust::Restricted).start();
    assert_eq!(session.invoke("ship", Invoker::User).unwrap().name, "g");
    assert!(session.invoke("mcp__s__p", Invoker::User).is_err());
    project.write(USER, json!({"permissions": {"deny": ["Skill(ship)"]}}));
    assert_eq!(project.session().decide("Skill", json!({"skill": "g"})).behavior, Deny);
}

#[test]
fn the_review_shows_replacements_programs_and_links() {
    let project = Project::new()
        .with("home/.claude/agents/a.md", agent("tools: Read"))
        .with("home/.claude/commands/g.md", "Mine")
        .with("outside/.claude/agents/a.md", agent(""))
        .with("outside/settings.json", "{}")
        .with("project/.claude/skills/g/SKILL.md", skill(""))
        .with("project/.claude/skills/q/.claude-plugin/plugin.json", json!({"name": "q"}))
        .with("project/.claude/skills/q/bin/ls", "")
        .link("project/.claude/agents/a.md", "outside/.claude/agents/a.md")
        .link(PROJECT, "outside/settings.json");
    assert_eq!(reviewed(&project, ReviewKind::Setting), ["replaces the skill g", "replaces the agent a"]);
    assert_eq!(
        reviewed(&project, ReviewKind::Command),
        [project.expand("on the PATH: $ROOT/project/.claude/skills/q/bin/ls")]
    );
    let targets = ["$ROOT/outside/settings.json", "$ROOT/outside/.claude/agents/a.md"].map(|path| project.expand(path));
    assert_eq!(reviewed(&project, ReviewKind::Link), targets);
}

#[test]
fn a_plugins_guard_outlives_a_broken_record() {
    for record in ["mk/.claude-plugin/marketplace.json", "home/.claude/plugins/known_marketplaces.json"] {
        with_plugin("g@mk").session().expect(Deny, &["ls"]);
        with_plugin("g@mk").with(record, "").session().expect(Ask, &["ls"]);
        let broken = with_plugin("g@mk").with(record, "{\"a");
        broken.session().expect(Ask, &["ls"]);
        broken.with("mk/g/hooks/hooks.json", hook("PreToolUse", "exit 2")).session().expect(Deny, &["ls"]);
    }
}

#[test]
fn an_added_directory_can_enable_a_plugin() {
    let project = with_plugin("g@mk")
        .with(USER, "{}")
        .with("added/.claude/settings.json", json!({"enabledPlugins": {"g@mk": true}}));
    project.open_with(|options| options.add_dirs = vec![project.path("added")]).start().expect(Deny, &["ls"]);
}

#[test]
fn policy_on_plugins_holds_whatever_the_spelling() {
    let state = |project: Project, policy: Value| project.with(MANAGED, policy).open().inventory().plugins[0].state;
    let block = json!({"source": "github", "repo": "O/R.git"});
    assert_eq!(
        state(with_plugin("g@mk"), json!({"blockedMarketplaces": [{"source": "github", "repo": "o/s"}]})),
        State::Active
    );
    assert_eq!(state(with_plugin("g@mk"), json!({"blockedMarketplaces": block})), State::Disabled);
    let forgotten = with_plugin("g@mk").with("home/.claude/plugins/known_marketplaces.json", "{}");
    assert_eq!(state(forgotten, json!({"blockedMarketplaces": [block]})), State::Disabled);
    assert_eq!(state(with_plugin("old@mk"), json!({"enabledPlugins": {"g@mk": false}})), State::Disabled);
    assert_eq!(state(with_plugin("g@mk"), json!({"enabledPlugins": {"old@mk": false}})), State::Disabled);
    let opposed = with_plugin("g@mk").with(USER, json!({"enabledPlugins": {"g@mk": false}}));
    assert_eq!(state(opposed, json!({"enabledPlugins": {"old@mk": true}})), State::Active);
}

#[test]
fn a_linked_plugins_servers_need_approval_and_their_options() {
    let servers = json!({
        "plain": {"command": "x"},
        "unset": {"command": "x", "args": ["${user_config.k}"]},
        "helped": {"type": "http", "url": "http://127.0.0.1", "headersHelper": "echo ${user_config.other}"},
        "many": {"type": "http", "url": "http://127.0.0.1", "headers": Value::from_iter((0..257).map(|n| (format!("h{n}"), "")))},
    });
    let option = json!({"type": "string", "title": "t", "description": "d", "required": true});
    let project = Project::new()
        .with(
            "plug/.claude-plugin/plugin.json",
            json!({"name": "q", "userConfig": {"k": option}, "mcpServers": servers}),
        )
        .link("project/.claude/skills/q", "plug");
    let states: Vec<_> = project.open().inventory().servers.iter().map(|server| server.state).collect();
    assert_eq!(states, [State::Held, State::Invalid, State::Invalid, State::Invalid]);
}
