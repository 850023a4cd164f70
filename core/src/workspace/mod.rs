//! What is on disk, loaded and frozen, and the processes that its sessions share.

mod inventory;
mod options;
mod powers;
mod review;
mod snapshot;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

pub use inventory::{HookEntry, Inventory, PluginEntry, RuleEntry, ServerEntry, SkillEntry, State};
pub use options::WorkspaceOptions;
pub use review::{Review, ReviewItem, ReviewKind};
pub(crate) use snapshot::{Permissions, Snapshot};

use tokio::sync::watch;

use crate::diagnostic::{Diagnostic, Place, Severity};
use crate::hooks::{CallbackOptions, Hook};
use crate::mcp::Pool;
use crate::runtime::{Board, Lingering, PerProcess, lock};
use crate::session::{Operation, Session, SessionOptions};
use crate::settings::{self, Layout};
use crate::source::Origin;
use crate::{Error, ErrorKind, Event, HostFunction, PermissionUpdate, Result, Source, Trust, files};

/// Names a registered callback, to remove it by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallbackId(pub u64);

pub(crate) type Callbacks = Vec<(CallbackId, Arc<Hook>)>;

pub(crate) fn new_callback(
    event: Event,
    function: HostFunction,
    options: &CallbackOptions,
) -> Result<(CallbackId, Arc<Hook>)> {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    Ok((CallbackId(NEXT.fetch_add(1, Ordering::Relaxed)), Arc::new(Hook::callback(event, function, options)?)))
}

/// What sessions see at their next call.
#[derive(Clone)]
pub(crate) struct Current {
    pub snapshot: Arc<Snapshot>,
    pub permissions: Arc<Permissions>,
    pub callbacks: Callbacks,
    pub is_closed: bool,
    approved: Option<String>,
    /// Diagnostics that came up after the load.
    notices: Vec<Diagnostic>,
}

pub(crate) struct Shared {
    pub options: WorkspaceOptions,
    pub layout: Layout,
    pub pool: Pool,
    /// Notices for every session.
    pub board: Board,
    pub lingering: PerProcess<Lingering>,
    current: Mutex<Arc<Current>>,
    /// Held from reading a file to publishing what was read, so that neither a reload nor a save undoes the other.
    writing: PerProcess<Arc<Mutex<()>>>,
    is_closed: watch::Sender<bool>,
    /// Rises with every change to `current`.
    revision: AtomicU64,
}

fn load(
    options: &WorkspaceOptions,
    layout: &Layout,
    previous: Option<&Snapshot>,
    approved: Option<&str>,
) -> Result<(Arc<Snapshot>, Arc<Permissions>)> {
    let mut loaded = snapshot::load(
        options,
        layout,
        previous,
        if approved.is_some() { Trust::Trusted } else { options.trust },
        false,
    )?;
    if approved.is_some_and(|digest| digest != review::review(&loaded.0, &loaded.1).digest) {
        loaded = snapshot::load(options, layout, previous, Trust::Restricted, true)?;
    }
    Ok((Arc::new(loaded.0), Arc::new(loaded.1)))
}

impl Shared {
    pub fn current(&self) -> Arc<Current> {
        lock(&self.current).clone()
    }

    pub fn revision(&self) -> u64 {
        self.revision.load(Ordering::Acquire)
    }

    fn change(&self, edit: impl FnOnce(&mut Current)) {
        let mut current = lock(&self.current);
        // Dropped after the lock is, since dropping a callback can run host code.
        let old = current.clone();
        edit(Arc::make_mut(&mut current));
        self.revision.fetch_add(1, Ordering::Release);
        drop((current, old));
    }

    pub async fn until_closed(&self) {
        drop(self.is_closed.subscribe().wait_for(|is_closed| *is_closed).await);
    }

    pub fn notify(&self, message: String) {
        let notice = Diagnostic { severity: Severity::Warning, message, file: None, line: None, column: None };
        if !self.current().notices.contains(&notice) {
            self.change(|current| current.notices.push(notice));
        }
    }

