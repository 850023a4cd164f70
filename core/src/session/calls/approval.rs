//! The whole gate: what it leaves as an `ask` goes to the host's prompt.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures::future::select;
use serde_json::json;

use super::decision::refuse;
use crate::permissions::Advice;
use crate::runtime::{Turn, lock};
use crate::session::{Context, ToolCall};
use crate::wire::{Approval, Behavior, Decision, PermissionUpdate};
use crate::{Result, Service};

/// How long a call waits for the answer to one like it, whose prompt may be what made this call.
const PATIENCE: Duration = Duration::from_secs(60);
const APPROVED: &str = "the user approved it";

#[derive(Default)]
pub(in crate::session) struct Prompts {
    /// Calls with the same suggestions ask one at a time, since the first answer may cover the rest.
    turns: Mutex<HashMap<String, Weak<Turn>>>,
    /// In a row, and in all.
    pub refusals: Mutex<(u32, u32)>,
}

impl Prompts {
    fn turn(&self, suggestions: &[PermissionUpdate]) -> Arc<Turn> {
        let (mut turns, fresh) = (lock(&self.turns), Arc::default());
        if suggestions.is_empty() {
            return fresh;
        }
        turns.retain(|_, turn| turn.strong_count() > 0);
        turns.entry(json!(suggestions).to_string()).or_insert_with(|| Arc::downgrade(&fresh)).upgrade().unwrap_or(fresh)
    }
}

impl Context {
    /// The whole gate, the host's prompt included: the answer is never `ask`.
    pub(in crate::session) async fn approve(&self, call: ToolCall) -> Result<Decision> {
        let approved = call.approved.then(|| call.input.clone());
        let mut decision = self.authorize(call).await?;
        let is_approved = approved.is_some_and(|input| self.session.was_shown(&decision, &input));
        if decision.behavior == Behavior::Ask && is_approved {
            decision.settle(Behavior::Allow, Some(APPROVED.into()));
        } else if decision.behavior == Behavior::Ask {
            Box::pin(self.ask_in_turn(&mut decision)).await?;
        }
        Ok(decision)
    }

    async fn ask_in_turn(&self, decision: &mut Decision) -> Result<()> {
        let turn = self.session.0.family.prompts.turn(&decision.suggestions);
        let _turn = turn.take(self.port.waiter(), PATIENCE).await;
        let now = Self { view: self.session.view()?, ..self.clone() };
        // Only a call that merely lacked a rule has suggestions, so no hook's advice is lost here.
        if !decision.suggestions.is_empty() && decision.parts.is_empty() && !Arc::ptr_eq(&now.view, &self.view) {
            let own = now.view.translate(&mut decision.tool, &mut decision.input);
            let assessment = now.assess(decision);
            now.conclude(decision, assessment, Advice::default());
            now.restore(decision, own);
        }
        if decision.behavior == Behavior::Ask {
            // Closing does not wait for the user.
            select(pin!(now.prompt(decision)), pin!(self.view.workspace.until_closed())).await;
            self.session.view()?;
        }
        if decision.behavior == Behavior::Deny {
            let own = self.view.translate(&mut decision.tool, &mut decision.input);
            self.report_denial(decision, false).await?;
            self.restore(decision, own);
        }
        Ok(())
    }

    async fn prompt(&self, decision: &mut Decision) {
        let Some(approve) = self.session.service(Service::Approve) else {
            return refuse(decision, "The call needs approval, and there is nobody to ask");
        };
        match self.consult(&approve, decision).await {
            Ok(Some(Approval { behavior: Behavior::Allow, message, updated_input, updated_permissions, .. })) => {
                *lock(&self.session.0.family.prompts.refusals) = (0, 0);
                decision.settle(Behavior::Allow, message.or_else(|| Some(APPROVED.into())));
                if let Some(input) = updated_input.filter(|input| *input != decision.input) {
                    decision.input = input;
                    let own = self.view.translate(&mut decision.tool, &mut decision.input);
                    self.judge_rewrite(decision, Behavior::Allow).await;
                    self.restore(decision, own);
                    if decision.behavior == Behavior::Ask {
                        decision.settle(Behavior::Allow, Some(APPROVED.into()));
                    }
                    if !decision.parts.is_empty() {
                        decision.settle(
                            Behavior::Deny,
                            Some("A call that was judged by its parts cannot be rewritten.".into()),
                        );
                    }
                }
                self.apply_approved(decision, &updated_permissions.unwrap_or_default());
            }
            Ok(refusal) => {
                let (message, interrupt) =
                    refusal.map(|refusal| (refusal.message, refusal.interrupt)).unwrap_or_default();
                decision.stopped |= interrupt == Some(true);
                decision.settle(Behavior::Deny, message.or_else(|| Some("The user did not approve this call.".into())));
            }
            Err(error) => {
                decision.messages.push(format!("The host's approve failed: {error}"));
                refuse(decision, &format!("The call needs approval, and asking for it failed ({error})"));
            }
        }
    }
}
