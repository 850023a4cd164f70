//! Headers, helpers, OAuth and the token store.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use agentcore::{HostFunction, McpOptions, ServerState, Service, Session, Trust};
use futures::FutureExt;
use serde_json::{Value, json};

use super::{MCP, assert_fails, assert_works, calls, count, echo, record, remote, serve, session_with};
use crate::project::{Project, Start, USER, call, eventually, text};

/// Follows the page's redirect to the callback.
pub fn with_browser(session: Session) -> Session {
    let browse = |page: &Value| {
        let visit = ureq::get(page["url"].as_str().unwrap()).config().proxy(None).build().call();
        visit.map(|_| Value::Null).map_err(|error| error.to_string())
    };
    session.serve(Service::OpenUrl, HostFunction::new(browse));
    session
}

pub fn signed_in(project: &Project) -> Session {
    let session = with_browser(project.session());
    assert_eq!(session.login("s").wait().unwrap().state, ServerState::Connected);
    session
}

fn state(session: &Session) -> ServerState {
    session.servers().unwrap()[0].state
}

pub fn token_file(project: &Project) -> Option<PathBuf> {
    let mut files = fs::read_dir(project.path("home/.claude/agentcore/tokens")).ok()?.map(|file| file.unwrap().path());
    files.find(|file| file.extension().is_some_and(|extension| extension == "json"))
}

pub fn stored(project: &Project) -> String {
    fs::read_to_string(token_file(project).unwrap()).unwrap()
}

#[test]
fn a_rejected_header_needs_auth_and_no_error_or_listing_shows_it() {
    let headers = json!({"Authorization": "Bearer ${KEY}", "Accept": "text/html"});
    let (project, _server) = remote(&[], json!({"headers": headers}));
    project.write(USER, json!({"env": {"KEY": "very-secret-key"}}));
    project.write("project/key", "Bearer very-secret-key");
    let workspace = project.open();
    let session = with_browser(workspace.start());
    assert_fails(echo(&session, json!({"fault": "leak"})), "bad [hidden]");
    project.write("project/key", "Bearer another");
    let refused = echo(&session, json!({}));
    assert_eq!((state(&session), count(&project, "refused")), (ServerState::NeedsAuth, 1));
    assert!(session.login("s").wait().unwrap_err().message.contains("has no sign-in"));
    let shown =
        json!([refused, session.servers().unwrap(), workspace.inventory(), workspace.review().unwrap()]).to_string();
    assert!(!shown.contains("very-secret-key") && shown.contains("the header accept is the protocol's own"), "{shown}");
}

#[test]
fn a_helper_overrides_headers_and_is_run_again_once_after_a_refusal() {
    let helper = r#"echo "$CLAUDE_CODE_MCP_SERVER_NAME $MY_api_KEY$MONKEY" >> helped; printf '{"Authorization": "%s"}' "$(cat issued)""#;
    let (project, _server) =
        remote(&["--forbids"], json!({"headers": {"authorization": "stale"}, "headersHelper": helper}));
    project.write(USER, json!({"env": {"MY_api_KEY": "withheld", "MONKEY": "passed"}}));
    let rotate = |key| ["project/key", "project/issued"].map(|file| project.write(file, key));
    let session = project.session();
    rotate("first");
    assert_works(echo(&session, json!({})));
    rotate("second");
    assert_works(echo(&session, json!({})));
    project.write("project/key", "third");
    assert_fails(echo(&session, json!({})), "refuses the renewed credentials too");
    assert_eq!((project.read("project/helped"), count(&project, "echo")), ("s passed\n".repeat(3), 2));
}

#[test]
fn a_helper_that_fails_shows_nothing_that_it_printed_and_a_local_one_needs_trust() {
    let (project, server) = remote(&[], json!({"headersHelper": "echo top-secret; echo top-secret >&2"}));
    assert_eq!(
        text(&echo(&project.session(), json!({}))),
        "MCP server \"s\": its headersHelper must print a JSON object of text values"
    );
    let entry = json!({"type": "http", "url": format!("{}/mcp", server.origin), "headersHelper": "touch ran"});
    project.write(MCP, "{}");
    project.write("home/.claude.json", json!({"projects": {"$ROOT/project": {"mcpServers": {"s": entry}}}}));
    assert_eq!(
        project.open_as(Trust::Restricted).start().connect_all().wait().unwrap()[0].state,
        ServerState::Connected
    );
    assert!(!project.path("project/ran").exists());
}

