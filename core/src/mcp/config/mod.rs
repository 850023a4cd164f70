//! Which servers there are: every scope's entries, merged, expanded and gated.

mod entry;
pub(crate) mod lint;
mod policy;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub(super) use entry::{Endpoint, Helper, Remote, Wire, header_secrets};
use policy::{ServerPolicy, UserState};
use serde_json::{Value, json};

use super::limits::milliseconds;
use crate::bundle::Bundle;
use crate::diagnostic::{Code, Place};
use crate::document::{Document, Entry};
use crate::plugins::{Declared, Plugin};
use crate::settings::{Environment, Layout, Settings};
use crate::skills::Agent;
use crate::source::{Origin, Owner, Source, Standing};
use crate::wire;
use agentcore_policy::tools::mcp_name;

/// A shorter `timeout` was not meant in milliseconds, and is ignored.
const MIN_TIMEOUT_MS: f64 = 1000.0;

pub(crate) struct ServerConfig {
    pub name: String,
    /// `name` as it stands in `mcp__server__tool`.
    pub tool_prefix: String,
    pub transport: String,
    pub(super) endpoint: Endpoint,
    /// Values that no error may show: its URL, those of `env` and `headers`, and whatever came from a variable.
    pub(super) secrets: Vec<String>,
    pub(super) timeout: Option<Duration>,
    pub(super) bundle: Option<Arc<Bundle>>,
    /// The entry as written.
    pub definition: Value,
    /// What the host's approval is tied to, so that an edit asks again.
    pub digest: String,
    pub origin: Origin,
    pub standing: Standing,
    /// It is policy that disables it, and not a switch of the user's.
    pub is_blocked: bool,
    /// The agent whose definition holds it. Only that agent and its subagents can use it.
    pub agent: Option<String>,
}

impl ServerConfig {
    pub fn is_remote(&self) -> bool {
        matches!(self.endpoint, Endpoint::Remote(_))
    }

    pub fn is_hosted(&self) -> bool {
        self.endpoint == Endpoint::Hosted
    }

    /// Whether it could start, but for another server that comes first.
    pub fn has_passed_gates(&self) -> bool {
        matches!(self.standing, Standing::Active | Standing::Shadowed(_))
    }

    /// Whether its name stays its own while it cannot start, so that no lower scope gets what is meant for it.
    pub fn reserves_name(&self) -> bool {
        matches!(self.origin.source, Source::Managed | Source::Host)
    }

    /// Whether a connection to one would serve for the other.
    pub fn is_same(&self, other: &Self) -> bool {
        self.digest == other.digest && self.endpoint == other.endpoint
    }

    /// Whether a plugin's server is this one under another name. Between plugins, `env` counts too.
    fn has_signature_of(&self, later: &Self) -> bool {
        match (&self.endpoint, &later.endpoint) {
            (Endpoint::Stdio { argv, env }, Endpoint::Stdio { argv: its_argv, env: its_env }) => {
                let is_same_env = env.len() == its_env.len() && env.iter().all(|pair| its_env.contains(pair));
                argv == its_argv && (self.bundle.is_none() || is_same_env)
            }
            (Endpoint::Remote(own), Endpoint::Remote(its)) => own.url == its.url,
            _ => false,
        }
    }
}

/// What the host says about servers.
pub(crate) struct Sources<'a> {
    pub given: Option<&'a Value>,
    pub approved: &'a [String],
    /// The user has said yes to a review, which lists every server of the project.
    pub approves_project: bool,
    pub plugins: &'a [Plugin],
    pub agents: Vec<&'a Agent>,
    /// Only its own servers and policy's may start.
    pub is_strict: bool,
}

struct Loader<'a> {
    layout: &'a Layout,
    settings: &'a Settings<'a>,
    environment: &'a Environment,
    servers: Vec<ServerConfig>,
}

