//! Who answers an `ask`.

use std::task::Waker;

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{Answer, HostFunction, Mode, Service, Session, ToolResult, Yield};
use serde_json::{Value, json};

use crate::project::{LOCAL, PROJECT, Project, Shorthand, Start, USER, call, hook, printing, text};

fn answering(project: &Project, answer: Answer) -> Session {
    project.session().serving(Service::Approve, HostFunction::new(move |_| answer.clone()))
}

fn run(session: &Session, command: &str) -> ToolResult {
    let echo = HostFunction::new(|input| Ok(format!("ran {}", input["command"].as_str().unwrap()).into()));
    session.call_tool(call("Bash", json!({"command": command})), Some(echo)).wait().unwrap()
}

fn request_hook(decision: Value) -> Value {
    hook("PermissionRequest", printing("PermissionRequest", json!({"decision": decision})))
}

#[test]
fn only_a_clear_yes_runs_the_call() {
    let project = Project::new();
    for answer in [Ok(json!(true)), Ok(agentcore::allow())] {
        assert_eq!(text(&run(&answering(&project, answer), "make")), "ran make");
    }
    for answer in
        [Ok(json!(false)), Ok(Value::Null), Ok(json!("yes")), Ok(json!(1)), Ok(agentcore::ask("")), Err("boom".into())]
    {
        let result = run(&answering(&project, answer), "make");
        assert!(result.error && result.decision.behavior == Deny && !text(&result).contains("ran make"));
    }
    assert!(text(&run(&project.session(), "make")).contains("nobody to ask"));
}

#[test]
fn the_prompts_rewrite_is_checked_against_deny_rules() {
    let project = Project::with_rules(json!({"deny": ["Bash(rm *)"]}));
    let rewriting = |command: &str| {
        run(&answering(&project, Ok(json!({"behavior": "allow", "updatedInput": {"command": command}}))), "make")
    };
    assert_eq!(text(&rewriting("make -n")), "ran make -n");
    assert_eq!(rewriting("rm x").decision.behavior, Deny);
}

#[test]
fn the_prompt_can_stop_the_agent() {
    let project = Project::new();
    let result =
        run(&answering(&project, Ok(json!({"behavior": "deny", "message": "Enough.", "interrupt": true}))), "make");
    assert_eq!((result.stopped, text(&result)), (true, "Enough."));
}

#[test]
fn a_request_hook_answers_an_ask_rule_but_not_a_missing_guard() {
    let project =
        Project::with_rules(json!({"ask": ["Bash(make)"]})).with(USER, request_hook(json!({"behavior": "allow"})));
    project.session().expect(Allow, &["make"]);
    project.write(LOCAL, hook("PreToolUse", "./missing.sh"));
    project.session().expect(Ask, &["make"]);
    project.write(LOCAL, request_hook(json!({"behavior": "deny"})));
    project.session().expect(Deny, &["make"]);
}

#[test]
fn a_request_hook_may_add_to_the_session_and_only_request_the_rest() {
    let add = |destination, rule| json!({"type": "addRules", "behavior": "allow", "destination": destination, "rules": [{"toolName": rule}]});
    let updates = json!([add("session", "WebSearch"), add("localSettings", "Bash"), {"type": "setMode", "mode": "acceptEdits", "destination": "session"}]);
    let project =
        Project::new().with(PROJECT, request_hook(json!({"behavior": "allow", "updatedPermissions": updates})));
    let session = project.session();
    assert_eq!(session.bash("make").requested.len(), 2);
    assert_eq!(session.explain(call("WebSearch", json!({}))).unwrap().behavior, Allow);
    assert!(session.mode() == Ok(Mode::Default) && !project.path(LOCAL).exists());
}

#[test]
fn every_denial_is_announced_once() {
    let project =
        Project::with_rules(json!({"deny": ["Bash(rm *)"]})).with(USER, hook("PermissionDenied", "cat >> $ROOT/log"));
    let session = project.session();
    session.expect(Deny, &["rm x"]);
    assert!(run(&session, "rm y").error && run(&session, "make").error && !run(&session, "ls").error);
    assert_eq!(project.read("log").lines().filter(|line| line.contains("\"reason\"")).count(), 3);
}

#[test]
fn deny_instead_of_prompting_is_not_the_projects_to_set() {
    let settings = json!({"permissions": {"denyInsteadOfPrompting": true}});
    let decide =
        |file| run(&answering(&Project::new().with(file, settings.clone()), Ok(json!(true))), "make").decision.behavior;
    assert_eq!([decide(USER), decide(PROJECT)], [Deny, Allow]);
}