    /// Writes `update` to the file of `source`, and makes it count in every session.
    pub fn save(&self, source: Source, update: &PermissionUpdate) -> Result<()> {
        let (writing, file) = (self.writing.with(|writing| writing.clone()), self.layout.settings_file(source));
        let _writing = lock(&writing);
        // Through a link, a repository could have a grant for itself written into the user's own file.
        if !self.current().snapshot.trust.heeds(source.into()) && files::resolve(&file) != file {
            return Err(Error::refused(format!(
                "{} is behind a link, in a workspace that is not trusted",
                file.display()
            )));
        }
        settings::save(&file, update)?;
        if !self.layout.loads(source) {
            return Ok(());
        }
        let current = self.current();
        let mut settings = current.permissions.settings.clone();
        settings.amend(update, &Origin::new(source, Place::of(&file)), &self.layout);
        let permissions = Arc::new(Permissions { rules: settings.rule_set(), settings });
        // The user asked for this change, so their consent extends to it.
        let is_consented = current.approved.is_some() && current.snapshot.trust == Trust::Trusted;
        let approved =
            is_consented.then(|| review::review(&current.snapshot, &permissions).digest).or(current.approved.clone());
        self.change(|current| (current.permissions, current.approved) = (permissions, approved));
        Ok(())
    }
}

/// The configuration of one directory, and its MCP connections. Any number of sessions and threads can share one.
///
/// Clones are handles to the same workspace. Its processes are ended when it is closed, or when the last handle
/// and session are dropped.
#[derive(Clone)]
pub struct Workspace(pub(crate) Arc<Shared>);

impl Workspace {
    /// Loads every file. It runs nothing and connects to nothing.
    pub fn open(mut options: WorkspaceOptions) -> Result<Self> {
        let layout = options.settle()?;
        let approved = options.approved.clone();
        let (snapshot, permissions) = load(&options, &layout, None, approved.as_deref())?;
        let current =
            Current { snapshot, permissions, callbacks: Vec::new(), is_closed: false, approved, notices: Vec::new() };
        let (current, writing, revision) = (Mutex::new(Arc::new(current)), PerProcess::default(), AtomicU64::new(0));
        let board = Board::default();
        Ok(Self(Arc::new(Shared {
            options,
            layout,
            pool: Pool::new(board.clone()),
            board,
            lingering: PerProcess::default(),
            current,
            writing,
            is_closed: watch::channel(false).0,
            revision,
        })))
    }

    /// Starts a conversation, or resumes a saved one. It fires no event.
    pub fn session(&self, options: SessionOptions) -> Result<Session> {
        Session::new(self.0.clone(), options)
    }

    /// What was loaded, and what was wrong with it.
    pub fn inventory(&self) -> Inventory {
        let current = self.0.current();
        let mut inventory = inventory::inventory(&current.snapshot, &current.permissions, &self.0.pool);
        inventory.diagnostics.extend(current.notices.iter().cloned());
        inventory
    }

    /// What trusting the workspace would run and grant. If it is not trusted yet, this reads the files as they are now.
    pub fn review(&self) -> Result<Review> {
        let current = self.0.current();
        if current.snapshot.trust == Trust::Trusted {
            return Ok(review::review(&current.snapshot, &current.permissions));
        }
        let (snapshot, permissions) = snapshot::load(&self.0.options, &self.0.layout, None, Trust::Trusted, false)?;
        Ok(review::review(&snapshot, &permissions))
    }

    /// Reads every file again. Sessions see the result at their next call; after an error they keep what they had.
    pub fn reload(&self) -> Result<()> {
        let writing = self.0.writing.with(|writing| writing.clone());
        let _writing = lock(&writing);
        let current = self.0.current();
        let (snapshot, permissions) =
            load(&self.0.options, &self.0.layout, Some(&current.snapshot), current.approved.as_deref())?;
        self.0.change(|current| (current.snapshot, current.permissions) = (snapshot.clone(), permissions));
        self.0.pool.retain(&snapshot.servers, &snapshot.environment);
        Ok(())
    }

    /// Registers a callback for all of its sessions.
    pub fn on(&self, event: Event, function: HostFunction, options: &CallbackOptions) -> Result<CallbackId> {
        let (id, hook) = new_callback(event, function, options)?;
        self.0.change(|current| current.callbacks.push((id, hook)));
        Ok(id)
    }

    pub fn off(&self, id: CallbackId) {
        self.0.change(|current| current.callbacks.retain(|(own, _)| *own != id));
    }

    /// Ends its sessions at once. The operation ends its servers and hooks, and waits for them.
    pub fn close(&self) -> Operation<()> {
        self.0.change(|current| (current.is_closed, current.callbacks) = (true, Vec::new()));
        self.0.is_closed.send_replace(true);
        let (shared, lingering) = (self.0.clone(), self.0.lingering.with(|lingering| lingering.clone()));
        Operation::new(|_| async move {
            futures::join!(shared.pool.close(), lingering.end());
            Ok(())
        })
    }
}

pub(crate) fn closed(what: &str) -> Error {
    Error::new(ErrorKind::Closed, format!("the {what} is closed"))
}
