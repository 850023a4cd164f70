//! Agent definitions: a subagent's instructions, with the tools, skills and hooks that it has.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Folder;
use super::discover::{Found, Scan};
use super::header::{Body, Header, Markdown};
use crate::bundle::{self, Bundle};
use crate::diagnostic::{Code, Diagnostics, Place, Severity};
use crate::document::Document;
use crate::settings::Settings;
use crate::source::{Origin, Owner, Source, Standing};
use crate::wire::{Mode, Object};

const KEYS: &[&str] = &["description", "hooks", "isolation", "maxTurns", "model", "name", "permissionMode", "skills"];
/// With these a plugin could give itself more than its own hooks and servers have.
const NOT_FOR_PLUGINS: &[&str] = &["hooks", "mcpServers", "permissionMode"];

#[derive(Debug)]
pub(crate) struct Agent {
    pub name: String,
    pub description: String,
    pub model: Option<String>,
    /// A mode that is stricter than `default`, and takes its place.
    pub mode: Option<Mode>,
    /// All that it may use. `None` is whatever its parent may.
    pub tools: Option<Vec<String>>,
    pub disallowed_tools: Vec<String>,
    pub max_turns: Option<usize>,
    /// Where the header asks for a separate checkout, which we do not make.
    pub isolation: Option<Place>,
    /// The skills that it starts with.
    pub skills: Vec<String>,
    pub hooks: Option<Document>,
    /// Its file or header could not be read, and may have restricted it.
    pub has_lost_guards: bool,
    pub header: Document,
    body: Body,
    /// Where its file is, if a link leads out of its project.
    pub linked_to: Option<PathBuf>,
    pub plugin: Option<Arc<Bundle>>,
    pub origin: Origin,
    pub standing: Standing,
}

/// For a header that is not YAML, whose restrictions must still be missed under the right name.
fn name_in(header: &str) -> Option<String> {
    Some(header.lines().find_map(|line| line.strip_prefix("name:"))?.trim().trim_matches(['"', '\'']).to_owned())
}

/// Reads all that an agent may use. Without `tools`, a skill's key `allowed-tools` counts, since its author meant a limit.
fn tools(header: &Header<'_>) -> Option<Vec<String>> {
    let keys = ["tools"].into_iter().chain(header.spellings("tools")).chain(header.spellings("allowed-tools"));
    let (key, entry) = keys.filter_map(|key| Some((key, header.0.get(key)?))).next()?;
    let (tools, is_list) = (header.words(key), entry.scalar().is_none());
    Some(tools).filter(|tools| (is_list || !tools.is_empty()) && !tools.iter().any(|tool| tool == "*"))
}