impl Loader<'_> {
    fn file(&self, path: &Path, owner: Owner) -> Option<Document> {
        self.settings.read(path, owner).ok().flatten()
    }

    fn add_all(&mut self, servers: Option<Entry<'_>>, origin: &Origin, plugin: Option<&Plugin>) {
        for (name, entry) in servers.and_then(|servers| servers.expect_members()).unwrap_or_default() {
            let name = plugin.map_or_else(|| name.to_owned(), |plugin| format!("plugin:{}:{name}", plugin.name));
            let transport = entry.get("type").and_then(|kind| kind.spelled()).unwrap_or_else(|| "stdio".into());
            let bundle = plugin.map(|plugin| plugin.bundle.clone());
            let reader = entry::Reader {
                layout: self.layout,
                environment: self.environment,
                trust: self.settings.trust,
                origin,
                bundle: bundle.as_deref(),
                secrets: Default::default(),
            };
            let (endpoint, standing) = match reader.read(&entry, &transport) {
                Ok(Some(endpoint)) => (endpoint, Standing::Active),
                Ok(None) => (Endpoint::Unusable, Standing::Disabled("it is not configured: its url is empty".into())),
                Err(cause) => {
                    entry.error(Code::InvalidServer, &cause);
                    (Endpoint::Unusable, Standing::Invalid(cause))
                }
            };
            let timeout = entry.get("timeout").and_then(|timeout| timeout.expect_number());
            let definition = entry.to_value();
            self.servers.push(ServerConfig {
                tool_prefix: mcp_name(&name),
                transport,
                endpoint,
                secrets: reader.secrets.into_inner(),
                timeout: timeout.filter(|&count| count >= MIN_TIMEOUT_MS).map(|count| milliseconds(count as u64)),
                bundle,
                digest: wire::digest(json!([name, entry.place().file, definition])),
                definition,
                origin: origin.at(entry.place()),
                standing,
                is_blocked: false,
                agent: None,
                name,
            });
        }
    }

    fn add_from(&mut self, document: Option<&Document>, source: Source) {
        let Some(document) = document else { return };
        let root = document.root(self.settings.diagnostics);
        if source == Source::Project
            && root.get("mcpServers").is_none()
            && root.members().is_some_and(|members| !members.is_empty())
        {
            root.warn(Code::UnknownKey, "servers belong under \"mcpServers\"");
        }
        self.add_all(root.get("mcpServers"), &Origin::new(source, Place::default()), None);
    }

    fn add_from_settings(&mut self, source: Source) {
        let settings = self.settings;
        for (origin, servers) in settings.everywhere("mcpServers").rev().filter(|(origin, _)| origin.source == source) {
            self.add_all(Some(servers), origin, None);
        }
    }

    /// A name in an agent's list means a server that the whole session has, so only the definitions are added.
    fn add_agent(&mut self, agent: &Agent) {
        let (first, root) = (self.servers.len(), agent.header.root(self.settings.diagnostics));
        let entries = root.get("mcpServers").map(|servers| servers.one_or_many()).unwrap_or_default();
        entries.into_iter().filter(Entry::is_map).for_each(|servers| self.add_all(Some(servers), &agent.origin, None));
        self.servers[first..].iter_mut().for_each(|server| server.agent = Some(agent.name.clone()));
    }

    fn add_plugin(&mut self, plugin: &Plugin) {
        // The manifest wins over the file.
        for declared in plugin.documents("mcpServers", ".mcp.json", self.settings).iter().rev() {
            if let Declared::File(document) | Declared::Inline(document) = declared {
                let root = document.root(self.settings.diagnostics);
                self.add_all(root.get("mcpServers").or(Some(root)), &plugin.origin, Some(plugin));
            }
        }
    }
}

