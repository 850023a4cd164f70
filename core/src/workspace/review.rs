//! What trusting a workspace would run, contact and grant, with a digest to tie consent to.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::snapshot::{Permissions, Snapshot};
use crate::credentials::{HIDDEN, hide_credentials, is_literal_credential};
use crate::diagnostic::Place;
use crate::files;
use crate::plugins::Plugin;
use crate::settings::{Documents, Layout, Settings};
use crate::source::{Origin, Owner, Standing};
use crate::wire::{self, Behavior, Mode};

const DEFAULT_MODE: &str = "permissions.defaultMode";
/// Keys with which a project can loosen something, besides rules, directories, `env`, hooks and servers.
const LOOSENING_KEYS: &[&str] = &[
    "agent",
    "allowedHttpHookUrls",
    "allowedMcpServers",
    "disableAllHooks",
    "enableAllProjectMcpServers",
    "enabledMcpjsonServers",
    "enabledPlugins",
    "httpHookAllowedEnvVars",
    DEFAULT_MODE,
    "skillOverrides",
];

/// What a review item is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReviewKind {
    Hook,
    Server,
    /// An allow rule, of a settings file or a skill.
    Grant,
    Directory,
    Env,
    Setting,
    /// A skill's inline shell, or a program that a plugin puts on the `PATH`.
    Command,
    /// A file of the configuration that really lies outside the project.
    Link,
}

/// What trusting an item leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// It starts a program, a tool or a model.
    Run,
    /// It reaches a URL.
    Contact,
    /// It lets the agent do or read more without a question.
    Grant,
    /// It changes a setting or a variable.
    Set,
}

/// One thing that only a trusted workspace may do.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ReviewItem {
    pub kind: ReviewKind,
    pub effect: Effect,
    /// As the digest covers it.
    pub text: String,
    /// The same for people: a command or URL stands in front of its other keys, and credentials are hidden.
    pub summary: String,
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
}

/// What trusting a workspace means. It covers configuration, not the contents of the scripts that it names.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Review {
    /// Pass it as `approved` to trust the workspace for as long as this list stays the same.
    pub digest: String,
    pub entries: Vec<ReviewItem>,
}

fn item(kind: ReviewKind, text: impl Into<String>, place: &Place) -> ReviewItem {
    let effect = match kind {
        ReviewKind::Hook | ReviewKind::Server | ReviewKind::Command => Effect::Run,
        ReviewKind::Grant | ReviewKind::Directory | ReviewKind::Link => Effect::Grant,
        ReviewKind::Env | ReviewKind::Setting => Effect::Set,
    };
    let text = text.into();
    ReviewItem { kind, effect, summary: text.clone(), text, file: place.file.clone(), line: place.line }
}

/// For a hook or a server. The summary leaves out no key of the definition.
fn defined_item(kind: ReviewKind, name: &str, definition: &Value, place: &Place) -> ReviewItem {
    let shown = without_headers(definition);
    let whole = item(kind, format!("{name} {shown}"), place);
    let Value::Object(mut keys) = shown else { return whole };
    let is_local = keys.get("type").is_none_or(|kind| kind == "command" || kind == "stdio");
    let is_contact = !is_local && keys.contains_key("url") && !keys.contains_key("headersHelper");
    let main =
        keys.shift_remove(if is_local { "command" } else { "url" }).map(|main| format!(" {}", wire::spell(&main)));
    keys.retain(|key, _| key != "type" || !is_local);
    for (name, value) in keys.get_mut("env").and_then(Value::as_object_mut).into_iter().flatten() {
        if is_literal_credential(name, &wire::spell(value)) {
            *value = HIDDEN.into();
        }
    }
    let others = (!keys.is_empty()).then(|| format!("  {}", Value::from(keys)));
    let summary = format!("{name}:{}{}", main.unwrap_or_default(), others.unwrap_or_default());
    ReviewItem { effect: if is_contact { Effect::Contact } else { Effect::Run }, summary, ..whole }
}

