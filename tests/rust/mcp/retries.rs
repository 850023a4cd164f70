//! A tool never runs twice: what is sent again, what is not, and the timers that end a call.

use std::time::Duration;

use agentcore::{McpOptions, ServerState, Service, Yield};
use serde_json::json;

use super::{
    Listening, assert_fails, assert_works, calls, count, echo, features, record, remote, serve, serving, session_with,
};
use crate::project::{Project, Shorthand, USER, call, eventually, text};

#[test]
fn a_call_that_was_sent_fails_as_may_have_run_whatever_its_annotations_say() {
    for era in ["--legacy", "--modern"] {
        let (project, _server) = remote(&[era], json!({"timeout": 5000}));
        let session = project.session();
        for (fault, cause) in [
            ("reset", "the connection broke"),
            ("crash", "HTTP 500"),
            ("garbage", "holds no answer"),
            ("huge", "larger than 16 MiB"),
            ("huge_event", "larger than 16 MiB"),
            ("cut", "ended before the answer"),
            ("held", "in 5 s"),
        ] {
            let before = count(&project, "echo");
            let result = echo(&session, json!({"fault": fault}));
            assert!(
                text(&result).starts_with("MCP server \"s\": ") && text(&result).ends_with("the call may have run")
            );
            assert_fails(result, cause);
            assert_works(echo(&session, json!({})));
            assert_eq!(count(&project, "echo") - before, 2, "{fault}");
        }
        eventually(|| {
            count(&project, "hung up") == 1 && count(&project, "cancelled") == 4 * usize::from(era == "--legacy")
        });
    }
}

#[test]
fn an_expired_session_is_replaced_and_the_call_resent_once() {
    let (project, _server) = remote(&[], json!({}));
    let session = project.session();
    assert_works(echo(&session, json!({"fault": "expired"})));
    assert_eq!((count(&project, "initialized"), count(&project, "echo")), (2, 1));
    assert_fails(echo(&session, json!({"fault": "not_found", "times": 9})), "does not keep the session");
    assert_eq!((count(&project, "initialized"), count(&project, "echo")), (3, 1));
    // That code alone is an error like any other.
    assert_fails(echo(&session, json!({"fault": "busy"})), "busy (code -32001)");
    assert_eq!(count(&project, "echo"), 1);
}

#[test]
fn a_server_that_was_away_gets_the_call_once_it_is_back() {
    let (project, server) = remote(&["--no-keep-alive"], json!({}));
    let (session, port) = (project.session(), server.origin.rsplit(':').next().unwrap().to_owned());
    let tools = session.tools().wait().unwrap();
    drop(server);
    let result = echo(&session, json!({}));
    assert!(!text(&result).contains("may have run") && !text(&result).contains(&port), "{}", text(&result));
    assert_fails(result, "cannot be reached");
    assert_eq!((session.servers().unwrap()[0].state, session.tools().wait().unwrap()), (ServerState::Failed, tools));
    let _server = Listening::remote(&project, &["--waking"], &port);
    assert_works(echo(&session, json!({})));
    assert_eq!(count(&project, "echo"), 1);
}

#[test]
fn connecting_gives_up_on_a_server_that_stays_down_or_is_not_there() {
    let (project, server) = remote(&["--down"], json!({}));
    assert_fails(echo(&project.session(), json!({})), "HTTP 503");
    serve(&project, json!({"type": "http", "url": format!("{}/nowhere", server.origin)}));
    assert_fails(echo(&project.session(), json!({})), "HTTP 404");
}

#[test]
fn a_header_mismatch_relists_and_resends_once() {
    let (project, _server) = remote(&["--modern", "--quiet"], json!({}));
    let session = project.session();
    assert_works(echo(&session, json!({"fault": "mismatch", "region": " é"})));
    assert_eq!(calls(&project), ["tools/call echo =?base64?IMOp?=", "echo"]);
    assert_fails(echo(&session, json!({"fault": "mismatch", "times": 9})), "code -32020");
}

#[test]
fn a_legacy_stream_is_resumed_and_only_a_modern_read_is_reissued() {
    let (project, _server) = remote(&["--cuts-reads"], json!({}));
    let read =
        |project: &Project| project.session().run("ReadMcpResourceTool", json!({"server": "s", "uri": "note://one"}));
    assert_works(echo(&project.session(), json!({"fault": "resumable"})));
    assert_eq!(count(&project, "echo"), 1);
    assert_fails(read(&project), "ended before the answer");

    let (project, _server) = remote(&["--modern", "--cuts-reads"], json!({}));
    assert_fails(echo(&project.session(), json!({"fault": "resumable"})), "may have run");
    assert_works(read(&project));
}

