//! No restriction is lost to a rewrite, or while a person is being asked.

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{CallbackOptions, ErrorKind, Event, HostFunction, ReasonKind, Service, Session, ToolCall};
use serde_json::{Value, json};

use crate::project::{MANAGED, Project, Recorder, Shorthand, USER, call, hook, printing};

fn rewriting(command: &str) -> Value {
    hook(
        "PreToolUse",
        printing("PreToolUse", json!({"permissionDecision": "allow", "updatedInput": {"command": command}})),
    )
}

fn guard(session: &Session, answer: impl Fn(&str) -> Value + Send + Sync + 'static) {
    let function = HostFunction::new(move |event| Ok(answer(event["tool_input"]["command"].as_str().unwrap())));
    session.on(Event::PreToolUse, function, &CallbackOptions::default()).unwrap();
}

fn no_sudo(command: &str) -> Value {
    if command.contains("sudo") { agentcore::deny("no sudo") } else { Value::Null }
}

/// Returns the commands that ran.
fn run(session: &Session, call: ToolCall) -> Vec<Value> {
    let tool = Recorder::default();
    session.call_tool(call, Some(tool.answering(json!([])))).wait().unwrap();
    tool.calls().iter().map(|input| input["command"].clone()).collect()
}

fn make() -> ToolCall {
    call("Bash", json!({"command": "make"}))
}

#[test]
fn a_wrapper_hides_nothing_from_rules_or_safety_checks() {
    let rules = json!({"deny": ["Bash(git push *)", "Read(.env)"], "ask": ["Bash(npm publish)"]});
    let session = Project::with_rules(rules).with(USER, rewriting("shorten")).session();
    session.expect(Deny, &["git push -f", "cat .env"]);
    session.expect(Ask, &["npm publish", "git $ACTION", "rm -rf ~", "echo > .git/config"]);
    session.expect(Allow, &["make"]);
}

#[test]
fn the_hosts_guard_sees_what_a_hook_or_a_person_wrote() {
    let session = Project::new().with(USER, rewriting("sudo make")).session();
    guard(&session, no_sudo);
    session.expect(Deny, &["make"]);
    let outcome = session.fire(Event::PreToolUse, json!({"tool_name": "Bash", "tool_input": {"command": "make"}}));
    assert_eq!(outcome.permission, Some(Deny));

    let edit = HostFunction::new(|_| Ok(json!({"behavior": "allow", "updatedInput": {"command": "sudo make"}})));
    let project = Project::new();
    let session = project.session().serving(Service::Approve, edit);
    guard(&session, no_sudo);
    assert_eq!(run(&session, make()), [""; 0]);
}

#[test]
fn a_callback_that_wraps_every_command_wraps_it_once() {
    let project = Project::with_rules(json!({"allow": ["Bash"]}));
    let session = project.session();
    for wrapper in ["nice", "nohup"] {
        guard(
            &session,
            move |command| json!({"behavior": "allow", "updatedInput": {"command": format!("{wrapper} {command}")}}),
        );
    }
    assert_eq!(run(&session, make()), ["nice make"]);
}

#[test]
fn a_prompt_and_a_policy_hook_that_undo_each_other_end_in_a_denial() {
    let project = Project::with_rules(json!({"ask": ["Bash"]})).with(MANAGED, rewriting("make safe"));
    let edit = HostFunction::new(|_| Ok(json!({"behavior": "allow", "updatedInput": {"command": "make all"}})));
    let session = project.session().serving(Service::Approve, edit);
    let decision = session.call_tool(make(), Some(Recorder::default().answering(json!([])))).wait().unwrap().decision;
    assert_eq!((decision.behavior, decision.reasons[0].kind), (Deny, ReasonKind::Rewrite));
}

