//! What is on disk, loaded and frozen, and the processes that its sessions share.

mod check;
mod consent;
mod consent_file;
mod edits;
mod hosted;
mod inventory;
mod loosening;
mod main_agent;
mod nested;
mod options;
mod parts;
mod powers;
mod reach;
mod reload;
mod review;
mod snapshot;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use check::{Check, Excerpt, Finding, check};
pub(crate) use edits::content_folders;
pub use inventory::{AgentEntry, HookEntry, Inventory, PluginEntry, RuleEntry, ServerEntry, SkillEntry, State};
pub(crate) use nested::Nested;
pub use options::{HookOptions, WorkspaceOptions};
pub(crate) use powers::Powers;
pub use review::{Effect, Review, ReviewItem, ReviewKind};
pub(crate) use snapshot::{Permissions, Snapshot};

use tokio::sync::watch;

use crate::diagnostic::{Code, Diagnostic, Place, Severity};
use crate::hooks::{CallbackOptions, Hook};
use crate::mcp::Pool;
use crate::operation::Operation;
use crate::runtime::{self, Board, Lingering, PerProcess, Room, Turn, lock};
use crate::settings::{self, Layout, Reread};
use crate::source::Origin;
use crate::{Error, ErrorKind, Event, HostFunction, PermissionUpdate, Result, Source, Trust, files};

/// How long closing waits for the hooks of an event that nobody waited for.
const LAST_CALL: Duration = Duration::from_millis(1500);

/// Names a registered callback, to remove it by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallbackId(pub u64);

pub(crate) type Callbacks = Vec<(CallbackId, Arc<Hook>)>;

pub(crate) fn new_callback(
    workspace: &Shared,
    event: Event,
    function: HostFunction,
    options: &CallbackOptions,
) -> Result<(CallbackId, Arc<Hook>)> {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    let hook =
        Hook::callback(event, function, options)?.minding_slips(&workspace.options.tools, &workspace.layout.anchors);
    Ok((CallbackId(NEXT.fetch_add(1, Ordering::Relaxed)), Arc::new(hook)))
}

/// What sessions see at their next call.
#[derive(Clone)]
pub(crate) struct Current {
    pub snapshot: Arc<Snapshot>,
    pub permissions: Arc<Permissions>,
    pub callbacks: Callbacks,
    pub is_closed: bool,
    approved: Option<String>,
    /// What was saved to each file since it was read.
    saved: Vec<(PermissionUpdate, Origin, PathBuf)>,
    /// The files whose edits a ConfigChange hook has kept out.
    blocked: Vec<PathBuf>,
    /// Diagnostics that came up after the load.
    notices: Vec<Diagnostic>,
}

