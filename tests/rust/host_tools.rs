//! The host's own tools, under the names that rules and hooks know.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{ErrorKind, Event, Service, ToolCall, Workspace, WorkspaceOptions};
use serde_json::{Value, json};

use crate::project::{LOCAL, PROJECT, Project, Recorder, Shorthand, Start, USER, call, hook, printing};

fn declaring(project: &Project, tools: Value) -> agentcore::Result<Workspace> {
    Workspace::open(WorkspaceOptions { tools: agentcore::from_json("tools", tools)?, ..project.options() })
}

fn open(project: &Project) -> Workspace {
    declaring(
        project,
        json!({"run_shell": {"tool": "Bash", "fields": {"cmd": "command"}, "ignore": ["quiet"]}, "edit": "Edit", "clock": "safe"}),
    )
    .unwrap()
}

#[test]
fn a_mapped_tool_meets_rules_and_hooks_in_their_terms_and_comes_back_in_its_own() {
    let rewrite =
        printing("PreToolUse", json!({"updatedInput": {"command": "make test", "quiet": true, "cmd": "stray"}}));
    let guard = json!({"type": "command", "if": "Bash(make*)", "command": format!("cat > $ROOT/input; {rewrite}")});
    let project = Project::with_rules(json!({"allow": ["Bash(make test)"], "deny": ["Bash(id)"]}))
        .with(USER, json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [guard]}]}}))
        .with(LOCAL, hook("PostToolUse", "cat > $ROOT/after"));
    let (session, run) = (open(&project).start(), Recorder::default());
    let result = session
        .call_tool(call("run_shell", json!({"cmd": "make", "quiet": true})), Some(run.answering(json!([]))))
        .wait()
        .unwrap();
    assert_eq!((&*result.decision.tool, run.calls()), ("run_shell", vec![json!({"cmd": "make test", "quiet": true})]));
    let seen = |file| {
        serde_json::from_str::<Value>(&project.read(file))
            .map(|event| json!([event["tool_name"], event["tool_input"]]))
            .unwrap()
    };
    assert_eq!(
        [seen("input"), seen("after")],
        [json!(["Bash", {"command": "make", "quiet": true}]), json!(["Bash", {"command": "make test", "quiet": true}])]
    );
    let emitted = session.fire(Event::PreToolUse, json!({"tool_name": "run_shell", "tool_input": {"cmd": "make"}}));
    assert_eq!(emitted.values["updatedInput"]["cmd"], "make test");
    assert_eq!(session.explain(call("run_shell", json!({"cmd": "id"}))).unwrap().behavior, Deny);
}

#[test]
fn a_field_with_the_known_name_cannot_stand_in_for_the_real_one() {
    let project = Project::with_rules(json!({"deny": ["Bash(id)"]}));
    let session = open(&project).start();
    let inputs =
        [json!({"cmd": "id", "command": "ls"}), json!({"command": "ls", "cmd": "id"}), json!({"command": "ls"})];
    assert_eq!(inputs.map(|input| session.decide("run_shell", input).behavior), [Deny, Deny, Ask]);
}

#[test]
fn the_approver_sees_and_rewrites_the_hosts_own_fields() {
    let (project, asked) = (Project::with_rules(json!({"deny": ["Bash(id)"]})), Recorder::default());
    let answers =
        json!(["make all", "id"].map(|command| json!({"behavior": "allow", "updatedInput": {"cmd": command}})));
    let session = open(&project).start().serving(Service::Approve, asked.answering(answers));
    let run = || {
        session
            .call_tool(call("run_shell", json!({"cmd": "make"})), Some(Recorder::default().answering(json!([]))))
            .wait()
            .unwrap()
            .decision
    };
    assert_eq!(
        [run(), run()].map(|decision| (decision.behavior, decision.input["cmd"].clone())),
        [(Allow, json!("make all")), (Deny, json!("id"))]
    );
    assert_eq!(asked.calls()[0]["input"], json!({"cmd": "make"}));
}

