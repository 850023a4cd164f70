//! Http hooks and their address guard. Names resolve by a script, and every connection is routed to a server of ours.

use std::io;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, Mutex};

use agentcore::Behavior::{Allow, Ask, Deny};
use agentcore::{Decision, Network, Session, Trust};
use serde_json::{Value, json};
use tiny_http::{Header, Response};

use crate::project::{LOCAL, MANAGED, PROJECT, Project, Shorthand, Start, USER, hook};

const PUBLIC: &str = "203.0.113.7";

/// Gives each list of addresses once, and the last for ever.
#[derive(Debug, Default)]
struct Scripted {
    answers: Mutex<Vec<String>>,
    connected: Mutex<Vec<String>>,
}

impl Network for Scripted {
    fn resolve(&self, _: &str) -> io::Result<Vec<IpAddr>> {
        let mut answers = self.answers.lock().unwrap();
        let answer = if answers.len() > 1 { answers.remove(0) } else { answers[0].clone() };
        Ok(answer.split(' ').map(|address| address.parse().unwrap()).collect())
    }

    fn route(&self, address: IpAddr) -> IpAddr {
        self.connected.lock().unwrap().push(address.to_string());
        Ipv4Addr::LOCALHOST.into()
    }
}

/// Answers with the status and body that the path names, and keeps each request.
struct Site {
    server: Arc<tiny_http::Server>,
    requests: Arc<Mutex<Vec<Value>>>,
    network: Arc<Scripted>,
    project: Project,
}

impl Drop for Site {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl Site {
    fn new(answers: &[&str]) -> Self {
        let (server, requests) =
            (Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap()), Arc::<Mutex<Vec<Value>>>::default());
        let (listening, kept) = (server.clone(), requests.clone());
        std::thread::spawn(move || {
            let mut unanswered = Vec::new();
            for mut request in listening.incoming_requests() {
                let mut seen: Value = request
                    .headers()
                    .iter()
                    .map(|header| (header.field.to_string().to_lowercase(), header.value.as_str()))
                    .collect();
                (seen["body"], seen["url"]) =
                    (serde_json::from_reader(request.as_reader()).unwrap(), request.url().into());
                kept.lock().unwrap().push(seen);
                let (status, body) = match request.url().rsplit('/').next().unwrap() {
                    "deny" => (200, r#"{"decision": "block", "reason": "no"}"#.into()),
                    "text" => (200, "fine".into()),
                    "huge" => (200, " ".repeat(17 << 20)),
                    "hang" => {
                        unanswered.push(request);
                        continue;
                    }
                    other => (other.parse().unwrap_or(204), String::new()),
                };
                let location = Header::from_bytes("Location", "/deny").unwrap();
                drop(request.respond(Response::from_string(body).with_status_code(status).with_header(location)));
            }
        });
        let network = Arc::new(Scripted {
            answers: Mutex::new(answers.iter().map(|answer| answer.to_string()).collect()),
            ..Default::default()
        });
        Self { server, requests, network, project: Project::new() }
    }

    fn url(&self, host: &str, path: &str) -> String {
        format!("http://{host}:{}/{path}", self.server.server_addr().to_ip().unwrap().port())
    }

    fn session(&self, file: &str, mut handler: Value) -> Session {
        handler["type"] = "http".into();
        self.project.write(file, hook("PreToolUse", handler));
        self.project.open_with(|options| options.network = Some(self.network.clone())).start()
    }

    fn call(&self, host: &str, path: &str) -> Decision {
        self.session(PROJECT, json!({"url": self.url(host, path)})).bash("ls")
    }

    fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }
}

#[test]
fn only_a_2xx_answer_that_is_empty_or_json_counts() {
    let site = Site::new(&[PUBLIC]);
    assert_eq!(["empty", "deny"].map(|path| site.call("hooks.test", path).behavior), [Allow, Deny]);
    assert_eq!(
        [&site.requests()[0]["content-type"], &site.requests()[0]["body"]["tool_input"]["command"]],
        ["application/json", "ls"]
    );
    for (path, cause) in [("text", "not JSON"), ("403", "403"), ("307", "redirects"), ("huge", "16 MiB")] {
        let decision = site.call("hooks.test", path);
        assert!(decision.behavior == Ask && decision.failures[0].message.contains(cause), "{decision:?}");
    }
    let hanging =
        site.session(PROJECT, json!({"url": site.url("hooks.test", "hang"), "timeout": 0.2, "onFailure": "block"}));
    assert!(hanging.bash("ls").reason.unwrap().contains("timed out"));
}