pub(crate) struct Shared {
    pub options: WorkspaceOptions,
    pub layout: Layout,
    consent: consent::ConsentStore,
    pub pool: Pool,
    /// Notices for every session.
    pub board: Board,
    pub lingering: PerProcess<Lingering>,
    pub room: PerProcess<Room>,
    /// The hooks of events that nobody waits for.
    pub unawaited: PerProcess<Lingering>,
    /// How often the watcher has seen something.
    pub rings: watch::Sender<u64>,
    /// How many of those rings the configuration has caught up with, which one call at a time sees to.
    pub settled_rings: AtomicU64,
    pub catching_up: PerProcess<Arc<Turn>>,
    watching: PerProcess<Option<edits::Watching>>,
    current: Mutex<Arc<Current>>,
    /// Held from reading a file to publishing what was read, so that neither a reload nor a save undoes the other.
    writing: PerProcess<Arc<Mutex<()>>>,
    is_closed: watch::Sender<bool>,
    /// Rises with every change to `current`, and with `rings`.
    revision: Arc<AtomicU64>,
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
        let notice = Diagnostic {
            severity: Severity::Warning,
            code: Code::Runtime,
            message,
            file: None,
            line: None,
            column: None,
        };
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
        if !self.layout.loads(source) {
            return settings::save(&file, update);
        }
        let origin = Origin::new(source, Place::of(&file));
        self.save_with_consent(update, &origin, || settings::save(&file, update))?;
        let current = self.current();
        let mut settings = current.permissions.settings.clone();
        settings.amend(update, &origin, &self.layout);
        let permissions = Arc::new(Permissions { rules: settings.rule_set().into(), settings });
        let approved = current.approved_after(&current.snapshot, &permissions);
        self.change(|current| {
            (current.permissions, current.approved) = (permissions, approved);
            current.saved.push((update.clone(), origin, file));
        });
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
        let (board, rings, revision) = (Board::default(), watch::channel(0).0, Arc::<AtomicU64>::default());
        let watching = options
            .watch
            .then(|| edits::Watching::start(&options, &layout, edits::ringer(&rings, &revision)))
            .transpose();
        let watching = watching.map_err(|cause| Error::new(ErrorKind::Internal, format!("watch: {cause}")))?;
        let consent = consent::ConsentStore::new(&layout);
        let (snapshot, permissions) = reload::load(&options, &layout, None, approved.as_deref(), &consent)?;
        let (snapshot, permissions) = (Arc::new(snapshot), Arc::new(permissions));
        let (callbacks, saved, blocked, notices) = Default::default();
        let current = Current {
            snapshot: snapshot.clone(),
            permissions,
            callbacks,
            is_closed: false,
            approved,
            saved,
            blocked,
            notices,
        };
        let shared = Shared {
            options,
            layout,
            consent,
            pool: Pool::new(board.clone()),
            board,
            lingering: PerProcess::default(),
            room: PerProcess::default(),
            unawaited: PerProcess::default(),
            rings,
            settled_rings: AtomicU64::new(0),
            catching_up: PerProcess::default(),
            watching: PerProcess::new(watching),
            current: Mutex::new(Arc::new(current)),
            writing: PerProcess::default(),
            is_closed: watch::channel(false).0,
            revision,
        };
        shared.watch_linked_skills(&snapshot);
        Ok(Self(Arc::new(shared)))
    }

    /// What was loaded, and what was wrong with it.
    pub fn inventory(&self) -> Inventory {
        let current = self.0.current();
        inventory::inventory(&current.snapshot, &current.permissions, &self.0, self.diagnostics())
    }

    /// That part of the inventory alone.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let current = self.0.current();
        let nested = lock(&current.snapshot.nested);
        let later = nested.values().flat_map(|nested| &nested.diagnostics).chain(&current.notices);
        current.snapshot.diagnostics.iter().chain(later).cloned().collect()
    }

    /// What trusting the workspace would run and grant. If it is not trusted yet, this reads the files as they are now.
    pub fn review(&self) -> Result<Review> {
        let current = self.0.current();
        if current.snapshot.trust == Trust::Trusted {
            return Ok(review::review(&current.snapshot, &current.permissions).with_credentials_hidden());
        }
        let (snapshot, permissions) =
            snapshot::load(&self.0.options, &self.0.layout, None, Reread::Everything, snapshot::Consent::Reviewed)?;
        Ok(review::review(&snapshot, &permissions).with_credentials_hidden())
    }

    /// Reads every file again. Sessions see the result at their next call; after an error they keep what they had.
    pub fn reload(&self) -> Result<()> {
        self.0.reload(None)
    }

    /// The same for a workspace that the user has just approved: from now on this digest stands for the option
    /// `approved`. If the files no longer match it, nothing changes and the error is `Refused`. With the option
    /// `consent`, the approval is stored instead.
    pub fn reload_approved(&self, digest: &str) -> Result<()> {
        self.0.reload(Some(digest))
    }

    /// Registers a callback for all of its sessions.
    pub fn on(&self, event: Event, function: HostFunction, options: &CallbackOptions) -> Result<CallbackId> {
        let (id, hook) = new_callback(&self.0, event, function, options)?;
        self.0.change(|current| current.callbacks.push((id, hook)));
        Ok(id)
    }

    /// Removes a callback of the workspace.
    pub fn off(&self, id: CallbackId) {
        self.0.change(|current| current.callbacks.retain(|(own, _)| *own != id));
    }

    /// Ends its sessions at once. The operation ends its servers and hooks, and waits for them.
    pub fn close(&self) -> Operation<()> {
        self.0.change(|current| (current.is_closed, current.callbacks) = (true, Vec::new()));
        self.0.is_closed.send_replace(true);
        self.0.watching.with(Option::take);
        let shared = self.0.clone();
        let [lingering, unawaited] = [&shared.lingering, &shared.unawaited].map(|own| own.with(|own| own.clone()));
        Operation::new(|_| async move {
            runtime::within(LAST_CALL, unawaited.until_empty()).await;
            futures::join!(shared.pool.close(), lingering.end());
            Ok(())
        })
    }
}

pub(crate) fn closed(what: &str) -> Error {
    Error::new(ErrorKind::Closed, format!("the {what} is closed"))
}
