//! What the command line does for `login`: it shows the page, and passes on a client's secret.

use std::io::{self, BufRead, IsTerminal};
use std::process::{Command, Stdio};

use agentcore::{HostFunction, Service, Session};
use serde_json::{Value, json};

use crate::platform::BROWSER;
use crate::terminal::{self, Text};

fn open_browser(url: &str) {
    let named = std::env::var_os("BROWSER").filter(|name| !name.is_empty());
    // The URL is on the screen in any case.
    if named.is_some() || io::stderr().is_terminal() {
        let (program, arguments) = named.map_or((BROWSER.0.into(), BROWSER.1), |name| (name, &[]));
        let mut browser = Command::new(program);
        drop(browser.args(arguments).arg(url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn());
    }
}

/// With `pastes`, the browser is on another machine and cannot come back to this one.
pub fn prepare(session: &Session, pastes: bool) {
    let open = move |page: &Value| {
        let url = page["url"].as_str().unwrap_or_default();
        terminal::note(&Text::lines(["Sign in on this page:".into(), url.into()]));
        if !pastes {
            open_browser(url);
            return Ok(Value::Null);
        }
        terminal::note(&"Then paste the address that the browser was sent to:".into());
        let pasted = io::stdin().lock().lines().next().and_then(Result::ok).filter(|line| !line.trim().is_empty());
        Ok(pasted.ok_or("nothing was pasted")?.into())
    };
    session.serve(Service::OpenUrl, HostFunction::new(open));
    if let Ok(secret) = std::env::var("MCP_CLIENT_SECRET") {
        session.serve(Service::Authenticate, HostFunction::new(move |_| Ok(json!({"client_secret": secret}))));
    }
}
