//! Who may answer an `ask` before the user is asked: the `auto` classifier, then PermissionRequest hooks.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::permissions::Asked;
use crate::runtime::lock;
use crate::session::Context;
use crate::wire::{self, Approval, Behavior, Decision, Destination, Event, Mode, PermissionUpdate, UpdateType};
use crate::{Argument, HostFunction, Result, Service};

/// After this many refusals by the classifier, in a row or in all, the user is asked again.
const REFUSALS_IN_A_ROW: u32 = 3;
const REFUSALS_IN_ALL: u32 = 20;

impl Context {
    /// Anything but a clear answer is an error.
    pub(in crate::session) async fn consult(
        &self,
        function: &HostFunction,
        decision: &Decision,
    ) -> Result<Option<Approval>, String> {
        let answer = match self.port.ask(function, Argument::Decision(Arc::new(decision.clone()))).await? {
            Value::Bool(is_approved) => json!({"behavior": if is_approved { Behavior::Allow } else { Behavior::Deny }}),
            answer => answer,
        };
        wire::from_json("its answer", answer).map_err(|error| error.message)
    }

    /// Gives whether the classifier refused the call.
    pub(in crate::session) async fn consult_stand_ins(&self, decision: &mut Decision, asked: Asked) -> Result<bool> {
        let is_refused = asked == Asked::Classifier && self.view.mode == Mode::Auto && self.classify(decision).await;
        if decision.behavior == Behavior::Ask
            && !self.view.select(Event::PermissionRequest, &decision.tool, || None).is_empty()
        {
            self.request_permission(decision, asked).await?;
        }
        self.deny_if_unaskable(decision);
        Ok(is_refused)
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
    pub(in crate::session) async fn judge_rewrite(&self, decision: &mut Decision, doubt: Behavior) {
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

    pub(in crate::session) fn apply_approved(&self, decision: &mut Decision, updates: &[PermissionUpdate]) {
        if decision.behavior == Behavior::Allow
            && let Err(error) = self.session.apply(updates)
        {
            decision.messages.push(format!("The permissions were not updated: {error}"));
        }
    }
}
