//! One conversation. Here skills, hooks, rules and servers meet; each file below adds one part of the public API.

mod agents;
mod calls;
mod conversation;
mod events;
mod files;
mod mcp;
mod migration;
mod options;
mod skills;
mod standard;
mod state;
mod transcript;
mod view;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use agents::Role;
pub use calls::ToolCall;
pub use calls::own_tools::ToolDefinition;
pub use conversation::{Resolution, Start, Step, StepStatus};
pub use events::dispatch::COMMON_FIELDS;
pub use events::emit::Plan;
pub use options::{AgentOptions, SessionOptions};
pub use skills::Invoker;
pub use standard::{StandardTool, StandardTools};
use state::State;
use tokio::sync::Semaphore;
pub use transcript::ReplyDetails;
use view::View;

use crate::operation::{Operation, Port};
use crate::runtime::lock;
use crate::workspace::{self, CallbackId, Callbacks, Shared};
use crate::{CallbackOptions, Error, Event, HostFunction, Mode, Result, Service, limits};

#[derive(Clone)]
struct Live {
    state: State,
    /// A subagent has its parent's mode until it is given one.
    has_own_mode: bool,
    callbacks: Callbacks,
    services: Vec<(Service, HostFunction)>,
    tools: Vec<Arc<calls::own_tools::OwnTool>>,
    is_closed: bool,
    /// With the revision that it was made at.
    view: Option<(u64, Arc<View>)>,
}

/// What a session shares with its subagents.
struct Family {
    workspace: Arc<Shared>,
    id: String,
    options: SessionOptions,
    may_bypass: bool,
    is_resumed: bool,
    /// The last number given to a call without an id. It starts at random, so that a resumed session repeats none.
    calls: AtomicU64,
    prompts: calls::prompts::Prompts,
    history: Mutex<calls::history::History>,
    inbox: Arc<events::notices::Inbox>,
    watched: events::watch::Watched,
    model_hooks: Semaphore,
}

struct Inner {
    family: Arc<Family>,
    /// For a subagent.
    role: Option<Role>,
    live: Mutex<Live>,
    /// Rises with every change to `live`.
    revision: AtomicU64,
    files: files::Files,
    standard: standard::ToolState,
    renders: Mutex<skills::renders::Renders>,
    transcript: Mutex<transcript::Transcript>,
    conversation: Mutex<conversation::Conversation>,
    /// An operation that moves the conversation on holds this while it runs.
    turn_lock: tokio::sync::Mutex<()>,
    /// It is notified whenever a call of a framework's ends.
    call_ended: tokio::sync::Notify,
}

/// One conversation: its mode, callbacks, granted rules and active skills. Clones are handles to the same session.
#[derive(Clone)]
pub struct Session(Arc<Inner>);

impl crate::Workspace {
    /// Starts a conversation, or resumes a saved one. It fires no event.
    pub fn session(&self, options: SessionOptions) -> Result<Session> {
        Session::new(self.0.clone(), options)
    }
}

