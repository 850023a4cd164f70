//! Agent definitions, and subagents' sessions.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{CallbackOptions, ErrorKind, Event, Invoker, Mode, Service, Session, State, Trust};
use serde_json::{Value, json};

use crate::project::{MANAGED, Project, Recorder, Shorthand, Start, hook, printing, tool_use};

const AGENT: &str = "project/.claude/agents/team/file.md";

fn definition(mut header: Value) -> String {
    (header["name"], header["description"]) = ("a".into(), "d".into());
    format!("---\n{header}\n---\nPrompt")
}

fn agent(session: &Session) -> Session {
    session.agent("a", Default::default()).unwrap()
}

#[test]
fn definitions_rank_managed_host_project_user_and_need_a_name() {
    let project = [AGENT, "home/.claude/agents/a.md", "managed/.claude/agents/a.md"]
        .iter()
        .fold(Project::new(), |project, file| project.with(file, definition(json!({"color": "red"}))));
    let project = project
        .with("project/.claude/agents/README.md", "Notes")
        .with("project/.claude/agents/x.md", "---\nname: a:b\ndescription: d\n---\n");
    let inventory = project
        .open_with(|options| {
            options.agents = json!({"a": {"description": "d", "prompt": "Given"}}).as_object().unwrap().clone()
        })
        .inventory();
    let listed: Vec<_> =
        inventory.agents.iter().map(|agent| format!("{} {} {:?}", agent.source, agent.name, agent.state)).collect();
    assert_eq!(
        listed,
        [
            "managed a Active",
            "host a Shadowed",
            "project README Invalid",
            "project a Shadowed",
            "project a:b Invalid",
            "user a Shadowed"
        ]
    );
    assert_eq!(
        (&*inventory.agents[1].prompt, &inventory.agents[0].header["color"], inventory.diagnostics.len()),
        ("Given", &json!("red"), 2)
    );
    project.write(MANAGED, json!({"strictPluginOnlyCustomization": ["agents"]}));
    assert_eq!(project.open().inventory().agents.iter().filter(|agent| agent.state == State::Disabled).count(), 4);
}

#[test]
fn an_agents_hooks_live_while_it_runs_and_its_stop_becomes_subagent_stop() {
    let stop = format!("cat >> $ROOT/stops; {}", printing("Stop", json!({"additionalContext": "more"})));
    let hooks = json!({"PreToolUse": [{"hooks": [{"type": "command", "command": "exit 2"}]}], "Stop": [{"hooks": [{"type": "command", "command": stop, "once": true}]}]});
    let project = Project::new().with(AGENT, definition(json!({"hooks": hooks})));
    let session = project.session();
    let own = agent(&session);
    assert_eq!(
        [&own, &session].map(|own| (own.bash("ls").behavior, own.fire(Event::Stop, json!({})).blocked)),
        [(Deny, true), (Allow, false)]
    );
    assert!(own.fire(Event::SubagentStop, json!({})).blocked);
    assert!(project.session_with(json!({"agent": "a"})).fire(Event::Stop, json!({})).blocked);
    let stops: Vec<Value> = project.read("stops").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let seen: Vec<_> = stops
        .iter()
        .map(|stop| json!([stop["hook_event_name"], stop["agent_type"], stop["agent_id"], stop["stop_hook_active"]]))
        .collect();
    assert_eq!(
        json!(seen),
        json!([
            ["SubagentStop", "a", own.agent_id(), false],
            ["SubagentStop", "a", own.agent_id(), true],
            ["Stop", "a", null, false]
        ])
    );
}

#[test]
fn a_subagent_has_its_parents_callbacks_rules_and_mode_as_they_change() {
    let (project, recorder) = (
        Project::new().with("project/.claude/commands/c.md", "---\nallowed-tools: Bash(deploy)\n---\n"),
        Recorder::default(),
    );
    let session = project.session();
    let own = agent(&session);
    session.on(Event::PreToolUse, recorder.answering(json!([])), &CallbackOptions::default()).unwrap();
    let updates = |updates: Value| serde_json::from_value::<Vec<_>>(updates).unwrap();
    session.apply(&updates(json!([{"type": "setMode", "mode": "acceptEdits", "destination": "session"}]))).unwrap();
    own.apply(&updates(json!([{"type": "addRules", "behavior": "allow", "rules": [{"toolName": "Bash", "ruleContent": "make"}], "destination": "session"}]))).unwrap();
    own.invoke("c", Invoker::User).unwrap();
    assert_eq!(
        [&own, &session].map(|own| ["make", "deploy"].map(|command| own.bash(command).behavior)),
        [[Allow, Allow], [Allow, Ask]]
    );
    assert_eq!(
        (own.mode().unwrap(), &recorder.calls()[0]["session_id"], recorder.calls().len()),
        (Mode::AcceptEdits, &json!(session.id()), 4)
    );
    session.close();
    assert_eq!(own.mode().unwrap_err().kind, ErrorKind::Closed);
}

