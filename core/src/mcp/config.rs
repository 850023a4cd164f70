//! Which servers there are: every scope's entries, merged, expanded and gated.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::policy::ServerPolicy;
use crate::bundle::{self, Bundle};
use crate::diagnostic::Place;
use crate::document::{Document, Entry};
use crate::permissions::mcp_name;
use crate::plugins::{Declared, Plugin};
use crate::settings::{Environment, Layout, Settings};
use crate::source::{Origin, Owner, Source, Standing};
use crate::wire;

/// A shorter `timeout` was not meant in milliseconds, and is ignored.
const MIN_TIMEOUT_MS: f64 = 1000.0;
/// Hiding shorter values, such as `1` or `debug`, would garble errors.
const MIN_SECRET_BYTES: usize = 8;

#[derive(Debug)]
pub(crate) struct ServerConfig {
    pub name: String,
    /// `name` as it stands in `mcp__server__tool`.
    pub tool_prefix: String,
    pub transport: String,
    /// The command and its arguments, expanded. Empty unless the transport is stdio.
    pub(super) argv: Vec<String>,
    pub(super) env: Vec<(String, String)>,
    /// Values that no error may show: those of `env`, and whatever came from a variable.
    pub(super) secrets: Vec<String>,
    pub(super) timeout: Option<Duration>,
    pub(super) bundle: Option<Arc<Bundle>>,
    /// The entry as written.
    pub definition: Value,
    /// What the host's approval is tied to, so that an edit asks again.
    pub digest: String,
    pub origin: Origin,
    pub standing: Standing,
}

/// What the host says about servers.
pub(crate) struct Sources<'a> {
    pub given: Option<&'a Value>,
    pub approved: &'a [String],
    pub plugins: &'a [Plugin],
}

struct Loader<'a> {
    layout: &'a Layout,
    settings: &'a Settings<'a>,
    environment: &'a Environment,
    servers: Vec<ServerConfig>,
}

/// `${NAME}` and `${NAME:-default}`. An unset one without a default stays.
pub(super) fn expand(entry: &Entry<'_>, value_of: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    Some(bundle::expand(&entry.spelled()?, |variable| {
        let (name, default) =
            variable.split_once(":-").map_or((variable, None), |(name, default)| (name, Some(default)));
        let value = value_of(name).or(default.map(str::to_owned));
        if value.is_none() {
            entry.warn(format!("${{{name}}} is not set"));
        }
        value
    }))
}

