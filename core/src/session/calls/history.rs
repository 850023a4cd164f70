//! What has been said about each unfinished call, so that a call that is resumed runs no hook twice.
//!
//! It holds replies and no verdicts, so the rules are always consulted again. Of an input it holds only a digest and
//! the fields that a hook wrote.

use std::collections::VecDeque;
use std::path::Path;

use agentcore_policy::{Action, Request, Who};
use serde::{Deserialize, Serialize};

use super::reply::{Notes, Reply};
use crate::hooks::{Rank, Rewriter, Selected};
use crate::limits;
use crate::session::view::View;
use crate::wire::{self, Behavior, Decision, Event, Mode, Object, Sorted};

/// The difference between two inputs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::session) struct Patch {
    pub changed: Object,
    pub removed: Vec<String>,
}

impl Patch {
    fn between(before: &Object, after: &Object) -> Self {
        let changed = after.iter().filter(|(field, value)| before.get(*field) != Some(value));
        Self {
            changed: changed.map(|(field, value)| (field.clone(), value.clone())).collect(),
            removed: before.keys().filter(|field| !after.contains_key(*field)).cloned().collect(),
        }
    }

    fn apply(&self, mut input: Object) -> Object {
        input.retain(|field, _| !self.removed.contains(field));
        input.extend(self.changed.clone());
        input
    }
}

fn call_digest(action: &Action) -> String {
    wire::digest_of(&(action.tool(), Sorted(action.input())))
}

/// Another machine may have the project in another place.
fn portable<'a>(view: &View, cwd: &'a Path) -> std::borrow::Cow<'a, str> {
    cwd.strip_prefix(view.start()).unwrap_or(cwd).to_string_lossy()
}

/// All that a reply rests on. The reply counts again only where this is the same.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::session) struct Key {
    /// It covers who was asked, the input, its directory, the trust and the hooks.
    pub digest: String,
    /// The hooks that run once are listed apart, since they may have been spent since.
    pub once_hooks: Vec<String>,
    /// Hooks are told the mode, so an allow counts only in this one.
    pub mode: Mode,
}

impl Key {
    /// `selected` are the hooks that `who` stands for.
    pub fn new(view: &View, request: &Request, who: Who, selected: &[Selected]) -> Self {
        let action = request.action(who.action());
        let original = if who.action() == 0 { request.original() } else { action };
        let reselected = (!matches!(who, Who::Guards(_))).then(|| view.select_for(Event::PreToolUse, original));
        let approvers = view.select(Event::PermissionRequest, original.tool(), || None);
        let hooks = || reselected.as_deref().unwrap_or(selected).iter().chain(&approvers);
        let name = |own: &Selected| (own.hook.digest().clone(), own.excuse.is_some());
        let lasting: Vec<_> = hooks().filter(|own| !own.hook.runs_once).map(name).collect();
        let cwd = portable(view, original.cwd());
        let basis = wire::digest_of(&(call_digest(original), cwd, &view.agent_type, view.snapshot.trust, lasting));
        let patch = || Patch::between(original.input(), action.input());
        let digest = match who {
            Who::Guards(_) => basis,
            Who::Approvers(_) => Self::derive(&basis, "approvers", &patch(), &[]),
            Who::Recheck => Self::derive(&basis, "recheck", &patch(), &Vec::from_iter(selected.iter().map(name))),
            Who::Classifier | Who::Person => {
                let parts: Vec<_> = request.actions().skip(1).map(|part| (call_digest(part), false)).collect();
                Self::derive(&basis, "classifier", &patch(), &parts)
            }
        };
        let once_hooks = hooks().filter(|own| own.hook.runs_once).map(|own| own.hook.digest().clone()).collect();
        Self { digest, once_hooks, mode: view.mode }
    }

    /// Returns the digest for those who are asked after the guards, about the input that `patch` makes.
    pub fn derive(basis: &str, who: &str, patch: &Patch, more: &[(String, bool)]) -> String {
        wire::digest_of(&(basis, who, Sorted(&patch.changed), &patch.removed, more))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::session) struct SavedReply {
    pub id: String,
    pub key: Key,
    pub behavior: Option<Behavior>,
    pub reason: Option<String>,
    pub failure: Option<String>,
    pub rewrite: Option<(Rank, Patch)>,
    pub notes: Notes,
}

/// A call that the host was told to ask a person about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::session) struct Showing {
    pub id: String,
    /// The digest of the call as the model made it.
    pub call: String,
    /// The digest of the input that was shown, if a hook wrote it.
    pub shown: Option<String>,
    /// The host's name for the tool, its directory and a digest of its parts. Version 1 did not record these.
    pub setting: Option<String>,
}