impl Session {
    fn new(workspace: Arc<Shared>, mut options: SessionOptions) -> Result<Self> {
        let (current, random) = (workspace.current(), uuid::Uuid::new_v4());
        if current.is_closed {
            return Err(workspace::closed("workspace"));
        }
        // Rules would judge the mapped call, and the standard tool would run the one that was made.
        if let Some(name) = workspace.options.tools.keys().find(|name| options.standard_tools.find(name).is_some()) {
            return Err(Error::invalid_input(format!(
                "standard_tools: the option `tools` declares {name} as your own"
            )));
        }
        let settings = &current.permissions.settings;
        let is_resumed = options.state.is_some();
        let mut state =
            options.state.take().map_or_else(|| Ok(State::new(random.to_string())), |saved| State::restore(&saved))?;
        state.id = options.id.take().unwrap_or(state.id);
        state.has_default_mode &= options.mode.is_none();
        state.mode = options.mode.or(state.has_default_mode.then_some(settings.default_mode)).unwrap_or(state.mode);
        if let Some(name) = options.agent.take() {
            let (agent, _) = current
                .snapshot
                .agent(&name)
                .ok_or_else(|| Error::invalid_input(format!("agent: no agent named {name:?} is in force")))?;
            if let Some(mode) = agent.mode.filter(|_| state.has_default_mode && state.mode == Mode::Default) {
                (state.mode, state.has_default_mode) = (mode, false);
            }
            (state.agent, state.has_definition) = (Some(name), true);
        }
        let main = &current.snapshot.main_agent;
        let named = [&main.name, &main.untrusted_name].into_iter().flatten().filter(|_| state.agent.is_none());
        if let Some(mode) = named.filter_map(|name| current.snapshot.agent(name)?.0.mode).next()
            && state.has_default_mode
            && state.mode == Mode::Default
        {
            state.mode = mode;
        }
        if !settings.permits(state.mode) {
            workspace.notify(format!("the settings disable {} mode, so sessions start in default", state.mode));
            state.mode = Mode::Default;
        }
        for path in options.output_dir.iter_mut().chain(&mut options.transcript_path) {
            *path = std::path::absolute(&*path).map_err(Error::invalid_input)?;
        }
        let saved_format = state.conversation.as_ref().map(|saved| saved.progress.format);
        if saved_format.zip(options.format).is_some_and(|(saved, given)| saved != given) {
            return Err(Error::invalid_input("format: the saved conversation has another format"));
        }
        let inbox = events::notices::Inbox::new(&workspace.board);
        inbox.env_script.expect(std::mem::take(&mut state.variable_hooks));
        let family = Family {
            is_resumed,
            id: state.id.clone(),
            options,
            may_bypass: state.mode == Mode::BypassPermissions,
            calls: AtomicU64::new(random.as_u64_pair().1),
            prompts: Default::default(),
            history: std::mem::take(&mut state.calls).into(),
            inbox: Arc::new(inbox),
            watched: Default::default(),
            model_hooks: Semaphore::new(limits::MODEL_HOOKS),
            workspace,
        };
        let runs_as_agent = state.agent.is_some() || main.name.is_some();
        let session = Self::join(Arc::new(family), None, state);
        if runs_as_agent {
            session.join_preloaded_skills()?;
        }
        if session.0.family.workspace.options.watch {
            // Files are watched from the first view on.
            session.view()?;
        }
        Ok(session)
    }

    fn join(family: Arc<Family>, role: Option<Role>, mut state: State) -> Self {
        let (callbacks, services, tools, revision, files, standard, turn_lock, call_ended) = Default::default();
        let (is_new, mut saved) = (state.conversation.is_none(), state.conversation.take().unwrap_or_default());
        if is_new {
            saved.progress.format = family.options.format.unwrap_or_default();
        }
        let live =
            Live { state, has_own_mode: role.is_none(), callbacks, services, tools, is_closed: false, view: None };
        Self(Arc::new(Inner {
            family,
            role,
            live: live.into(),
            revision,
            files,
            standard,
            renders: saved.skills.into(),
            transcript: transcript::Transcript::restored(
                saved.transcript,
                saved.progress.batch.iter().flat_map(|batch| batch.open_ids()),
            )
            .into(),
            conversation: saved.progress.into(),
            turn_lock,
            call_ended,
        }))
    }

