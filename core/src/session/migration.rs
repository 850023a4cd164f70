//! Brings a saved session of version 1 up to version 2. Only the record of unfinished calls differs.

use serde::Deserialize;
use serde_json::Value;

use super::calls::history::{History, Key, Patch, SavedReply, Showing};
use super::calls::reply::Notes;
use crate::Result;
use crate::hooks::Rank;
use crate::wire::{self, Behavior, Mode};

/// The decision as one step left it. Its notes include those of the steps before.
#[derive(Deserialize)]
struct Stage {
    #[serde(flatten)]
    patch: Patch,
    #[serde(flatten)]
    notes: Notes,
}

#[derive(Deserialize)]
struct Advice {
    behavior: Option<Behavior>,
    reason: Option<String>,
    silent_guard: Option<String>,
}

#[derive(Deserialize)]
struct Reply {
    behavior: Behavior,
    reason: Option<String>,
    after: Stage,
}

#[derive(Deserialize)]
struct Verdict {
    id: String,
    call: String,
    basis: String,
    once_hooks: Vec<String>,
    mode: Mode,
    advice: Advice,
    after_hooks: Stage,
    reply: Option<Reply>,
    was_denied: bool,
    shown: Option<String>,
}

impl Stage {
    /// Policy's guards have seen a rewrite already, and it ranks as theirs so that none is applied a second time.
    fn rewrite(&self) -> Option<(Rank, Patch)> {
        (!self.patch.changed.is_empty() || !self.patch.removed.is_empty()).then(|| (Rank::Policy, self.patch.clone()))
    }
}

fn add(history: &mut History, verdict: Verdict) {
    let Verdict { id, call, basis, once_hooks, mode, advice, after_hooks: first, reply, was_denied, shown } = verdict;
    let key = |digest| Key { digest, once_hooks: once_hooks.clone(), mode };
    let is_rewritten = first.rewrite().is_some() || reply.as_ref().is_some_and(|reply| reply.after.rewrite().is_some());
    if let Some(Reply { behavior, reason, after }) = reply {
        // Version 1 did not say who replied. The classifier's allow is the weaker, so it is assumed where it is possible.
        let is_classifiers = mode == Mode::Auto && after.rewrite().is_none();
        let is_verdict = behavior != Behavior::Ask;
        let askers: &[_] = match is_classifiers {
            true if is_verdict => &["classifier"],
            true => &["classifier", "approvers"],
            false => &["approvers"],
        };
        let failures = after.notes.failures.iter().skip(first.notes.failures.len()).cloned().collect();
        history.replies.extend(askers.iter().map(|who| SavedReply {
            id: id.clone(),
            key: key(Key::derive(&basis, who, &first.patch, &[])),
            behavior: is_verdict.then_some(behavior),
            reason: reason.clone().filter(|_| is_verdict),
            failure: None,
            rewrite: after.rewrite(),
            notes: Notes { failures: Vec::clone(&failures), ..after.notes.clone() },
        }));
    }
    if let Some(shown) = shown {
        history.questions.push_back(Showing {
            id: id.clone(),
            call: call.clone(),
            shown: is_rewritten.then_some(shown),
            setting: None,
        });
    }
    history.denials.extend(was_denied.then(|| (id.clone(), call)));
    let (Advice { behavior, reason, silent_guard: failure }, rewrite) = (advice, first.rewrite());
    if behavior != Some(Behavior::Defer) {
        history.replies.push_back(SavedReply {
            id,
            key: key(basis),
            behavior,
            reason,
            failure,
            rewrite,
            notes: first.notes,
        });
    }
}

/// Reads the `verdicts` of version 1.
pub(super) fn history(verdicts: Value) -> Result<History> {
    let verdicts: Option<Vec<Verdict>> = wire::from_json("state: verdicts", verdicts)?;
    let mut history = History::default();
    verdicts.into_iter().flatten().for_each(|verdict| add(&mut history, verdict));
    Ok(history)
}