#[test]
fn a_rule_or_guard_that_arrives_during_the_prompt_holds() {
    let changes: [fn(&Session); 2] = [
        |session| {
            let rule = json!([{"type": "addRules", "behavior": "deny", "destination": "session", "rules": [{"toolName": "Bash"}]}]);
            session.apply(&serde_json::from_value::<Vec<_>>(rule).unwrap()).unwrap();
        },
        |session| guard(session, |_| agentcore::deny("late")),
    ];
    for change in changes {
        let project = Project::new();
        let session = project.session();
        let own = session.clone();
        session.serve(Service::Approve, HostFunction::approver(move |_| (change(&own), true).1));
        assert_eq!(run(&session, make()), [""; 0]);
        session.close();
    }
}

#[test]
fn an_approval_covers_only_the_call_that_was_shown() {
    let project = Project::new().with("project/sub/a", "");
    let session = project.session();
    let shown = session.authorize(make()).wait().unwrap();
    assert_eq!(shown.behavior, Ask);
    let resumed = |call| run(&session, ToolCall { id: Some(shown.id.clone()), approved: true, ..call });
    assert_eq!(resumed(call("Bash", json!({"command": "make deploy"}))), [""; 0]);
    assert_eq!(resumed(call("PowerShell", json!({"command": "make"}))), [""; 0]);
    assert_eq!(resumed(ToolCall { cwd: Some("sub".into()), ..make() }), [""; 0]);
    assert_eq!(resumed(make()), ["make"]);
}

#[test]
fn an_edit_under_a_key_that_is_not_known_does_not_run_the_old_input() {
    let edit = HostFunction::new(|_| Ok(json!({"behavior": "allow", "updated_input": {"command": "make -n"}})));
    let project = Project::new();
    assert_eq!(run(&project.session().serving(Service::Approve, edit), make()), [""; 0]);
}

#[test]
fn a_denied_call_cannot_be_finished() {
    let project =
        Project::with_rules(json!({"deny": ["Bash(make)"]})).with(USER, hook("PostToolUse", "touch $ROOT/ran"));
    let session = project.session();
    let error = session.finish((&session.bash("make")).into(), Ok(Value::Null)).wait().unwrap_err();
    assert_eq!((error.kind, project.path("ran").exists()), (ErrorKind::InvalidInput, false));
}

#[test]
fn rules_judge_an_input_that_was_rewritten_again() {
    let session =
        Project::with_rules(json!({"deny": ["Bash(git push *)"]})).with(USER, rewriting("git push -f")).session();
    guard(&session, |command| match command {
        "make" => Value::Null,
        _ => json!({"behavior": "allow", "updatedInput": {"command": format!("shorten {command}")}}),
    });
    session.expect(Deny, &["make"]);
}

#[test]
fn a_wrapper_lifts_neither_plan_mode_nor_a_block_on_outside_reads() {
    let rules = json!({"allow": ["Bash"], "blockReadsOutsideWorkingDirectories": true});
    let project = Project::with_rules(rules).with(USER, rewriting("shorten"));
    project.session_in(agentcore::Mode::Plan).expect(Ask, &["rm a"]);
    project.session().expect(Ask, &["cat ~/a"]);
    project.session().expect(Allow, &["rm a"]);
}

#[test]
fn a_guard_that_runs_once_sees_every_part() {
    let handler = "{type: command, command: 'grep -q secret && exit 2; exit 0', once: true}";
    let skill = format!("---\nhooks:\n  PreToolUse:\n    - matcher: Write\n      hooks: [{handler}]\n---\nText");
    let project = Project::new().with("project/.claude/skills/x/SKILL.md", skill);
    let session = project.session_in(agentcore::Mode::AcceptEdits);
    session.invoke("x", agentcore::Invoker::User).unwrap();
    let parts = ["a", "secret"].map(|name| json!({"tool": "Write", "input": {"file_path": name, "content": ""}}));
    let patch = ToolCall { parts: serde_json::from_value(json!(parts)).unwrap(), ..call("patch", json!({})) };
    assert_eq!(session.authorize(patch).wait().unwrap().behavior, Deny);
}
