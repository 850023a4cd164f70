//! Killed servers, cancelled calls, rival processes, and host code that calls back in.

use std::io;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Wake, Waker};

use agentcore::{HostFunction, Network, Service, Yield};
use serde_json::{Value, json};

use super::auth::{signed_in, stored, token_file, with_browser};
use super::{assert_fails, assert_works, count, echo, remote, scripted, serving};
use crate::project::{LOCAL, Project, Shorthand, Start, call, eventually};
use crate::strain::process::{apart, as_rival, children, limit, rival, succeeds};

#[test]
fn a_server_that_is_killed_at_any_point_costs_one_call_at_most() {
    for lifespan in (0..).step_by(61) {
        let project = serving(scripted(&[])).with("project/lifespan", lifespan);
        let session = project.session();
        let first = echo(&session, json!({}));
        assert!(count(&project, "echo") <= 1);
        if !first.error {
            return assert!(lifespan > 1000, "it was never killed");
        }
        std::fs::remove_file(project.path("project/lifespan")).unwrap();
        assert_works(echo(&session, json!({})));
    }
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::SeqCst);
    }
}

#[test]
fn a_call_can_be_cancelled_at_each_wait() {
    apart("", || {
        let hooks = json!([{"hooks": [{"type": "command", "command": "sleep 0.02"}]}]);
        let hooks = json!({"PreToolUse": hooks, "PermissionRequest": hooks, "PostToolUse": hooks});
        for waits in 0.. {
            let project =
                serving(scripted(&[])).with(LOCAL, json!({"hooks": hooks, "permissions": {"ask": ["mcp__s"]}}));
            let (workspace, woken) = (project.open(), Arc::new(Woken::default()));
            let session = workspace.start().serving(Service::Approve, HostFunction::Foreign(1));
            let (mut operation, mut question) = (session.call_tool(call("mcp__s__echo", json!({})), None), None);
            let is_done = (0..=waits).any(|wait| {
                match question.take() {
                    Some(ticket) => operation.answer(ticket, Ok(true.into())),
                    None => eventually(|| wait == 0 || woken.0.swap(false, Ordering::SeqCst)),
                }
                match operation.step(&Waker::from(woken.clone())) {
                    Yield::Call(asked) => question = Some(asked.ticket),
                    Yield::Pending => {}
                    Yield::Done(_) => return true,
                }
                false
            });
            drop(operation);
            session.serve(Service::Approve, HostFunction::approver(|_| true));
            assert_works(echo(&session, json!({})));
            assert!(count(&project, "echo") <= 2 && count(&project, "started") == 1);
            workspace.close().wait().unwrap();
            eventually(|| children() == 0);
            if is_done {
                return assert!(waits >= 5, "it had only {waits} waits");
            }
        }
    });
}

fn expire(project: &Project) {
    let mut record: Value = serde_json::from_str(&stored(project)).unwrap();
    record["expires_at"] = 1.into();
    std::fs::write(token_file(project).unwrap(), record.to_string()).unwrap();
}

#[test]
fn processes_that_need_a_token_at_once_share_one_refresh() {
    if let Some((project, name)) = as_rival() {
        project.write(&name, "");
        return assert_works(echo(&project.session(), json!({})));
    }
    let (project, _server) = remote(&["--oauth"], json!({}));
    drop(signed_in(&project));
    expire(&project);
    project.write("project/flags", "issuer-waits");
    let names = ["a", "b", "c"];
    let rivals = names.map(|name| rival(&project, name));
    eventually(|| count(&project, "refresh_token") > 0 && names.iter().all(|name| project.path(name).exists()));
    project.write("project/flags", "");
    rivals.into_iter().for_each(|child| drop(succeeds(child)));
    assert_eq!((count(&project, "refresh_token"), count(&project, "echo")), (1, 3));
    assert!(stored(&project).contains("refresh-token-2"));
}

#[test]
fn an_irregular_token_response_is_kept() {
    let (project, _server) = remote(&["--oauth"], json!({}));
    drop(signed_in(&project));
    expire(&project);
    project.write("project/flags", "irregular");
    assert_works(echo(&project.session(), json!({})));
    assert!(stored(&project).contains("refresh-token-2") && stored(&project).contains("3599"));
}

#[test]
fn tokens_that_a_full_disk_refuses_are_saved_later() {
    apart("trap '' XFSZ", || {
        let (project, _server) = remote(&["--oauth"], json!({}));
        drop(signed_in(&project));
        expire(&project);
        let session = project.session();
        limit("fsize", "0");
        assert_works(echo(&session, json!({})));
        assert!(stored(&project).contains("refresh-token-1"));
        limit("fsize", "unlimited");
        eventually(|| stored(&project).contains("refresh-token-2"));
        project.write("project/flags", "rejects-2");
        assert_works(echo(&session, json!({})));
        assert!(stored(&project).contains("refresh-token-3"));
    });
}

#[test]
fn a_call_from_inside_a_servers_own_sign_in_fails_and_does_not_hang() {
    for service in [Service::Authenticate, Service::Secrets] {
        let (project, _server) = remote(&[], json!({}));
        let session = project.session();
        let inner = session.clone();
        let call_back_in = HostFunction::new(move |_| {
            assert_fails(echo(&inner, json!({})), "from inside");
            Ok(Value::Null)
        });
        session.serve(service, call_back_in);
        assert_works(echo(&session, json!({})));
        assert_eq!(count(&project, "echo"), 1);
        session.close();
    }
}

/// Gives one address for every name, and leads every connection to this machine.
#[derive(Debug)]
struct Detour(IpAddr, Mutex<Vec<IpAddr>>);

impl Network for Detour {
    fn resolve(&self, _: &str) -> io::Result<Vec<IpAddr>> {
        Ok(vec![self.0])
    }

    fn route(&self, address: IpAddr) -> IpAddr {
        self.1.lock().unwrap().push(address);
        Ipv4Addr::LOCALHOST.into()
    }
}

#[test]
fn an_issuer_on_a_private_address_is_not_contacted_unless_the_host_allows_it() {
    let (project, _server) = remote(&["--oauth", "--issuer-by-name"], json!({}));
    for (address, is_allowed, is_contacted) in
        [("10.0.0.1", false, false), ("10.0.0.1", true, true), ("169.254.0.1", true, false), ("fd00::1", false, false)]
    {
        let network = Arc::new(Detour(address.parse().unwrap(), Mutex::default()));
        let workspace = project.open_with(|options| {
            options.network = Some(network.clone());
            options.mcp.allow_private_issuers = is_allowed;
            options.settings = serde_json::from_value(json!({"env": {"no_proxy": "*"}})).unwrap();
        });
        let refusal = with_browser(workspace.start()).login("s").wait().unwrap_err().message;
        assert_eq!(refusal.contains("private address"), !is_contacted, "{address}: {refusal}");
        assert_eq!(network.1.lock().unwrap().is_empty(), !is_contacted, "{address}");
    }
}