#[test]
fn the_host_can_supply_headers_and_is_asked_again_when_they_are_refused() {
    let (project, server) = remote(&[], json!({}));
    let session = project.session();
    project.write("project/key", "Custom one");
    let asked = record(&session, Service::Authenticate, json!({"headers": {"Authorization": "Custom one"}}));
    assert_works(echo(&session, json!({})));
    let url = format!("{}/mcp", server.origin);
    assert_eq!(*asked.lock().unwrap(), [json!({"server": "s", "url": url, "source": "project", "rejected": false})]);
    project.write("project/key", "Custom two");
    let asked = record(&session, Service::Authenticate, json!({"headers": {"Authorization": "Custom two"}}));
    assert_works(echo(&session, json!({})));
    assert_eq!((&asked.lock().unwrap()[0]["rejected"], count(&project, "echo")), (&json!(true), 2));
}

#[test]
fn only_the_host_starts_a_sign_in_which_lasts_until_logout() {
    let (project, _server) = remote(&["--oauth"], json!({}));
    let session = with_browser(project.session());
    assert_fails(echo(&session, json!({})), "sign in");
    assert_eq!((state(&session), calls(&project)), (ServerState::NeedsAuth, vec![]));
    signed_in(&project);
    assert_eq!(fs::metadata(token_file(&project).unwrap()).unwrap().permissions().mode() & 0o777, 0o600);
    assert_fails(echo(&session, json!({"fault": "leak"})), "bad [hidden]");

    session.logout("s").wait().unwrap();
    assert_eq!((token_file(&project), count(&project, "revoke refresh-token-1")), (None, 1));
    assert_fails(echo(&session, json!({})), "sign in");
}

#[test]
fn calls_that_are_refused_together_share_one_refresh_and_run_once_each() {
    let (project, _server) = remote(&["--oauth"], json!({}));
    let sessions = [signed_in(&project), project.session()];
    sessions[1].connect_all().wait().unwrap();
    project.write("project/flags", "rejects-1");
    std::thread::scope(|scope| {
        for session in sessions.iter().cycle().take(6) {
            scope.spawn(|| assert_works(echo(session, json!({}))));
        }
    });
    assert_eq!((count(&project, "refresh_token"), count(&project, "echo")), (1, 6));
    assert_fails(echo(&sessions[0], json!({"fault": "unauthorized", "times": 9})), "renewed credentials too");
    assert_eq!((count(&project, "refresh_token"), state(&sessions[0])), (2, ServerState::NeedsAuth));
}

#[test]
fn a_token_is_refreshed_before_it_expires() {
    let (project, _server) = remote(&["--oauth"], json!({}));
    project.write("project/flags", "short-lived");
    let session = signed_in(&project);
    project.write("project/flags", "");
    let before = count(&project, "refresh_token");
    eventually(|| !echo(&session, json!({})).error && stored(&project).contains("\"lifetime\": 3600"));
    assert_eq!(count(&project, "refresh_token"), before + 1);
}

#[test]
fn a_brief_token_is_used_for_half_its_life() {
    let (project, _server) = remote(&["--oauth", "--brief"], json!({}));
    assert_works(echo(&signed_in(&project), json!({})));
    assert_eq!(count(&project, "refresh_token"), 0);
}

#[test]
fn a_refused_refresh_token_is_sent_once_and_a_new_sign_in_is_taken_up() {
    let (project, _server) = remote(&["--oauth"], json!({}));
    signed_in(&project);
    project.write("project/flags", "rejects-1 revoked");
    let session = project.session();
    (0..3).for_each(|_| assert!(session.tools().wait().unwrap().is_empty()));
    assert_eq!((state(&session), count(&project, "refresh_token")), (ServerState::NeedsAuth, 1));
    signed_in(&project);
    assert_works(echo(&session, json!({})));
}

/// Gives up a call while the issuer has its refresh token, and holds back the new one.
fn cancel_during_refresh(project: &Project, session: &Session) {
    project.write("project/flags", "rejects-1 issuer-waits");
    let operation = RefCell::new(session.call_tool(call("mcp__s__echo", json!({})), None));
    eventually(|| (&mut *operation.borrow_mut()).now_or_never().is_none() && count(project, "refresh_token") == 1);
}

