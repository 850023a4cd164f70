//! The workspace as one session sees it at one moment. A call keeps its view to its end, whatever changes meanwhile.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::state::State;
use crate::diagnostic::Place;
use crate::hooks::{self, Hook, HookTable, Selected};
use crate::mcp::ServerConfig;
use crate::permissions::{Assessment, Call, Gate, Known, RuleSet};
use crate::source::{Origin, Source};
use crate::wire::{self, Event, Mode, Object};
use crate::workspace::{Callbacks, Permissions, Shared, Snapshot};

pub(super) struct View {
    pub workspace: Arc<Shared>,
    pub snapshot: Arc<Snapshot>,
    pub permissions: Arc<Permissions>,
    pub mode: Mode,
    /// Granted to the session, and brought by its skills.
    pub rules: RuleSet,
    /// Callbacks, then the hooks of its skills.
    hooks: HookTable,
    directories: Vec<PathBuf>,
    pub is_workspace_closed: bool,
}

/// Names one of a skill's hooks across processes and reloads.
pub(super) fn hook_digest(hook: &Hook) -> String {
    wire::digest(json!([hook.event, hook.matcher.text, hook.definition]))
}

impl View {
    pub fn new(workspace: &Arc<Shared>, state: &State, callbacks: &Callbacks, has_classifier: bool) -> Self {
        let current = workspace.current();
        let (snapshot, settings) = (&current.snapshot, &current.permissions.settings);
        let skills = || {
            state
                .skills
                .iter()
                .filter_map(|active| Some((active, &snapshot.powers[snapshot.catalog.find(&active.name)?])))
        };

        let origin = Origin::new(Source::Session, Place::default());
        let granted = state
            .rules
            .iter()
            .filter_map(|own| settings.compile(&own.rule, own.behavior, origin.clone(), &workspace.layout).in_force());
        let ruling = || skills().filter(|(active, _)| active.has_rules).map(|(_, powers)| powers);
        let rules = granted.chain(ruling().flat_map(|powers| powers.rules.clone()));
        let rules = RuleSet::new(rules, skills().flat_map(|(_, powers)| powers.gaps.clone()).collect());

        let skill_hooks = skills().flat_map(|(active, powers)| {
            powers.hooks.iter().filter(|hook| !hook.runs_once || !active.spent_hooks.contains(&hook_digest(hook)))
        });
        let hooks = current.callbacks.iter().chain(callbacks).map(|(_, hook)| hook).chain(skill_hooks);

        let fixed = [&workspace.layout.anchors.start].into_iter().chain(&workspace.options.add_dirs);
        let directories = fixed.chain(settings.directories.iter().map(|(_, path)| path)).chain(&state.directories);
        let is_usable = settings.permits(state.mode) && (state.mode != Mode::Auto || has_classifier);
        Self {
            workspace: workspace.clone(),
            snapshot: snapshot.clone(),
            permissions: current.permissions.clone(),
            mode: if is_usable { state.mode } else { Mode::Default },
            rules,
            hooks: HookTable::new(hooks.cloned()),
            directories: directories.cloned().collect(),
            is_workspace_closed: current.is_closed,
        }
    }

    pub fn start(&self) -> &Path {
        &self.workspace.layout.anchors.start
    }

    pub fn select<'a>(&self, event: Event, subject: &str, call: impl Fn() -> Option<&'a Call<'a>>) -> Vec<Selected> {
        hooks::select(&[&self.snapshot.hook_table, &self.hooks], &self.snapshot.hook_policy, event, subject, call)
    }

    /// Those that may start. Where two could spell the same tool name, the longer name wins, so that comes first.
    pub fn servers(&self) -> Vec<&Arc<ServerConfig>> {
        let mut servers: Vec<_> = self.snapshot.servers.iter().filter(|server| server.standing.is_active()).collect();
        servers.sort_by_key(|server| std::cmp::Reverse(server.tool_prefix.len()));
        servers
    }

    /// Those of them that a tool of this name may belong to.
    pub fn servers_of(&self, tool: &str) -> Vec<&Arc<ServerConfig>> {
        let Some(rest) = tool.strip_prefix("mcp__") else { return Vec::new() };
        let owns = |server: &&Arc<ServerConfig>| {
            rest.strip_prefix(&server.tool_prefix).is_some_and(|rest| rest.starts_with("__"))
        };
        self.servers().into_iter().filter(owns).collect()
    }

    fn known(&self, tool: &str, input: &Object) -> Known {
        if tool == "Skill" {
            let catalog = &self.snapshot.catalog;
            let skill =
                input.get("skill").and_then(|name| catalog.find(name.as_str()?)).map(|index| &catalog.skills[index]);
            return Known { skill: skill.map(|skill| (skill.name.clone(), skill.has_powers())), ..Known::default() };
        }
        let servers = self.servers_of(tool);
        let listed = servers.iter().find_map(|server| {
            let tools = self.workspace.pool.started(server)?.known_tools()?;
            tools.iter().find(|listed| listed.tool.name == tool).map(|listed| (server, listed.needs_person))
        });
        let server = listed.map(|(server, _)| server).or(servers.first()).map(|server| server.tool_prefix.clone());
        Known { server, needs_person: listed.is_some_and(|(_, needs_person)| needs_person), skill: None }
    }

    pub fn call<'a>(&self, tool: &'a str, input: &'a Object, cwd: &'a Path) -> Call<'a> {
        let trusted_project = (self.snapshot.trust == crate::Trust::Trusted).then(|| self.start());
        Call::new(
            tool,
            input,
            cwd,
            self.known(tool, input),
            &self.workspace.layout.anchors,
            &self.workspace.options.programs,
            trusted_project,
        )
    }

    /// `extra` holds rules that count for this call alone.
    pub fn assess(&self, call: &Call<'_>, extra: Option<&RuleSet>) -> Assessment {
        let settings = &self.permissions.settings;
        let sets = [&self.permissions.rules, &self.rules, extra.unwrap_or(&self.rules)];
        let gate = Gate {
            rules: &sets[..2 + usize::from(extra.is_some())],
            mode: self.mode,
            anchors: &self.workspace.layout.anchors,
            directories: &self.directories,
            excluded: &settings.excluded_directories,
            configuration: &self.snapshot.configuration,
            blocks_outside_reads: settings.blocks_outside_reads,
            blocks_outside_writes: settings.blocks_outside_writes,
            managed_domains_skip_ask: settings.managed_domains_skip_ask,
        };
        gate.assess(call)
    }

    /// Whether a whole-tool deny keeps the tool from the model.
    pub fn hides(&self, tool: &str) -> bool {
        self.permissions.rules.hides(tool) || self.rules.hides(tool)
    }
}
