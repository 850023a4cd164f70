//! Puts a question to the host's `classify` and `approve` services.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures::future::{Either, select};
use serde_json::{Value, json};

use super::reply::{Notes, Reply};
use crate::hooks::{self, Rewriter};
use crate::runtime::{Turn, lock};
use crate::session::Context;
use crate::wire::{self, Approval, Behavior, Decision, PermissionUpdate};
use crate::{Argument, HostFunction, Service};

/// After this many refusals by the classifier, in a row or in all, the user is asked again.
const REFUSALS_IN_A_ROW: u32 = 3;
const REFUSALS_IN_ALL: u32 = 20;

#[derive(Default)]
pub(in crate::session) struct Prompts {
    /// One for each list of suggestions that a waiting call has.
    turns: Mutex<HashMap<String, Weak<Turn>>>,
    /// The classifier's, in a row and in all.
    refusals: Mutex<(u32, u32)>,
}

/// Anything but a clear answer is an error. Closing the workspace does not wait for one.
async fn consult(context: &Context, function: &HostFunction, question: Decision) -> Result<Option<Approval>, String> {
    let asking = context.port.ask(function, Argument::Decision(Arc::new(question)));
    let answer = match select(pin!(asking), pin!(context.view.workspace.until_closed())).await {
        Either::Left((answer, _)) => answer?,
        Either::Right(_) => return Err("the workspace was closed".into()),
    };
    let answer = match answer {
        Value::Bool(is_approved) => json!({"behavior": if is_approved { Behavior::Allow } else { Behavior::Deny }}),
        answer => answer,
    };
    hooks::check_approval(&answer)?;
    wire::from_json("its answer", answer).map_err(|error| error.message)
}

fn failed(service: &str, error: String) -> Reply {
    let notes = Notes { messages: vec![format!("{service} failed: {error}")], ..Notes::default() };
    Reply { failure: Some(error), notes, ..Reply::default() }
}

impl Prompts {
    /// How long a call waits for the answer to one like it, whose prompt may be what made this call.
    pub const PATIENCE: Duration = Duration::from_secs(60);

    pub fn turn(&self, suggestions: &[PermissionUpdate]) -> Arc<Turn> {
        let (mut turns, fresh) = (lock(&self.turns), Arc::default());
        if suggestions.is_empty() {
            return fresh;
        }
        turns.retain(|_, turn| turn.strong_count() > 0);
        turns.entry(json!(suggestions).to_string()).or_insert_with(|| Arc::downgrade(&fresh)).upgrade().unwrap_or(fresh)
    }

    /// Returns `None` if the host has no classifier, or if it has refused too often.
    pub async fn ask_classifier(&self, context: &Context, question: Decision) -> Option<Reply> {
        let is_paused = matches!(*lock(&self.refusals), (REFUSALS_IN_A_ROW.., _) | (_, REFUSALS_IN_ALL..));
        let classify = context.session.service(Service::Classify).filter(|_| !is_paused)?;
        let (behavior, reason) = match consult(context, &classify, question).await {
            Ok(answer) => answer.map(|answer| (answer.behavior, answer.message)).unzip(),
            Err(error) => return Some(failed("The auto mode classifier", error)),
        };
        let (in_a_row, in_all) = &mut *lock(&self.refusals);
        match behavior {
            Some(Behavior::Allow) => *in_a_row = 0,
            Some(Behavior::Deny) => (*in_a_row, *in_all) = (*in_a_row + 1, *in_all + 1),
            _ => {}
        }
        Some(Reply { behavior, reason: reason.flatten(), ..Reply::default() })
    }

    /// Returns `None` if the host has no way to ask. Any answer but a yes is a no.
    pub async fn ask_person(&self, context: &Context, question: Decision) -> Option<Reply> {
        Some(match consult(context, &context.session.service(Service::Approve)?, question).await {
            Ok(Some(Approval { behavior: Behavior::Allow, message, updated_input, updated_permissions, .. })) => {
                *lock(&self.refusals) = (0, 0);
                let (yes, updates) = (Reply::approval(), updated_permissions.unwrap_or_default());
                Reply {
                    reason: message.or(yes.reason),
                    rewrite: updated_input,
                    rewriter: Rewriter::PERSON,
                    updates,
                    ..yes
                }
            }
            Ok(refusal) => {
                let (reason, interrupt) =
                    refusal.map(|refusal| (refusal.message, refusal.interrupt)).unwrap_or_default();
                let notes = Notes { stopped: interrupt == Some(true), ..Notes::default() };
                Reply { behavior: Some(Behavior::Deny), reason, notes, ..Reply::default() }
            }
            Err(error) => failed("The host's approve", error),
        })
    }
}