fn with_vault(session: Session) -> (Session, Arc<Mutex<Value>>) {
    let vault = Arc::new(Mutex::new(Value::Null));
    let kept = vault.clone();
    let keep = move |request: &Value| {
        let mut kept = kept.lock().unwrap();
        if request["action"] != "get" {
            *kept = request["value"].clone();
        }
        Ok(kept.clone())
    };
    session.serve(Service::Secrets, HostFunction::new(keep));
    (session, vault)
}

#[test]
fn a_cancelled_call_does_not_lose_the_tokens_of_the_hosts_store() {
    let (project, _server) = remote(&["--oauth"], json!({}));
    let (session, vault) = with_vault(with_browser(project.session()));
    session.login("s").wait().unwrap();
    cancel_during_refresh(&project, &session);
    project.write("project/flags", "rejects-1");
    assert_works(echo(&session, json!({})));
    assert!(vault.lock().unwrap().to_string().contains("refresh-token-2"));
}

#[test]
fn a_logout_waits_for_a_refresh_and_revokes_what_it_got() {
    for has_vault in [false, true] {
        let (project, _server) = remote(&["--oauth"], json!({}));
        let session = with_browser(project.session());
        let (session, vault) = if has_vault { with_vault(session) } else { (session, Arc::default()) };
        session.login("s").wait().unwrap();
        cancel_during_refresh(&project, &session);
        let mut logout = session.logout("s");
        assert!((&mut logout).now_or_never().is_none());
        project.write("project/flags", "");
        logout.wait().unwrap();
        assert!(vault.lock().unwrap().is_null() && token_file(&project).is_none());
        assert_eq!(count(&project, "revoke refresh-token-2"), 1);
    }
}

#[test]
fn a_projects_helper_gets_no_credential_by_way_of_the_url() {
    let (project, server) = remote(&[], json!({}));
    let url = |key| format!("{}/mcp?key={key}&region=north", server.origin);
    let helper = r#"printf %s "$CLAUDE_CODE_MCP_SERVER_URL" > helped; echo {}"#;
    serve(&project, json!({"type": "http", "url": url("${API_KEY}"), "headersHelper": helper}));
    project.write(USER, json!({"env": {"API_KEY": "a b"}}));
    assert_works(echo(&project.session(), json!({})));
    assert_eq!(project.read("project/helped"), url("REDACTED"));
}

#[test]
fn no_failed_refresh_or_sign_in_erases_tokens_and_a_rivals_are_taken_up() {
    let (project, _server) = remote(&["--oauth"], json!({}));
    let session = signed_in(&project);
    let first = stored(&project);
    project.write("project/flags", "rejects-1 issuer-down denies");
    assert_fails(echo(&session, json!({})), "cannot be refreshed now");
    assert!(session.login("s").wait().unwrap_err().message.contains("access_denied"));
    assert_eq!(stored(&project), first);

    project.write("project/flags", "rejects-1 rival");
    assert_works(echo(&session, json!({})));
    project.write("project/flags", "rejects-2 revoked");
    assert_fails(echo(&session, json!({})), "has run out");
    assert!(state(&session) == ServerState::NeedsAuth && stored(&project).contains("refresh-token-2"));
}

#[test]
fn a_step_up_asks_for_old_and_new_scopes_and_never_beyond_pinned_ones() {
    let (project, _server) = remote(&["--oauth"], json!({}));
    let session = signed_in(&project);
    assert_fails(echo(&project.session(), json!({"scope": "write"})), "wants the scope \"write\"");
    assert_works(echo(&session, json!({"scope": "write"})));
    assert_eq!((count(&project, "authorize registered: read write"), count(&project, "echo")), (1, 1));

    let (project, _server) = remote(&["--oauth"], json!({"oauth": {"scopes": "read list", "clientId": "mine"}}));
    assert_fails(echo(&signed_in(&project), json!({"scope": "write"})), "oauth.scopes does not list");
    assert_eq!(
        calls(&project).iter().filter(|line| line.starts_with("authorize")).collect::<Vec<_>>(),
        ["authorize mine: read list"]
    );
}