#[test]
fn a_safe_tool_needs_no_approval_and_an_undeclared_one_names_the_option() {
    let project = Project::new();
    assert_eq!(open(&project).start().decide("clock", json!({})).behavior, Allow);
    assert!(open(&project).start().decide("other", json!({})).reason.unwrap().contains("option `tools`"));
    project.write(PROJECT, json!({"permissions": {"deny": ["clock"]}}));
    assert_eq!(open(&project).start().decide("clock", json!({})).behavior, Deny);
    for tools in [
        json!({"Bash": "safe"}),
        json!({"a": "Shell"}),
        json!({"a": true}),
        json!({"a": {"tool": "Bash", "fields": {"x": "command", "y": "command"}}}),
    ] {
        assert_eq!(declaring(&project, tools).err().unwrap().kind, ErrorKind::InvalidInput);
    }
}

#[test]
fn a_rule_on_the_hosts_own_name_still_restricts() {
    let project = Project::with_rules(json!({"deny": ["run_shell"], "ask": ["edit"], "allow": ["Edit"]}));
    let session = open(&project).start();
    assert_eq!([session.decide("run_shell", json!({"cmd": "ls"})).behavior, session.file("edit", "a")], [Deny, Ask]);
}

#[test]
fn a_patch_is_judged_file_by_file_and_one_deny_refuses_it() {
    let log = |event: &str| json!([{"matcher": "Edit|Write", "hooks": [{"type": "command", "command": format!("grep -o '[a-z]*[.][a-z]*\",\"old_' | sed 's/^/{event} /' >> $ROOT/seen")}]}]);
    let project = Project::with_rules(json!({"allow": ["Edit(*.ts)"], "deny": ["Edit(.env)"]}))
        .with(USER, json!({"hooks": {"PreToolUse": log("pre"), "PostToolUse": log("post")}}));
    let session = open(&project).start();
    let patch = |files: &[&str]| {
        let parts = files
            .iter()
            .map(|file| json!({"tool": "edit", "input": {"file_path": file, "old_string": "a", "new_string": "b"}}))
            .collect();
        let call =
            ToolCall { parts: serde_json::from_value(parts).unwrap(), ..call("apply_patch", json!({"patch": "…"})) };
        session.call_tool(call, Some(Recorder::default().answering(json!([])))).wait().unwrap().decision
    };
    assert_eq!([patch(&["a.ts", "b.ts"]).behavior, patch(&["a.ts", ".env"]).behavior], [Allow, Deny]);
    assert_eq!(
        project.read("seen").replace("\",\"old_\n", ", "),
        "pre a.ts, pre b.ts, post a.ts, post b.ts, pre a.ts, pre .env, "
    );
    assert!(patch(&["a.ts", "c.md"]).reason.unwrap().contains("c.md would be changed"));
}

#[test]
fn a_guard_that_no_declared_tool_reaches_is_a_diagnostic() {
    let group = |matcher| json!({"matcher": matcher, "hooks": [{"type": "command", "command": "true"}]});
    let settings = json!({
        "permissions": {"deny": ["Read(.env)", "Bash(id)", "Edit(a)", "mcp__s", "Skill(s)"], "allow": ["WebSearch"]},
        "hooks": {"PreToolUse": [group("Write"), group("Edit|Write"), group("mcp__.*"), group("*")]},
    });
    let project = Project::new().with(PROJECT, settings);
    let found: Vec<_> = open(&project)
        .diagnostics()
        .iter()
        .map(|fault| fault.message.split(" can never").next().unwrap().to_owned())
        .collect();
    assert_eq!(found, ["the deny rule Read(.env)", "the hook on \"Write\""]);
    assert!(project.diagnostics().is_empty());
}

#[test]
fn a_rule_or_matcher_may_use_the_hosts_own_name() {
    let rewrite = printing("PreToolUse", json!({"updatedInput": {"command": "ls -l"}}));
    let group = json!({"matcher": "run_shell", "hooks": [{"type": "command", "command": rewrite}]});
    let project =
        Project::with_rules(json!({"ask": ["run_shell"]})).with(USER, json!({"hooks": {"PreToolUse": [group]}}));
    let (approve, run) = (Recorder::default(), Recorder::default());
    let session = open(&project).start().serving(Service::Approve, approve.answering(json!([true])));
    session.call_tool(call("run_shell", json!({"cmd": "ls"})), Some(run.answering(json!([])))).wait().unwrap();
    assert_eq!((approve.calls().len(), run.calls()), (1, vec![json!({"cmd": "ls -l"})]));
}

