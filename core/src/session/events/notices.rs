//! What happens between a host's calls, kept until it asks.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use super::env_script::EnvScript;
use crate::hooks::{self, Ending, Hook};
use crate::limits;
use crate::runtime::{self, Board, lock};
use crate::session::{Context, Operation, Session};
use crate::wire::{Event, Notice, NoticeKind, Outcome};

/// What a session's background hooks write to. It holds nothing of the host's, so any thread may drop it.
pub(in crate::session) struct Inbox {
    pub board: Board,
    /// How many of the workspace's notices have been read.
    seen: Mutex<u64>,
    /// What each SessionStart hook said last.
    greetings: Mutex<HashMap<String, Notice>>,
    pub env_script: EnvScript,
}

impl Inbox {
    pub fn new(workspace: &Board) -> Self {
        Self {
            board: Board::default(),
            seen: workspace.count().into(),
            greetings: Mutex::default(),
            env_script: EnvScript::default(),
        }
    }

    pub fn deliver(&self, hook: &Hook, subject: &str, ending: Ending) {
        let Some(notice) = hooks::notice(hook, subject, ending) else { return };
        let is_repeat = hook.event == Event::SessionStart
            && notice.kind == NoticeKind::Hook
            && lock(&self.greetings).insert(hook.digest().clone(), notice.clone()).is_some_and(|last| last == notice);
        if !is_repeat {
            self.board.post(notice);
        }
    }
}

impl Session {
    /// Takes what has happened since the last time: background hooks that ended, edits, servers' news. If there is
    /// nothing yet, it waits for up to `patience`.
    pub fn notices(&self, patience: Duration) -> Operation<Vec<Notice>> {
        self.operate(move |mut context| async move {
            let mut timer = std::pin::pin!(runtime::sleep(patience));
            loop {
                let family = context.session.0.family.clone();
                let posted = family.inbox.board.count();
                context.view = context.session.view()?;
                context.catch_up().await?;
                let notices = context.session.take_notices();
                if !notices.is_empty() || patience.is_zero() {
                    return Ok(notices);
                }
                tokio::select! {
                    biased;
                    () = &mut timer => return Ok(notices),
                    () = context.until_news(posted) => {}
                }
            }
        })
    }

    /// Takes the session's notices and the workspace's, without waiting.
    pub(in crate::session) fn take_notices(&self) -> Vec<Notice> {
        let (mut notices, family) = (self.own_notices(), &self.0.family);
        notices.extend(family.workspace.board.read(&mut lock(&family.inbox.seen)));
        notices
    }

    fn own_notices(&self) -> Vec<Notice> {
        let mut notices = self.0.family.inbox.board.take();
        for text in notices.iter_mut().flat_map(|notice| notice.context.iter_mut().chain(&mut notice.messages)) {
            *text = self.shorten(std::mem::take(text), limits::CONTEXT_CHARS);
        }
        notices
    }

    /// For a host that never asks for notices: the model still hears of them with the next prompt.
    pub(in crate::session) fn add_background_news(&self, outcome: &mut Outcome) {
        for notice in self.own_notices() {
            outcome.context.extend(notice.context);
            outcome.messages.extend(notice.messages);
            outcome.failures.extend(notice.failures);
        }
    }
}

impl Context {
    async fn until_news(&self, posted: u64) {
        let (inbox, workspace) = (&self.session.0.family.inbox, &self.view.workspace);
        let (seen, mut rings) = (*lock(&inbox.seen), workspace.rings.subscribe());
        tokio::select! {
            () = inbox.board.until_past(posted) => {}
            () = workspace.board.until_past(seen) => {}
            () = async { drop(rings.wait_for(|count| *count > self.view.rings).await) } => {}
            () = workspace.until_closed() => {}
        }
    }
}
