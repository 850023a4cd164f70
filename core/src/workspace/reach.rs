//! Warns of guards that none of the host's declared tools can reach, since they would silently never fire.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Powers;
use crate::diagnostic::{Code, Diagnostics};
use crate::hooks::Hook;
use crate::settings::PermissionSettings;
use crate::wire::{Behavior, Event};
use agentcore_policy::HostTool;
use agentcore_policy::tools::{canonical_tool, governs};

/// The tools that are ours to offer.
const OURS: &[&str] = &["Skill", "ListMcpResourcesTool", "ReadMcpResourceTool"];

/// `powers` are those of the skills and agents.
pub(super) fn report<'a>(
    tools: &BTreeMap<String, HostTool>,
    permissions: &PermissionSettings,
    hooks: &'a [Arc<Hook>],
    powers: impl Iterator<Item = &'a Powers> + Clone,
    diagnostics: &Diagnostics,
) {
    if tools.is_empty() {
        return;
    }
    let known = tools.values().filter_map(HostTool::known_name).map(canonical_tool);
    let reachable: Vec<_> = known.chain(tools.keys().map(String::as_str)).chain(OURS.iter().copied()).collect();
    let warn = |place, guard: &str| {
        diagnostics.warn(
            Code::UnreachableGuard,
            place,
            format!("{guard} can never apply: none of the tools that the host declares maps to it"),
        )
    };
    let own: Vec<_> = permissions.rules.iter().filter_map(|rule| rule.in_force()).collect();
    let later: Vec<_> = powers.clone().flat_map(|powers| powers.rules.iter().cloned()).collect();
    for rule in own.iter().chain(&later).filter(|rule| rule.behavior != Behavior::Allow) {
        let named = rule.text.split('(').next().unwrap_or_default().trim();
        if !named.starts_with("mcp__") && !named.contains('*') && !reachable.iter().any(|tool| governs(named, tool)) {
            warn(&rule.origin.place, &format!("the {} rule {}", rule.behavior, rule.text));
        }
    }
    let hooks = hooks.iter().chain(powers.flat_map(|powers| &powers.hooks));
    for hook in hooks.filter(|hook| matches!(hook.event, Event::PreToolUse | Event::PermissionRequest)) {
        if !hook.matcher.text.contains("mcp") && !reachable.iter().any(|tool| hook.matcher.matches(tool)) {
            warn(&hook.origin.place, &format!("the hook on {:?}", hook.matcher.text));
        }
    }
}
