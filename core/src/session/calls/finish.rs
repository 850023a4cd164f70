//! The hooks after a call that has run.

use std::time::Duration;

use agentcore_policy::Action;
use serde_json::Value;

use crate::runtime::lock;
use crate::session::events::dispatch::tool_fields;
use crate::session::{Context, Operation, Session};
use crate::wire::{self, Behavior, DecidedCall, Event, Outcome, Part};
use crate::{Error, Result};

impl Session {
    /// Fires PostToolUse with the tool's output, or PostToolUseFailure with its error. The skills that a file tool's
    /// file brings to light are listed in the context. It is an error to finish a call that was denied or deferred.
    pub fn finish(&self, call: DecidedCall, result: std::result::Result<Value, String>) -> Operation<Outcome> {
        self.operate(|context| async move { context.finish(call, result, None).await })
    }
}

impl Context {
    pub(in crate::session) async fn finish(
        &self,
        call: DecidedCall,
        result: std::result::Result<Value, String>,
        duration: Option<Duration>,
    ) -> Result<Outcome> {
        let DecidedCall { behavior, tool, id, cwd, input, parts } = call;
        if let Some(behavior) = behavior.filter(|behavior| *behavior > Behavior::Ask) {
            return Err(Error::invalid_input(format!(
                "finish: the decision on this {tool} call is {behavior}, so it must not run"
            )));
        }
        lock(&self.session.0.family.history).forget(&id);
        let (event, field, mut value) = match result {
            Ok(output) => (Event::PostToolUse, "tool_response", output),
            Err(error) => (Event::PostToolUseFailure, "error", error.into()),
        };
        let whole = Action::new(&self.view.policy(), tool, input, cwd.clone().into());
        let action = |Part { tool, input }| Action::new(&self.view.policy(), tool, input, whole.cwd().to_owned());
        let mut actions: Vec<_> = parts.into_iter().map(action).collect();
        actions.push(whole);
        let (mut all, mut calls) = (Outcome::default(), actions.into_iter().peekable());
        while let Some(call) = calls.next() {
            if !self.view.select(event, call.tool(), || None).is_empty() {
                let mut fields = tool_fields(&self.view, &call, &id);
                fields.insert(field.into(), if calls.peek().is_some() { value.clone() } else { value.take() });
                fields.extend(duration.map(|took| ("duration_ms".into(), (took.as_millis() as u64).into())));
                let context = Self { hook_directory: Some(cwd.clone().into()), ..self.clone() };
                let outcome = Box::pin(context.fire(event, fields, &mut Vec::new())).await?.into_outcome();
                // The next part's hooks must not bring back what these took out.
                let replacement = outcome.values.get("updatedToolOutput").filter(|_| calls.peek().is_some());
                value = replacement.cloned().unwrap_or(value);
                all.add(outcome);
            }
            if event == Event::PostToolUse {
                all.context.extend(self.report_touch(&call)?);
            }
        }
        Ok(all)
    }
}

impl Outcome {
    fn add(&mut self, later: Self) {
        self.stopped |= later.stopped;
        self.blocked = (self.blocked || later.blocked) && !self.stopped;
        wire::add_reason(&mut self.reason, later.reason);
        self.context.extend(later.context);
        self.messages.extend(later.messages);
        self.failures.extend(later.failures);
        self.values.extend(later.values);
    }
}
