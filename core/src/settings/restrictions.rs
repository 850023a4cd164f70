//! The table of Claude Code's settings and variables that take a tool away, or that restrict in a way we cannot.
//!
//! `docs/differences.md` shows the same table to users.

use std::sync::Arc;

use agentcore_policy::Rule;

use super::environment::{RESERVED, means_on};
use super::{Layout, PermissionSettings, Settings};
use crate::diagnostic::Code;
use crate::source::{Origin, Owner};
use crate::wire::{self, Behavior, Mode};

/// Where a restriction is written.
#[derive(Clone, Copy)]
enum Name {
    /// A dotted key in any settings file, trusted or not.
    Setting(&'static str),
    /// A dotted key that Claude Code does not read from a project's files.
    UserSetting(&'static str),
    /// A key that Claude Code reads only from managed settings.
    ManagedSetting(&'static str),
    /// A variable of the host's, or in any file's `env`.
    Variable(&'static str),
}

/// Which values restrict.
#[derive(Clone, Copy)]
enum Trigger {
    On,
    Off,
    /// Any value that is not empty.
    Set,
    /// A positive number below Claude Code's default, which this variant holds.
    Below(u64),
}

#[derive(Clone, Copy)]
enum Action {
    /// We honour the restriction with these deny rules.
    Deny(&'static [&'static str]),
    /// We honour the restriction with these ask rules.
    Ask(&'static [&'static str]),
    /// We cannot honour the restriction, so the calls of these tools ask.
    Unsupported(&'static [&'static str]),
    /// We cannot honour the restriction, and it could cover any tool, so every call asks.
    UnsupportedForAll,
    /// The restriction is for Claude Code's classifier. The host's classifier never sees it, so it may approve nothing.
    DisableAutoMode,
    /// The restriction covers no tool call, so we only say that it has no effect.
    Warn,
}

const BACKGROUND_CALLS: &[&str] =
    &["Agent(run_in_background:true)", "Bash(run_in_background:true)", "PowerShell(run_in_background:true)", "Monitor"];

#[rustfmt::skip]
const RESTRICTIONS: &[(Name, Trigger, Action)] = {
    use {Action::*, Name::*, Trigger::*};
    &[
        (Setting("disableArtifact"), On, Deny(&["Artifact"])),
        (Setting("enableArtifact"), Off, Deny(&["Artifact"])),
        (Variable("CLAUDE_CODE_DISABLE_ARTIFACT"), On, Deny(&["Artifact"])),
        (Setting("disableWorkflows"), On, Deny(&["Workflow"])),
        (Setting("enableWorkflows"), Off, Deny(&["Workflow"])),
        (Variable("CLAUDE_CODE_DISABLE_WORKFLOWS"), On, Deny(&["Workflow"])),
        (Variable("CLAUDE_CODE_DISABLE_CRON"), On, Deny(&["CronCreate", "CronDelete", "CronList"])),
        (Variable("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"), On, Deny(BACKGROUND_CALLS)),
        (Variable("CLAUDE_CODE_FORK_SUBAGENT"), Off, Deny(&["Agent(fork)"])),
        (Variable("CLAUDE_CODE_USE_POWERSHELL_TOOL"), Off, Deny(&["PowerShell"])),
        (Setting("permissions.blockWritesOutsideWorkingDirectories"), On, Deny(&["EnterWorktree", "ExitWorktree"])),
        (Setting("isolatePeerMachines"), On, Ask(&["SendMessage"])),

        (ManagedSetting("policyHelper"), Set, UnsupportedForAll),
        (ManagedSetting("forceRemoteSettingsRefresh"), On, UnsupportedForAll),
        (Variable("CLAUDE_CODE_SAFE_MODE"), On, Unsupported(&["Skill", "mcp__"])),
        (Variable("CLAUDE_CODE_SIMPLE"), On, Unsupported(&["Agent", "Skill", "WebFetch", "WebSearch", "mcp__"])),
        (Variable("CLAUDE_CODE_SHELL_PREFIX"), Set, Unsupported(&["Bash"])),
        (Variable("CLAUDE_CODE_SCRIPT_CAPS"), Set, Unsupported(&["Bash", "PowerShell"])),
        (Variable("CLAUDE_CODE_PERFORCE_MODE"), On, Unsupported(&["Edit"])),
        (Variable("CLAUDE_CODE_MAX_WEB_SEARCHES_PER_SESSION"), Below(200), Unsupported(&["WebSearch"])),
        (Variable("CLAUDE_CODE_MAX_CONCURRENT_SUBAGENTS"), Below(20), Unsupported(&["Agent"])),
        (Variable("CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH"), Below(3), Unsupported(&["Agent"])),
        (UserSetting("autoMode.hard_deny"), Set, DisableAutoMode),
        (UserSetting("autoMode.soft_deny"), Set, DisableAutoMode),

        (Setting("availableModels"), Set, Warn),
        (ManagedSetting("deniedModels"), Set, Warn),
        (Variable("CLAUDE_CODE_MAX_TURNS"), Set, Warn),
        (ManagedSetting("managedSourcesBehavior"), Set, Warn),
        (ManagedSetting("parentSettingsBehavior"), Set, Warn),
        (ManagedSetting("pluginRedirects"), Set, Warn),
    ]
};

impl Name {
    fn text(self) -> &'static str {
        let (Self::Setting(text) | Self::UserSetting(text) | Self::ManagedSetting(text) | Self::Variable(text)) = self;
        text
    }