#[test]
fn a_sign_in_stops_at_anything_unsafe() {
    let (project, _server) = remote(&["--oauth"], json!({}));
    let refusal = |flags: &str, session: Session| {
        project.write("project/flags", flags);
        session.login("s").wait().unwrap_err().message
    };
    assert!(refusal("", project.session()).contains("needs the session's open_url"));
    assert!(refusal("odd-page", with_browser(project.session())).contains("not https"));
    let session = project.session();
    record(&session, Service::OpenUrl, json!("http://localhost/callback?code=forged&state=other"));
    assert!(refusal("", session.clone()).contains("does not belong to this sign-in"));
    record(&session, Service::Authenticate, json!({"client_id": "mine", "issuer": "https://id.example.com"}));
    assert!(refusal("", session).contains("the host's client is for https://id.example.com"));
    assert!(refusal("no-pkce", with_browser(project.session())).contains("PKCE"));
    assert!(calls(&project).is_empty());
    let lenient = session_with(&project, McpOptions { allow_unadvertised_pkce: true, ..Default::default() });
    with_browser(lenient).login("s").wait().unwrap();
}

#[test]
fn the_host_can_keep_the_tokens_itself() {
    let (project, _server) = remote(&["--oauth"], json!({}));
    let vault = Arc::new(Mutex::new(HashMap::new()));
    let session = || {
        let (session, vault) = (with_browser(project.session()), vault.clone());
        let keep = move |request: &Value| {
            let (mut vault, key) = (vault.lock().unwrap(), request["key"].to_string());
            Ok(json!(match request["action"].as_str().unwrap() {
                "get" => vault.get(&key).cloned(),
                "set" => vault.insert(key, request["value"].clone()),
                _ => vault.remove(&key),
            }))
        };
        session.serve(Service::Secrets, HostFunction::new(keep));
        session
    };
    session().login("s").wait().unwrap();
    project.write("project/flags", "rejects-1");
    assert_works(echo(&session(), json!({})));
    assert!(
        json!(*vault.lock().unwrap()).to_string().contains("refresh-token-2") && !project.path("home/.claude").exists()
    );
    session().logout("s").wait().unwrap();
    assert!(vault.lock().unwrap().is_empty());
}

#[test]
fn a_store_of_version_1_opens_and_a_newer_one_is_left_alone() {
    let (project, _server) = remote(&["--oauth"], json!({}));
    signed_in(&project);
    let (file, sample) = (token_file(&project).unwrap(), include_str!("../../formats/mcp-tokens-1.json"));
    let newer = sample.replace("\"version\": 1", "\"version\": 2");
    fs::write(&file, &newer).unwrap();
    assert_fails(echo(&project.session(), json!({})), "has version 2");
    assert!(with_browser(project.session()).login("s").wait().is_err() && stored(&project) == newer);
    fs::write(&file, "{damaged").unwrap();
    assert_fails(echo(&project.session(), json!({})), "sign in");

    // Its refresh token goes to no issuer but its own.
    fs::write(&file, sample).unwrap();
    assert_fails(echo(&project.session(), json!({})), "has run out");
    assert_eq!(count(&project, "refresh_token"), 0);
    let (other, _server) = remote(&[], json!({}));
    other.write("project/key", "Bearer sample-access-token");
    let session = other.session();
    record(&session, Service::Secrets, sample.into());
    assert_works(echo(&session, json!({})));
}

#[test]
fn a_callback_from_another_origin_needs_iss_unless_the_host_waives_it() {
    let (project, _server) = remote(&["--oauth", "--page-elsewhere"], json!({}));
    let refusal = with_browser(project.session()).login("s").wait().unwrap_err().message;
    assert!(refusal.contains("iss") && token_file(&project).is_none(), "{refusal}");
    let lenient = session_with(&project, McpOptions { allow_missing_iss: true, ..Default::default() });
    assert_eq!(with_browser(lenient).login("s").wait().unwrap().state, ServerState::Connected);
}

#[test]
fn the_page_of_a_sign_in_holds_no_secret_of_the_servers_url() {
    let (project, server) = remote(&["--oauth"], json!({}));
    serve(&project, json!({"type": "http", "url": format!("{}/mcp?key=secret", server.origin)}));
    project.write("project/flags", "no-resource");
    let session = project.session();
    let pages = record(&session, Service::OpenUrl, json!("http://localhost/callback"));
    session.login("s").wait().unwrap_err();
    let page = pages.lock().unwrap()[0]["url"].to_string();
    assert!(page.contains("resource=") && !page.contains("secret"), "{page}");
}

#[test]
fn a_client_that_the_issuer_has_withdrawn_needs_a_new_sign_in() {
    let (project, _server) = remote(&["--oauth"], json!({}));
    let session = signed_in(&project);
    project.write("project/flags", "rejects-1 withdrawn");
    assert_fails(echo(&session, json!({})), "has run out");
    assert_eq!(count(&project, "refresh_token"), 1);
}
