//! Takes each part of a snapshot to its lints.

use std::collections::BTreeMap;
use std::collections::HashSet;
use std::ffi::OsStr;

use agentcore_policy::{HostTool, lint_rules};

use super::{Survey, secrets};
use crate::diagnostic::{Code, Place};
use crate::document::Entry;
use crate::settings::Layout;
use crate::source::{Origin, Owner, Standing};
use crate::workspace::{Permissions, Snapshot};
use crate::{Behavior, WorkspaceOptions, hooks, mcp, settings, skills};

const MANIFEST_KEYS: &[&str] = &[
    "agents",
    "commands",
    "dependencies",
    "description",
    "hooks",
    "mcpServers",
    "name",
    "skills",
    "userConfig",
    "version",
];

impl Survey {
    pub(super) fn lint(
        &mut self,
        snapshot: &Snapshot,
        permissions: &Permissions,
        options: &WorkspaceOptions,
        layout: &Layout,
    ) {
        self.json_files(snapshot, layout, &options.tools);
        self.markdown_files(snapshot, layout, &options.tools);
        self.strays(
            &layout.anchors.start,
            snapshot.plugins.iter().filter(|plugin| plugin.standing.is_active()).map(|plugin| &*plugin.bundle.root),
        );
        self.programs(snapshot, layout);
        self.shadows(snapshot);
        self.switches(snapshot, permissions);
        let rules: Vec<_> = permissions.settings.rules.iter().filter_map(|rule| rule.in_force()).collect();
        lint_rules(
            &rules,
            |rule| layout.rule_root(rule.origin.source),
            &layout.anchors,
            |rule, fault, cause| {
                self.diagnostics.warn(fault.into(), &rule.origin.place, format!("{:?}: {cause}", rule.text));
            },
        );
    }

    fn json_files(&mut self, snapshot: &Snapshot, layout: &Layout, host_tools: &BTreeMap<String, HostTool>) {
        for file in &snapshot.settings_files {
            settings::lint::keys(&file.document.root(&self.diagnostics), &file.origin);
        }
        for (path, read) in snapshot.documents.iter().filter(|(_, read)| !matches!(read, Ok(None))) {
            self.note(&Place::of(path));
            let Ok(Some(document)) = read else { continue };
            let root = document.root(&self.diagnostics);
            // A manifest may wrap its hooks as a file does, and a plugin's servers need no wrapping.
            let unwrapped =
                |entry: &Entry<'_>| hooks::lint::written(&entry.get("hooks").unwrap_or(entry.clone()), host_tools);
            root.all("hooks").iter().flat_map(Entry::one_or_many).for_each(|entry| unwrapped(&entry));
            let bare = path.ends_with(".mcp.json").then(|| root.clone());
            root.get("mcpServers").or(bare).inspect(mcp::lint::written);
            if path.ends_with(".claude-plugin/plugin.json") {
                root.report_misspelt_keys(MANIFEST_KEYS);
            }
            secrets::note_private(&root, &mut self.private);
            if secrets::is_shared(path, snapshot, layout) {
                secrets::report(&root);
            }
        }
    }

