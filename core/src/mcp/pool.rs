//! A workspace's servers. Each starts on first use, and all sessions share it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared, join_all};
use tokio::sync::watch;

use super::connection::Connection;
use super::{ServerConfig, ServerTool};
use crate::runtime::{Board, Command, PerProcess, Task, lock};
use crate::settings::Environment;
use crate::wire::Object;

const CONNECT_MS: u64 = 30_000;
/// A silent stdio server is given up on after half an hour.
const CALL_MS: u64 = 30 * 60 * 1000;

struct Live {
    connection: Connection,
    tools: Mutex<Arc<[ServerTool]>>,
}

type Attempt = Shared<BoxFuture<'static, Result<Arc<Live>, String>>>;

pub(crate) struct Server {
    launch: Arc<Launch>,
    /// Callers that come while it connects share the attempt.
    attempt: Mutex<Option<Attempt>>,
    is_closed: watch::Sender<bool>,
}

struct Launch {
    config: Arc<ServerConfig>,
    environment: Arc<Environment>,
    project: PathBuf,
}

fn milliseconds(environment: &Environment, variable: &str, default: u64) -> Duration {
    Duration::from_millis(
        environment.number(variable).filter(|&count| count > 0).unwrap_or(default).min(u32::MAX.into()),
    )
}

impl Launch {
    async fn open(&self, probes: bool) -> Result<Connection, String> {
        let config = &self.config;
        let mut variables =
            vec![("CLAUDECODE".into(), "1".into()), ("CLAUDE_PROJECT_DIR".into(), self.project.clone().into())];
        variables.extend(config.bundle.iter().flat_map(|bundle| bundle.variables()));
        variables.extend(config.env.iter().map(|(name, value)| (name.clone(), value.into())));
        let inherited = self.environment.variables(config.origin.owner).collect();
        let command =
            Command { argv: config.argv.clone(), cwd: &self.project, inherited, variables, merges_output: false };
        let (child, pipes) =
            command.spawn().map_err(|error| format!("{} cannot be started: {error}", config.definition["command"]))?;
        Connection::open(child, pipes, probes).await
    }

    async fn connect(&self) -> Result<Arc<Live>, String> {
        let limit = milliseconds(&self.environment, "MCP_TIMEOUT", CONNECT_MS);
        let probes = self.environment.get("MCP_PROTOCOL_NEGOTIATION", self.config.origin.owner) != Some("legacy");
        let connect = async {
            let connection = match self.open(probes).await {
                Err(_) if probes => self.open(false).await?,
                opened => opened?,
            };
            let tools = Mutex::new(connection.tools(&self.config.tool_prefix, limit).await?.into());
            Ok(Arc::new(Live { connection, tools }))
        };
        tokio::time::timeout(limit, connect)
            .await
            .unwrap_or_else(|_| Err(format!("it was not ready in {} s", limit.as_secs_f64())))
    }
}

impl Server {
    /// Names the server, and hides the values that its configuration gave it.
    fn describe(&self, cause: impl std::fmt::Display) -> String {
        let secrets = self.launch.config.secrets.iter();
        format!(
            "MCP server {:?}: {}",
            self.launch.config.name,
            secrets.fold(cause.to_string(), |text, secret| text.replace(secret, "[hidden]"))
        )
    }

    fn settled(&self) -> Option<Result<Arc<Live>, String>> {
        lock(&self.attempt).as_ref()?.peek().cloned()
    }

    /// A server that has failed or died is started again.
    async fn live(&self) -> Result<Arc<Live>, String> {
        let attempt = {
            let mut slot = lock(&self.attempt);
            let is_spent = |attempt: &Attempt| {
                attempt.peek().is_some_and(|settled| settled.as_ref().map_or(true, |live| live.connection.is_closed()))
            };
            if *self.is_closed.borrow() {
                return Err(self.describe("it is closed"));
            }
            slot.take_if(|attempt| is_spent(attempt));
            slot.get_or_insert_with(|| self.start()).clone()
        };
        attempt.await.map_err(|cause| self.describe(cause))
    }

    fn start(&self) -> Attempt {
        let launch = self.launch.clone();
        let mut is_closed = self.is_closed.subscribe();
        let task = Task::start(async move {
            tokio::select! {
                live = launch.connect() => live,
                _ = is_closed.wait_for(|is_closed| *is_closed) => Err("it is closed".to_owned()),
            }
        });
        async move { task.map_err(|error| error.to_string())?.await.map_err(|error| error.to_string())? }
            .boxed()
            .shared()
    }

