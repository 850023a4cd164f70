//! The fixed order: deny rule, hook deny, ask, hook allow, allow.

use std::mem;

use serde::{Deserialize, Serialize};

use super::Assessment;
use crate::wire::{Behavior, Mode, PermissionUpdate};

/// What the PreToolUse hooks said, together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Advice {
    pub behavior: Option<Behavior>,
    pub reason: Option<String>,
    /// A guard that gave no verdict, and why.
    pub silent_guard: Option<String>,
    pub has_rewritten: bool,
}

/// Who may answer a question.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Asked {
    /// In `auto` mode, the host's classifier; otherwise as `Anyone`.
    Classifier,
    /// A PermissionRequest hook, or the host.
    Anyone,
    /// Something that should have been consulted was not, so no hook may stand in for the user.
    Host,
}

pub(crate) enum Verdict {
    Allow(Option<String>),
    Ask { reason: String, of: Asked, suggestions: Vec<PermissionUpdate> },
    Defer(Option<String>),
    Deny(String),
}

impl Assessment {
    pub fn denial(&self) -> Option<&str> {
        self.denied.as_deref()
    }

    /// Why the call needs a person, even if something else approves it.
    pub fn objection(&self) -> Option<&str> {
        [&self.doubted, &self.demanded, &self.critical, &self.protected].into_iter().find_map(Option::as_deref)
    }

    pub fn waive_allow_rule(&mut self) {
        self.unapproved = None;
    }

    pub fn verdict(&mut self, advice: Advice, mode: Mode) -> Verdict {
        let ask = |reason, of| Verdict::Ask { reason, of, suggestions: Vec::new() };
        let hook_reason = |verb| advice.reason.clone().unwrap_or_else(|| format!("a hook {verb} this call"));
        if let Some(reason) = self.denied.take() {
            return Verdict::Deny(reason);
        }
        match advice.behavior {
            Some(Behavior::Deny) => return Verdict::Deny(hook_reason("denied")),
            Some(Behavior::Defer) => return Verdict::Defer(advice.reason),
            _ => {}
        }
        let asked_by_hook = (advice.behavior == Some(Behavior::Ask)).then(|| hook_reason("asks about"));
        let is_allowed_by_hook = advice.behavior == Some(Behavior::Allow) && (mode != Mode::Plan || self.is_read_only);
        let bypasses = mode == Mode::BypassPermissions;

        if let Some(cause) = advice.silent_guard.or(self.doubted.take()) {
            return ask(
                asked_by_hook.map_or_else(|| cause.clone(), |reason| format!("{reason}\n{cause}")),
                Asked::Host,
            );
        }
        if let Some(reason) = asked_by_hook.or(self.demanded.take()) {
            return ask(reason, Asked::Anyone);
        }
        if self.is_question && !(is_allowed_by_hook && advice.has_rewritten) {
            return ask("the tool puts a question to the user".into(), Asked::Anyone);
        }
        if let Some(reason) = self.critical.take().or(self.protected.take().filter(|_| !bypasses)) {
            return ask(reason, Asked::Classifier);
        }
        if mode == Mode::Plan && self.changes_files {
            return ask("plan mode changes no files".into(), Asked::Anyone);
        }
        match self.unapproved.take() {
            _ if is_allowed_by_hook => Verdict::Allow(advice.reason),
            Some(reason) if !bypasses => Verdict::Ask {
                reason,
                of: Asked::Classifier,
                suggestions: mem::take(&mut self.suggestions).into_updates(),
            },
            _ => Verdict::Allow(None),
        }
    }
}