    fn markdown_files(&mut self, snapshot: &Snapshot, layout: &Layout, host_tools: &BTreeMap<String, HostTool>) {
        for (skill, powers) in snapshot.catalog.skills.iter().zip(&snapshot.powers) {
            self.note(&skill.origin.place);
            skills::lint::skill(skill, &self.diagnostics);
            if let Some(entry) = skill.header.root(&self.diagnostics).get("allowed-tools")
                && powers.rules.iter().any(|rule| rule.opens_the_shell())
            {
                entry.warn(Code::BroadRule, "it allows every command while the skill is active, and restricts nothing");
            }
        }
        for (agent, _) in &snapshot.agents {
            self.note(&agent.origin.place);
            skills::lint::agent(agent, &self.diagnostics);
            // Loading passes over those of a plugin's agent, which its author will want to move.
            if let Some(entry) = agent.header.root(&self.diagnostics).get("hooks").filter(|_| agent.hooks.is_none()) {
                let (anchors, bundle) = (&layout.anchors, agent.plugin.as_ref());
                hooks::Reader { origin: &agent.origin, bundle, anchors, rule_root: &anchors.start, host_tools }
                    .read(&[entry]);
            }
        }
        let of_skills = snapshot.catalog.skills.iter().map(|skill| &skill.hooks);
        for document in of_skills.chain(snapshot.agents.iter().map(|(agent, _)| &agent.hooks)).flatten() {
            let root = document.root(&self.diagnostics);
            hooks::lint::written(&root, host_tools);
            secrets::note_private(&root, &mut self.private);
            if document.place.file.as_deref().is_some_and(|file| secrets::is_shared(file.as_ref(), snapshot, layout)) {
                secrets::report(&root);
            }
        }
    }

    fn programs(&self, snapshot: &Snapshot, layout: &Layout) {
        let finder = |owner: Owner| {
            move |name: &OsStr| {
                which::which_in(name, snapshot.environment.get("PATH", owner), &layout.anchors.start).is_ok()
            }
        };
        for hook in snapshot.all_hooks() {
            let owner = hook.origin.owner;
            let machine = hooks::lint::Machine {
                anchors: &layout.anchors,
                has_program: &|name| finder(owner)(name.as_ref()),
                has_variable: &|name| snapshot.environment.get(name, owner).is_some(),
            };
            hooks::lint::command(hook, &machine, &self.diagnostics);
        }
        for server in snapshot.servers.iter().filter(|server| !matches!(server.standing, Standing::Disabled(_))) {
            mcp::lint::program(server, finder(server.origin.owner), &self.diagnostics);
        }
    }

    /// Once for each file and cause.
    fn switches(&self, snapshot: &Snapshot, permissions: &Permissions) {
        let mut seen = HashSet::new();
        let mut report = |what: &str, origin: &Origin, cause: &str| {
            let message = format!("{what}, since {cause}");
            if seen.insert((origin.place.file.clone(), message.clone())) {
                self.diagnostics.warn(Code::SwitchedOff, &origin.place, message);
            }
        };
        for hook in snapshot.all_hooks().filter(|hook| !matches!(hook.handler, hooks::Handler::Malformed(_))) {
            match snapshot.hook_policy.standing(hook) {
                Standing::Disabled(cause) => report("this file's hooks never run", &hook.origin, &cause),
                Standing::Invalid(cause) => report("this hook never runs", &hook.origin, &cause),
                _ => {}
            }
        }
        for rule in permissions.settings.rules.iter().filter(|rule| rule.behavior != Behavior::Allow) {
            if let Standing::Disabled(cause) = &rule.standing {
                report("this file's rules never apply", &rule.origin, cause);
            }
        }
    }

    fn shadows(&self, snapshot: &Snapshot) {
        let report = |kind: &str, name: &str, origin: &Origin, standing: &Standing| {
            if let Standing::Shadowed(cause) = standing {
                self.diagnostics.warn(
                    Code::ShadowedName,
                    &origin.place,
                    format!("the {kind} {name} is not used: {cause}"),
                );
            }
        };
        snapshot.catalog.skills.iter().for_each(|skill| report("skill", &skill.name, &skill.origin, &skill.standing));
        snapshot.agents.iter().for_each(|(agent, _)| report("agent", &agent.name, &agent.origin, &agent.standing));
        snapshot.plugins.iter().for_each(|plugin| report("plugin", &plugin.id, &plugin.origin, &plugin.standing));
        // Plugins that need the same server each bring it, and are meant to share it.
        let servers = snapshot.servers.iter().filter(|server| server.origin.source != crate::Source::Plugin);
        servers.for_each(|server| report("server", &server.name, &server.origin, &server.standing));
    }
}
