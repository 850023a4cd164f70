//! What an edit to the workspace would newly run or allow, by adding to it or by taking a restriction away.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::review;
use super::snapshot::{Permissions, Snapshot};
use crate::Trust;
use crate::source::{Origin, Owner};
use crate::wire::{self, Behavior};

type Loaded<'a> = (&'a Snapshot, &'a Permissions);

fn term(origin: &Origin, text: impl std::fmt::Display) -> String {
    format!("{text} ({})", origin.place.file.as_deref().unwrap_or_default())
}

fn restrictions(permissions: &Permissions) -> impl Iterator<Item = String> {
    let rules = permissions.settings.rules.iter();
    let own = rules.filter(|rule| rule.origin.owner == Owner::Workspace && rule.behavior != Behavior::Allow);
    own.map(|rule| term(&rule.origin, format!("{} rule {}", rule.behavior, rule.text)))
}

fn granted((snapshot, permissions): Loaded<'_>) -> BTreeSet<String> {
    let reviewed = (snapshot.trust == Trust::Trusted).then(|| review::review(snapshot, permissions).entries);
    let reviewed = reviewed.into_iter().flatten().map(|entry| {
        format!("{} {} ({})", wire::spell(&json!(entry.kind)), entry.text, entry.file.as_deref().unwrap_or_default())
    });
    // A `!` rule exempts from those before it, so its position counts too.
    let exemptions = restrictions(permissions).enumerate().filter(|(_, rule)| rule.contains("(!"));
    reviewed.chain(exemptions.map(|(position, rule)| format!("{rule} as number {}", position + 1))).collect()
}

/// What may restrict something, which any setting but an allow rule may: its name, and its value.
fn guarded((snapshot, permissions): Loaded<'_>) -> BTreeSet<(String, String)> {
    let mut terms: BTreeSet<_> = restrictions(permissions).map(|rule| (rule, String::new())).collect();
    let mut keep = |origin: &Origin, key: &str, value: Value| {
        if origin.owner == Owner::Workspace && !value.is_null() && value != json!([]) {
            terms.insert((term(origin, key), wire::digest(value)));
        }
    };
    for file in &snapshot.settings_files {
        let mut settings = file.document.to_object();
        let nested = settings.shift_remove("permissions").and_then(|section| serde_json::from_value(section).ok());
        let keys = settings.into_iter().chain(nested.unwrap_or_else(wire::Object::new));
        keys.filter(|(key, _)| !matches!(&**key, "allow" | "ask" | "deny"))
            .for_each(|(key, value)| keep(&file.origin, &key, value));
    }
    for hook in snapshot.all_hooks() {
        keep(
            &hook.origin,
            &format!("the {} hook [{}]", hook.event, hook.label),
            json!([hook.matcher.text, hook.definition]),
        );
    }
    for skill in &snapshot.catalog.skills {
        keep(&skill.origin, "disallowed-tools", json!(skill.disallowed_tools));
    }
    for (agent, _) in &snapshot.agents {
        keep(&agent.origin, "tools", json!(agent.tools.as_ref().map(|tools| [tools])));
        keep(&agent.origin, "permissionMode", json!(agent.mode));
        keep(&agent.origin, "disallowedTools", json!(agent.disallowed_tools));
        keep(&agent.origin, "skills", json!(agent.skills));
        keep(&agent.origin, "isolation", json!(agent.isolation.as_ref().map(|_| true)));
        keep(&agent.origin, "maxTurns", json!(agent.max_turns));
    }
    terms
}

/// In words for the user.
pub(super) fn between(old: Loaded<'_>, new: Loaded<'_>) -> Vec<String> {
    let added = (&granted(new) - &granted(old)).into_iter().map(|term| format!("adds {term}"));
    added
        .chain((&guarded(old) - &guarded(new)).into_iter().map(|(term, _)| format!("changes or removes {term}")))
        .collect()
}
