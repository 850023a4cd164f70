//! A workspace's servers. Each starts on first use, and all sessions share it.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use serde_json::json;
use tokio::sync::watch;

use super::api::{ServedTool, Transport};
use super::setup::Setup;
use super::transport::hosted::Offers;
use super::{Catalog, Server, ServerConfig, Surroundings};
use crate::HostFunction;
use crate::runtime::{Board, Lingering, PerProcess, lock};
use crate::settings::Environment;

#[derive(Default)]
struct Servers {
    by_digest: HashMap<String, Arc<Server>>,
    is_closed: watch::Sender<bool>,
    helpers: Lingering,
}

pub(crate) struct Pool {
    servers: PerProcess<Servers>,
    board: Board,
    offers: Offers,
    /// The host's own tools, by server and tool. No task holds them, so none is released on the background thread.
    functions: Mutex<HashMap<String, HashMap<String, HostFunction>>>,
}

impl Pool {
    pub fn new(board: Board) -> Self {
        Self { servers: PerProcess::default(), board, offers: Offers::default(), functions: Mutex::default() }
    }

    pub fn server(&self, config: &Arc<ServerConfig>, surroundings: impl FnOnce() -> Surroundings) -> Arc<Server> {
        self.servers.with(|Servers { by_digest, is_closed, helpers }| {
            if let Some(server) = by_digest.get(&config.digest) {
                return server.clone();
            }
            let server = Arc::new(Server::new(Setup {
                config: config.clone(),
                surroundings: surroundings(),
                board: self.board.clone(),
                offers: self.offers.clone(),
                is_closed: is_closed.clone(),
                helpers: helpers.clone(),
            }));
            by_digest.insert(config.digest.clone(), server.clone());
            server
        })
    }

    pub fn started(&self, config: &ServerConfig) -> Option<Arc<Server>> {
        self.servers.with(|servers| servers.by_digest.get(&config.digest).cloned())
    }

    /// Lets go of servers that would no longer be started as they were. Each closes when its last call ends.
    pub fn retain(&self, configs: &[Arc<ServerConfig>], environment: &Environment) {
        let is_current = |server: &Server| {
            let is_same = |new: &Arc<ServerConfig>| new.has_passed_gates() && new.is_same(server.config());
            (server.config().is_hosted() || server.dialer.setup.environment() == environment)
                && configs.iter().any(is_same)
        };
        self.servers.with(|servers| {
            let retired = servers.by_digest.extract_if(|_, server| !is_current(server));
            retired.for_each(|(_, server)| server.is_retired.store(true, Ordering::Relaxed));
        });
    }

    /// Gives what was wrong with the first tool that cannot be offered.
    pub fn serve(&self, config: &ServerConfig, tools: Vec<(ServedTool, HostFunction)>) -> Result<(), String> {
        let listed = tools.iter().map(|(ServedTool { name, description, schema, annotations }, _)| {
            let schema = schema.clone().map_or(json!({"type": "object"}), Into::into);
            json!({"name": name, "description": description, "inputSchema": schema, "annotations": annotations})
        });
        let catalog = Catalog::of_tools(&listed.collect::<Vec<_>>(), config, false);
        catalog.problems.first().cloned().map_or(Ok(()), Err)?;
        self.replace_functions(config, tools.into_iter().map(|(tool, function)| (tool.name, function)).collect());
        self.offers.offer_tools(config, catalog);
        Ok(())
    }

    pub fn attach(&self, config: &ServerConfig) -> Transport {
        self.replace_functions(config, HashMap::new());
        self.offers.offer_transport(config)
    }

    fn replace_functions(&self, config: &ServerConfig, functions: HashMap<String, HostFunction>) {
        // Dropped after the lock is, since dropping a function can run host code.
        let _old = lock(&self.functions).insert(config.name.clone(), functions);
        self.started(config).map(|server| server.discard(|_| true));
    }

    pub fn function(&self, config: &ServerConfig, own_name: &str) -> Option<HostFunction> {
        config.is_hosted().then(|| lock(&self.functions).get(&config.name)?.get(own_name).cloned())?
    }

    /// Ends every connection, also those of servers that are no longer configured, and waits for that.
    pub async fn close(&self) {
        let functions = std::mem::take(&mut *lock(&self.functions));
        drop(functions);
        self.offers.withdraw();
        let (is_closed, helpers) = self.servers.with(|servers| {
            servers.is_closed.send_replace(true);
            servers.by_digest.clear();
            (servers.is_closed.clone(), servers.helpers.clone())
        });
        futures::join!(is_closed.closed(), helpers.end());
    }
}
