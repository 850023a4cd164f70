//! The host's own functions: hook callbacks, the approval prompt, and tools that it runs.

use std::fmt;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::wire::Decision;

/// What a host function is called with.
#[derive(Clone, Debug)]
pub enum Argument {
    /// An event for a callback, or the input of a tool to run.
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

/// A function of the host's.
#[derive(Clone)]
pub enum HostFunction {
    /// Called on the thread that drives the operation, with no lock held.
    Native(Arc<dyn Fn(&Argument) -> Answer + Send + Sync>),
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