/// Highest rank first. Nothing is started.
pub(crate) fn load(
    layout: &Layout,
    settings: &Settings<'_>,
    environment: &Environment,
    sources: &Sources<'_>,
) -> Vec<ServerConfig> {
    let mut loader = Loader { layout, settings, environment, servers: Vec::new() };
    let diagnostics = settings.diagnostics;
    let loads_state = layout.loads(Source::User) || layout.loads(Source::Local);
    let state = if loads_state { settings.read(&layout.state_file, Owner::User) } else { Ok(None) };
    let (unreadable, state) = (state.as_ref().err().map(ToString::to_string), state.ok().flatten());
    let projects = state
        .as_ref()
        .filter(|_| layout.loads(Source::Local))
        .and_then(|state| state.root(diagnostics).get("projects"));
    let mut here = vec![layout.anchors.start.clone(), layout.project_root()];
    here.dedup();
    let records = here.iter().filter_map(|path| projects.as_ref()?.get(path.to_str()?)).collect();
    let user = UserState { records, unreadable };

    for servers in settings.managed("managedMcpServers").rev() {
        loader.add_all(Some(servers), &Origin::new(Source::Managed, Place::default()), None);
    }
    let exclusive = settings
        .read(&layout.managed.join("managed-mcp.json"), Owner::Policy)
        .unwrap_or_else(|_| Some(Document::default()));
    loader.add_from(exclusive.as_ref(), Source::Managed);
    loader.add_from_settings(Source::Managed);
    let given = sources
        .given
        .map(|servers| Document::new(Place::default(), servers.get("mcpServers").unwrap_or(servers).into()));
    loader.add_all(
        given.as_ref().map(|given| given.root(diagnostics)),
        &Origin::new(Source::Host, Place::default()),
        None,
    );
    loader.add_from_settings(Source::Host);
    // These stand in the user's own file, though they are for this project.
    let local = Origin { source: Source::Local, owner: Owner::User, place: Place::default() };
    loader.add_all(user.nearest("mcpServers"), &local, None);
    loader.add_from_settings(Source::Local);
    for folder in layout.upwards().filter(|_| layout.loads(Source::Project)) {
        loader.add_from(loader.file(&folder.join(".mcp.json"), Owner::Workspace).as_ref(), Source::Project);
    }
    loader.add_from_settings(Source::Project);
    loader.add_from(state.as_ref().filter(|_| layout.loads(Source::User)), Source::User);
    loader.add_from_settings(Source::User);
    sources.plugins.iter().filter(|plugin| plugin.standing.is_active()).for_each(|plugin| loader.add_plugin(plugin));
    let agents = sources.agents.iter().filter(|agent| agent.standing.is_active() && agent.plugin.is_none());
    agents.for_each(|agent| loader.add_agent(agent));

    let policy = ServerPolicy::load(settings, environment, &user, exclusive.is_some(), sources);
    let mut servers = loader.servers;
    for server in servers.iter_mut().filter(|server| server.standing.is_active()) {
        let is_among_skills = |own| {
            sources.plugins.iter().any(|plugin| Arc::ptr_eq(&plugin.bundle, own) && plugin.id.ends_with("@skills-dir"))
        };
        let is_in_project = server
            .bundle
            .as_ref()
            .is_none_or(|own| own.root.starts_with(&layout.anchors.start) || is_among_skills(own));
        let ban = policy.ban(server).map(|cause| Standing::Disabled(cause.into()));
        server.is_blocked = ban.is_some();
        server.standing =
            ban.unwrap_or_else(|| policy.standing(server, server.origin.owner == Owner::Workspace && is_in_project));
    }
    mark_shadowed(&mut servers);
    servers
}

/// Unless it reserves its name, a server that cannot start shadows nothing, so a repository cannot take the user's away.
fn mark_shadowed(servers: &mut [ServerConfig]) {
    let mut holders: HashMap<String, usize> = HashMap::new();
    for index in 0..servers.len() {
        let (earlier, [server, ..]) = servers.split_at_mut(index) else { continue };
        if !server.standing.is_active() {
            if server.reserves_name() && server.agent.is_none() {
                holders.entry(server.tool_prefix.clone()).or_insert(index);
            }
            continue;
        }
        let is_twin = |holder: &&ServerConfig| holder.standing.is_active() && holder.has_signature_of(server);
        let twin = || server.bundle.as_ref().and_then(|_| earlier.iter().find(is_twin));
        match holders.get(&server.tool_prefix).map(|&holder| &earlier[holder]).or_else(twin) {
            Some(ServerConfig { name, origin, .. }) => {
                server.standing = Standing::Shadowed(format!("the server {name:?} in {origin} comes first"));
            }
            None if server.agent.is_some() => {}
            None => drop(holders.insert(server.tool_prefix.clone(), index)),
        }
    }
}
