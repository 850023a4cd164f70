//! A server's questions, by all three routes.

use std::time::Duration;

use agentcore::{HostFunction, McpOptions, Service, Session, Yield};
use serde_json::{Value, json};

use super::{assert_fails, assert_works, count, features, record, remote, serving, session_with};
use crate::project::{Shorthand, Start, USER, call, hook, printing, text};

/// The answer that the server got.
fn ask(session: &Session, input: Value) -> Value {
    let result = session.run("mcp__s__ask", input);
    serde_json::from_str(text(&result)).unwrap_or_else(|_| panic!("{}", text(&result)))
}

fn accept(content: Value) -> Value {
    json!({"action": "accept", "content": content})
}

#[test]
fn the_host_answers_a_form_in_both_eras_and_nobody_is_a_decline() {
    for era in ["--legacy", "--modern"] {
        let (over_http, _server) = remote(&[era], json!({}));
        for project in [serving(features(&[era])), over_http] {
            let session = project.session();
            assert_eq!(ask(&session, json!({})), json!({"action": "decline"}));
            let asked = record(&session, Service::Elicit, accept(json!({"name": "Ada", "extra": 1})));
            assert_eq!(ask(&session, json!({})), accept(json!({"name": "Ada", "age": 30})));
            let question = asked.lock().unwrap().remove(0);
            assert_eq!(
                json!([question["mcp_server_name"], question["message"], question["mode"]]),
                json!(["s", "Who?", "form"])
            );
            let roots = ask(&session, json!({"question": {"method": "roots/list"}}));
            assert_eq!(roots, json!({"roots": [{"uri": project.expand("file://$ROOT/project")}]}));
        }
    }
}

#[test]
fn an_answer_that_does_not_fit_and_a_page_that_is_not_on_the_web_are_cancelled() {
    let project = serving(features(&[]));
    let session = project.session();
    for content in
        [json!({}), json!({"name": 1}), json!({"name": "Ada", "age": -1}), json!({"name": "Ada", "age": 1.5})]
    {
        record(&session, Service::Elicit, accept(content));
        assert_eq!(ask(&session, json!({})), json!({"action": "cancel"}));
    }
    let asked = record(&session, Service::Elicit, json!({"action": "accept"}));
    let page = json!({"question": {"params": {"mode": "url", "message": "Open", "url": "file:///bin/sh"}}});
    assert_eq!((ask(&session, page), asked.lock().unwrap().len()), (json!({"action": "cancel"}), 0));
}

#[test]
fn a_hook_answers_in_place_of_the_user_or_overrules_them() {
    let answering = |event| hook(event, printing(event, accept(json!({"name": "Hook"}))));
    for (hooks, expected, prompts) in [
        (answering("Elicitation"), accept(json!({"name": "Hook", "age": 30})), 0),
        (hook("Elicitation", "exit 2"), json!({"action": "decline"}), 0),
        (answering("ElicitationResult"), accept(json!({"name": "Hook", "age": 30})), 1),
        (hook("ElicitationResult", "grep -q Ada && exit 2"), json!({"action": "decline"}), 1),
    ] {
        let project = serving(features(&[])).with(USER, hooks);
        let session = project.session();
        let asked = record(&session, Service::Elicit, accept(json!({"name": "Ada"})));
        assert_eq!((ask(&session, json!({})), asked.lock().unwrap().len()), (expected, prompts));
    }
}

#[test]
fn a_page_that_must_be_visited_first_is_put_to_the_host_and_the_call_resent_three_times_at_most() {
    let project = serving(features(&[]));
    let session = project.session();
    assert_fails(session.run("mcp__s__pay", json!({"times": 1})), "declined: Pay first");
    let asked = record(&session, Service::Elicit, json!({"action": "accept"}));
    assert_works(session.run("mcp__s__pay", json!({"times": 4})));
    assert_eq!(asked.lock().unwrap()[0]["url"], "https://pay.invalid/1");
    assert_fails(session.run("mcp__s__pay", json!({"times": 99})), "Payment needed");
    assert_eq!((count(&project, "unpaid"), count(&project, "pay")), (8, 1));
}

#[test]
fn input_is_supplied_for_ten_rounds_at_most() {
    let project = serving(features(&["--modern"]));
    assert_fails(project.session().run("mcp__s__ask", json!({"for_ever": true})), "after 10 rounds");
    assert_eq!(count(&project, "asked"), 11);
}

#[test]
fn a_legacy_question_is_declined_while_two_sessions_have_calls_in_flight() {
    let project = serving(features(&[]));
    let workspace = project.open();
    let (first, second) = (workspace.start(), workspace.start());
    let asked = [&first, &second].map(|session| record(session, Service::Elicit, accept(json!({"name": "Ada"}))));
    let mut waiting = first.call_tool(call("mcp__s__wait", json!({})), None);
    while count(&project, "wait") == 0 {
        assert!(matches!(waiting.step_within(Duration::from_millis(5)), Yield::Pending));
    }
    assert_eq!(ask(&second, json!({}))["action"], "decline");
    assert_eq!(ask(&first, json!({}))["action"], "accept");
    assert_eq!(asked.map(|asked| asked.lock().unwrap().len()), [1, 0]);
    // The connection is the workspace's, and no session's.
    first.close();
    assert_works(second.run("mcp__s__echo", json!({})));
}

#[test]
fn the_idle_timer_pauses_while_the_user_thinks() {
    let project = serving(features(&[]));
    let open = || session_with(&project, McpOptions { idle_timeout_ms: Some(2000), ..Default::default() });
    let (session, elsewhere) = (open(), open());
    let think = move |_: &Value| {
        assert_fails(elsewhere.run("mcp__s__wait", json!({})), "no answer or progress");
        Ok(accept(json!({"name": "Ada"})))
    };
    session.serve(Service::Elicit, HostFunction::new(think));
    assert_eq!(ask(&session, json!({}))["action"], "accept");
}

#[test]
fn a_hook_that_fails_on_a_question_is_reported() {
    let project = serving(features(&[]));
    let session = project.session();
    session
        .on(agentcore::Event::Elicitation, HostFunction::new(|_| Err("broken".into())), &Default::default())
        .unwrap();
    ask(&session, json!({}));
    assert!(session.news().iter().flat_map(|notice| &notice.failures).any(|own| own.message.contains("broken")));
}
