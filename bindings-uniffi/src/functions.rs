//! The host's functions, and their answers.

use std::sync::Arc;

use agentcore::{Answer, Argument, Service};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{HostError, Result};
use crate::json::{Json, to_host};
use crate::types::{Decision, Progress};

/// A callback, a tool or a service. It is cancelled once nobody waits for it.
#[uniffi::export(foreign)]
#[async_trait::async_trait]
pub trait HostFunction: Send + Sync {
    /// Null is no answer.
    async fn call(&self, argument: Json) -> Result<Option<Json>, HostError>;
}

/// Judges a call that needs the user.
#[uniffi::export(foreign)]
#[async_trait::async_trait]
pub trait Approver: Send + Sync {
    /// Gives `allow()`, `deny(reason)`, a fuller answer as JSON, or null for no answer.
    async fn call(&self, decision: Decision) -> Result<Option<Json>, HostError>;
}

/// Is told of each hook as it starts and ends, and of an MCP tool's progress. It should return quickly.
#[uniffi::export(foreign)]
pub trait ProgressListener: Send + Sync {
    fn call(&self, progress: Progress) -> Result<(), HostError>;
}

/// What only the host can do for a session. Each is optional.
#[derive(uniffi::Record)]
pub struct Services {
    /// Asks the user about a call. Without it, a call that would ask is denied when it is to be run.
    #[uniffi(default)]
    pub approve: Option<Arc<dyn Approver>>,
    /// Judges calls in `auto` mode. No answer asks the user.
    #[uniffi(default)]
    pub classify: Option<Arc<dyn Approver>>,
    #[uniffi(default)]
    pub progress: Option<Arc<dyn ProgressListener>>,
    /// Completes a request in the shape of Anthropic's Messages API.
    #[uniffi(default)]
    pub model: Option<Arc<dyn HostFunction>>,
    /// Runs one of the session's agent tools, given `{tool, input}`.
    #[uniffi(default)]
    pub run_tool: Option<Arc<dyn HostFunction>>,
    /// Runs a skill's inline command, given `{command, shell, cwd}`.
    #[uniffi(default)]
    pub run_shell: Option<Arc<dyn HostFunction>>,
    /// Puts an MCP server's question to the user.
    #[uniffi(default)]
    pub elicit: Option<Arc<dyn HostFunction>>,
    /// Opens the page on which the user signs in, given `{server, url}`.
    #[uniffi(default)]
    pub open_url: Option<Arc<dyn HostFunction>>,
    /// Supplies a remote MCP server's credentials.
    #[uniffi(default)]
    pub authenticate: Option<Arc<dyn HostFunction>>,
    /// Keeps MCP servers' tokens, given `{action, key, value}`.
    #[uniffi(default)]
    pub secrets: Option<Arc<dyn HostFunction>>,
}

impl Services {
    pub fn give_to(self, session: &agentcore::Session) {
        let services = [
            (Service::Approve, self.approve.map(approver)),
            (Service::Classify, self.classify.map(approver)),
            (Service::Progress, self.progress.map(listener)),
            (Service::Model, self.model.map(function)),
            (Service::RunTool, self.run_tool.map(function)),
            (Service::RunShell, self.run_shell.map(function)),
            (Service::Elicit, self.elicit.map(function)),
            (Service::OpenUrl, self.open_url.map(function)),
            (Service::Authenticate, self.authenticate.map(function)),
            (Service::Secrets, self.secrets.map(function)),
        ];
        for (service, given) in services {
            given.into_iter().for_each(|given| session.serve(service, given));
        }
    }
}

fn argument<T: DeserializeOwned>(argument: &Argument) -> Result<T, String> {
    to_host(argument).map_err(|error| error.to_string())
}

/// Text that cannot be read is the function's failure, so that it does not pass for silence.
fn answer(returned: Result<Option<Json>, HostError>) -> Answer {
    let json = returned.map_err(|error| error.to_string())?;
    json.map_or(Ok(Value::Null), |json| json.parse("its answer").map_err(|error| error.message))
}

pub fn function(host: Arc<dyn HostFunction>) -> agentcore::HostFunction {
    agentcore::HostFunction::asynchronous(move |given| {
        let host = host.clone();
        async move { answer(host.call(argument(&given)?).await) }
    })
}

fn approver(host: Arc<dyn Approver>) -> agentcore::HostFunction {
    agentcore::HostFunction::asynchronous(move |given| {
        let host = host.clone();
        async move { answer(host.call(argument(&given)?).await) }
    })
}

fn listener(host: Arc<dyn ProgressListener>) -> agentcore::HostFunction {
    agentcore::HostFunction::Native(Arc::new(move |given| answer(host.call(argument(given)?).map(|()| None))))
}

/// The answer that the call may run. Deny and ask rules still apply to a callback's allow.
#[uniffi::export]
fn allow() -> Json {
    agentcore::allow().into()
}

/// A callback's answer that the user must be asked.
#[uniffi::export]
fn ask(reason: String) -> Json {
    agentcore::ask(&reason).into()
}

/// The answer that refuses the call, or blocks the event.
#[uniffi::export]
fn deny(reason: String) -> Json {
    agentcore::deny(&reason).into()
}
