//! Who answers an `ask`: the `auto` classifier, PermissionRequest hooks, then the host's prompt.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures::future::select;
use serde_json::{Value, json};

use super::{Context, ToolCall};
use crate::permissions::{Advice, Asked};
use crate::runtime::{Turn, lock};
use crate::wire::{self, Approval, Behavior, Decision, Destination, Event, Mode, PermissionUpdate, UpdateType};
use crate::{Argument, HostFunction, Result, Service};

/// After this many refusals by the classifier, in a row or in all, the user is asked again.
const REFUSALS_IN_A_ROW: u32 = 3;
const REFUSALS_IN_ALL: u32 = 20;
/// How long a call waits for the answer to one like it, whose prompt may be what made this call.
const PATIENCE: Duration = Duration::from_secs(60);
const APPROVED: &str = "the user approved it";

#[derive(Default)]
pub(super) struct Prompts {
    /// Calls with the same suggestions ask one at a time, since the first answer may cover the rest.
    turns: Mutex<HashMap<String, Weak<Turn>>>,
    /// In a row, and in all.
    refusals: Mutex<(u32, u32)>,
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

fn refuse(decision: &mut Decision, preface: &str) {
    decision.settle(Behavior::Deny, Some(format!("{preface}: {}", decision.reason.as_deref().unwrap_or_default())));
}

impl Context {
    /// Anything but a clear answer is an error.
    async fn consult(&self, function: &HostFunction, decision: &Decision) -> Result<Option<Approval>, String> {
        let answer = match self.port.ask(function, Argument::Decision(Arc::new(decision.clone()))).await? {
            Value::Bool(is_approved) => json!({"behavior": if is_approved { Behavior::Allow } else { Behavior::Deny }}),
            answer => answer,
        };
        wire::from_json("its answer", answer).map_err(|error| error.message)
    }

    /// Gives whether the classifier refused the call.
    pub(super) async fn consult_stand_ins(&self, decision: &mut Decision, asked: Asked) -> Result<bool> {
        let is_refused = asked == Asked::Classifier && self.view.mode == Mode::Auto && self.classify(decision).await;
        if decision.behavior == Behavior::Ask
            && !self.view.select(Event::PermissionRequest, &decision.tool, || None).is_empty()
        {
            self.request_permission(decision, asked).await?;
        }
        self.deny_if_unaskable(decision);
        Ok(is_refused)
    }

    pub(super) fn deny_if_unaskable(&self, decision: &mut Decision) {
        if decision.behavior == Behavior::Ask && self.view.permissions.settings.denies_instead_of_prompting {
            refuse(decision, "The call needs approval, and denyInsteadOfPrompting is set");
        }
    }

    /// Gives whether it refused the call.
    async fn classify(&self, decision: &mut Decision) -> bool {
        let refusals = &self.session.0.family.prompts.refusals;
        let is_paused = matches!(*lock(refusals), (REFUSALS_IN_A_ROW.., _) | (_, REFUSALS_IN_ALL..));
        let Some(classify) = self.session.service(Service::Classify).filter(|_| !is_paused) else { return false };
        match self.consult(&classify, decision).await {
            Ok(Some(Approval { behavior: Behavior::Allow, message, .. })) => {
                lock(refusals).0 = 0;
                decision.settle(Behavior::Allow, message);
            }
            Ok(Some(Approval { behavior: Behavior::Deny, message, .. })) => {
                let (in_a_row, in_all) = &mut *lock(refusals);
                (*in_a_row, *in_all) = (*in_a_row + 1, *in_all + 1);
                decision.settle(
                    Behavior::Deny,
                    message.or_else(|| Some("The auto mode classifier refused this call.".into())),
                );
                return true;
            }
            Ok(_) => {}
            Err(error) => decision.messages.push(format!("The auto mode classifier failed: {error}")),
        }
        false
    }

    async fn request_permission(&self, decision: &mut Decision, asked: Asked) -> Result<()> {
        let mut fields = self.fields_of(decision);
        fields.shift_remove("tool_use_id");
        fields.insert("permission_suggestions".into(), json!(decision.suggestions));
        let folded = self.fire(Event::PermissionRequest, fields, &mut decision.trace).await?;
        let (advice, mut values) = decision.absorb(folded);
        match advice.behavior {
            Some(Behavior::Deny) => {
                decision.settle(Behavior::Deny, advice.reason.or_else(|| Some("A hook denied this call.".into())))
            }
            Some(Behavior::Allow) if advice.silent_guard.is_some() => decision.reason = advice.silent_guard,
            Some(Behavior::Allow) if asked != Asked::Host => {
                decision.settle(Behavior::Allow, advice.reason);
                if decision.rewrite(&mut values).is_some() {
                    self.judge_rewrite(decision, Behavior::Ask).await;
                }
                let updates: Vec<PermissionUpdate> = values
                    .shift_remove("updatedPermissions")
                    .and_then(|all| serde_json::from_value(all).ok())
                    .unwrap_or_default();
                // A hook may add to this session. It may not change the mode, take a rule away or touch a file.
                let is_own = |update: &PermissionUpdate| {
                    update.destination == Destination::Session
                        && matches!(update.kind, UpdateType::AddRules | UpdateType::AddDirectories)
                };
                let (own, requested): (Vec<_>, _) = updates.into_iter().partition(is_own);
                decision.requested = requested;
                self.apply_approved(decision, &own);
                if decision.behavior == Behavior::Allow {
                    self.note_hook_grants(&own, &decision.tool);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Judges the input that came with an approval. `doubt` is what an objection short of a deny leads to.
    async fn judge_rewrite(&self, decision: &mut Decision, doubt: Behavior) {
        let fields = self.fields_of(decision);
        let folded = self.consult_policy(Event::PreToolUse, fields, &mut decision.trace).await;
        let (mut policy, mut values) = decision.absorb(folded);
        decision.rewrite(&mut values);
        policy.silent_guard = policy.silent_guard.or_else(|| self.path_doubt(decision));
        let mut assessment = self.assess(decision);
        decision.trace.append(&mut assessment.trace);
        let by_policy = |behavior| {
            (policy.behavior >= Some(behavior)).then(|| policy.reason.as_deref().unwrap_or("A policy hook objects."))
        };
        if let Some(reason) = assessment.denial().or(by_policy(Behavior::Defer)) {
            decision.settle(Behavior::Deny, Some(reason.to_owned()));
        } else if let Some(reason) =
            assessment.objection().or(by_policy(Behavior::Ask)).or(policy.silent_guard.as_deref())
        {
            decision.settle(doubt, Some(reason.to_owned()));
        }
    }

    fn apply_approved(&self, decision: &mut Decision, updates: &[PermissionUpdate]) {
        if decision.behavior == Behavior::Allow
            && let Err(error) = self.session.apply(updates)
        {
            decision.messages.push(format!("The permissions were not updated: {error}"));
        }
    }

    /// The whole gate, the host's prompt included: the answer is never `ask`.
    pub(super) async fn approve(&self, call: ToolCall) -> Result<Decision> {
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
            Err(error) => refuse(decision, &format!("The call needs approval, and asking for it failed ({error})")),
        }
    }
}