#[test]
fn tools_confine_an_agent_and_its_own_subagents_and_grant_nothing() {
    let project = Project::new().with(
        AGENT,
        definition(json!({"tools": "Read, Grep, Bash(git *), Task(helper)", "disallowedTools": ["Grep"]})),
    );
    let session = project.open_as(Trust::Untrusted).start();
    for own in [agent(&session), agent(&session).agent("other", Default::default()).unwrap()] {
        let spawn = |kind| own.decide("Agent", json!({"subagent_type": kind})).behavior;
        assert_eq!([own.file("Read", "a"), own.bash("git push").behavior, spawn("helper")], [Allow, Ask, Allow]);
        assert_eq!(
            [own.file("Write", "a"), own.decide("Grep", json!({})).behavior, own.bash("make").behavior, spawn("other")],
            [Deny; 4]
        );
    }
    project.write(AGENT, "---\nname: a\ndescription: d\ntools: *\n---\n");
    agent(&project.session()).expect(Allow, &["ls"]);
    project.write("project/.claude/agents/a.md", "---\ntools: Read\nnot yaml\n---\n");
    std::fs::remove_file(project.path(AGENT)).unwrap();
    agent(&project.session()).expect(Ask, &["ls"]);
}

#[test]
fn preloaded_skills_come_with_subagent_start_and_bring_no_grant() {
    let project = Project::new()
        .with(AGENT, definition(json!({"skills": ["style", "missing", "private"], "tools": "Bash"})))
        .with("home/.claude/commands/style.md", "---\nallowed-tools: Bash(make)\n---\nUse tabs")
        .with("home/.claude/commands/private.md", "---\ndisable-model-invocation: true\n---\nNo");
    let own = agent(&project.session());
    assert_eq!(own.fire(Event::SubagentStart, json!({})).context, ["Use tabs"]);
    own.expect(Ask, &["make"]);
    assert!(
        agent(&project.open_as(Trust::Restricted).start()).fire(Event::SubagentStart, json!({})).context.is_empty()
    );
}

#[test]
fn an_agents_hooks_are_part_of_the_review_and_its_mode_is_kept_from_the_host_until_trusted() {
    let project = Project::new().with(
        AGENT,
        definition(json!({"hooks": hook("Stop", "true")["hooks"], "permissionMode": "bypassPermissions"})),
    );
    let workspace = project.open_as(Trust::Restricted);
    assert_eq!(workspace.review().unwrap().entries.len(), 2);
    assert_eq!(
        [workspace, project.open()].map(|own| own.inventory().agents[0].header.contains_key("permissionMode")),
        [false, true]
    );
}

#[test]
fn a_session_cannot_run_as_an_agent_that_is_not_defined() {
    let options = agentcore::SessionOptions { agent: Some("typo".into()), ..Default::default() };
    assert!(Project::new().open().session(options).err().unwrap().message.contains("typo"));
}

#[test]
fn a_preloaded_skill_keeps_its_restrictions() {
    let project = Project::new()
        .with(AGENT, definition(json!({"skills": ["s"]})))
        .with("project/.claude/skills/s/SKILL.md", "---\ndisallowed-tools: Bash\n---\nText");
    let own = agent(&project.session());
    own.fire(Event::SubagentStart, json!({}));
    own.expect(Deny, &["ls"]);
}

#[test]
fn neither_the_mode_nor_the_read_only_set_widens_an_agents_tools() {
    for (tools, command) in [("Read", "ls"), ("Bash(git *)", "touch a")] {
        let project = Project::new().with(AGENT, definition(json!({"tools": tools})));
        agent(&project.session_in(Mode::AcceptEdits)).expect(Deny, &[command]);
    }
}

