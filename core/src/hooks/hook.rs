//! One handler, with the event and matcher that it hangs on.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::matcher::Matcher;
use super::slips::Slip;
use super::{Background, Handler};
use crate::bundle::Bundle;
use crate::diagnostic::Place;
use crate::source::{Origin, Source};
use crate::wire::{self, Event, Failure, Sorted};
use crate::{Error, HostFunction, Result};
use agentcore_policy::{Anchors, Condition, HostTool};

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
    /// With only a matcher, as a settings file would write it.
    pub fn matching(matcher: &str) -> Self {
        Self { matcher: Some(matcher.to_owned()), ..Self::default() }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Hook {
    pub event: Event,
    pub matcher: Matcher,
    /// The calls that a guard was meant for, and that its mistyped matcher misses.
    pub(super) slips: Arc<[Slip]>,
    pub condition: Option<Condition>,
    /// Its `if` could not be read, so it runs for calls that it was not written for.
    pub has_broken_condition: bool,
    pub handler: Handler,
    /// Its own. `HookPolicy::timeout` gives the one in force.
    pub timeout: Option<Duration>,
    pub status_message: Option<String>,
    pub on_failure: Option<OnFailure>,
    pub runs_once: bool,
    pub origin: Origin,
    pub bundle: Option<Arc<Bundle>>,
    /// What results call it.
    pub label: String,
    /// The handler as written, less the keys that do not change what it does.
    pub definition: Value,
    pub(super) digest: OnceLock<String>,
}

pub(super) fn timeout(seconds: f64) -> Option<Duration> {
    crate::seconds("timeout", seconds).ok().filter(|timeout| !timeout.is_zero())
}

impl Hook {
    pub(super) fn new(event: Event, matcher: Matcher, handler: Handler, origin: Origin) -> Self {
        Self {
            event,
            matcher,
            slips: Arc::default(),
            condition: None,
            has_broken_condition: false,
            label: handler.label(),
            handler,
            timeout: None,
            status_message: None,
            on_failure: None,
            runs_once: false,
            origin,
            bundle: None,
            definition: Value::Null,
            digest: OnceLock::new(),
        }
    }

    pub fn callback(event: Event, function: HostFunction, options: &CallbackOptions) -> Result<Self> {
        let matcher = Matcher::new(options.matcher.as_deref().unwrap_or_default(), event);
        let matcher = matcher.map_err(|cause| Error::invalid_input(format!("matcher: {cause}")))?;
        let hook = Self::new(event, matcher, Handler::Callback(function), Origin::new(Source::Host, Place::default()));
        let refusal = || Error::invalid_input("timeout: must be a positive number of seconds");
        let timeout = options.timeout.map(|seconds| timeout(seconds).ok_or_else(refusal)).transpose()?;
        Ok(Self { timeout, on_failure: options.on_failure, ..hook })
    }

    /// Makes the calls that a callback's mistyped matcher misses ask, as they do for a guard in a file.
    pub fn minding_slips(self, host_tools: &BTreeMap<String, HostTool>, anchors: &Anchors) -> Self {
        let slips = self.event.is_guard().then(|| self.matcher.slips(host_tools, &anchors.start, anchors));
        Self { slips: slips.unwrap_or_default().into(), ..self }
    }

    /// The same, unable to run. If it is a guard, the calls that it matches ask.
    pub fn disarmed(self, cause: &str) -> Self {
        let on_failure = self.background().map(|_| OnFailure::Continue).or(self.on_failure);
        Self { handler: Handler::Malformed(cause.to_owned()), on_failure, ..self }
    }

    /// A subagent never fires Stop, so that hook of its own becomes a SubagentStop one.
    pub fn for_subagent(self: &Arc<Self>) -> Arc<Self> {
        match self.event {
            Event::Stop => Arc::new(Self { event: Event::SubagentStop, digest: OnceLock::new(), ..Self::clone(self) }),
            _ => self.clone(),
        }
    }

    /// Names it across processes and reloads.
    pub fn digest(&self) -> &String {
        self.digest.get_or_init(|| wire::digest_of(&(self.event, &self.matcher.text, Sorted(&self.definition))))
    }

    pub fn failure(&self, message: String) -> Failure {
        let Place { file, line } = self.origin.place.clone();
        Failure { hook: self.label.clone(), message, source: self.origin.source, file, line }
    }

    pub fn is_callback(&self) -> bool {
        matches!(self.handler, Handler::Callback(_))
    }

    pub fn background(&self) -> Option<Background> {
        if let Handler::Command(command) = &self.handler { command.background } else { None }
    }

    /// Nobody waits for its command or its post: it is `async`, or its event is not awaited.
    pub fn is_detached(&self) -> bool {
        self.background().is_some() || self.event.facts().blocking == crate::wire::Blocking::Unawaited
    }
}