#[test]
fn no_redirect_or_endpoint_leads_to_another_origin() {
    let (project, _server) = remote(&[], json!({}));
    assert_fails(echo(&project.session(), json!({"fault": "moved_away"})), "a redirect that is not followed");
    assert_eq!(count(&project, "echo"), 0);
    assert_works(echo(&project.session(), json!({"fault": "moved"})));
    let (project, _server) = remote(&["--foreign"], json!({"type": "sse"}));
    assert_fails(echo(&project.session(), json!({})), "another origin");
}

#[test]
fn a_dropped_stream_fails_its_call_and_is_won_back_unasked() {
    let (project, _server) = remote(&[], json!({"type": "sse"}));
    let session = project.session();
    assert_fails(echo(&session, json!({"fault": "reset"})), "may have run");
    eventually(|| count(&project, "initialized") == 2 && session.servers().unwrap()[0].state == ServerState::Connected);
    assert_eq!(count(&project, "echo"), 1);
}

#[test]
fn a_dropped_stream_is_tried_five_times_and_then_has_failed() {
    let (project, _server) = remote(&[], json!({"type": "sse"}));
    let session = project.session();
    assert_works(echo(&session, json!({})));
    project.write("project/flags", "gone");
    assert_fails(echo(&session, json!({"fault": "reset"})), "may have run");
    (1..=5).for_each(|tries| eventually(|| count(&project, "turned away") == tries));
    eventually(|| session.servers().unwrap()[0].state == ServerState::Failed);
    assert_eq!(count(&project, "echo"), 2);
}

#[test]
fn closing_ends_the_session_and_the_calls_in_flight() {
    let (project, _server) = remote(&[], json!({}));
    let workspace = project.open();
    let mut waiting = workspace.session(Default::default()).unwrap().call_tool(call("mcp__s__wait", json!({})), None);
    while count(&project, "wait") == 0 {
        assert!(matches!(waiting.step_within(Duration::from_millis(5)), Yield::Pending));
    }
    workspace.close().wait().unwrap();
    assert_eq!(count(&project, "deleted"), 1);
    assert_fails(waiting.wait().unwrap(), "may have run");
}

#[test]
fn progress_reaches_its_caller_and_holds_off_the_idle_timer_but_not_the_whole_one() {
    let project = serving(features(&[]));
    let session = session_with(
        &project,
        McpOptions { idle_timeout_ms: Some(2000), call_timeout_ms: Some(4000), ..Default::default() },
    );
    let reports = record(&session, Service::Progress, json!(null));
    assert_works(session.run("mcp__s__count", json!({})));
    let seen: Vec<_> =
        reports.lock().unwrap().iter().map(|one| json!([one["subject"], one["done"], one["total"]])).collect();
    assert_eq!(seen, [json!(["mcp__s__count", 1.0, 2.0]), json!(["mcp__s__count", 2.0, 2.0])]);
    assert_fails(session.run("mcp__s__count", json!({"for_ever": true})), "no answer in 4 s");
    assert_fails(session.run("mcp__s__wait", json!({})), "no answer or progress in 2 s");
    eventually(|| count(&project, "cancelled") == 2);
    assert_eq!(count(&project, "initialized"), 1);
}

#[test]
fn remote_traffic_goes_through_the_proxy_that_the_environment_names() {
    let (project, proxy) = remote(&[], json!({}));
    serve(&project, json!({"type": "http", "url": "http://mcp.invalid/mcp"}));
    project.write(USER, json!({"env": {"http_proxy": proxy.origin, "no_proxy": "other.invalid"}}));
    assert_works(echo(&project.session(), json!({})));
    assert!(count(&project, "proxied to mcp.invalid") > 0);
}

#[test]
fn a_stray_byte_or_a_configured_length_breaks_no_call_and_a_redirect_tells_no_url() {
    let (project, _server) = remote(&[], json!({"headers": {"Content-Length": "1"}}));
    let session = project.session();
    assert_eq!(text(&echo(&session, json!({"fault": "latin"}))), "caf\u{fffd}");
    assert_works(echo(&session, json!({"fault": "moved"})));
    assert_eq!(count(&project, "referer"), 0);
}
