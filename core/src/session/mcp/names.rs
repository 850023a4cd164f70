//! From servers' lists to the names that the model gets, and back. A name is looked up, never taken apart.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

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

fn is_named_after(tool: &str, config: &ServerConfig) -> bool {
    let rest = tool.strip_prefix("mcp__").and_then(|rest| rest.strip_prefix(&config.tool_prefix));
    rest.is_some_and(|rest| rest.starts_with("__"))
}

fn position_of(tools: &[ServerTool], full_name: &str) -> Option<usize> {
    tools.binary_search_by(|listed| listed.tool.name.as_str().cmp(full_name)).ok()
}

/// How much of each end of a name is kept, to fit it in `limit` with a digest between two underscores.
fn kept_chars(limit: usize) -> usize {
    (limit - DIGEST_CHARS - 2) / 2
}

impl View {
    /// A name that is too long for the model keeps its start and its end, around a digest of the whole.
    fn offered_name<'a>(&self, name: &'a str) -> Cow<'a, str> {
        match self.workspace.options.mcp.tool_name_chars().filter(|limit| name.len() > *limit).map(kept_chars) {
            None => name.into(),
            Some(kept) => {
                let digest = wire::digest(name.into());
                format!("{}_{}_{}", &name[..kept], &digest[..DIGEST_CHARS], &name[name.len() - kept..]).into()
            }
        }
    }

    /// The start of the full name, if `tool` has the shape of a short one.
    fn start_of_short_name<'a>(&self, tool: &'a str) -> Option<&'a str> {
        let kept = kept_chars(self.workspace.options.mcp.tool_name_chars()?);
        let (start, rest) = tool.split_at_checked(kept)?;
        let (digest, end) = rest.strip_prefix('_')?.split_once('_')?;
        let is_digest = digest.len() == DIGEST_CHARS && digest.bytes().all(|byte| byte.is_ascii_hexdigit());
        (is_digest && end.len() == kept).then_some(start)
    }

    /// The servers that a tool of this full name may belong to. Highest rank first.
    pub(in crate::session) fn servers_of(&self, tool: &str) -> Vec<&Arc<ServerConfig>> {
        let named = self.known_servers().filter(|config| is_named_after(tool, config));
        named.filter(|config| config.standing.is_active()).collect()
    }

    /// The one that lists the tool, or else the first that may, and whether the tool needs a person.
    pub(in crate::session) fn server_of(&self, tool: &str) -> Option<(&Arc<ServerConfig>, bool)> {
        let servers = self.servers_of(tool);
        let listed = servers.iter().find_map(|&server| {
            let tools = self.known_tools(server)?;
            Some((server, tools[position_of(&tools, tool)?].needs_person))
        });
        listed.or(servers.first().map(|&server| (server, false)))
    }

    /// Returns whether the tool's server says that it changes nothing. Nothing vouches for that, so it may only decide
    /// whether calls overlap.
    pub(in crate::session) fn is_marked_read_only(&self, tool: &str) -> bool {
        let tools = self.server_of(tool).and_then(|(server, _)| self.known_tools(server));
        let hint = |tools: Arc<[ServerTool]>| {
            tools[position_of(&tools, tool)?].tool.annotations.as_ref()?.get("readOnlyHint")?.as_bool()
        };
        tools.and_then(hint) == Some(true)
    }

    /// Those that a tool may belong to, by its full name or by the start of a short one. Highest rank first.
    fn claimants(&self, tool: &str) -> Vec<&ServerConfig> {
        if !tool.starts_with("mcp__") {
            return Vec::new();
        }
        let start = self.start_of_short_name(tool);
        let may_own = |config: &&ServerConfig| {
            is_named_after(tool, config) || start.is_some_and(|start| prefix(config).starts_with(start))
        };
        self.servers().into_iter().map(|config| &**config).filter(may_own).collect()
    }

    fn position(&self, tools: &[ServerTool], tool: &str) -> Option<usize> {
        position_of(tools, tool)
            .or_else(|| tools.iter().position(|listed| self.offered_name(&listed.tool.name) == tool))
    }

    fn known_tools(&self, config: &ServerConfig) -> Option<Arc<[ServerTool]>> {
        self.workspace.pool.started(config)?.known_tools()
    }

    /// What rules and hooks call a tool that the model may know by a short name.
    pub(in crate::session) fn full_name(&self, tool: String) -> String {
        if self.start_of_short_name(&tool).is_none() {
            return tool;
        }
        let known = self.claimants(&tool).into_iter().find_map(|config| {
            let tools = self.known_tools(config)?;
            Some(tools[self.position(&tools, &tool)?].tool.name.clone())
        });
        known.unwrap_or(tool)
    }

    /// Whether rules cannot judge a name yet, since only a server's list says what it stands for: it is a short name,
    /// or one that several servers may own.
    pub(in crate::session) fn is_unresolved(&self, tool: &str) -> bool {
        let claimants = self.claimants(tool);
        if claimants.is_empty() || claimants.len() == 1 && self.start_of_short_name(tool).is_none() {
            return false;
        }
        // One that has not listed may yet take the name from all below it.
        let mut lists = claimants.into_iter().map_while(|config| self.known_tools(config));
        !lists.any(|tools| self.position(&tools, tool).is_some())
    }
}

impl Context {
    /// Starts the servers whose lists would resolve the name.
    pub(in crate::session) async fn resolve_name(&self, tool: &str) {
        let claimants = self.view.claimants(tool).into_iter();
        let servers: Vec<_> = claimants.filter_map(|config| self.view.server(config).ok()).collect();
        join_all(servers.iter().map(async |server| server.listing(&self.caller_of(server)).await)).await;
    }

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
                    None => {
                        owners.insert(offered.clone(), name);
                        if !view.hides(&tool.name) {
                            tools.push(Tool { name: offered, ..tool.clone() });
                        }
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
        let withheld = || self.view.withheld(|config| is_named_after(tool, config));
        Err(failure.or_else(withheld).unwrap_or_else(|| match self.view.workspace.options.tools.contains_key(tool) {
            true => format!("{tool:?} is the host's own tool, and the call gave no `run`."),
            false => format!("There is no tool named {tool:?}."),
        }))
    }
}
