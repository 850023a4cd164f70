//! The host's own functions: hook callbacks, its services, and tools that it runs.

use std::any::Any;
use std::fmt;
use std::pin::Pin;
use std::str::FromStr;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Error;
use crate::wire::Decision;

/// Something that only the host can do for a session. Each is optional.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Service {
    /// Asks the user about a call. Without it, a call that would ask is denied when it is to be run.
    Approve,
    /// Judges calls in `auto` mode: true, false, or nothing to ask the user. Without it, that mode is `default`.
    Classify,
    /// Completes a request in the shape of Anthropic's Messages API, and gives text or `{content}`.
    Model,
    /// Runs one of the session's `agent_tools`. It gets `{tool, input}` that has passed the gate, and gives the output.
    RunTool,
    /// Runs a skill's inline command in our place. It gets `{command, shell, cwd}`, and gives the output or raises.
    RunShell,
    /// Is told of each hook as it starts and ends, and of an MCP tool's progress.
    Progress,
    /// Puts an MCP server's question to the user.
    Elicit,
    /// Opens a page on which the user signs in to an MCP server.
    OpenUrl,
    /// Supplies a remote MCP server's credentials: headers, an OAuth client, or an identity for cross-app access.
    Authenticate,
    /// Keeps MCP servers' tokens, in place of files: it gets `{action, key, value}` to `get`, `set` or `delete`.
    Secrets,
}

impl FromStr for Service {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        crate::error::from_name("service", name)
    }
}

/// What a host function is called with.
#[derive(Clone, Debug)]
pub enum Argument {
    /// An event for a callback, the input of a tool to run, or a request for a service.
    Json(Arc<Value>),
    /// A call that waits for approval.
    Decision(Arc<Decision>),
}

impl serde::Serialize for Argument {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Json(value) => value.serialize(serializer),
            Self::Decision(decision) => decision.serialize(serializer),
        }
    }
}

/// What a host function returned (`null` for nothing), or the error that it raised.
pub type Answer = Result<Value, String>;

/// What a [`Suspending`] function gives when it is called.
pub enum Response {
    Now(Answer),
    /// The operation drives it, and drops it once nobody waits for the answer. A callback's timeout runs meanwhile.
    Later(Pin<Box<dyn Future<Output = Answer> + Send>>),
}

/// A function of the host's that may answer after it has returned.
pub trait Suspending: Any + Send + Sync {
    /// Called on the thread that drives the operation, with no lock held.
    fn call(&self, argument: &Argument) -> Response;
}

impl<F: Fn(&Argument) -> Response + Send + Sync + 'static> Suspending for F {
    fn call(&self, argument: &Argument) -> Response {
        self(argument)
    }
}

/// A function of the host's.
#[derive(Clone)]
pub enum HostFunction {
    /// Called on the thread that drives the operation, with no lock held.
    Native(Arc<dyn Fn(&Argument) -> Answer + Send + Sync>),
    /// The same, but it may answer later.
    Suspending(Arc<dyn Suspending>),
    /// Held by a binding under this number, so that its language's collector can see it.
    Foreign(u32),
}

impl HostFunction {
    /// A hook callback, or a tool: it takes JSON.
    pub fn new(function: impl Fn(&Value) -> Answer + Send + Sync + 'static) -> Self {
        Self::Native(Arc::new(move |argument| match argument {
            Argument::Json(value) => function(value),
            Argument::Decision(decision) => function(&json!(decision)),
        }))
    }

    /// An async function, which runs on whatever drives the operation.
    pub fn asynchronous<F: Future<Output = Answer> + Send + 'static>(
        function: impl Fn(Argument) -> F + Send + Sync + 'static,
    ) -> Self {
        Self::Suspending(Arc::new(move |argument: &Argument| Response::Later(Box::pin(function(argument.clone())))))
    }

    /// An approval prompt that answers yes or no.
    pub fn approver(function: impl Fn(&Decision) -> bool + Send + Sync + 'static) -> Self {
        Self::Native(Arc::new(move |argument| match argument {
            Argument::Decision(decision) => Ok(function(decision).into()),
            Argument::Json(_) => Err("an approver takes only decisions".into()),
        }))
    }
}

impl fmt::Debug for HostFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Native(_) => f.write_str("Native"),
            Self::Suspending(_) => f.write_str("Suspending"),
            Self::Foreign(number) => write!(f, "Foreign({number})"),
        }
    }
}

/// A callback's answer: skip the prompt. Deny and ask rules still apply.
pub fn allow() -> Value {
    json!({"behavior": "allow"})
}

/// A callback's answer: prompt the user, whatever allows the call.
pub fn ask(reason: &str) -> Value {
    json!({"behavior": "ask", "message": reason})
}

/// A callback's answer: refuse the call, or block the event.
pub fn deny(reason: &str) -> Value {
    json!({"behavior": "deny", "message": reason})
}
