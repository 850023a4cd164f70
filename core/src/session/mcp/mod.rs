//! What a session does with MCP servers.

mod caller;
mod elicit;
mod form;
mod names;
pub(super) mod output;
pub(super) mod resources;
mod servers;
mod skills;

use std::sync::Arc;

use caller::Role;
use serde_json::Value;
pub(super) use skills::RemoteSkill;

use super::Context;
use super::view::View;
use crate::mcp::{Server, ServerConfig, ServerTool, Surroundings};
use crate::source::Owner;
use crate::wire::Object;
use crate::{Argument, ServerState};

/// A tool, and the server that listed it.
pub(super) struct Target {
    server: Arc<Server>,
    tools: Arc<[ServerTool]>,
    index: usize,
}

impl Target {
    pub fn listed(&self) -> &ServerTool {
        &self.tools[self.index]
    }
}

impl View {
    fn server(&self, config: &ServerConfig) -> Result<Arc<Server>, String> {
        self.server_if(config, |own| own.standing.is_active())
    }

    /// The gates count as they stand now, since a reload may have come after this view was made.
    fn server_if(&self, config: &ServerConfig, may_run: fn(&ServerConfig) -> bool) -> Result<Arc<Server>, String> {
        let (workspace, current) = (&self.workspace, self.workspace.current());
        let mut configs = current.snapshot.servers.iter();
        let still = configs.find(|own| own.digest == config.digest && may_run(own));
        let still =
            still.ok_or_else(|| format!("MCP server {:?}: it is no longer configured as it was", config.name))?;
        Ok(workspace.pool.server(still, || Surroundings {
            environment: current.snapshot.environment.clone(),
            options: workspace.options.mcp.clone(),
            network: workspace.options.network.clone(),
            roots: [self.start().to_owned()].into_iter().chain(workspace.options.add_dirs.clone()).collect(),
            config_dir: workspace.layout.config.clone(),
        }))
    }

    /// In the order in which they claim a name.
    fn startable(&self) -> Vec<Arc<Server>> {
        self.servers().into_iter().filter_map(|config| self.server(config).ok()).collect()
    }

    /// Why no server that `is_meant` may start.
    fn withheld(&self, is_meant: impl Fn(&ServerConfig) -> bool) -> Option<String> {
        let mut meant = self.known_servers().filter(|config| is_meant(config));
        meant.find_map(|config| {
            Some(format!("MCP server {:?} is not started: {}", config.name, config.standing.reason()?))
        })
    }

    fn server_named(&self, name: &str) -> Result<Arc<Server>, String> {
        let is_meant = |config: &ServerConfig| config.name == name;
        match self.servers().into_iter().find(|config| is_meant(config)) {
            Some(config) => self.server(config),
            None => Err(self.withheld(is_meant).unwrap_or_else(|| format!("there is no MCP server {name:?}"))),
        }
    }

    /// A workspace's server answers only the workspace's hooks. Others get the server that it shadows.
    fn server_for_hook(&self, name: &str, owner: Owner) -> Result<Arc<Server>, String> {
        if owner == Owner::Workspace {
            return self.server_named(name);
        }
        let is_meant = |config: &ServerConfig| config.name == name && config.origin.owner != Owner::Workspace;
        let mut meant = self.known_servers().filter(|config| is_meant(config));
        match meant.find(|config| config.has_passed_gates() || config.reserves_name()) {
            Some(config) if config.has_passed_gates() => self.server_if(config, ServerConfig::has_passed_gates),
            _ => Err(self
                .withheld(is_meant)
                .unwrap_or_else(|| format!("there is no MCP server {name:?} outside the workspace"))),
        }
    }
}

impl Context {
    /// The raw result of a tool of the host's own, or of a server's.
    async fn call_as(
        &self,
        role: Role<'_>,
        server: &Arc<Server>,
        own_name: &str,
        input: Object,
    ) -> Result<Value, String> {
        if let Some(function) = self.view.workspace.pool.function(server.config(), own_name) {
            let returned = self.port.ask(&function, Argument::Json(Arc::new(input.into()))).await;
            return returned.map(output::as_result).map_err(|error| server.describe(error));
        }
        let result = server.call(&self.caller(server, role), own_name, input).await;
        // The last reports of progress.
        self.port.flush().await;
        result
    }

    pub(super) async fn call_server(&self, target: &Target, input: Object) -> Result<Value, String> {
        let listed = target.listed();
        // The user may have taken a while to approve it.
        self.view.server(target.server.config())?;
        self.call_as(Role::Request(&listed.tool.name), &target.server, &listed.own_name, input).await
    }

    /// For an `mcp_tool` hook: the text of a tool's result. It passes no gate and fires no hook. Unless it `waits`, the
    /// server must be connected already.
    pub(super) async fn call_for_hook(
        &self,
        server: &str,
        tool: &str,
        input: Object,
        waits: bool,
        owner: Owner,
    ) -> Result<String, String> {
        let running = self.view.server_for_hook(server, owner)?;
        if !waits && running.state() != ServerState::Connected && !running.config().is_hosted() {
            return Err(format!("the MCP server {server:?} is not connected"));
        }
        let result = self.call_as(Role::Hook, &running, tool, input).await?;
        let text = output::text_of(result["content"].as_array().into_iter().flatten().filter_map(Value::as_object));
        if result["isError"] == true { Err(format!("its tool failed: {text}")) } else { Ok(text) }
    }
}
