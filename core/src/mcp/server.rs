//! One server as all sessions share it: its state, its connection, and what it last listed.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};

use super::api::{ServerState, ServerStatus};
use super::dial::{Dialer, Live};
use super::fault::Fault;
use super::request::Tries;
use super::setup::Setup;
use super::{Caller, Catalog, ServerConfig, ServerTool, secrets, upkeep};
use crate::runtime::{Task, lock};

/// Listing does not try a failed server again sooner, or one that hangs would hold up every turn.
const COOL_OFF: Duration = Duration::from_secs(30);

#[derive(Clone, Default)]
enum Slot {
    #[default]
    Empty,
    /// Callers that come while it connects share the attempt.
    Connecting(Shared<BoxFuture<'static, Result<Arc<Live>, Fault>>>),
    Live(Arc<Live>),
}

#[derive(Default)]
struct Condition {
    slot: Slot,
    state: ServerState,
    reason: Option<String>,
    failed_at: Option<Instant>,
    refresh_failed_at: Option<Instant>,
    /// It outlives a connection, so that the model's tools stay the same while the server is away.
    catalog: Option<Arc<Catalog>>,
}

pub(crate) struct Server {
    pub(super) dialer: Arc<Dialer>,
    condition: Mutex<Condition>,
    /// Its entry has changed or gone, so it is not started again.
    pub(super) is_retired: AtomicBool,
}

impl Server {
    pub(super) fn new(setup: Setup) -> Self {
        Self { dialer: Arc::new(Dialer::new(setup)), condition: Mutex::default(), is_retired: AtomicBool::new(false) }
    }

    pub fn config(&self) -> &ServerConfig {
        &self.dialer.setup.config
    }

    fn without_secrets(&self, text: impl Display) -> String {
        let credentials = self.dialer.credentials.as_ref().map(|own| own.secrets()).unwrap_or_default();
        secrets::redact(text.to_string(), self.config().secrets.iter().chain(&credentials))
    }

    /// Names the server, and hides its credentials and the values that its configuration gave it.
    pub fn describe(&self, cause: impl Display) -> String {
        format!("MCP server {:?}: {}", self.config().name, self.without_secrets(cause))
    }

    pub(super) fn set_state(&self, state: ServerState, cause: Option<&dyn Display>) {
        let reason = cause.map(|cause| self.describe(cause));
        let mut condition = lock(&self.condition);
        condition.failed_at = (state == ServerState::Failed).then(Instant::now);
        condition.reason = reason;
        if std::mem::replace(&mut condition.state, state) != state {
            self.dialer.setup.announce(state.to_string());
        }
    }

    /// Gives the error for the caller.
    pub(super) fn fail(&self, state: ServerState, cause: impl Display) -> String {
        self.set_state(state, Some(&cause));
        self.describe(cause)
    }

    pub fn state(&self) -> ServerState {
        lock(&self.condition).state
    }

    /// Why it is not connected.
    pub fn failure(&self) -> Option<String> {
        lock(&self.condition).reason.clone()
    }

    pub fn status(&self) -> ServerStatus {
        let catalog = self.known().unwrap_or_default();
        ServerStatus {
            name: self.config().name.clone(),
            state: self.state(),
            reason: self.failure(),
            protocol: catalog.version.clone(),
            instructions: catalog.instructions.clone(),
            prompts: catalog.prompts.iter().map(|prompt| prompt.name.clone()).collect(),
            problems: catalog.problems.iter().map(|problem| self.without_secrets(problem)).collect(),
        }
    }

    /// What it last listed, without starting it.
    pub fn known(&self) -> Option<Arc<Catalog>> {
        lock(&self.condition).catalog.clone()
    }

    pub fn known_tools(&self) -> Option<Arc<[ServerTool]>> {
        Some(self.known()?.tools.clone())
    }

    fn publish(&self, catalog: Arc<Catalog>) {
        let Some(old) = lock(&self.condition).catalog.replace(catalog.clone()) else { return };
        let changes = [
            ("tools", old.tools != catalog.tools),
            ("prompts", old.prompts != catalog.prompts),
            ("skills", old.skills != catalog.skills),
        ];
        for (list, _) in changes.iter().filter(|(_, has_changed)| *has_changed) {
            self.dialer.setup.announce(format!("{list} changed"));
        }
    }