#[test]
fn parallel_calls_ask_once_if_the_answer_covers_the_rest() {
    for (keeps_rule, prompts) in [(true, 1), (false, 3)] {
        let project = Project::new();
        let session = project.session().serving(Service::Approve, HostFunction::Foreign(1));
        let fetch = || {
            session.call_tool(
                call("WebFetch", json!({"url": "https://a.test"})),
                Some(HostFunction::new(|_| Ok(Value::Null))),
            )
        };
        let (mut calls, mut asked) = (vec![fetch(), fetch(), fetch()], 0);
        while !calls.is_empty() {
            let steps: Vec<_> = calls.iter_mut().map(|operation| operation.step(Waker::noop())).collect();
            for (index, step) in steps.into_iter().enumerate().rev() {
                match step {
                    Yield::Call(prompt) => {
                        let updates = keeps_rule.then(|| json!(prompt.argument)["suggestions"].clone());
                        calls[index]
                            .answer(prompt.ticket, Ok(json!({"behavior": "allow", "updatedPermissions": updates})));
                        asked += 1;
                    }
                    Yield::Done(result) => {
                        assert!(!result.map(|result| (result.error, calls.remove(index))).unwrap().0)
                    }
                    Yield::Pending => {}
                }
            }
        }
        assert_eq!(asked, prompts);
    }
}

#[test]
fn auto_mode_leaves_the_rest_to_the_classifier_until_it_has_refused_too_often() {
    let project = Project::with_rules(
        json!({"allow": ["Bash(python3 *)", "Bash(node -e *)", "Bash(make)"], "ask": ["Bash(good ask)"]}),
    );
    let classify = HostFunction::approver(|decision| decision.input["command"].as_str().unwrap().contains("good"));
    let session = project.session_in(Mode::Auto).serving(Service::Classify, classify);
    assert_eq!(session.file("Write", "x"), Allow);
    session.expect(Allow, &["make", "good", "python3 good.py"]);
    session.expect(Ask, &["good ask"]);
    session.expect(Deny, &["python3 x.py", "node -e x", "y"]);
    session.expect(Ask, &["z", "good"]);
    assert_eq!(project.session_in(Mode::Auto).file("Write", "x"), Ask);
}

#[test]
fn closing_the_workspace_does_not_wait_for_the_prompt() {
    let project = Project::new();
    let workspace = project.open();
    let session = workspace.start().serving(Service::Approve, HostFunction::Foreign(1));
    let mut operation = session.call_tool(call("Bash", json!({"command": "make"})), Some(HostFunction::Foreign(2)));
    assert!(matches!(operation.step(Waker::noop()), Yield::Call(_)));
    workspace.close().wait().unwrap();
    assert_eq!(operation.wait().unwrap_err().kind, agentcore::ErrorKind::Closed);
}

#[test]
fn a_tools_output_loses_nothing_on_its_way_to_the_model() {
    let project = Project::new();
    let give = |output: Value| {
        let run = HostFunction::new(move |_| Ok(output.clone()));
        project.session().call_tool(call("Bash", json!({"command": "ls"})), Some(run)).wait().unwrap()
    };
    for output in [json!({"total": 7, "content": []}), json!([{"type": "file", "name": "a"}]), json!([])] {
        assert_eq!(text(&give(output.clone())), output.to_string());
    }
    let failed = give(json!({"content": [{"type": "text", "text": "quota"}], "isError": true}));
    assert_eq!((failed.error, text(&failed)), (true, "quota"));
}

#[test]
fn classify_all_shell_suspends_every_shell_allow_rule_in_auto_mode() {
    let project = Project::with_rules(json!({"allow": ["Bash(make)", "Bash(git add *)"]}))
        .with(USER, json!({"autoMode": {"classifyAllShell": true}}));
    let refusing = |mode| project.session_in(mode).serving(Service::Classify, HostFunction::approver(|_| false));
    refusing(Mode::Auto).expect(Deny, &["make", "git add a"]);
    refusing(Mode::Default).expect(Allow, &["make", "git add a"]);
}

#[test]
fn a_person_is_told_every_reason_and_the_worst_first() {
    use agentcore::ReasonKind::{AskRule, CriticalRemoval};
    let project = Project::with_rules(json!({"allow": ["Bash"], "ask": ["Bash(git push *)"]}));
    let decision = project.session().bash("git push; rm -rf ~");
    assert_eq!(Vec::from_iter(decision.reasons.iter().map(|reason| reason.kind)), [CriticalRemoval, AskRule]);
    assert_eq!(decision.reason.unwrap().lines().count(), 2);
}
