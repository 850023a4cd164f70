//! The hooks after a call that has run.

use std::time::Duration;

use agentcore_policy::Action;
use agentcore_policy::tools::path_field;
use serde_json::Value;

use super::shapes::{self, Output};
use crate::runtime::lock;
use crate::session::events::dispatch::tool_fields;
use crate::session::mcp::output;
use crate::session::{Context, Operation, Session};
use crate::wire::{self, Behavior, DecidedCall, Event, Outcome, Part};
use crate::{Error, Result};

/// The key of an outcome's values under which hooks' replacement for the output comes back.
pub(super) const REPLACEMENT: &str = "updatedToolOutput";
const WITHHELD: &str = "The tool has run, but its output is withheld, because a hook that checks it has failed.";

impl Session {
    /// Fires PostToolUse with the tool's output, or PostToolUseFailure with its error. The skills that a file tool's
    /// file brings to light are listed in the context. It is an error to finish a call that was denied or deferred.
    pub fn finish(&self, call: DecidedCall, result: Result<Value, String>) -> Operation<Outcome> {
        self.operate(|context| async move {
            let (session, view, id) = (&context.session, &context.view, call.id.clone());
            if let Some(behavior) = call.behavior.filter(|behavior| *behavior > Behavior::Ask) {
                let message =
                    format!("finish: the decision on this {} call is {behavior}, so it must not run", call.tool);
                return Err(Error::invalid_input(message));
            }
            let action = Action::new(&view.policy(), &call.tool, call.input.clone(), call.cwd.clone().into());
            session.record_call(view, &id, &action);
            let result = result.map(|value| Output::of_host(action.tool(), value));
            let given = result.as_ref().map_or_else(|error| error.as_str().into(), |output| output.content.clone());
            let is_error = result.is_err();
            let outcome = context.finish(call, result, None).await?;
            session.record_result(
                view,
                &id,
                &output::content(outcome.values.get(REPLACEMENT).unwrap_or(&given)),
                is_error,
            );
            Ok(outcome)
        })
    }
}

impl Context {
    /// If hooks replace the output, the outcome has what the model is to see under [`REPLACEMENT`].
    pub(in crate::session) async fn finish(
        &self,
        DecidedCall { tool, id, cwd, input, parts, .. }: DecidedCall,
        mut result: Result<Output, String>,
        duration: Option<Duration>,
    ) -> Result<Outcome> {
        lock(&self.session.0.family.history).forget(&id);
        let event = if result.is_ok() { Event::PostToolUse } else { Event::PostToolUseFailure };
        let whole = Action::new(&self.view.policy(), tool, input, cwd.clone().into());
        let action = |Part { tool, input }| Action::new(&self.view.policy(), tool, input, whole.cwd().to_owned());
        let mut actions: Vec<_> = parts.into_iter().map(action).collect();
        actions.push(whole);
        let (mut all, mut calls) = (Outcome::default(), actions.into_iter().peekable());
        while let Some(call) = calls.next() {
            if !self.view.select(event, call.tool(), || None).is_empty() {
                let mut fields = tool_fields(&self.view, &call, &id);
                let (field, value) = match &mut result {
                    Err(error) => ("error", error.as_str().into()),
                    Ok(output) => {
                        let path = path_field(call.tool()).and_then(|field| fields["tool_input"].get(field));
                        let own = output.response.take_if(|_| calls.peek().is_none());
                        ("tool_response", own.unwrap_or_else(|| output.build_response(&call, path)))
                    }
                };
                fields.insert(field.into(), value);
                fields.extend(duration.map(|took| ("duration_ms".into(), (took.as_millis() as u64).into())));
                let context = Self { hook_directory: Some(cwd.clone().into()), ..self.clone() };
                let mut outcome = Box::pin(context.fire(event, fields, &mut Vec::new())).await?.into_outcome();
                // A hook that blocks when it fails may have been meant to take a secret out.
                if outcome.blocked && !outcome.failures.is_empty() {
                    outcome.values.entry(REPLACEMENT).or_insert(WITHHELD.into());
                }
                if let Some(replacement) = outcome.values.get_mut(REPLACEMENT) {
                    *replacement = shapes::read_back(call.tool(), replacement.take());
                    // The next part's hooks must not bring back what these took out.
                    result = match result {
                        Ok(_) => Ok(Output { content: replacement.clone(), response: None }),
                        Err(_) => Err(wire::spell(replacement)),
                    };
                }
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
    pub(in crate::session) fn add(&mut self, later: Self) {
        self.stopped |= later.stopped;
        self.blocked = (self.blocked || later.blocked) && !self.stopped;
        wire::add_reason(&mut self.reason, later.reason);
        self.context.extend(later.context);
        self.messages.extend(later.messages);
        self.failures.extend(later.failures);
        self.values.extend(later.values);
    }
}
