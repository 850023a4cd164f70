//! How running a hook ended, before the rules of its event say what that means.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::{Answer, wire};

#[derive(Clone, Debug, Default)]
pub(crate) struct Exit {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    pub has_overflowed: bool,
    /// A child of it still held its output open, so more might have come.
    pub is_unfinished: bool,
    /// For a guard whose script never ran, this says what is wrong with the script.
    pub missing_script: Option<String>,
}

impl Exit {
    /// For a code that means failure.
    pub(super) fn describe(&self) -> String {
        let detail = self.stderr.trim().lines().next().map(|line| format!(": {line:.1000}")).unwrap_or_default();
        format!("it exited with {}{detail}", self.code)
    }
}

/// A prompt or agent hook's answer.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Judgement {
    pub ok: bool,
    pub reason: Option<String>,
    /// What the hook asks for cannot be done, so the turn may end.
    pub impossible: Option<bool>,
}

impl Judgement {
    pub fn of_value(answer: &Value) -> Result<Self, String> {
        let answer = answer.as_object().ok_or("the model's answer is not an object")?;
        Self::deserialize(answer).map_err(|error| format!("the model's answer is not valid: {error}"))
    }

    /// A code fence may surround the JSON. Prose may not, since it could be quoting the input.
    pub fn of_text(answer: &str) -> Result<Self, String> {
        let answer = answer.trim();
        let fenced = answer.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
        let value = wire::parse_lossy(fenced.map_or(answer, |inner| inner.trim_start_matches("json")));
        Self::of_value(&value.map_err(|_| format!("the model's answer is not JSON: {answer:.200}"))?)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Ending {
    /// A command's end, or an MCP tool's text as if it had printed that.
    Exited(Exit),
    /// An http hook's body.
    Sent(Value),
    Judged(Judgement),
    /// A callback's value.
    Returned(Value),
    TimedOut(Duration),
    /// It could not start, died or raised.
    Failed(String),
    Held {
        cause: String,
        asks: bool,
    },
    /// It has no say: it runs on in the background, or was passed over.
    Detached,
}

impl From<Answer> for Ending {
    fn from(answer: Answer) -> Self {
        answer.map_or_else(|error| Self::Failed(format!("it raised {error}")), Self::Returned)
    }
}