#[test]
fn a_preloaded_skills_restrictions_last_for_the_whole_run() {
    let guard = json!({"PreToolUse": [{"matcher": "Read", "hooks": [{"type": "command", "command": "exit 2"}]}]});
    let header = json!({"disallowed-tools": "Bash(ls)", "allowed-tools": "Bash(make)", "hooks": guard});
    let project = Project::new()
        .with(AGENT, definition(json!({"skills": ["s"]})))
        .with("project/.claude/skills/s/SKILL.md", format!("---\n{header}\n---\nText"));
    let verdicts = |own: &Session| [own.bash("ls").behavior, own.file("Read", "a"), own.bash("make").behavior];
    let session = project.session_with(json!({"agent": "a"}));
    assert_eq!([verdicts(&session), verdicts(&agent(&project.session()))], [[Deny, Deny, Ask]; 2]);

    session.fire(Event::SessionStart, json!({"source": "startup"}));
    session.fire(Event::UserPromptSubmit, json!({"prompt": "go"}));
    let saved = session.save().unwrap();
    assert_eq!([verdicts(&session), verdicts(&project.session_with(json!({"state": saved})))], [[Deny, Deny, Ask]; 2]);

    session.invoke("s", Invoker::User).unwrap();
    assert_eq!(verdicts(&session), [Deny, Deny, Allow]);
    session.fire(Event::UserPromptSubmit, json!({"prompt": "go on"}));
    assert_eq!(verdicts(&session), [Deny, Deny, Ask]);

    std::fs::remove_dir_all(project.path("project/.claude/skills")).unwrap();
    project.session_with(json!({"state": saved})).expect(Ask, &["ls"]);
}

#[test]
fn a_preloaded_skill_that_cannot_be_read_makes_calls_ask() {
    let skill = "project/.claude/skills/s/SKILL.md";
    for content in [&b"---\ndisallowed-tools: Bash\nnot yaml\n---\n"[..], b"\xff"] {
        let project = Project::new().with(AGENT, definition(json!({"skills": ["s"]}))).with(skill, "");
        std::fs::write(project.path(skill), content).unwrap();
        agent(&project.session()).expect(Ask, &["ls"]);
    }
}

#[test]
fn another_skill_does_not_widen_a_preloaded_skills_tools() {
    let project = Project::new()
        .with(AGENT, definition(json!({"skills": ["narrow"]})))
        .with("project/.claude/commands/narrow.md", "---\nallowed-tools: Read\n---\n")
        .with("project/.claude/commands/wide.md", "---\nallowed-tools: Bash\n---\n");
    let own = agent(&project.open_with(|options| options.skills.restrict_tools = true).start());
    own.invoke("wide", Invoker::User).unwrap();
    own.expect(Deny, &["ls"]);
}

#[test]
fn a_limit_on_tools_holds_in_any_spelling() {
    for key in ["disallowedTools", "disallowed-tools", "disallowed_tools", "DisalowedTools"] {
        let project = Project::new()
            .with(AGENT, definition(json!({key: "Bash"})))
            .with("project/.claude/commands/c.md", format!("---\n{key}: Bash\n---\n"));
        let session = project.session();
        agent(&session).expect(Deny, &["ls"]);
        session.invoke("c", Invoker::User).unwrap();
        session.expect(Deny, &["ls"]);
    }
    for key in ["allowed-tools", "allowedTools", "Tools"] {
        let project = Project::new().with(AGENT, definition(json!({key: "Bash(make)"})));
        let own = agent(&project.session());
        assert_eq!([own.file("Read", "a"), own.bash("make").behavior], [Deny, Ask], "{key}");
    }
}

#[test]
fn an_agent_that_needs_isolation_asks_before_it_changes_anything() {
    let project = Project::new().with(AGENT, "---\nname: a\ndescription: d\nisolation: worktree\n---\n");
    let own = agent(&project.session_in(Mode::BypassPermissions));
    assert_eq!([own.file("Write", "a"), own.bash("make").behavior, own.file("Read", "a")], [Ask, Ask, Allow]);
    assert!(project.diagnostics()[0].starts_with("4: isolation: "));
}

#[test]
fn max_turns_ends_a_fork() {
    let project = Project::new()
        .with(AGENT, definition(json!({"maxTurns": 2})))
        .with("project/.claude/skills/s/SKILL.md", "---\ncontext: fork\nagent: a\n---\nWork");
    let model = Recorder::default();
    let session = project.session().serving(Service::Model, model.answering(json!([tool_use("Read", json!({}))])));
    assert_eq!(
        (session.invoke("s", Invoker::User).unwrap_err().kind, model.calls().len()),
        (ErrorKind::SkillFailed, 2)
    );
}