#[test]
fn headers_read_only_listed_variables_and_no_result_shows_one() {
    let site = Site::new(&[PUBLIC]);
    site.project.write(USER, json!({"env": {"A": "$B", "B": "secret-b", "C": "secret-c", "BAD": "secret\r\nX: 1"}}));
    let mut handler = json!({"url": site.url("hooks.test", "secret/$A"), "headers": {"X-Key": "$A ${B} $C $5", "Content-Length": "1"}, "allowedEnvVars": ["A", "B", "BAD"]});
    site.session(PROJECT, handler.clone()).expect(Allow, &["ls"]);
    site.project.write(MANAGED, json!({"httpHookAllowedEnvVars": ["A", "C", "BAD"]}));
    site.project.write(LOCAL, json!({"httpHookAllowedEnvVars": ["B"]}));
    site.session(PROJECT, handler.clone()).expect(Allow, &["ls"]);
    let requests = site.requests();
    assert_eq!(
        [&requests[0]["x-key"], &requests[1]["x-key"], &requests[1]["url"]],
        ["$B secret-b  $5", "$B   $5", "/secret/$A"]
    );
    handler["headers"]["X-Key"] = "$BAD".into();
    let decision = site.session(PROJECT, handler).bash("ls");
    assert!(decision.behavior == Ask && site.requests().len() == 2 && !format!("{decision:?}").contains("secret"));
}

#[test]
fn private_and_special_addresses_are_refused_as_answers_and_as_literals() {
    let site = Site::new(&[PUBLIC]);
    let refused = "0.0.0.0 10.1.2.3 100.64.0.1 169.254.1.1 172.31.0.1 192.0.0.8 192.168.1.1 224.0.0.1 255.255.255.255 :: fd00::1 fe80::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a9fe:101 2002:c0a8:101::1 2002:7f00:1::1";
    for address in refused.split(' ') {
        *site.network.answers.lock().unwrap() = vec![format!("{PUBLIC} {address}")];
        let literal = if address.contains(':') { format!("[{address}]") } else { address.to_owned() };
        assert_eq!([site.call("hooks.test", "").behavior, site.call(&literal, "").behavior], [Ask, Ask], "{address}");
    }
    assert_eq!(site.call("0xa000001", "").behavior, Ask);
    assert!(site.requests().is_empty() && site.network.connected.lock().unwrap().is_empty());
}

#[test]
fn loopback_is_reached_only_by_its_own_names() {
    let site = Site::new(&["127.0.0.1"]);
    assert_eq!(
        ["localhost", "127.0.0.1", "[::1]", "hooks.test"].map(|host| site.call(host, "").behavior),
        [Allow, Allow, Allow, Ask]
    );
}

#[test]
fn a_name_that_resolves_differently_the_second_time_cannot_pass() {
    let site = Site::new(&[PUBLIC, "10.0.0.1"]);
    // A server that never answers leaves no connection to use again.
    let session = site.session(PROJECT, json!({"url": site.url("hooks.test", "hang"), "timeout": 0.5}));
    assert!(session.bash("ls").failures[0].message.contains("timed out"));
    assert!(session.bash("ls").failures[0].message.contains("10.0.0.1 is a private address"));
    assert_eq!((&site.network.connected.lock().unwrap()[..], site.requests().len()), (&[PUBLIC.to_owned()][..], 1));
}

#[test]
fn the_user_may_open_private_networks_but_a_project_may_not_and_link_local_stays_shut() {
    let (site, open) = (Site::new(&["10.0.0.1"]), json!({"httpHookAllowedNetworks": ["0.0.0.0/0"]}));
    site.project.write(LOCAL, open.clone());
    assert_eq!(site.call("hooks.test", "").behavior, Ask);
    site.project.write(USER, open);
    assert_eq!(["hooks.test", "169.254.1.1"].map(|host| site.call(host, "").behavior), [Allow, Ask]);
}

#[test]
fn the_url_allowlist_is_matched_part_by_part() {
    let site = Site::new(&[PUBLIC]);
    site.project.write(MANAGED, json!({"allowedHttpHookUrls": ["http://*.Good.test:*/hooks/*", "http://localhost:*"]}));
    site.project.write(USER, json!({"allowedHttpHookUrls": ["*"]}));
    for (host, path, behavior) in [
        ("a.good.test.", "hooks/a", Allow),
        ("localhost", "any", Allow),
        ("a.good.test", "hooks/../a", Ask),
        ("evil.test", "a.good.test:1/hooks/a", Ask),
        ("localhost:1@evil.test", "", Ask),
    ] {
        assert_eq!(site.call(host, path).behavior, behavior, "{host}/{path}");
    }
    assert_eq!(site.requests().len(), 2);
}

#[test]
fn a_list_from_below_does_not_bind_policys_hooks() {
    let site = Site::new(&[PUBLIC]);
    site.project.write(USER, json!({"allowedHttpHookUrls": []}));
    site.session(MANAGED, json!({"url": site.url("hooks.test", "deny")})).expect(Deny, &["ls"]);
}

#[test]
fn a_proxy_is_used_only_if_the_host_names_it() {
    let site = Site::new(&[PUBLIC]);
    site.project.write(USER, json!({"env": {"HTTP_PROXY": site.url("127.0.0.1", "")}}));
    site.call("hooks.test", "a");
    let open = |trust| {
        site.project.open_with(|options| {
            (options.hooks.proxy, options.network, options.trust) =
                (Some(site.url("127.0.0.1", "")), Some(site.network.clone() as _), trust)
        })
    };
    open(Trust::Trusted).start().expect(Allow, &["ls"]);
    open(Trust::Untrusted).start().expect(Ask, &["ls"]);
    assert_eq!(
        site.requests().iter().map(|request| request["url"].as_str().unwrap()).collect::<Vec<_>>(),
        ["/a", &site.url("hooks.test", "a")]
    );
}
