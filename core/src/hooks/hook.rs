//! One handler, with the event and matcher that it hangs on.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::matcher::Matcher;
use crate::bundle::Bundle;
use crate::diagnostic::Place;
use crate::permissions::Condition;
use crate::source::{Origin, Source};
use crate::wire::Event;
use crate::{Error, HostFunction, Result};

/// What a hook's failure means. Without it, a failed guard makes the call ask and any other failure is only reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnFailure {
    Continue,
    Block,
}

/// When a callback runs, and for how long.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CallbackOptions {
    /// Names separated by `|`, or a regex, as in a settings file.
    pub matcher: Option<String>,
    /// Seconds. Only a callback that suspends can time out.
    pub timeout: Option<f64>,
    pub on_failure: Option<OnFailure>,
}

impl CallbackOptions {
    pub fn matching(matcher: &str) -> Self {
        Self { matcher: Some(matcher.to_owned()), ..Self::default() }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct CommandHandler {
    pub command: String,
    /// With these, even if there are none, no shell is involved.
    pub args: Option<Vec<String>>,
    pub uses_powershell: bool,
    /// Nobody waits for it, and it has no say.
    pub is_background: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Handler {
    Command(CommandHandler),
    Callback(HostFunction),
    /// A type that we cannot run. It stays in the table, so that a guard of that type does not pass for a yes.
    Unsupported,
    /// The same for an entry that could not be read, with the cause.
    Malformed(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Hook {
    pub event: Event,
    pub matcher: Matcher,
    pub condition: Option<Condition>,
    /// Its `if` could not be read, so it runs for calls that it was not written for.
    pub has_broken_condition: bool,
    pub handler: Handler,
    pub timeout: Duration,
    pub on_failure: Option<OnFailure>,
    pub runs_once: bool,
    pub origin: Origin,
    pub bundle: Option<Arc<Bundle>>,
    /// Its command, or its type if it has none.
    pub label: String,
    /// The handler as written, less the keys that do not change what it does.
    pub definition: Value,
}

pub(super) fn timeout(seconds: f64) -> Option<Duration> {
    // Timers cannot hold every duration, and a year is as good as for ever.
    (seconds > 0.0).then(|| Duration::from_secs_f64(seconds.min(365.0 * 86_400.0)))
}

impl Hook {
    pub(super) fn new(event: Event, matcher: Matcher, handler: Handler, label: &str, origin: Origin) -> Self {
        Self {
            event,
            matcher,
            condition: None,
            has_broken_condition: false,
            handler,
            timeout: event.facts().timeout(),
            on_failure: None,
            runs_once: false,
            origin,
            bundle: None,
            label: label.to_owned(),
            definition: Value::Null,
        }
    }

    pub fn callback(event: Event, function: HostFunction, options: &CallbackOptions) -> Result<Self> {
        let matcher = Matcher::new(options.matcher.as_deref().unwrap_or_default(), event);
        let matcher = matcher.map_err(|cause| Error::invalid_input(format!("matcher: {cause}")))?;
        let hook = Self::new(
            event,
            matcher,
            Handler::Callback(function),
            "callback",
            Origin::new(Source::Host, Place::default()),
        );
        let timeout = options.timeout.map_or(Some(hook.timeout), timeout);
        let timeout = timeout.ok_or_else(|| Error::invalid_input("timeout: must be a positive number of seconds"))?;
        Ok(Self { timeout, on_failure: options.on_failure, ..hook })
    }

    pub fn is_callback(&self) -> bool {
        matches!(self.handler, Handler::Callback(_))
    }

    pub fn is_background(&self) -> bool {
        matches!(&self.handler, Handler::Command(command) if command.is_background)
    }
}