impl Review {
    /// Apart from making it, so that a load that needs only the digest does not pay for this.
    pub(super) fn with_credentials_hidden(mut self) -> Self {
        self.entries.iter_mut().for_each(|item| item.summary = hide_credentials(&item.summary));
        self
    }
}

fn is_own(origin: &Origin) -> bool {
    origin.owner == Owner::Workspace
}

pub(super) fn settings_items(settings: &Settings<'_>) -> Vec<ReviewItem> {
    let own = |key| settings.everywhere(key).filter(|(origin, _)| is_own(origin)).map(|(_, entry)| entry);
    let variables = own("env").flat_map(|env| env.members().unwrap_or_default());
    let variables = variables.map(|(name, value)| {
        let text = wire::spell(&value.to_value());
        let summary = format!("{name}={}", if is_literal_credential(name, &text) { HIDDEN } else { &text });
        ReviewItem { summary, ..item(ReviewKind::Env, format!("{name}={text}"), &value.place()) }
    });
    let keys = LOOSENING_KEYS.iter().flat_map(|key| {
        own(key).map(move |entry| item(ReviewKind::Setting, format!("{key}: {}", entry.to_value()), &entry.place()))
    });
    variables.chain(keys).collect()
}

/// Makes the review of `snapshot` what it will be once `mode` is saved to the file at `place`.
pub(super) fn set_default_mode(snapshot: &mut Snapshot, mode: Mode, place: &Place) {
    let key = format!("{DEFAULT_MODE}: ");
    let is_old =
        |own: &ReviewItem| own.kind == ReviewKind::Setting && own.file == place.file && own.text.starts_with(&key);
    snapshot.reviewed_files.retain(|own| !is_old(own));
    snapshot.reviewed_files.push(item(ReviewKind::Setting, format!("{key}{}", json!(mode)), place));
}

/// The project's JSON files that a link leads out of it, and its plugins' programs.
pub(super) fn file_items(documents: &Documents, plugins: &[Plugin], layout: &Layout) -> Vec<ReviewItem> {
    let is_projects = |path: &Path| {
        path.starts_with(layout.boundary()) && !path.starts_with(&layout.config) && path != layout.state_file
    };
    let found = documents.iter().filter(|(path, read)| matches!(read, Ok(Some(_))) && is_projects(path));
    let links =
        found.map(|(path, _)| (path, files::resolve(path))).filter(|(_, real)| !real.starts_with(layout.boundary()));
    let mut items: Vec<_> =
        links.map(|(path, real)| item(ReviewKind::Link, real.to_string_lossy(), &Place::of(path))).collect();
    items.sort_by(|left, right| left.file.cmp(&right.file));
    for plugin in plugins.iter().filter(|plugin| is_own(&plugin.origin)) {
        let programs = files::list(&plugin.bundle.root.join("bin")).unwrap_or_default();
        items.extend(
            programs.iter().map(|path| {
                item(ReviewKind::Command, format!("on the PATH: {}", path.display()), &plugin.origin.place)
            }),
        );
    }
    items
}

/// The project's skills or agents that take the name of another's, whose restrictions are then lost.
fn replacements<'a>(
    kind: &str,
    all: impl Iterator<Item = (&'a String, &'a Origin, &'a Standing)> + Clone,
    aliases: impl Iterator<Item = String>,
) -> Vec<ReviewItem> {
    let replaced =
        all.clone().filter(|(_, origin, standing)| !is_own(origin) && matches!(standing, Standing::Shadowed(_)));
    let replaced: HashSet<_> = replaced.map(|(name, ..)| name.clone()).chain(aliases).collect();
    all.filter(|(name, origin, standing)| is_own(origin) && standing.is_active() && replaced.contains(*name))
        .map(|(name, origin, _)| item(ReviewKind::Setting, format!("replaces the {kind} {name}"), &origin.place))
        .collect()
}

