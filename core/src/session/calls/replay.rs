//! What the hooks said of each call that has an id, so that a step that is replayed after a pause runs none twice.
//!
//! The rules are always consulted again, and an answer counts only while the same hooks would be asked.

use std::collections::VecDeque;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::hooks::Selected;
use crate::limits;
use crate::permissions::Advice;
use crate::runtime::lock;
use crate::session::{Context, Session};
use crate::wire::{self, Behavior, Decision, Event, Failure, Mode, Object, Sorted};

/// A decision as some stage of the gate left it.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Stage {
    /// The fields that were rewritten, and those that were removed. The rest of the input is not kept.
    changed: Object,
    removed: Vec<String>,
    context: Vec<String>,
    messages: Vec<String>,
    failures: Vec<Failure>,
    stopped: bool,
}

impl Stage {
    fn of(decision: &Decision, before: &Object) -> Self {
        let Decision { input, context, messages, failures, stopped, .. } = decision;
        let changed = input.iter().filter(|(field, value)| before.get(*field) != Some(value));
        Self {
            changed: changed.map(|(field, value)| (field.clone(), value.clone())).collect(),
            removed: before.keys().filter(|field| !input.contains_key(*field)).cloned().collect(),
            context: context.clone(),
            messages: messages.clone(),
            failures: failures.clone(),
            stopped: *stopped,
        }
    }

    fn has_rewritten(&self) -> bool {
        !self.changed.is_empty() || !self.removed.is_empty()
    }

    fn apply(&self, decision: &mut Decision) {
        let Self { changed, removed, context, messages, failures, stopped } = self.clone();
        (decision.context, decision.messages, decision.failures, decision.stopped) =
            (context, messages, failures, stopped);
        decision.input.retain(|field, _| !removed.contains(field));
        decision.input.extend(changed);
    }
}

/// What a verdict rests on.
pub(in crate::session) struct Basis {
    /// The digest of its tool and input.
    call: String,
    /// Of where it runs, and of the hooks that it selects.
    digest: String,
    /// Those that run once are apart, since they may have been spent since.
    once_hooks: Vec<String>,
}

/// What the classifier and the PermissionRequest hooks made of a question.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Reply {
    /// The digest of the question.
    question: String,
    behavior: Behavior,
    /// Unless it is still the question, which may quote the input.
    reason: Option<String>,
    after: Stage,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::session) struct Remembered {
    id: String,
    call: String,
    basis: String,
    once_hooks: Vec<String>,
    mode: Mode,
    advice: Advice,
    after_hooks: Stage,
    reply: Option<Reply>,
    pub was_denied: bool,
    /// The digest of the input that the host was first given to ask a person about.
    shown: Option<String>,
}

pub(in crate::session) type Verdicts = VecDeque<Remembered>;

impl Remembered {
    pub fn advice(&self, decision: &mut Decision) -> Advice {
        self.after_hooks.apply(decision);
        self.advice.clone()
    }

    pub fn note_reply(&mut self, question: &Decision, answered: &Decision) {
        self.reply = Some(Reply {
            question: wire::digest(json!(question.reason)),
            behavior: answered.behavior,
            reason: answered.reason.clone().filter(|_| answered.reason != question.reason),
            after: Stage::of(answered, &question.input),
        });
    }
}

impl Session {
    /// Notes a question that goes to the host.
    pub(in crate::session) fn note_shown(&self, Decision { id, input, parts, .. }: &Decision) {
        // A call with parts cannot be rewritten.
        if parts.is_empty()
            && let Some(latest) = lock(&self.0.family.verdicts).iter_mut().find(|verdict| verdict.id == *id)
        {
            latest.shown.get_or_insert_with(|| wire::digest_of(&Sorted(input)));
        }
    }

    /// Whether a person who approved the call, whose input was `given`, has seen what would now run.
    pub(in crate::session) fn was_shown(&self, Decision { id, input, .. }: &Decision, given: &Object) -> bool {
        let verdicts = lock(&self.0.family.verdicts);
        let shown = verdicts.iter().find(|verdict| verdict.id == *id).and_then(|latest| latest.shown.as_ref());
        shown.map_or_else(|| input == given, |shown| *shown == wire::digest_of(&Sorted(input)))
    }

    /// An id that is used again after its call has run names another call.
    pub(in crate::session) fn forget_verdict(&self, id: &str) {
        lock(&self.0.family.verdicts).retain(|verdict| verdict.id != id);
    }
}

