//! One conversation. Here skills, hooks, rules and servers meet; each file below adds one part of the public API.

mod approval;
mod command;
mod dispatch;
mod emit;
mod files;
mod gate;
mod inline_shell;
mod mcp;
mod operation;
mod skills;
mod state;
mod tools;
mod updates;
mod view;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

pub use emit::Plan;
pub use gate::ToolCall;
use operation::Port;
pub use operation::{HostCall, Operation, Step};
use schemars::JsonSchema;
use serde::Deserialize;
pub use skills::Invoker;
use state::State;
use view::View;

use crate::runtime::lock;
use crate::workspace::{self, CallbackId, Callbacks, Shared};
use crate::{CallbackOptions, Error, ErrorKind, Event, HostFunction, Mode, Result, Service};

/// How to start a session.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SessionOptions {
    /// By default, the saved mode, or else the settings' `defaultMode`.
    pub mode: Option<Mode>,
    /// By default, the saved id, or else a new UUID.
    pub id: Option<String>,
    /// What `save()` gave, to carry on from.
    pub state: Option<String>,
    /// The conversation as JSONL, for hooks to read. By default they get an empty file.
    pub transcript_path: Option<PathBuf>,
    /// Where long output goes, and stays. By default it goes to temporary files, which are removed when the session
    /// ends unless it was saved.
    pub output_dir: Option<PathBuf>,
}

#[derive(Clone)]
struct Live {
    state: State,
    callbacks: Callbacks,
    services: Vec<(Service, HostFunction)>,
    is_closed: bool,
    /// With the revision that it was made at.
    view: Option<(u64, Arc<View>)>,
}

struct Inner {
    workspace: Arc<Shared>,
    id: String,
    options: SessionOptions,
    files: files::Files,
    may_bypass: bool,
    live: Mutex<Live>,
    /// Rises with every change to `live`.
    revision: AtomicU64,
    /// The last number given to a call without an id. It starts at random, so that a resumed session repeats none.
    calls: AtomicU64,
    prompts: approval::Prompts,
}

/// One conversation: its mode, callbacks, granted rules and active skills. Clones are handles to the same session.
#[derive(Clone)]
pub struct Session(Arc<Inner>);

impl Session {
    pub(crate) fn new(workspace: Arc<Shared>, mut options: SessionOptions) -> Result<Self> {
        let (mode, id, state) = (options.mode, options.id.take(), options.state.take());
        let (current, random) = (workspace.current(), uuid::Uuid::new_v4());
        if current.is_closed {
            return Err(workspace::closed("workspace"));
        }
        let settings = &current.permissions.settings;
        let mut state = state.map_or_else(
            || Ok(State::new(random.to_string(), settings.default_mode)),
            |saved| State::restore(&saved),
        )?;
        state.id = id.unwrap_or(state.id);
        state.mode = mode.unwrap_or(state.mode);
        if !settings.permits(state.mode) {
            workspace.notify(format!("the settings disable {} mode, so sessions start in default", state.mode));
            state.mode = Mode::Default;
        }
        let (id, may_bypass) = (state.id.clone(), state.mode == Mode::BypassPermissions);
        let live =
            Mutex::new(Live { state, callbacks: Vec::new(), services: Vec::new(), is_closed: false, view: None });
        let (revision, calls) = (AtomicU64::new(0), AtomicU64::new(random.as_u64_pair().1));
        Ok(Self(Arc::new(Inner {
            workspace,
            id,
            options,
            files: Default::default(),
            may_bypass,
            live,
            revision,
            calls,
            prompts: Default::default(),
        })))
    }

    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The mode in force.
    pub fn mode(&self) -> Result<Mode> {
        Ok(self.view()?.mode)
    }

    /// While this stays the same, so do [`common_fields`](Self::common_fields) and every repeatable [`Plan`].
    pub fn revision(&self) -> u64 {
        self.0.workspace.revision() + self.0.revision.load(Ordering::Acquire)
    }

    /// Registers a callback for this session.
    pub fn on(&self, event: Event, function: HostFunction, options: &CallbackOptions) -> Result<CallbackId> {
        let (id, hook) = workspace::new_callback(event, function, options)?;
        self.view()?;
        self.change(|live| live.callbacks.push((id, hook)));
        Ok(id)
    }

    pub fn off(&self, id: CallbackId) {
        self.change(|live| live.callbacks.retain(|(own, _)| *own != id));
    }

    /// Gives the session one of the host's services, in place of any that it had.
    pub fn serve(&self, service: Service, function: HostFunction) {
        self.change(|live| {
            live.services.retain(|(own, _)| *own != service);
            live.services.push((service, function));
        });
    }

    fn service(&self, service: Service) -> Option<HostFunction> {
        lock(&self.0.live).services.iter().find(|(own, _)| *own == service).map(|(_, function)| function.clone())
    }

    /// Its state as versioned JSON. Callbacks are not part of it.
    pub fn save(&self) -> Result<String> {
        self.0.files.keep_spilled();
        serde_json::to_string(&lock(&self.0.live).state).map_err(|error| Error::new(ErrorKind::Internal, error))
    }

    /// Lets go of its callbacks, and refuses further calls. It fires no event.
    pub fn close(&self) {
        self.change(|live| (live.callbacks, live.services, live.is_closed) = (Vec::new(), Vec::new(), true));
        self.0.files.remove();
    }

    fn change(&self, edit: impl FnOnce(&mut Live)) {
        let mut live = lock(&self.0.live);
        // Dropped after the lock is, since dropping a callback can run host code.
        let old = live.clone();
        edit(&mut live);
        live.view = None;
        self.0.revision.fetch_add(1, Ordering::Release);
        drop((live, old));
    }

    fn view(&self) -> Result<Arc<View>> {
        let mut stale = None;
        let mut live = lock(&self.0.live);
        let revision = self.revision();
        let view = match &live.view {
            _ if live.is_closed => return Err(workspace::closed("session")),
            Some((made_at, view)) if *made_at == revision => view.clone(),
            _ => {
                let has_classifier = live.services.iter().any(|(service, _)| *service == Service::Classify);
                let view = Arc::new(View::new(&self.0.workspace, &live.state, &live.callbacks, has_classifier));
                stale = live.view.replace((revision, view.clone()));
                view
            }
        };
        drop((live, stale));
        if view.is_workspace_closed { Err(workspace::closed("workspace")) } else { Ok(view) }
    }

    fn next_call_id(&self) -> String {
        format!("call_{:016x}", self.0.calls.fetch_add(1, Ordering::Relaxed))
    }

    /// Starts an operation on the session as it stands when the operation is first driven.
    fn operate<T: 'static, F: Future<Output = Result<T>> + Send>(
        &self,
        work: impl FnOnce(Context) -> F + Send + 'static,
    ) -> Operation<T> {
        let session = self.clone();
        Operation::new(|port| async move { work(Context { view: session.view()?, session, port }).await })
    }
}

/// What one operation works with.
struct Context {
    session: Session,
    view: Arc<View>,
    port: Port,
}
