//! Tool names, and lists that change.

use agentcore::Behavior::Deny;
use agentcore::{McpOptions, Session};
use serde_json::json;

use super::{assert_fails, assert_works, count, echo, features, remote, serving, session_with};
use crate::project::{Shorthand, Start, USER, eventually};

fn names(session: &Session) -> Vec<String> {
    session.tools().wait().unwrap().into_iter().map(|tool| tool.name).collect()
}

fn grow(session: &Session, name: &str) {
    assert_works(session.run("mcp__s__grow", json!({"name": name})));
}

#[test]
fn a_change_is_followed_in_both_eras_and_a_failed_refresh_keeps_the_old_list() {
    for flags in [&["--legacy"][..], &["--modern"], &["--modern", "--quiet"]] {
        let (over_http, _server) = remote(flags, json!({}));
        for project in [serving(features(flags)), over_http] {
            let session = project.session();
            let before = names(&session).len();
            eventually(|| count(&project, "subscribed") == usize::from(flags == ["--modern"]));
            grow(&session, "grown");
            eventually(|| names(&session).len() == before + 1);
            project.write("project/flags", "unlisted");
            grow(&session, "unseen");
            assert_eq!(names(&session).len(), before + 1);
        }
    }
}

#[test]
fn annotations_meta_and_instructions_are_passed_on() {
    let project = serving(features(&["--modern"]));
    let session = project.session();
    let tools = json!(session.tools().wait().unwrap());
    let tool = |name: &str| tools.as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap();
    assert_eq!(tool("mcp__s__echo")["annotations"], json!({"idempotentHint": true}));
    assert_eq!(tool("mcp__s__roomy")["meta"], json!({"anthropic/maxResultSizeChars": 200_000}));
    let status = session.servers().unwrap().remove(0);
    assert_eq!((status.instructions.as_deref(), status.protocol.as_deref()), (Some("Be kind."), Some("2026-07-28")));
}

#[test]
fn a_list_without_end_is_refused() {
    assert_fails(echo(&serving(features(&["--endless"])).session(), json!({})), "more than 64 pages");
}

#[test]
fn names_that_collide_or_are_too_long_are_left_out_and_reported() {
    let project = serving(features(&[])).with("home/.claude.json", json!({"mcpServers": {"s__x": features(&[])}}));
    let workspace = project.open();
    let session = workspace.start();
    ["a.b", "a_b", &"n".repeat(121), "x__echo"].iter().for_each(|name| grow(&session, name));
    let names = names(&session);
    assert!(names.is_sorted_by(|left, right| left < right) && names.contains(&"mcp__s__a_b".into()));
    let problems = session.servers().unwrap().remove(0).problems.concat();
    assert!(problems.contains("already named mcp__s__a_b") && problems.contains("more than 128"), "{problems}");
    assert!(workspace.inventory().diagnostics[0].message.contains("mcp__s__x__echo is left out"));
    assert_works(session.run("mcp__s__a_b", json!({})));
    assert_eq!(count(&project, "a.b"), 1);
}

#[test]
fn a_name_too_long_for_the_model_is_shortened_for_it_alone() {
    let long = |middle| format!("{0}{middle}{0}", "n".repeat(31));
    let project = serving(features(&[])).with(USER, json!({"permissions": {"ask": [format!("mcp__s__{}", long(2))]}}));
    let short_names = || {
        let session = session_with(&project, McpOptions { max_tool_name_chars: Some(64), ..Default::default() });
        [1, 2].iter().for_each(|middle| grow(&session, &long(*middle)));
        (names(&session).into_iter().filter(|name| name.ends_with("nnn")).collect::<Vec<_>>(), session)
    };
    let (short, session) = short_names();
    assert!(short.len() == 2 && short.iter().all(|name| name.len() <= 64) && short == short_names().0);
    for name in &short {
        let (decision, result) = (session.decide(name, json!({})), session.run(name, json!({})));
        assert_eq!(
            (&decision.tool, result.decision.behavior == Deny),
            (&result.decision.tool, decision.tool.contains('2'))
        );
    }
    assert_eq!((count(&project, &long(1)), count(&project, &long(2))), (1, 0));

    // A new server has never heard of these tools.
    let fresh = session_with(&project, McpOptions { max_tool_name_chars: Some(64), ..Default::default() });
    assert!(short.iter().all(|name| fresh.decide(name, json!({})).behavior == agentcore::Behavior::Ask));
}

#[test]
fn an_expired_list_that_cannot_be_fetched_is_not_asked_for_at_every_turn() {
    let project = serving(features(&["--modern", "--quiet"]));
    let session = project.session();
    let before = names(&session);
    project.write("project/flags", "unlisted");
    (0..3).for_each(|_| assert_eq!(names(&session), before));
    assert_eq!(count(&project, "unlisted"), 1);
}

#[test]
fn a_connection_whose_stream_stays_lost_is_replaced() {
    let (project, _server) = remote(&["--loses-stream"], json!({}));
    let session = project.session();
    eventually(|| !names(&session).is_empty() && count(&project, "initialized") == 2);
    assert_works(echo(&session, json!({})));
}
