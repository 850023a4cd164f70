//! Hooks beyond one call: `async`, the environment file, the transcript, progress and an early deny.

use std::time::Duration;

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{Event, NoticeKind, Service};
use serde_json::{Value, json};

use crate::mcp::scripted;
use crate::project::{
    LOCAL, PROJECT, Project, Recorder, Shorthand, Start, USER, eventually, hook, is_running, printing,
};

const UNTIL_GO: &str = "until [ -e $ROOT/go ]; do sleep 0.01; done";

fn background(event: &str, key: &str, command: &str) -> Value {
    hook(event, json!({"type": "command", "command": command, key: true}))
}

#[test]
fn an_async_hook_decides_nothing_and_its_words_reach_the_model_once() {
    let output = json!({"decision": "block", "systemMessage": "b", "hookSpecificOutput": {"additionalContext": "a"}, "continue": 3});
    let project = Project::new()
        .with(PROJECT, background("PreToolUse", "async", &format!("{UNTIL_GO}; echo noise; echo '{output}'")));
    let session = project.session();
    session.expect(Allow, &["ls"]);
    project.write("go", "");
    let notices = session.news();
    assert_eq!((notices[0].kind, &notices[0].context[..]), (NoticeKind::Hook, &["a", "b"].map(String::from)[..]));
    assert!(session.notices(Duration::ZERO).wait().unwrap().is_empty());
    session.bash("ls");
    eventually(|| session.fire(Event::UserPromptSubmit, json!({"prompt": "p"})).context == ["a", "b"]);
}

#[test]
fn exit_2_of_an_async_rewake_hook_wakes_the_model() {
    for (key, kind) in [("asyncRewake", NoticeKind::Rewake), ("async", NoticeKind::Hook)] {
        let project = Project::new().with(PROJECT, background("Stop", key, "echo tests fail >&2; exit 2"));
        let session = project.session();
        assert!(!session.fire(Event::Stop, json!({})).blocked);
        let notice = &session.news()[0];
        assert_eq!((notice.kind, notice.context == ["tests fail"]), (kind, key == "asyncRewake"));
    }
}

#[test]
fn an_async_hook_ends_at_its_timeout_or_with_the_workspace() {
    let command = "echo $$ > $ROOT/pid; exec sleep 600";
    let project = Project::new().with(PROJECT, background("Stop", "async", command));
    let workspace = project.open();
    workspace.start().fire(Event::Stop, json!({}));
    eventually(|| project.read("pid").ends_with('\n'));
    workspace.close().wait().unwrap();
    assert!(!is_running(&project.read("pid")));
    project
        .write(PROJECT, hook("Stop", json!({"type": "command", "command": command, "async": true, "timeout": 0.05})));
    let session = project.session();
    session.fire(Event::Stop, json!({}));
    assert!(session.news()[0].failures[0].message.contains("timed out"));
}

#[test]
fn an_unchanged_greeting_is_not_delivered_twice() {
    let command = r#"printf '{"systemMessage": "%s"}' "$(grep -o 'startup\|clear')""#;
    let project = Project::new().with(PROJECT, background("SessionStart", "async", command));
    let session = project.session();
    let mut heard = Vec::new();
    for (source, is_new) in [("startup", true), ("startup", false), ("clear", true)] {
        session.fire(Event::SessionStart, json!({"source": source}));
        let patience = if is_new { Duration::from_secs(30) } else { Duration::from_millis(300) };
        heard.extend(session.notices(patience).wait().unwrap().into_iter().flat_map(|notice| notice.context));
    }
    assert_eq!(heard, ["startup", "clear"]);
}