impl Agent {
    fn parse(found: Found<'_>, diagnostics: &Diagnostics) -> Self {
        let Found { name: file_name, real, text, fault, origin, from, .. } = found;
        let Markdown { header: document, body, unread, .. } = Markdown::parse(text, &origin.place, diagnostics);
        let header = Header(document.root(diagnostics));
        header.report_near_misses(KEYS);
        let (folders, stem) = file_name.split_at(file_name.rfind(':').map_or(0, |colon| colon + 1));
        let (own_name, description) = (header.text("name").or_else(|| name_in(&unread)), header.text("description"));
        let objection = match &own_name {
            _ if from.plugin.is_some() || fault.is_some() => None,
            None => Some("an agent needs a \"name\" in its header"),
            Some(name) if name.contains(':') => Some("an agent's name may not hold a colon"),
            _ => description.is_none().then_some("an agent needs a \"description\" in its header"),
        };
        // A file without any header, such as a README, may not be meant as an agent.
        let severity = if document.is_blank() && unread.is_empty() { Severity::Warning } else { Severity::Error };
        objection.inspect(|cause| diagnostics.report(severity, Code::InvalidAgent, &origin.place, None, cause));
        let name = own_name.as_deref().unwrap_or(stem);
        let name = match &from.plugin {
            Some((prefix, _)) => {
                format!("{prefix}:{folders}{}", name.strip_prefix(&format!("{prefix}:")).unwrap_or(name))
            }
            None => name.to_owned(),
        };
        let ignored = NOT_FOR_PLUGINS.iter().filter(|_| from.plugin.is_some()).filter_map(|key| header.0.get(key));
        ignored.for_each(|entry| entry.warn(Code::IgnoredSetting, "it has no effect in a plugin's agent"));
        let (disallowed_tools, has_unread_rule) = header.disallowed_tools();
        let isolation = header
            .0
            .get("isolation")
            .filter(|entry| entry.spelled().is_none_or(|kind| kind != "none" && kind != "false"));
        isolation.as_ref().inspect(|entry| {
            entry.warn(Code::Unsupported, "it is not supported, so this agent's edits and commands ask");
        });
        let mode = header
            .0
            .get("permissionMode")
            .and_then(|entry| entry.spelled()?.parse().inspect_err(|error| entry.warn(Code::InvalidValue, error)).ok());
        let is_unreadable =
            fault.is_some() || has_unread_rule || unread.contains("ools") || unread.contains("PreToolUse");
        let unset = from.plugin.as_ref().and_then(|(_, plugin)| plugin.lacks(body.text()));
        unset.as_ref().inspect(|cause| diagnostics.error(Code::UnsetOption, &origin.place, cause));
        Self {
            name,
            description: description.unwrap_or_default(),
            model: header.text("model").filter(|model| model != "inherit"),
            mode: mode.filter(|mode| matches!(mode, Mode::Plan | Mode::DontAsk) && from.plugin.is_none()),
            tools: tools(&header),
            disallowed_tools,
            max_turns: header.text("maxTurns").and_then(|turns| turns.parse().ok()).filter(|turns| *turns > 0),
            isolation: isolation.map(|entry| entry.place()),
            skills: header.words("skills"),
            hooks: header.0.get("hooks").filter(|_| from.plugin.is_none()).map(|hooks| hooks.detach()),
            has_lost_guards: is_unreadable,
            header: document.clone(),
            body,
            linked_to: from.is_left_by(real).then(|| real.to_owned()),
            plugin: from.plugin.as_ref().map(|(_, bundle)| bundle.clone()),
            origin,
            standing: fault
                .or(objection)
                .or(unset.as_deref())
                .map_or(Standing::Active, |cause| Standing::Invalid(cause.to_owned())),
        }
    }

    /// The first of a name wins.
    pub fn load(folders: Vec<Folder>, scan: &mut Scan<'_>, settings: &Settings<'_>) -> Vec<Self> {
        let (is_plugin_only, refuses_given) =
            (settings.is_plugin_only("agents"), settings.lock("disableSideloadFlags"));
        let (mut agents, mut holders) = (scan.load(folders, Self::parse), HashMap::new());
        for agent in agents.iter_mut().filter(|agent| agent.origin.source != Source::Bundled) {
            if is_plugin_only && agent.plugin.is_none() && agent.origin.owner != Owner::Policy {
                agent.standing = Standing::Disabled("policy sets strictPluginOnlyCustomization".into());
            } else if refuses_given && agent.origin.owner == Owner::Host {
                agent.standing = Standing::Disabled("policy sets disableSideloadFlags".into());
            } else if let Some(holder) = holders.get(&agent.name) {
                agent.standing = Standing::Shadowed(format!("{holder} has the same name"));
            } else if agent.standing.is_active() {
                holders.insert(agent.name.clone(), agent.origin.clone());
            }
        }
        agents
    }

    /// Its system prompt.
    pub fn prompt(&self, project: &Path) -> String {
        let plugin = self.plugin.as_deref();
        bundle::expand(self.body.text(), |name| {
            plugin
                .and_then(|plugin| plugin.option(name))
                .map(|option| option.shown())
                .or_else(|| bundle::placeholder(name, project, plugin))
        })
    }

    /// Every key, for the host to act on those that we do not. Without `is_trusted`, none that could loosen anything.
    pub fn header(&self, is_trusted: bool) -> Object {
        let mut header = self.header.to_object();
        header.retain(|key, _| (self.plugin.is_none() && is_trusted) || !NOT_FOR_PLUGINS.contains(&&**key));
        header
    }
}
