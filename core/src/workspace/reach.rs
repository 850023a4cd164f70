//! Warns of guards that none of the host's declared tools can reach, since they would silently never fire.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::diagnostic::Diagnostics;
use crate::hooks::Hook;
use crate::permissions::{HostTool, canonical_tool, governs};
use crate::settings::PermissionSettings;
use crate::wire::{Behavior, Event};

/// The tools that are ours to offer.
const OURS: &[&str] = &["Skill", "ListMcpResourcesTool", "ReadMcpResourceTool"];

pub(super) fn report(
    tools: &BTreeMap<String, HostTool>,
    permissions: &PermissionSettings,
    hooks: &[Arc<Hook>],
    diagnostics: &Diagnostics,
) {
    if tools.is_empty() {
        return;
    }
    let reachable = || {
        tools.iter().map(|(name, tool)| canonical_tool(tool.known_name().unwrap_or(name))).chain(OURS.iter().copied())
    };
    let warn = |place, guard: &str| {
        diagnostics.warn(place, format!("{guard} can never apply: none of the tools that the host declares maps to it"))
    };
    for rule in permissions.rules.iter().filter(|rule| rule.behavior != Behavior::Allow && rule.standing.is_active()) {
        let named = rule.text.split('(').next().unwrap_or_default().trim();
        if !named.starts_with("mcp__")
            && !named.contains('*')
            && !tools.contains_key(named)
            && !reachable().any(|tool| governs(named, tool))
        {
            warn(&rule.origin.place, &format!("the {} rule {}", rule.behavior, rule.text));
        }
    }
    for hook in hooks.iter().filter(|hook| matches!(hook.event, Event::PreToolUse | Event::PermissionRequest)) {
        if !hook.matcher.text.contains("mcp") && !reachable().any(|tool| hook.matcher.matches(tool)) {
            warn(&hook.origin.place, &format!("the hook on {:?}", hook.matcher.text));
        }
    }
}