    /// Returns each value that is written under this name, as text.
    fn values(self, settings: &Settings<'_>) -> Vec<(Origin, String)> {
        if let Self::Variable(name) = self {
            return settings.values_of_variable(name);
        }
        let values = settings.each(self.text());
        values.map(|(origin, entry)| (origin.at(entry.place()), wire::spell(&entry.to_value()))).collect()
    }

    fn may_be_set_by(self, owner: Owner) -> bool {
        match self {
            Self::Setting(_) => true,
            Self::UserSetting(_) => owner != Owner::Workspace,
            Self::ManagedSetting(_) => owner == Owner::Policy,
            Self::Variable(name) => owner != Owner::Workspace || !RESERVED.contains(&name),
        }
    }
}

impl Trigger {
    /// Returns true if `value` restricts. A switch whose value is malformed does.
    fn fires(self, value: &str) -> bool {
        let value = value.trim();
        match self {
            _ if value.is_empty() => false,
            Self::On => !matches!(&*value.to_lowercase(), "0" | "false" | "no" | "off"),
            Self::Off => !means_on(value),
            // `$defaults` stands for the classifier's own rules, and adds none.
            Self::Set => !matches!(value, "{}" | "[]" | r#"["$defaults"]"#),
            Self::Below(default) => value.parse().is_ok_and(|number| (1..default).contains(&number)),
        }
    }
}

impl Action {
    /// Adds the restriction to `permissions`. If we do not honour it, returns what happens instead, for a diagnostic.
    fn apply(
        self,
        name: &str,
        origin: &Origin,
        layout: &Layout,
        permissions: &mut PermissionSettings,
    ) -> Option<String> {
        let reason = || match origin.place.file {
            Some(_) => format!("{name} in {origin} is a restriction that is not supported"),
            None => format!("{name} is a restriction that is not supported"),
        };
        match self {
            Self::Deny(rules) | Self::Ask(rules) => {
                let behavior = if matches!(self, Self::Deny(_)) { Behavior::Deny } else { Behavior::Ask };
                let parse = |text| Rule::parse(text, behavior, origin.clone(), &layout.anchors.start, &layout.anchors);
                let rules = rules.iter().map(|text| Arc::new(parse(text).expect("the table's rules are valid")));
                permissions.implied.extend(rules);
                None
            }
            Self::Unsupported(tools) => {
                tools.iter().for_each(|tool| permissions.ask_about(tool, origin, reason()));
                Some(format!("so calls of {} ask", tools.join(", ").replace("mcp__", "MCP tools")))
            }
            Self::UnsupportedForAll => {
                permissions.ask_about("", origin, reason());
                Some("so every call asks".into())
            }
            Self::DisableAutoMode => {
                permissions.disabled_modes.push(Mode::Auto);
                Some("so auto mode is off".into())
            }
            Self::Warn => Some("and has no effect".into()),
        }
    }
}

/// Adds every restriction of the table that `settings` turn on to `permissions`.
pub(super) fn apply(settings: &Settings<'_>, layout: &Layout, permissions: &mut PermissionSettings) {
    for &(name, trigger, action) in RESTRICTIONS {
        let text = name.text();
        for (origin, _) in name.values(settings).iter().filter(|(_, value)| trigger.fires(value)) {
            if name.may_be_set_by(origin.owner) {
                if let Some(result) = action.apply(text, origin, layout, permissions) {
                    let message = format!("{text}: it is not supported, {result}");
                    settings.diagnostics.warn(Code::Unsupported, &origin.place, message);
                }
            } else if !matches!(name, Name::Variable(_)) {
                // `Environment::load` reports the variables that a project cannot set.
                settings.diagnostics.warn(
                    Code::IgnoredSetting,
                    &origin.place,
                    format!("{text}: this file cannot set it"),
                );
            }
        }
    }
}