    /// Itself, then its parent, and so on.
    fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |session| Some(&session.0.role.as_ref()?.parent))
    }

    fn root(&self) -> &Self {
        self.lineage().last().unwrap_or(self)
    }

    fn options(&self) -> &SessionOptions {
        &self.0.family.options
    }

    /// A subagent has its parent's.
    pub fn id(&self) -> &str {
        &self.0.family.id
    }

    /// The mode in force.
    pub fn mode(&self) -> Result<Mode> {
        Ok(self.view()?.mode)
    }

    /// While this stays the same, so do [`common_fields`](Self::common_fields) and every repeatable [`Plan`].
    pub fn revision(&self) -> u64 {
        let own: u64 = self.lineage().map(|session| session.0.revision.load(Ordering::Acquire)).sum();
        self.0.family.workspace.revision() + own
    }

    /// Registers a callback for this session and its subagents.
    pub fn on(&self, event: Event, function: HostFunction, options: &CallbackOptions) -> Result<CallbackId> {
        let (id, hook) = workspace::new_callback(&self.0.family.workspace, event, function, options)?;
        self.view()?;
        self.change(|live| live.callbacks.push((id, hook)));
        if event == Event::FileChanged {
            self.view()?;
        }
        Ok(id)
    }

    /// Removes a callback of this session.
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
        self.lineage().find_map(|session| {
            lock(&session.0.live).services.iter().find(|(own, _)| *own == service).map(|(_, function)| function.clone())
        })
    }

    /// Its state as versioned JSON. Callbacks are not part of it.
    pub fn save(&self) -> Result<String> {
        if self.0.role.is_some() {
            return Err(Error::invalid_input("a subagent's session cannot be saved; save its parent"));
        }
        self.0.files.keep_spilled();
        let mut state = lock(&self.0.live).state.clone();
        state.calls = lock(&self.0.family.history).clone();
        state.variable_hooks = self.0.family.inbox.env_script.writers();
        state.conversation = self.save_conversation()?;
        serde_json::to_string(&state).map_err(Error::internal)
    }

    /// Lets go of its callbacks, and refuses further calls. If it [`needs_end`](Self::needs_end), this first fires
    /// SessionEnd and waits for the hooks.
    pub fn close(&self) {
        if self.needs_end() {
            drop(self.end(None).wait());
        }
        self.change(|live| {
            (live.callbacks, live.services, live.tools, live.is_closed) = (vec![], vec![], vec![], true)
        });
        *lock(&self.0.transcript) = Default::default();
        self.0.standard.close();
        self.0.files.remove();
        self.0.family.inbox.board.nudge();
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
        let revision = self.revision();
        if let Some((_, view)) = lock(&self.0.live).view.as_ref().filter(|(made_at, _)| *made_at == revision) {
            return Ok(view.clone());
        }
        let view = Arc::new(View::new(self)?);
        let stale = lock(&self.0.live).view.replace((revision, view.clone()));
        drop(stale);
        self.follow_files(&view);
        Ok(view)
    }

    fn next_call_id(&self) -> String {
        format!("call_{:016x}", self.0.family.calls.fetch_add(1, Ordering::Relaxed))
    }

    /// Starts an operation on the session as it stands when the operation is first driven.
    fn operate<T: 'static, F: Future<Output = Result<T>> + Send>(
        &self,
        work: impl FnOnce(Context) -> F + Send + 'static,
    ) -> Operation<T> {
        self.operate_after(true, work)
    }

    /// `catches_up`: what the watcher has seen is dealt with first.
    fn operate_after<T: 'static, F: Future<Output = Result<T>> + Send>(
        &self,
        catches_up: bool,
        work: impl FnOnce(Context) -> F + Send + 'static,
    ) -> Operation<T> {
        let session = self.clone();
        Operation::new(move |port| async move {
            let mut context = Context { view: session.view()?, session, port, hook_directory: None };
            if catches_up && context.session.is_behind(&context.view) {
                Box::pin(context.catch_up()).await?;
            }
            work(context).await
        })
    }
}

/// What one operation works with.
#[derive(Clone)]
struct Context {
    session: Session,
    view: Arc<View>,
    port: Port,
    /// Where a call's hooks run. The `cwd` that they are told may be one that the model chose, and a hook's command
    /// must not be sought there.
    hook_directory: Option<PathBuf>,
}

impl Context {
    /// Returns whether a hook has stopped the agent during this operation. An agent hook's check still goes on.
    fn is_stopped(&self) -> bool {
        self.port.is_stopped() && self.view.judge.is_none()
    }

    /// Returns the same operation, on the session as it stands now.
    fn refreshed(&self) -> Result<Self> {
        Ok(Self { view: self.session.view()?, ..self.clone() })
    }
}
