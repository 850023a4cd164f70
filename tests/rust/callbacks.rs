//! The host's own hooks, and the two shapes in which they are driven.

use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::Duration;

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{Answer, CallbackOptions, Event, HostFunction, Session, Trust, Yield};
use serde_json::{Value, json};

use crate::project::{PROJECT, Project, Recorder, Shorthand, Start, call, eventually, hook};

fn on(session: &Session, event: Event, answer: Answer) {
    session.on(event, HostFunction::new(move |_| answer.clone()), &CallbackOptions::default()).unwrap();
}

#[test]
fn answers_mean_the_same_as_a_hooks() {
    let as_a_hook = json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}});
    for (answer, command, behavior) in [
        (Ok(Value::Null), "ls", Allow),
        (Ok(agentcore::allow()), "make", Allow),
        (Ok(agentcore::ask("why?")), "ls", Ask),
        (Ok(agentcore::deny("no")), "ls", Deny),
        (Ok(as_a_hook), "ls", Deny),
        (Ok(json!({"continue": false})), "ls", Deny),
        (Ok(json!(false)), "ls", Ask),
        (Err("boom".into()), "ls", Ask),
    ] {
        let project = Project::new();
        let session = project.open_as(Trust::Untrusted).start();
        on(&session, Event::PreToolUse, answer.clone());
        assert_eq!(session.bash(command).behavior, behavior, "{answer:?}");
    }
}

#[test]
fn deny_blocks_only_events_that_can_be_blocked() {
    let project = Project::new();
    let session = project.session();
    [Event::Stop, Event::SessionEnd].into_iter().for_each(|event| on(&session, event, Ok(agentcore::deny("go on"))));
    assert!(session.fire(Event::Stop, json!({})).blocked);
    assert!(!session.fire(Event::SessionEnd, json!({"reason": "other"})).blocked);
}

#[test]
fn a_workspaces_callbacks_serve_all_its_sessions_and_a_sessions_only_itself() {
    let project = Project::new();
    let workspace = project.open();
    let (first, second) = (workspace.start(), workspace.start());
    on(&first, Event::PreToolUse, Ok(agentcore::ask("mine")));
    assert_eq!([first.bash("ls").behavior, second.bash("ls").behavior], [Ask, Allow]);
    let id = workspace
        .on(Event::PreToolUse, HostFunction::new(|_| Ok(agentcore::deny("all"))), &CallbackOptions::default())
        .unwrap();
    assert_eq!([first.bash("ls").behavior, second.bash("ls").behavior], [Deny, Deny]);
    workspace.off(id);
    second.expect(Allow, &["ls"]);
}

#[test]
fn callbacks_run_in_order_while_commands_run_and_may_call_back_in() {
    let project = Project::new().with(PROJECT, hook("Stop", "touch $ROOT/started"));
    let (session, order) = (project.session(), Arc::new(Mutex::new(Vec::new())));
    for index in 0..3 {
        let (inner, order, started) = (session.clone(), order.clone(), project.path("started"));
        let callback = HostFunction::new(move |_| {
            eventually(|| started.exists());
            on(&inner, Event::Setup, Ok(Value::Null));
            order.lock().unwrap().push((index, inner.bash("ls").behavior));
            Ok(Value::Null)
        });
        session.on(Event::Stop, callback, &CallbackOptions::default()).unwrap();
    }
    session.fire(Event::Stop, json!({}));
    session.close();
    assert_eq!(*order.lock().unwrap(), [(0, Allow), (1, Allow), (2, Allow)]);
}

#[test]
fn a_suspended_callback_that_times_out_denies() {
    let project = Project::new();
    let session = project.session();
    session
        .on(Event::PreToolUse, HostFunction::Foreign(7), &CallbackOptions { timeout: Some(0.01), ..Default::default() })
        .unwrap();
    let mut operation = session.authorize(call("Bash", json!({"command": "ls"})));
    assert!(matches!(operation.step(Waker::noop()), Yield::Call(call) if call.function == 7));
    let Yield::Done(Ok(decision)) = operation.step_within(Duration::from_secs(30)) else { panic!("it did not end") };
    assert_eq!(decision.behavior, Deny);
}

#[test]
fn a_plan_is_given_only_when_nothing_but_foreign_callbacks_match() {
    let settings =
        json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}]}});
    let project = Project::new().with(PROJECT, settings);
    let session = project.session();
    session.on(Event::PreToolUse, HostFunction::Foreign(7), &CallbackOptions::default()).unwrap();
    assert!(session.plan(Event::PreToolUse, Some("Bash")).unwrap().is_none());
    let plan = session.plan(Event::PreToolUse, Some("Read")).unwrap().unwrap();
    assert_eq!(plan.functions().collect::<Vec<_>>(), [7]);
    assert_eq!(plan.fold([Ok(Value::Null)], |_| None), Default::default());
    assert_eq!(plan.fold([Err("boom".into())], |_| None).permission, Some(Ask));
}

#[test]
fn an_operation_is_a_future_for_any_executor() {
    let project = Project::new().with(PROJECT, hook("PreToolUse", "exit 2"));
    let operation = project.session().authorize(call("Bash", json!({"command": "ls"})));
    assert_eq!(std::thread::spawn(|| futures::executor::block_on(operation)).join().unwrap().unwrap().behavior, Deny);
}

#[test]
fn an_async_callback_answers_later_and_is_dropped_at_its_timeout() {
    let project = Project::new();
    let (session, token) = (project.session(), Arc::new(()));
    let held = Arc::downgrade(&token);
    let never = HostFunction::asynchronous(move |_| {
        let held = held.upgrade();
        async move { std::future::pending::<Answer>().await.inspect(|_| drop(held)) }
    });
    let brief = CallbackOptions { timeout: Some(0.01), ..CallbackOptions::default() };
    let id = session.on(Event::PreToolUse, never, &brief).unwrap();
    assert_eq!((session.bash("ls").behavior, Arc::strong_count(&token)), (Deny, 1));

    session.off(id);
    let yes = HostFunction::asynchronous(|_| async { Ok(agentcore::allow()) });
    session.on(Event::PreToolUse, yes, &CallbackOptions::default()).unwrap();
    assert_eq!(session.bash("make").behavior, Allow);
}

#[test]
fn a_lone_after_hook_is_given_the_tools_output() {
    let (project, seen) = (Project::new(), Recorder::default());
    let session = project.session();
    session.on(Event::PostToolUse, seen.answering(json!([])), &CallbackOptions::default()).unwrap();
    let tool = HostFunction::new(|_| Ok("listed".into()));
    session.call_tool(call("Bash", json!({"command": "ls"})), Some(tool)).wait().unwrap();
    assert_eq!(seen.calls()[0]["tool_response"]["stdout"], "listed");
}
