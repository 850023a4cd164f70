//! One conversation. Here skills, hooks, rules and servers meet; each file below adds one part of the public API.

mod approval;
mod command;
mod dispatch;
mod emit;
mod gate;
mod inline_shell;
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

use crate::runtime::{ScratchFile, lock};
use crate::workspace::{self, CallbackId, Callbacks, Shared};
use crate::{CallbackOptions, Error, ErrorKind, Event, HostFunction, Mode, Result};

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
    /// Asks the user about a call. Without it, a call that would ask is denied when it is to be run.
    #[serde(skip)]
    pub approve: Option<HostFunction>,
    /// Judges calls in `auto` mode: true, false, or nothing to ask the user. Without it, that mode is `default`.
    #[serde(skip)]
    pub classify: Option<HostFunction>,
}

#[derive(Clone)]
struct Live {
    state: State,
    callbacks: Callbacks,
    approve: Option<HostFunction>,
    classify: Option<HostFunction>,
    is_closed: bool,
    /// With the revision that it was made at.
    view: Option<(u64, Arc<View>)>,
    transcript: Option<Arc<ScratchFile>>,
}

struct Inner {
    workspace: Arc<Shared>,
    id: String,
    transcript_path: Option<PathBuf>,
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
    pub(crate) fn new(workspace: Arc<Shared>, options: SessionOptions) -> Result<Self> {
        let SessionOptions { mode, id, state, transcript_path, approve, classify } = options;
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
        let live = Mutex::new(Live {
            state,
            callbacks: Vec::new(),
            approve,
            classify,
            is_closed: false,
            view: None,
            transcript: None,
        });
        let (revision, calls) = (AtomicU64::new(0), AtomicU64::new(random.as_u64_pair().1));
        Ok(Self(Arc::new(Inner {
            workspace,
            id,
            transcript_path,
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

    /// Its state as versioned JSON. Callbacks are not part of it.
    pub fn save(&self) -> Result<String> {
        serde_json::to_string(&lock(&self.0.live).state).map_err(|error| Error::new(ErrorKind::Internal, error))
    }

    /// Lets go of its callbacks, and refuses further calls. It fires no event.
    pub fn close(&self) {
        self.change(|live| {
            *live = Live {
                callbacks: Vec::new(),
                approve: None,
                classify: None,
                is_closed: true,
                transcript: None,
                ..live.clone()
            }
        });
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
                let view =
                    Arc::new(View::new(&self.0.workspace, &live.state, &live.callbacks, live.classify.is_some()));
                stale = live.view.replace((revision, view.clone()));
                view
            }
        };
        drop((live, stale));
        if view.is_workspace_closed { Err(workspace::closed("workspace")) } else { Ok(view) }
    }

    fn transcript_path(&self) -> PathBuf {
        self.0.transcript_path.clone().unwrap_or_else(|| {
            let mut live = lock(&self.0.live);
            if live.transcript.is_none() {
                live.transcript = ScratchFile::new(".jsonl").ok().map(Arc::new);
            }
            live.transcript.as_ref().map_or_else(|| "/dev/null".into(), |file| file.path().to_owned())
        })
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