    /// Sorted by name. If a changed list cannot be fetched, the old one stays.
    pub async fn tools(&self) -> Result<Arc<[ServerTool]>, String> {
        let live = self.live().await?;
        if live.connection.has_new_tools.swap(false, Ordering::Relaxed) {
            let (shared, prefix, limit) = (
                live.clone(),
                self.launch.config.tool_prefix.clone(),
                milliseconds(&self.launch.environment, "MCP_TIMEOUT", CONNECT_MS),
            );
            if let Ok(Ok(tools)) = Task::run(async move { shared.connection.tools(&prefix, limit).await }).await {
                *lock(&live.tools) = tools.into();
            }
        }
        Ok(lock(&live.tools).clone())
    }

    /// The tools of its last connection, without starting one.
    pub fn known_tools(&self) -> Option<Arc<[ServerTool]>> {
        Some(lock(&self.settled()?.ok()?.tools).clone())
    }

    pub async fn call(&self, name: &str, input: Object) -> Result<(Vec<Object>, bool), String> {
        let (live, name) = (self.live().await?, name.to_owned());
        let limit = self
            .launch
            .config
            .timeout
            .unwrap_or_else(|| milliseconds(&self.launch.environment, "MCP_TOOL_TIMEOUT", CALL_MS));
        let result = Task::run(async move { live.connection.call(name, input, limit).await }).await;
        result.unwrap_or_else(|error| Err(error.to_string())).map_err(|cause| self.describe(cause))
    }

    /// Why its last connection failed.
    pub fn failure(&self) -> Option<String> {
        self.settled()?.err().map(|cause| self.describe(cause))
    }

    async fn close(&self) {
        self.is_closed.send_replace(true);
        let attempt = lock(&self.attempt).take();
        if let Some(attempt) = attempt
            && let Ok(live) = attempt.await
        {
            live.connection.close().await;
        }
    }
}

#[derive(Default)]
struct Servers {
    by_digest: HashMap<String, Arc<Server>>,
    /// No longer configured, but perhaps in the middle of a call.
    retired: Vec<Weak<Server>>,
    is_closed: bool,
}

pub(crate) struct Pool(PerProcess<Servers>, Board);

impl Pool {
    pub fn new(board: Board) -> Self {
        Self(PerProcess::default(), board)
    }

    pub fn server(&self, config: &Arc<ServerConfig>, environment: &Arc<Environment>, project: &Path) -> Arc<Server> {
        self.0.with(|Servers { by_digest, is_closed, .. }| {
            let new = || {
                let launch =
                    Launch { config: config.clone(), environment: environment.clone(), project: project.to_owned() };
                Arc::new(Server {
                    launch: Arc::new(launch),
                    attempt: Mutex::default(),
                    is_closed: watch::channel(*is_closed).0,
                })
            };
            by_digest.entry(config.digest.clone()).or_insert_with(new).clone()
        })
    }

    pub fn started(&self, config: &ServerConfig) -> Option<Arc<Server>> {
        self.0.with(|servers| servers.by_digest.get(&config.digest).cloned())
    }

    /// Lets go of servers that would no longer be started as they were. Each closes when its last call ends.
    pub fn retain(&self, configs: &[Arc<ServerConfig>], environment: &Environment) {
        let is_current = |Launch { config: old, environment: inherited, .. }: &Launch| {
            let is_same = |new: &Arc<ServerConfig>| {
                new.standing.is_active() && (&old.digest, &old.argv, &old.env) == (&new.digest, &new.argv, &new.env)
            };
            **inherited == *environment && configs.iter().any(is_same)
        };
        self.0.with(|Servers { by_digest, retired, .. }| {
            retired.retain(|server| server.strong_count() > 0);
            retired.extend(
                by_digest
                    .extract_if(|_, server| !is_current(&server.launch))
                    .map(|(_, server)| Arc::downgrade(&server)),
            );
        });
    }

    pub async fn close(&self) {
        let closed = Servers { is_closed: true, ..Servers::default() };
        let Servers { by_digest, retired, .. } = self.0.with(|servers| std::mem::replace(servers, closed));
        let servers: Vec<_> = by_digest.into_values().chain(retired.iter().filter_map(Weak::upgrade)).collect();
        join_all(servers.iter().map(|server| server.close())).await;
    }
}
