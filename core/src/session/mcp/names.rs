//! From servers' lists to the names that the model gets, and back. A name is looked up, never taken apart.

use std::borrow::Cow;
use std::collections::HashMap;

use futures::future::join_all;

use super::{Target, resources};
use crate::mcp::{ServerConfig, ServerTool};
use crate::session::Context;
use crate::session::view::View;
use crate::wire::{self, Tool};

const DIGEST_CHARS: usize = 8;

fn prefix(config: &ServerConfig) -> String {
    format!("mcp__{}__", config.tool_prefix)
}

impl View {
    /// A name that is too long for the model keeps its start and its end, around a digest of the whole.
    fn offered_name<'a>(&self, name: &'a str) -> Cow<'a, str> {
        match self.workspace.options.mcp.tool_name_chars().filter(|limit| name.len() > *limit) {
            None => name.into(),
            Some(limit) => {
                let kept = (limit - DIGEST_CHARS - 2) / 2;
                let digest = wire::digest(name.into());
                format!("{}_{}_{}", &name[..kept], &digest[..DIGEST_CHARS], &name[name.len() - kept..]).into()
            }
        }
    }

    /// Those that a tool may belong to, by its full name or by the start of a short one.
    fn claimants(&self, tool: &str) -> Vec<&ServerConfig> {
        let kept = self.workspace.options.mcp.tool_name_chars().map(|limit| (limit - DIGEST_CHARS - 2) / 2);
        let start = kept.filter(|kept| tool.len() == 2 * kept + DIGEST_CHARS + 2).and_then(|kept| tool.get(..kept));
        let mut claimants = self.servers_of(tool);
        claimants.extend(
            start.iter().flat_map(|start| self.servers().into_iter().filter(move |own| prefix(own).starts_with(start))),
        );
        claimants.into_iter().map(|config| &**config).collect()
    }

    fn position(&self, tools: &[ServerTool], tool: &str) -> Option<usize> {
        let exact = tools.binary_search_by(|listed| listed.tool.name.as_str().cmp(tool)).ok();
        exact.or_else(|| tools.iter().position(|listed| self.offered_name(&listed.tool.name) == tool))
    }

    /// What rules and hooks call a tool that the model may know by a short name.
    pub(in crate::session) fn full_name(&self, tool: String) -> String {
        if self.workspace.options.mcp.max_tool_name_chars.is_none() {
            return tool;
        }
        let known = self.claimants(&tool).into_iter().find_map(|config| {
            let tools = self.workspace.pool.started(config)?.known_tools()?;
            Some(tools[self.position(&tools, &tool)?].tool.name.clone())
        });
        known.unwrap_or(tool)
    }
}

impl Context {
    /// Every server's tools that no rule hides, and the two for resources. The order in which servers connect means nothing.
    pub(in crate::session) async fn server_tools(&self) -> Vec<Tool> {
        let (view, servers) = (&self.view, self.view.startable());
        let catalogs = join_all(servers.iter().map(async |server| server.listing(&self.caller_of(server)).await)).await;
        let (mut tools, mut owners) = (Vec::new(), HashMap::new());
        for (server, catalog) in servers.iter().zip(&catalogs) {
            let name = &server.config().name;
            for tool in catalog.iter().flat_map(|catalog| catalog.tools.iter()).map(|listed| &listed.tool) {
                let offered = view.offered_name(&tool.name).into_owned();
                match owners.get(&offered) {
                    Some(owner) => {
                        view.workspace.notify(server.describe(format!("{offered} is left out, since {owner:?} has it")))
                    }
                    None if view.hides(&tool.name) => {}
                    None => {
                        owners.insert(offered.clone(), name);
                        tools.push(Tool { name: offered, ..tool.clone() });
                    }
                }
            }
        }
        if catalogs.iter().flatten().any(|catalog| catalog.has_resources) {
            tools.extend(resources::tools().into_iter().filter(|tool| !view.hides(&tool.name)));
        }
        tools
    }

    /// This starts the servers that may have the tool.
    pub(in crate::session) async fn find_target(&self, tool: &str) -> Result<Target, String> {
        let mut failure = None;
        for config in self.view.claimants(tool) {
            let server = self.view.server(config)?;
            match server.catalog(&self.caller_of(&server)).await {
                Ok(catalog) => {
                    if let Some(index) = self.view.position(&catalog.tools, tool) {
                        return Ok(Target { server, tools: catalog.tools.clone(), index });
                    }
                }
                // While it is away, another server does not get a call that was meant for it.
                Err(cause) if server.known_tools().is_some_and(|tools| self.view.position(&tools, tool).is_some()) => {
                    return Err(cause);
                }
                Err(cause) => failure = Some(cause),
            }
        }
        let withheld = || self.view.withheld(|config| tool.starts_with(&prefix(config)));
        Err(failure.or_else(withheld).unwrap_or_else(|| format!("There is no tool named {tool:?}.")))
    }
}