impl Showing {
    pub fn new(view: &View, request: &Request, Decision { id, parts, .. }: &Decision) -> Self {
        let (original, own) = (request.original(), request.call().in_host_terms());
        let parts = if parts.is_empty() { String::new() } else { wire::digest(serde_json::json!(parts)) };
        Self {
            id: id.clone(),
            call: call_digest(original),
            shown: (!std::ptr::eq(original, request.call())).then(|| wire::digest_of(&Sorted(own.input()))),
            setting: Some([own.tool(), &portable(view, own.cwd()), &parts].join("\n")),
        }
    }
}

/// The newest entries come first, and the oldest are dropped.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::session) struct History {
    pub replies: VecDeque<SavedReply>,
    pub questions: VecDeque<Showing>,
    /// The id and the digest of each call for which PermissionDenied has fired.
    pub denials: VecDeque<(String, String)>,
}

fn push<T>(entries: &mut VecDeque<T>, entry: T, limit: usize) {
    entries.truncate(limit - 1);
    entries.push_front(entry);
}

impl History {
    pub fn is_empty(&self) -> bool {
        self.replies.is_empty() && self.questions.is_empty() && self.denials.is_empty()
    }

    pub fn has_replies(&self, id: &str) -> bool {
        self.replies.iter().any(|saved| saved.id == id)
    }

    /// `action` is what the reply would be about.
    pub fn recall(&self, id: &str, key: &Key, action: &Action) -> Option<Reply> {
        let saved = self.replies.iter().find(|saved| saved.id == id && saved.key.digest == key.digest)?;
        let holds = key.once_hooks.iter().all(|hook| saved.key.once_hooks.contains(hook))
            && (saved.behavior != Some(Behavior::Allow) || saved.key.mode == key.mode);
        let SavedReply { behavior, reason, failure, rewrite, notes, .. } = holds.then(|| saved.clone())?;
        let (rank, rewrite) = rewrite.map(|(rank, patch)| (rank, patch.apply(action.input().clone()))).unzip();
        let rewriter = Rewriter { rank: rank.unwrap_or_default(), hook: None };
        Some(Reply { behavior, reason, failure, rewrite, rewriter, updates: Vec::new(), notes })
    }

    pub fn remember(&mut self, id: &str, key: Key, reply: &Reply, action: &Action) {
        let Reply { behavior, reason, failure, rewrite, rewriter, notes, .. } = reply;
        // A hook that defers means to be asked again.
        if *behavior != Some(Behavior::Defer) {
            let rewrite = rewrite.as_ref().map(|input| (rewriter.rank, Patch::between(action.input(), input)));
            let notes = Notes { terminal_sequence: None, trace: Vec::new(), ..notes.clone() };
            let (id, behavior, reason, failure) = (id.to_owned(), *behavior, reason.clone(), failure.clone());
            push(&mut self.replies, SavedReply { id, key, behavior, reason, failure, rewrite, notes }, limits::REPLIES);
        }
    }

    /// An approval is for what was shown first, so a later showing of the same call does not replace that.
    pub fn note_question(&mut self, showing: Showing) {
        if !self.questions.iter().any(|own| {
            own.id == showing.id
                && own.call == showing.call
                && own.setting.as_ref().is_none_or(|_| own.setting == showing.setting)
        }) {
            push(&mut self.questions, showing, limits::PENDING_CALLS);
        }
    }

    /// Returns whether a person who approved this id has seen what would now run. If nothing was shown under the id,
    /// the approval is taken to be for the input as the host gives it.
    pub fn was_shown(&self, now: &Showing) -> bool {
        let mut earlier = self.questions.iter().filter(|own| own.id == now.id).peekable();
        if earlier.peek().is_none() {
            return now.shown.is_none();
        }
        earlier.any(|own| {
            own.call == now.call && own.shown == now.shown && (own.setting.is_none() || own.setting == now.setting)
        })
    }

    /// Returns whether this is the call's first denial.
    pub fn note_denial(&mut self, id: &str, call: &Action) -> bool {
        let denial = (id.to_owned(), call_digest(call));
        let is_first = !self.denials.contains(&denial);
        is_first.then(|| push(&mut self.denials, denial, limits::PENDING_CALLS)).is_some()
    }

    /// An id that is used again after its call has run names another call.
    pub fn forget(&mut self, id: &str) {
        self.replies.retain(|saved| saved.id != id);
        self.questions.retain(|showing| showing.id != id);
        self.denials.retain(|(own, _)| own != id);
    }
}