    /// The connection, which is opened if there is none.
    pub(super) async fn live(self: &Arc<Self>) -> Result<Arc<Live>, Fault> {
        let attempt = {
            let mut condition = lock(&self.condition);
            match &condition.slot {
                Slot::Live(live) if !live.connection.inbox.is_closed() => return Ok(live.clone()),
                Slot::Connecting(attempt) => attempt.clone(),
                _ if self.is_retired.load(Ordering::Relaxed) => {
                    return Err(Fault::Refused("it is no longer configured as it was".into()));
                }
                _ => {
                    let unstarted = |error: std::io::Error| Fault::Refused(error.to_string());
                    let task = Task::start(self.connect()).map_err(unstarted)?;
                    let attempt = task.map(move |settled| settled.map_err(unstarted)?).boxed().shared();
                    condition.slot = Slot::Connecting(attempt.clone());
                    attempt
                }
            }
        };
        attempt.await
    }

    fn connect(self: &Arc<Self>) -> BoxFuture<'static, Result<Arc<Live>, Fault>> {
        let (server, dialer) = (Arc::downgrade(self), self.dialer.clone());
        Box::pin(async move {
            server.upgrade().inspect(|server| server.set_state(ServerState::Connecting, None));
            let dialled = dialer.dial().await;
            let server = server.upgrade().ok_or(Fault::Refused("it is closed".into()))?;
            let live = dialled.map(|(live, catalog)| {
                server.publish(Arc::new(catalog));
                Arc::new(live)
            });
            match &live {
                Ok(live) => {
                    server.set_state(ServerState::Connected, None);
                    tokio::spawn(upkeep::attend(
                        Arc::downgrade(&server),
                        Arc::downgrade(live),
                        live.connection.clone(),
                    ));
                }
                Err(fault @ Fault::Unauthorized(_)) => server.set_state(ServerState::NeedsAuth, Some(fault)),
                Err(fault) => server.set_state(ServerState::Failed, Some(fault)),
            }
            lock(&server.condition).slot = live.clone().map_or(Slot::Empty, Slot::Live);
            live
        })
    }

    /// The next caller gets a new connection; calls in flight keep the old. Gives whether `which` held for it.
    pub(super) fn discard(&self, which: impl FnOnce(&Arc<Live>) -> bool) -> bool {
        let mut condition = lock(&self.condition);
        let is_current = matches!(&condition.slot, Slot::Live(live) if which(live));
        if is_current {
            condition.slot = Slot::Empty;
        }
        is_current
    }

    /// If the lists cannot be fetched, the old ones stay.
    pub(super) async fn refresh(&self, live: &Live) {
        let changes = *live.connection.inbox.changes.borrow();
        let fetched = Catalog::fetch(&live.connection, self.known().as_deref()).await;
        lock(&self.condition).refresh_failed_at = fetched.is_err().then(Instant::now);
        if live.seen_changes.fetch_max(changes, Ordering::Relaxed) <= changes {
            fetched.into_iter().for_each(|catalog| self.publish(Arc::new(catalog)));
        }
    }

    /// Connects, and gives what the server offers now.
    pub async fn catalog(self: &Arc<Self>, caller: &dyn Caller) -> Result<Arc<Catalog>, String> {
        if let Some(catalog) = self.dialer.setup.offers.tools(self.config()) {
            self.publish(catalog.clone());
            self.set_state(ServerState::Connected, None);
            return Ok(catalog);
        }
        let live = self.reach(caller, &mut Tries::default()).await?;
        if live.seen_changes.load(Ordering::Relaxed) < *live.connection.inbox.changes.borrow() {
            Box::pin(self.refresh(&live)).await;
        }
        Ok(self.known().unwrap_or_default())
    }

    /// The same for the model's list of tools, which takes what is known of a server that cannot be reached.
    pub async fn listing(self: &Arc<Self>, caller: &dyn Caller) -> Option<Arc<Catalog>> {
        let has_cooled = |failed_at: Option<Instant>| failed_at.is_none_or(|then| then.elapsed() > COOL_OFF);
        let (slot, failed_at, refresh_failed_at) = {
            let condition = lock(&self.condition);
            (
                condition.slot.clone(),
                condition.failed_at.filter(|_| !self.config().is_hosted()),
                condition.refresh_failed_at,
            )
        };
        if let Slot::Live(live) = slot
            && has_cooled(refresh_failed_at)
            && self.known().is_some_and(|catalog| catalog.expiry.is_some_and(|expiry| expiry <= Instant::now()))
        {
            self.refresh(&live).await;
        }
        if has_cooled(failed_at) {
            drop(self.catalog(caller).await);
        }
        self.known()
    }
}
