//! The `sandbox` key of every file, merged. No command is confined here, so it only restricts.

use std::path::Path;
use std::sync::Arc;

use agentcore_policy::paths::Access;
use agentcore_policy::{Rule, RuleSet, Sandbox};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Layout, Settings};
use crate::diagnostic::Code;
use crate::document::Entry;
use crate::platform::SYSTEM;
use crate::source::{Origin, Owner};
use crate::spelling;
use crate::wire::Behavior;

/// What a host says about how it runs shell commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HostSandbox {
    /// The host runs every command in a container of its own, which stands for the sandbox that settings enable.
    External,
}

/// A value of the wrong type counts as switched on, since each of these switches restricts.
fn is_on(entry: &Entry<'_>) -> bool {
    entry.expect_bool().unwrap_or(true)
}

/// The highest file wins, but a project can only switch it on.
fn switch(settings: &Settings<'_>, key: &'static str) -> Option<Origin> {
    let counts = |(origin, entry): &(&Origin, Entry<'_>)| origin.owner != Owner::Workspace || is_on(entry);
    let (origin, entry) = settings.each(key).filter(counts).last()?;
    is_on(&entry).then(|| origin.at(entry.place()))
}

/// Turns a path of the sandbox into that of a rule. Here one leading `/` is the root of the disk.
fn as_rule_path(path: &str, root: &Path) -> String {
    let path = SYSTEM.to_posix(path);
    match path.split('/').next() {
        Some("") => format!("//{}", path.trim_start_matches('/')),
        Some("~") => path.into_owned(),
        _ => format!("/{}/{path}", agentcore_policy::paths::escape(&SYSTEM.to_posix(&root.to_string_lossy()))),
    }
}

/// Returns the sandbox that the settings enable, and the deny rules that its paths amount to.
pub(super) fn load(
    settings: &Settings<'_>,
    layout: &Layout,
    host: Option<HostSandbox>,
) -> Option<(Sandbox, Vec<Arc<Rule>>)> {
    let is_mistyped = |(origin, entry): (&Origin, Entry<'_>)| {
        let is_misspelt = entry.keys().any(|key| key != "enabled" && spelling::nearest(key, ["enabled"]).is_some());
        let is_mistyped = is_misspelt || (!entry.is_map() && entry.to_value() != false);
        is_mistyped.then(|| {
            entry.error(Code::InvalidValue, "it is read as {\"enabled\": true}; write that");
            origin.at(entry.place())
        })
    };
    let origin = switch(settings, "sandbox.enabled").or(settings.each("sandbox").find_map(is_mistyped))?;
    let is_required = switch(settings, "sandbox.failIfUnavailable").is_some();
    if host.is_none() {
        let result = if is_required { "every command is denied" } else { "commands that do more than read ask" };
        let advice = "a host with a container of its own says so with the option sandbox=\"external\"";
        settings.diagnostics.warn(
            Code::Unsupported,
            &origin.place,
            format!("this host has no sandbox, so {result}; {advice}"),
        );
    }
    let exclusion = |(origin, entry): (&Origin, Entry<'_>)| {
        let (text, origin) = (format!("Bash({})", entry.expect_text()?), origin.at(entry.place()));
        let rule = Rule::parse(&text, Behavior::Allow, origin, &layout.anchors.start, &layout.anchors);
        rule.inspect_err(|cause| entry.error(Code::InvalidRule, cause)).ok().map(Arc::new)
    };
    let excluded = Arc::new(RuleSet::new(items(settings.heeded("sandbox.excludedCommands")).filter_map(exclusion)));
    Some((Sandbox { origin, is_provided: host.is_some(), is_required, excluded }, path_rules(settings, layout)))
}

fn items<'a>(lists: impl Iterator<Item = (&'a Origin, Entry<'a>)>) -> impl Iterator<Item = (&'a Origin, Entry<'a>)> {
    lists.flat_map(|(origin, list)| list.one_or_many().into_iter().map(move |entry| (origin, entry)))
}

fn path_rules(settings: &Settings<'_>, layout: &Layout) -> Vec<Arc<Rule>> {
    let path =
        |origin: &Origin, entry: &Entry<'_>| Some(as_rule_path(entry.expect_text()?, layout.rule_root(origin.source)));
    let is_locked = settings.lock("sandbox.filesystem.allowManagedReadPathsOnly");
    let reopened = items(settings.heeded("sandbox.filesystem.allowRead"))
        .filter(|(origin, _)| !is_locked || origin.owner == Owner::Policy);
    let reopened: Vec<_> = reopened.filter_map(|(origin, entry)| path(origin, &entry)).collect();
    let lists = [
        ("sandbox.filesystem.denyRead", Access::Read, &reopened[..]),
        ("sandbox.filesystem.denyWrite", Access::Write, &[]),
        ("sandbox.credentials.files", Access::Read, &[]),
    ];
    let mut rules = Vec::new();
    for (key, access, reopened) in lists {
        for (origin, entry) in items(settings.each(key)) {
            let (entry, place) = (entry.get("path").unwrap_or(entry.clone()), origin.at(entry.place()));
            let text = format!("{key}({})", entry.spelled().unwrap_or_default());
            let rule = path(origin, &entry).and_then(|path| {
                let rule = Rule::for_sandbox(&text, access, &path, reopened, place.clone(), &layout.anchors);
                rule.inspect_err(|cause| entry.error(Code::InvalidRule, cause)).ok()
            });
            let broken = |shell| Rule::broken(shell, place.clone(), format!("{key} in {place} cannot be read"));
            rules.extend(rule.unwrap_or_else(|| ["Bash", "PowerShell"].map(broken)).map(Arc::new));
        }
    }
    rules
}
