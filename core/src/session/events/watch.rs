//! Fires ConfigChange and FileChanged for what the watcher has seen. That happens at the start of a session's next
//! call, since callbacks may run only on the host's threads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde_json::Value;

use crate::files::Stamp;
use crate::runtime::{self, lock};
use crate::session::view::View;
use crate::session::{Context, Session};
use crate::source::Owner;
use crate::wire::{self, Event, Notice, NoticeKind, Outcome};
use crate::{Result, workspace};

/// How long an editor has to finish saving.
const SETTLING: Duration = Duration::from_millis(50);
/// How long a call waits for another that is taking an edit in. Its ConfigChange callback may be what made this call.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(in crate::session) struct Watched {
    /// How many of the watcher's rings have been acted on.
    rings: AtomicU64,
    /// From the last `watchPaths`.
    paths: Mutex<Vec<PathBuf>>,
    /// Those and the files that matchers name, each as it last was.
    stamps: Mutex<BTreeMap<PathBuf, Option<Stamp>>>,
}

impl Notice {
    fn with(mut self, outcome: Outcome) -> Self {
        self.messages.extend(outcome.messages);
        self.failures.extend(outcome.failures);
        self
    }
}

impl Session {
    /// Brings the watched files in line with `view`.
    pub(in crate::session) fn follow_files(&self, view: &View) {
        if !view.workspace.options.watch || self.agent_id().is_some() {
            return;
        }
        let watched = &self.0.family.watched;
        let named = view
            .hooks_of(Event::FileChanged)
            .flat_map(|hook| hook.matcher.file_names())
            .map(|name| view.cwd().join(name));
        let wanted: Vec<_> = named.chain(lock(&watched.paths).clone()).collect();
        let mut stamps = lock(&watched.stamps);
        stamps.retain(|path, _| wanted.contains(path));
        for path in wanted {
            stamps.entry(path).or_insert_with_key(|path| {
                view.workspace.watch_file(path);
                Stamp::of(path)
            });
        }
    }

    pub(in crate::session) fn watch_paths(&self, view: &View, paths: &Value) {
        let paths = paths.as_array().into_iter().flatten().filter_map(Value::as_str).map(|path| view.cwd().join(path));
        *lock(&self.0.family.watched.paths) = paths.collect();
        self.follow_files(view);
    }

    pub(in crate::session) fn is_behind(&self, view: &View) -> bool {
        view.rings
            > self
                .0
                .family
                .watched
                .rings
                .load(Ordering::Relaxed)
                .min(view.workspace.settled_rings.load(Ordering::Acquire))
    }
}

impl Context {
    pub(in crate::session) async fn catch_up(&mut self) -> Result<()> {
        if !self.session.is_behind(&self.view) {
            return Ok(());
        }
        let (root, workspace, rings) = (self.session.root().clone(), self.view.workspace.clone(), self.view.rings);
        let mut root = Self { view: root.view()?, session: root, port: self.port.clone(), hook_directory: None };
        // No call is decided on the old rules while another is taking the new ones in.
        let turn = workspace.catching_up.with(|turn| turn.clone());
        if let Some(_turn) = turn.take(self.port.waiter(), PATIENCE).await {
            if workspace.settled_rings.load(Ordering::Acquire) < rings {
                root.take_in_edits().await?;
            }
            workspace.settled_rings.fetch_max(rings, Ordering::Release);
        }
        if self.session.0.family.watched.rings.fetch_max(rings, Ordering::Relaxed) < rings {
            root.report_files().await?;
        }
        self.view = self.session.view()?;
        Ok(())
    }

    async fn take_in_edits(&mut self) -> Result<()> {
        let workspace = self.view.workspace.clone();
        let mut edits = workspace.take_edits();
        if !edits.is_empty() {
            runtime::sleep(SETTLING).await;
            for later in workspace.take_edits() {
                if edits.iter().any(|edit| edit.scope == later.scope) { later.settle() } else { edits.push(later) }
            }
        }
        for edit in edits {
            let file = edit.file.to_string_lossy().into_owned();
            let fields = wire::object([("source", edit.source.into()), ("file_path", file.as_str().into())]);
            let outcome = self.announce(Event::ConfigChange, fields).await?;
            let notice = match outcome.blocked && edit.owner != Owner::Policy {
                true => workspace.keep_out(&edit.file),
                false => workspace.take_in(std::slice::from_ref(&edit.scope), edit.owner, &file),
            };
            workspace.board.post(notice.with(outcome));
            edit.settle();
        }
        self.view = self.session.view()?;
        Ok(())
    }

    fn next_change(&self, after: Option<&Path>) -> Option<(PathBuf, &'static str)> {
        let mut stamps = lock(&self.session.0.family.watched.stamps);
        stamps.iter_mut().filter(|(path, _)| Some(path.as_path()) > after).find_map(|(path, stamp)| {
            let change = match (std::mem::replace(stamp, Stamp::of(path)), *stamp) {
                (old, new) if old == new => return None,
                (None, _) => "add",
                (_, None) => "unlink",
                _ => "change",
            };
            Some((path.clone(), change))
        })
    }

    async fn report_files(&mut self) -> Result<()> {
        let mut last: Option<PathBuf> = None;
        while let Some((path, change)) = self.next_change(last.as_deref()) {
            let file = last.insert(path).to_string_lossy().into_owned();
            let fields = wire::object([("file_path", file.as_str().into()), ("event", change.into())]);
            let outcome = self.announce(Event::FileChanged, fields).await?;
            self.session.0.family.inbox.board.post(Notice::new(NoticeKind::File, file).with(outcome));
        }
        Ok(())
    }

    /// For a SessionStart hook's `reloadSkills`. What the workspace gains besides text waits, as any edit does.
    pub(in crate::session) fn reload_skills(&self) {
        let shared = &self.view.workspace;
        let (own, others): (Vec<_>, Vec<_>) = workspace::content_folders(&shared.options, &shared.layout)
            .partition(|folder| folder.origin.owner == Owner::Workspace);
        for (owner, folders) in [(Owner::User, others), (Owner::Workspace, own)] {
            let notice =
                shared.take_in(&folders.into_iter().map(|folder| folder.path).collect::<Vec<_>>(), owner, "skills");
            if notice.kind == NoticeKind::Held {
                shared.board.post(notice);
            }
        }
    }
}