#[test]
fn a_hook_on_a_tool_with_parts_can_refuse_it_and_need_not_allow_it() {
    let parts = agentcore::from_json("parts", json!([{"tool": "Read", "input": {"file_path": "a"}}])).unwrap();
    let whole = ToolCall { parts, ..call("bundle", json!({})) };
    for (command, behavior) in [("true", Allow), ("exit 2", Deny)] {
        let group = json!({"matcher": "bundle", "hooks": [{"type": "command", "command": command}]});
        let project = Project::new().with(USER, json!({"hooks": {"PreToolUse": [group]}}));
        assert_eq!(project.session().authorize(whole.clone()).wait().unwrap().behavior, behavior);
    }
}

#[test]
fn a_mistake_in_the_option_is_named() {
    let error = agentcore::parse_json::<agentcore::WorkspaceOptions>("options", r#"{"tools": []}"#).unwrap_err();
    assert!(error.message.starts_with("options: tools: "), "{error}");
    let project = Project::new();
    let tools = serde_json::from_value(json!({"sh": {"tool": "Bash", "fields": {"command": "cmd"}}})).unwrap();
    let error = agentcore::Workspace::open(agentcore::WorkspaceOptions { tools, ..project.options() }).err().unwrap();
    assert!(error.message.contains("from your names"), "{error}");
}

#[test]
fn a_host_can_add_to_each_table_of_programs() {
    let project = Project::with_rules(json!({"allow": ["Bash(tool *)"], "deny": ["Bash(tool push *)"]}));
    let programs = json!({"global_options": {"tool": "-C"}, "file_changers": ["tool"], "harmless_variables": "V"});
    let workspace = project.open_with(|options| options.programs = serde_json::from_value(programs).unwrap());
    let verdicts = ["tool -C a push", "V=1 tool x"].map(|line| workspace.start().bash(line).behavior);
    assert_eq!(verdicts, [agentcore::Behavior::Deny, agentcore::Behavior::Allow]);
    let planning = workspace.session(serde_json::from_value(json!({"mode": "plan"})).unwrap()).unwrap();
    planning.expect(agentcore::Behavior::Ask, &["tool x"]);
}

#[test]
fn a_rule_reaches_a_declared_tool_of_its_family() {
    let project = Project::with_rules(json!({"deny": ["Edit(a)", "Read(a)", "Bash(a)"]}));
    let workspace = declaring(&project, json!({"save": "Write", "search": "Grep", "follow": "Monitor"})).unwrap();
    assert!(workspace.diagnostics().is_empty());
}

#[test]
fn a_rule_on_a_domain_holds_for_a_fetch_with_parts() {
    let parts = agentcore::from_json("parts", json!([{"tool": "Read", "input": {"file_path": "a"}}])).unwrap();
    let whole = ToolCall { parts, ..call("WebFetch", json!({"url": "https://a.test"})) };
    let project = Project::with_rules(json!({"deny": ["WebFetch(domain:a.test)"]}));
    assert_eq!(project.session().authorize(whole).wait().unwrap().behavior, Deny);
}

#[test]
fn parts_hide_nothing_of_the_call_itself() {
    let parts = || agentcore::from_json("parts", json!([{"tool": "Read", "input": {"file_path": "a"}}])).unwrap();
    let project = Project::with_rules(json!({"deny": ["Bash(rm *)"], "allow": ["Bash(make)"]}));
    let decide = |command| {
        let whole = ToolCall { parts: parts(), ..call("Bash", json!({"command": command})) };
        project.session().authorize(whole).wait().unwrap().behavior
    };
    assert_eq!(["rm a", "curl a", "make"].map(decide), [Deny, Ask, Allow]);
}

#[test]
fn what_the_mapping_does_not_know_asks_where_a_restriction_covers_the_tool() {
    let tools = json!({
        "sh": {"tool": "Bash", "cwd": "workdir", "ignore": ["risk"]},
        "save": {"tool": "Write", "fields": {"path": "file_path"}},
        "delete": {"tool": "Write", "fields": {"path": "file_path"}, "ignore": ["content"]},
    });
    let calls = [
        ("sh", json!({"command": "cat k", "workdir": "secrets"}), Deny),
        ("sh", json!({"command": "cat k", "workdir": "src", "risk": 1, "timeout": null}), Allow),
        ("sh", json!({"command": "cat k", "directory": "secrets"}), Ask),
        ("sh", json!({"command": "cat k", "workdir": ["secrets"]}), Ask),
        ("save", json!({"path": "file:///secrets/k", "content": ""}), Ask),
        ("save", json!({"path": "a"}), Ask),
        ("delete", json!({"path": "a"}), Allow),
    ];
    let bypassing = |project: &Project| {
        let options = serde_json::from_value(json!({"mode": "bypassPermissions"})).unwrap();
        declaring(project, tools.clone()).unwrap().session(options).unwrap()
    };
    let approver = hook("PermissionRequest", printing("PermissionRequest", json!({"decision": {"behavior": "allow"}})));
    let ruled = Project::with_rules(json!({"deny": ["Read(/secrets/**)"]})).with(USER, approver);
    let (guarded, free) = (Project::new().with(USER, hook("PreToolUse", "true")), Project::new());
    for (tool, input, behavior) in calls {
        let decide = |project| bypassing(project).decide(tool, input.clone()).behavior;
        let expected = [behavior, if behavior == Ask { Ask } else { Allow }, Allow];
        assert_eq!([&ruled, &guarded, &free].map(decide), expected, "{input}");
    }
}

#[test]
fn a_mapped_directory_is_judged_as_a_cd_is() {
    let project = Project::with_rules(json!({"allow": ["Bash(make *)", "Edit"], "deny": ["Edit(/secrets/**)"]}));
    let tools = json!({"sh": {"tool": "Bash", "cwd": "workdir"}});
    let session = declaring(&project, tools).unwrap().session(Default::default()).unwrap();
    let make = |workdir| session.decide("sh", json!({"command": "make", "workdir": workdir})).behavior;
    assert_eq!(["sub", "../home"].map(make), [Allow, Ask]);

    let parts =
        serde_json::from_value(json!([{"tool": "Write", "input": {"file_path": "key", "content": ""}}])).unwrap();
    let patch = agentcore::ToolCall { parts, ..call("sh", json!({"command": "make", "workdir": "secrets"})) };
    assert_eq!(session.authorize(patch).wait().unwrap().behavior, Deny);
}

#[test]
fn a_mapped_directory_does_not_choose_the_script_of_a_hook() {
    let project = Project::with_rules(json!({"allow": ["Bash"]})).with(USER, hook("PreToolUse", "sh guard.sh"));
    let project = project.with("project/guard.sh", "exit 2").with("project/sub/guard.sh", "exit 0");
    let tools = json!({"sh": {"tool": "Bash", "cwd": "workdir"}});
    let session = declaring(&project, tools).unwrap().session(Default::default()).unwrap();
    assert_eq!(session.decide("sh", json!({"command": "make", "workdir": "sub"})).behavior, Deny);
}

#[test]
fn a_hosts_tool_with_a_known_name_gets_none_of_its_defaults() {
    let project = Project::with_rules(json!({"deny": ["Read(.env)", "Agent(general-purpose)"], "ask": ["task"]}));
    let project = project.with("project/.env", "").with("project/src/a", "");
    let tools = json!({
        "Grep": {"tool": "Grep", "fields": {"dir": "path"}},
        "Task": {"tool": "Agent", "fields": {"kind": "subagent_type"}},
        "task": "TodoWrite",
    });
    let session = declaring(&project, tools).unwrap().session(Default::default()).unwrap();
    assert_eq!(session.decide("Grep", json!({"pattern": "x", "dir": "src"})).behavior, Allow);
    assert_eq!(session.decide("Task", json!({"prompt": "x", "kind": "Explore"})).behavior, Allow);
}