impl Context {
    /// `None` if nothing is asked that could be asked twice.
    pub(in crate::session) fn basis(&self, decision: &Decision, selected: &[Selected]) -> Option<Basis> {
        let has_later = [Event::PermissionRequest, Event::PermissionDenied]
            .into_iter()
            .any(|event| self.view.hooks_of(event).next().is_some());
        if selected.is_empty()
            && !has_later
            && self.view.mode != Mode::Auto
            && lock(&self.session.0.family.verdicts).is_empty()
        {
            return None;
        }
        let asked = self.view.select(Event::PermissionRequest, &decision.tool, || None);
        let (once, hooks): (Vec<_>, Vec<_>) =
            selected.iter().chain(&asked).partition(|selected| selected.hook.runs_once);
        let hooks: Vec<_> = hooks.iter().map(|selected| (selected.hook.digest(), selected.excuse.is_some())).collect();
        // Another machine may have the project in another place.
        let cwd = Path::new(&decision.cwd)
            .strip_prefix(self.view.start())
            .unwrap_or(Path::new(&decision.cwd))
            .to_string_lossy();
        let call = wire::digest_of(&(&decision.tool, Sorted(&decision.input)));
        let digest = wire::digest_of(&(&call, cwd, &self.view.agent_type, self.view.snapshot.trust, hooks));
        let once_hooks = once.iter().map(|selected| selected.hook.digest().clone()).collect();
        Some(Basis { call, digest, once_hooks })
    }

    pub(in crate::session) fn recall(&self, id: &str, basis: &Basis) -> Option<Remembered> {
        let verdicts = lock(&self.session.0.family.verdicts);
        let verdict = verdicts.iter().find(|verdict| {
            verdict.id == id
                && verdict.basis == basis.digest
                && basis.once_hooks.iter().all(|hook| verdict.once_hooks.contains(hook))
        })?;
        let grants = verdict.advice.behavior == Some(Behavior::Allow)
            || verdict.reply.as_ref().is_some_and(|reply| reply.behavior == Behavior::Allow);
        // A hook that defers means to be asked again.
        (verdict.advice.behavior != Some(Behavior::Defer) && (!grants || verdict.mode == self.view.mode))
            .then(|| verdict.clone())
    }

    /// `given` is the input before the hooks.
    pub(in crate::session) fn to_remember(
        &self,
        decision: &Decision,
        given: &Object,
        basis: Basis,
        advice: &Advice,
    ) -> Remembered {
        let after_hooks = Stage::of(decision, given);
        Remembered {
            id: decision.id.clone(),
            call: basis.call,
            basis: basis.digest,
            once_hooks: basis.once_hooks,
            mode: self.view.mode,
            advice: advice.clone(),
            after_hooks,
            reply: None,
            was_denied: false,
            shown: None,
        }
    }

    /// Gives whether `verdict` had an answer to the question in `decision`.
    pub(in crate::session) fn replay_reply(&self, verdict: &Remembered, decision: &mut Decision) -> bool {
        let Some(reply) = verdict.reply.as_ref().filter(|reply| reply.question == wire::digest(json!(decision.reason)))
        else {
            return false;
        };
        reply.after.apply(decision);
        let assessment = reply.after.has_rewritten().then(|| self.assess(decision));
        match assessment.as_ref().map(|assessment| (assessment.denial(), assessment.objection())) {
            Some((Some(denial), _)) => decision.settle(Behavior::Deny, Some(denial.to_owned())),
            Some((_, Some(objection))) if reply.behavior == Behavior::Allow => {
                decision.settle(Behavior::Ask, Some(objection.to_owned()))
            }
            _ if reply.behavior == Behavior::Ask && reply.reason.is_none() => {}
            _ => decision.settle(reply.behavior, reply.reason.clone()),
        }
        self.deny_if_unaskable(decision);
        true
    }

    pub(in crate::session) fn remember(&self, mut verdict: Remembered) {
        let mut verdicts = lock(&self.session.0.family.verdicts);
        let earlier = verdicts.iter().find(|old| old.id == verdict.id && old.call == verdict.call);
        verdict.shown = earlier.and_then(|earlier| earlier.shown.clone());
        verdicts.retain(|old| old.id != verdict.id || old.basis != verdict.basis);
        verdicts.push_front(verdict);
        verdicts.truncate(limits::VERDICTS);
    }
}