/// Of a snapshot that was loaded as trusted.
pub(super) fn review(snapshot: &Snapshot, permissions: &Permissions) -> Review {
    let mut entries = snapshot.reviewed_files.clone();
    let grants = permissions
        .settings
        .rules
        .iter()
        .filter(|rule| is_own(&rule.origin) && rule.behavior == Behavior::Allow && rule.in_force().is_some());
    entries.extend(grants.map(|rule| item(ReviewKind::Grant, &rule.text, &rule.origin.place)));
    let directories =
        permissions.settings.directories.iter().filter(|(source, _)| Owner::from(*source) == Owner::Workspace);
    entries.extend(directories.map(|(_, path)| item(ReviewKind::Directory, path.to_string_lossy(), &Place::default())));

    entries.extend(snapshot.all_hooks().filter(|hook| is_own(&hook.origin) && !hook.definition.is_null()).map(
        |hook| {
            let name = format!("{}({})", hook.event, hook.matcher.text);
            defined_item(ReviewKind::Hook, &name, &hook.definition, &hook.origin.place)
        },
    ));
    for skill in snapshot.catalog.skills.iter().filter(|skill| is_own(&skill.origin)) {
        let place = &skill.origin.place;
        entries.extend(skill.allowed_tools.iter().map(|rule| item(ReviewKind::Grant, rule, place)));
        entries.extend(skill.inline_commands().map(|command| item(ReviewKind::Command, command, place)));
        entries.extend(skill.is_linked_out.then(|| item(ReviewKind::Link, skill.real.to_string_lossy(), place)));
    }
    for (agent, _) in snapshot.agents.iter().filter(|(agent, _)| is_own(&agent.origin)) {
        let keys = agent.header(true).into_iter().filter(|(key, _)| key == "permissionMode" || key == "mcpServers");
        entries
            .extend(keys.map(|(key, value)| item(ReviewKind::Setting, format!("{key}: {value}"), &agent.origin.place)));
        entries.extend(
            agent.linked_to.iter().map(|real| item(ReviewKind::Link, real.to_string_lossy(), &agent.origin.place)),
        );
    }
    let (skills, agents) = (snapshot.catalog.skills.iter(), snapshot.agents.iter().map(|(agent, _)| agent));
    let aliases = skills
        .clone()
        .filter(|skill| !is_own(&skill.origin) && skill.standing.is_active())
        .flat_map(|skill| skill.aliases());
    entries.extend(replacements("skill", skills.map(|own| (&own.name, &own.origin, &own.standing)), aliases));
    entries.extend(replacements(
        "agent",
        agents.map(|own| (&own.name, &own.origin, &own.standing)),
        snapshot.built_in_agent_names(),
    ));
    for plugin in snapshot.plugins.iter().filter(|plugin| is_own(&plugin.origin)) {
        let defaults = plugin.bundle.options.iter().filter(|option| !option.is_stored);
        entries.extend(defaults.map(|option| {
            item(ReviewKind::Setting, format!("user_config.{}: {}", option.key, option.value), &plugin.origin.place)
        }));
    }
    let servers: Vec<_> = snapshot.servers.iter().filter(|server| is_own(&server.origin)).collect();
    entries.extend(
        servers
            .iter()
            .map(|server| defined_item(ReviewKind::Server, &server.name, &server.definition, &server.origin.place)),
    );

    // Neither the order of entries nor their lines are part of the consent.
    let mut covered: Vec<_> =
        entries.iter().map(|entry| json!([entry.kind, entry.text, entry.file]).to_string()).collect();
    covered.extend(servers.iter().map(|server| server.digest.clone()));
    covered.sort_unstable();
    covered.dedup();
    Review { digest: wire::digest(covered.into()), entries }
}

/// A header may be a credential, so only its digest is shown.
fn without_headers(definition: &Value) -> Value {
    let mut shown = definition.clone();
    for value in
        shown.get_mut("headers").and_then(Value::as_object_mut).into_iter().flat_map(|headers| headers.values_mut())
    {
        *value = format!("sha256:{}", wire::digest(value.take())).into();
    }
    shown
}
