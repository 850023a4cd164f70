//! Keys of a settings file that are misspelt or misplaced. Claude Code has many more, so an unknown one is no fault.

use super::MANAGED_KEYS;
use crate::diagnostic::{Code, Severity};
use crate::document::Entry;
use crate::source::{Origin, Owner};
use crate::spelling;
use crate::wire::Event;

/// Without these, guards are lost.
const GUARD_KEYS: &[&str] = &["hooks", "permissions"];
#[rustfmt::skip]
const OTHER_KEYS: &[&str] = &[
    "allowedHttpHookUrls", "allowedMcpServers", "deniedMcpServers", "disableAllHooks", "disableAutoMode",
    "disableBundledSkills", "disableSkillShellExecution", "disabledMcpjsonServers", "enableAllProjectMcpServers",
    "enabledMcpjsonServers", "enabledPlugins", "env", "extraKnownMarketplaces", "httpHookAllowedEnvVars", "mcpServers",
    "pluginConfigs", "skillListingBudgetFraction", "skillListingMaxDescChars", "skillOverrides",
];

pub(crate) fn keys(root: &Entry<'_>, origin: &Origin) {
    let known = || [GUARD_KEYS, MANAGED_KEYS, OTHER_KEYS].into_iter().flatten().copied();
    for (key, entry) in root.members().unwrap_or_default() {
        let misplaced = |severity, home: &str| {
            entry.report(severity, Code::UnknownKey, &format!("it has no effect here, and belongs under {home:?}"));
        };
        match key {
            "ask" | "deny" | "disableBypassPermissionsMode" => misplaced(Severity::Error, "permissions"),
            "allow" | "additionalDirectories" | "defaultMode" => misplaced(Severity::Warning, "permissions"),
            _ if key.parse::<Event>().is_ok() => misplaced(Severity::Error, "hooks"),
            "pluginConfigs" if origin.owner == Owner::Workspace => {
                entry.warn(Code::IgnoredSetting, "a project cannot set it");
            }
            _ => {
                if let Some(meant) = spelling::nearest(key, known()).filter(|meant| *meant != key) {
                    let loses_guards = GUARD_KEYS.contains(&meant) || MANAGED_KEYS.contains(&meant);
                    let severity = if loses_guards { Severity::Error } else { Severity::Warning };
                    let cause = format!("it is not a known key, and has no effect; did you mean {meant}?");
                    entry.report(severity, Code::UnknownKey, &cause);
                }
            }
        }
    }
}