#[test]
fn the_environment_file_does_not_pile_up_and_the_last_value_wins() {
    let project = Project::new()
        .with(USER, hook("SessionStart", r#"printf 'export A=%s' "$(grep -o 'run[0-9]*')" >> "$CLAUDE_ENV_FILE""#))
        .with(PROJECT, hook("SessionStart", r#"echo 'export B=$A' >> "$CLAUDE_ENV_FILE""#))
        .with(LOCAL, hook("UserPromptSubmit", "echo \"[$CLAUDE_ENV_FILE$A]\""));
    let session = project.session();
    (0..50).for_each(|run| drop(session.fire(Event::SessionStart, json!({"source": format!("run{run}")}))));
    assert_eq!(session.env_script(), "export A=run49\nexport B=$A\n");
    assert_eq!(session.fire(Event::UserPromptSubmit, json!({"prompt": "p"})).context, ["[]"]);
    assert!(!session.save().unwrap().contains("A=run49"));
}

#[test]
fn what_was_set_for_one_directory_ends_with_it() {
    let project = Project::new()
        .with(PROJECT, hook("CwdChanged", r#"! [ -e .envrc ] || cat .envrc >> "$CLAUDE_ENV_FILE""#))
        .with(USER, hook("Setup", r#"echo 'export S=1' >> "$CLAUDE_ENV_FILE""#))
        .with("project/a/.envrc", "export A=1");
    let session = project.session();
    session.fire(Event::Setup, json!({"trigger": "init"}));
    let scripts = ["project/a", "project"].map(|folder| {
        session.fire(Event::CwdChanged, json!({"new_cwd": project.path(folder)}));
        session.env_script()
    });
    assert_eq!(scripts, ["export S=1\nexport A=1\n", "export S=1\n"]);
}

#[test]
fn progress_comes_as_each_hook_ends() {
    let slow = json!({"type": "command", "command": format!("{UNTIL_GO}; exit 1"), "statusMessage": "Waiting"});
    let project = Project::new().with(USER, hook("Stop", slow)).with(PROJECT, hook("Stop", "echo quick"));
    let (recorder, go) = (Recorder::default(), project.path("go"));
    let session = project.session().serving(Service::Progress, recorder.answering(json!([])));
    std::thread::scope(|scope| {
        scope.spawn(|| session.fire(Event::Stop, json!({})));
        eventually(|| recorder.calls().len() == 3);
        std::fs::write(go, "").unwrap();
    });
    let seen: Vec<_> =
        recorder.calls().iter().map(|step| json!([step["stage"], step["message"], step["stdout"]])).collect();
    assert_eq!(
        json!(seen),
        json!([
            ["started", "Waiting", null],
            ["started", null, null],
            ["success", null, "quick\n"],
            ["error", "Waiting", ""]
        ])
    );
}

#[test]
fn an_early_deny_does_not_wait_and_the_rest_run_on() {
    let project = Project::new()
        .with(USER, hook("PreToolUse", format!("{UNTIL_GO}; touch $ROOT/done")))
        .with(PROJECT, hook("PreToolUse", "exit 2"));
    let session = project.session_with(json!({"early_deny": true}));
    session.expect(Deny, &["ls"]);
    project.write("go", "");
    eventually(|| project.path("done").exists());
    project.write(PROJECT, hook("PreToolUse", printing("PreToolUse", json!({"permissionDecision": "allow"}))));
    project.write(USER, hook("PreToolUse", "sleep 0.1; exit 2"));
    project.session_with(json!({"early_deny": true})).expect(Deny, &["ls"]);
}

#[test]
fn a_host_can_write_the_transcript_that_hooks_parse() {
    let read = r#"import json, sys; print([(e["type"], e["message"]["content"]) for e in map(json.loads, open(json.load(sys.stdin)["transcript_path"]))])"#;
    let project = Project::new().with(
        PROJECT,
        hook("UserPromptSubmit", json!({"type": "command", "command": "python3", "args": ["-c", read]})),
    );
    let session = project.session();
    session.record("user", "a\nb".into()).and(session.record("assistant", "c".into())).unwrap();
    let expected = r"[('user', 'a\nb'), ('assistant', [{'type': 'text', 'text': 'c'}])]";
    assert_eq!(session.fire(Event::UserPromptSubmit, json!({"prompt": "p"})).context, [expected]);
}

#[test]
fn a_host_can_wrap_commands_and_withhold_variables() {
    let project =
        Project::new().with(PROJECT, hook("UserPromptSubmit", "echo \"$WRAPPED [$CARGO_PKG_NAME] $CLAUDE_EFFORT\""));
    let workspace = project.open_with(|options| {
        options.hooks.wrapper = vec!["env".into(), "WRAPPED=yes".into()];
        options.withhold_env = vec!["CARGO_PKG_NAME".into()];
    });
    assert!(std::env::var("CARGO_PKG_NAME").is_ok());
    assert_eq!(
        workspace.start().fire(Event::UserPromptSubmit, json!({"prompt": "p", "effort": {"level": "max"}})).context,
        ["yes [] max"]
    );
}

#[test]
fn a_script_that_cannot_start_is_reported_at_load() {
    let project = Project::new().with("project/guard.sh", "exit 0");
    for (command, fault) in [
        ("$CLAUDE_PROJECT_DIR/guard.sh", Some("project/guard.sh is not executable")),
        ("\"${CLAUDE_PROJECT_DIR}\"/gone.sh --check", Some("project/gone.sh does not exist")),
        ("sh $CLAUDE_PROJECT_DIR/guard.sh", None),
        ("A=/x $HOME/guard.sh", Some("home/guard.sh does not exist")),
    ] {
        project.write(PROJECT, hook("PreToolUse", command));
        let found = project.diagnostics().concat();
        assert!(fault.map_or(found.is_empty(), |fault| found.contains(fault)), "{command}: {found}");
    }
}

#[test]
fn an_mcp_tool_hook_answers_as_a_command_would() {
    let session = |event: &str, mut handler: Value| {
        (handler["type"], handler["server"]) = ("mcp_tool".into(), "s".into());
        let project = Project::new().with(PROJECT, hook(event, handler));
        (
            project.open_with(|options| options.mcp_servers = json!({"s": scripted(&[])}).as_object().cloned()).start(),
            project,
        )
    };
    let input = json!({"decision": "block", "reason": "not ${tool_input.command}${missing} ${tool_input}"});
    let (guarded, project) = session("PreToolUse", json!({"tool": "echo", "input": input}));
    assert_eq!(guarded.bash("ls ${cwd}").reason.unwrap(), r#"not ls ${cwd} {"command":"ls ${cwd}"}"#);
    assert_eq!(project.read("project/calls.log"), "started\necho\n");
    for (handler, behavior) in
        [(json!({"tool": "fail"}), Ask), (json!({"tool": "hang", "timeout": 0.2, "onFailure": "block"}), Deny)]
    {
        let (guarded, _project) = session("PreToolUse", handler);
        guarded.expect(behavior, &["ls"]);
    }

    let (starting, project) = session("SessionStart", json!({"tool": "echo"}));
    assert!(starting.fire(Event::SessionStart, json!({"source": "startup"})).failures.is_empty());
    assert!(
        starting.fire(Event::SessionStart, json!({"source": "clear"})).failures[0].message.contains("not connected")
    );
    assert!(!project.path("project/calls.log").exists());
}
