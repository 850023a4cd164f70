//! Why a request gave no result. The variants say what is known of whether it ran, which decides what may follow.

use std::fmt;

use serde_json::Value;

use super::limits;
use crate::wire;

#[derive(Clone, Debug)]
pub(super) enum Fault {
    /// Not a byte of it reached the server.
    Unsent(String),
    /// The server no longer knows the session.
    Expired,
    Unauthorized(Challenge),
    /// It did not run, and sending it again would not help.
    Refused(String),
    /// A JSON-RPC error.
    Rpc {
        code: i64,
        message: String,
        data: Value,
    },
    /// An HTTP status of 500 or more.
    Unavailable(u16),
    /// The connection broke before the answer came.
    Broken(String),
    /// No answer came in time, or none that can be read.
    Unanswered(String),
}

/// A 401 or 403.
#[derive(Clone, Debug)]
pub(super) struct Challenge {
    pub status: u16,
    /// `WWW-Authenticate`.
    pub header: Option<String>,
    /// Of the credentials that were refused.
    pub generation: u64,
}

impl Fault {
    pub fn of_error(mut error: Value) -> Self {
        let message = wire::spell(error.get("message").unwrap_or(&error));
        let data = error.get_mut("data").map(Value::take).unwrap_or_default();
        Self::Rpc { code: error["code"].as_i64().unwrap_or_default(), message, data }
    }

    pub fn oversized() -> Self {
        Self::Unanswered(format!("its answer is larger than {} MiB", limits::MESSAGE_BYTES >> 20))
    }

    pub fn may_have_run(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::Broken(_) | Self::Unanswered(_))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsent(cause) | Self::Refused(cause) | Self::Broken(cause) | Self::Unanswered(cause) => cause.fmt(f),
            Self::Expired => f.write_str("it does not keep the session that it opened"),
            Self::Unauthorized(Challenge { status, .. }) => write!(f, "it needs authorization (HTTP {status})"),
            Self::Rpc { code, message, .. } => write!(f, "{message} (code {code})"),
            Self::Unavailable(status) => write!(f, "it answered with HTTP {status}"),
        }
    }
}