impl Loader<'_> {
    fn file(&self, path: &Path) -> Option<Document> {
        Document::read(path, self.settings.diagnostics).ok().flatten()
    }

    fn add_all(&mut self, servers: Option<Entry<'_>>, origin: &Origin, plugin: Option<&Plugin>) {
        for (name, entry) in servers.and_then(|servers| servers.expect_members()).unwrap_or_default() {
            let name = plugin.map_or_else(|| name.to_owned(), |plugin| format!("plugin:{}:{name}", plugin.name));
            let definition = entry.to_value();
            let mut server = ServerConfig {
                tool_prefix: mcp_name(&name),
                transport: entry.get("type").and_then(|kind| kind.spelled()).unwrap_or_else(|| "stdio".into()),
                argv: Vec::new(),
                env: Vec::new(),
                secrets: Vec::new(),
                timeout: None,
                bundle: plugin.map(|plugin| plugin.bundle.clone()),
                digest: wire::digest(json!([name, entry.place().file, definition])),
                definition,
                origin: origin.at(entry.place()),
                standing: Standing::Active,
                name,
            };
            if let Err(cause) = self.read(&entry, &mut server) {
                entry.error(cause);
                server.standing = Standing::Invalid(cause.to_owned());
            }
            self.servers.push(server);
        }
    }

    fn add_from(&mut self, document: Option<&Document>, source: Source) {
        let Some(document) = document else { return };
        let root = document.root(self.settings.diagnostics);
        if source == Source::Project
            && root.get("mcpServers").is_none()
            && root.members().is_some_and(|members| !members.is_empty())
        {
            root.warn("servers belong under \"mcpServers\"");
        }
        self.add_all(root.get("mcpServers"), &Origin::new(source, Place::default()), None);
    }

    fn add_from_settings(&mut self, source: Source) {
        let settings = self.settings;
        for (origin, servers) in settings.everywhere("mcpServers").rev().filter(|(origin, _)| origin.source == source) {
            self.add_all(Some(servers), origin, None);
        }
    }

    fn read(&self, entry: &Entry<'_>, server: &mut ServerConfig) -> Result<(), &'static str> {
        match &*server.transport {
            "stdio" => {}
            "http" | "streamable-http" | "sse" | "ws" | "websocket" => {
                entry.get("url").and_then(|url| url.text()).ok_or("a remote server needs a \"url\"")?;
                let cause = format!("the {} transport is not supported", server.transport);
                entry.warn(&cause);
                server.standing = Standing::Disabled(cause);
                return Ok(());
            }
            _ => return Err("\"type\" must be stdio, http, sse or ws"),
        }
        let inserted = RefCell::new(Vec::new());
        let value_of = |name: &str| {
            let own = bundle::placeholder(name, &self.layout.anchors.start, server.bundle.as_deref());
            let value = own.or_else(|| self.environment.get(name, server.origin.owner).map(str::to_owned));
            let is_folder = matches!(name, "CLAUDE_PROJECT_DIR" | "CLAUDE_PLUGIN_ROOT" | "CLAUDE_PLUGIN_DATA" | "HOME");
            inserted.borrow_mut().extend(value.clone().filter(|_| !is_folder));
            value
        };
        let command = entry.get("command").filter(|command| command.text().is_some_and(|text| !text.is_empty()));
        let command = command.ok_or("a server needs a \"command\", or a \"type\" and a \"url\"")?;
        let args = entry.get("args").map_or(Some(Vec::new()), |args| args.items()).ok_or("\"args\" must be a list")?;
        let argv = [command].iter().chain(&args).map(|word| expand(word, &value_of)).collect::<Option<_>>();
        let env = entry.get("env").map_or(Some(Vec::new()), |env| env.members()).ok_or("\"env\" must be an object")?;
        let env = env
            .iter()
            .map(|(name, value)| Some(((*name).to_owned(), expand(value, &value_of)?)))
            .collect::<Option<_>>();
        (server.argv, server.env) = (argv.ok_or("\"args\" must hold text")?, env.ok_or("\"env\" must hold text")?);
        let values = server.env.iter().map(|(_, value)| value.clone()).chain(inserted.into_inner());
        server.secrets = values.filter(|value| value.len() >= MIN_SECRET_BYTES).collect();
        let milliseconds = entry.get("timeout").and_then(|timeout| timeout.expect_number());
        server.timeout = milliseconds
            .filter(|&count| count >= MIN_TIMEOUT_MS)
            .map(|count| Duration::from_millis(count as u32 as u64));
        Ok(())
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
    let state =
        (layout.loads(Source::User) || layout.loads(Source::Local)).then(|| loader.file(&layout.state_file)).flatten();
    let projects = state
        .as_ref()
        .filter(|_| layout.loads(Source::Local))
        .and_then(|state| state.root(diagnostics).get("projects"));
    let here = [layout.anchors.start.clone(), layout.project_root()];
    let project = projects.and_then(|projects| here.iter().find_map(|path| projects.get(path.to_str()?)));

    for servers in settings.managed("managedMcpServers").rev() {
        loader.add_all(Some(servers), &Origin::new(Source::Managed, Place::default()), None);
    }
    let exclusive = Document::read(&layout.managed.join("managed-mcp.json"), diagnostics)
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
    loader.add_all(project.as_ref().and_then(|project| project.get("mcpServers")), &local, None);
    loader.add_from_settings(Source::Local);
    for folder in layout.upwards().filter(|_| layout.loads(Source::Project)) {
        loader.add_from(loader.file(&folder.join(".mcp.json")).as_ref(), Source::Project);
    }
    loader.add_from_settings(Source::Project);
    loader.add_from(state.as_ref().filter(|_| layout.loads(Source::User)), Source::User);
    loader.add_from_settings(Source::User);
    sources.plugins.iter().filter(|plugin| plugin.standing.is_active()).for_each(|plugin| loader.add_plugin(plugin));

    let policy = ServerPolicy::load(settings, environment, project.as_ref(), exclusive.is_some(), sources.approved);
    let mut servers = loader.servers;
    for server in servers.iter_mut().filter(|server| server.standing.is_active()) {
        let is_in_project = server.bundle.as_ref().is_none_or(|plugin| plugin.root.starts_with(&layout.anchors.start));
        server.standing = policy.standing(server, server.origin.owner == Owner::Workspace && is_in_project);
    }
    mark_shadowed(&mut servers);
    servers
}

/// A server that is held or disabled shadows nothing, so a repository cannot take the user's server away.
fn mark_shadowed(servers: &mut [ServerConfig]) {
    let (mut names, mut commands) = (HashMap::new(), HashMap::new());
    for server in servers.iter_mut().filter(|server| server.standing.is_active()) {
        let same_command = commands.get(&server.argv).filter(|_| server.bundle.is_some());
        if let Some(holder) = names.get(&server.tool_prefix).or(same_command) {
            server.standing = Standing::Shadowed(format!("the server in {holder} comes first"));
            continue;
        }
        names.insert(server.tool_prefix.clone(), server.origin.clone());
        if server.bundle.is_none() {
            commands.insert(server.argv.clone(), server.origin.clone());
        }
    }
}
