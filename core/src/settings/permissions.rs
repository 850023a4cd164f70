//! The `permissions` key of every file, merged.

use std::path::PathBuf;
use std::sync::Arc;

use super::{HostSandbox, Layout, Settings, sandbox};
use crate::diagnostic::{Code, Diagnostics, Severity};
use crate::document::Entry;
use crate::source::{Origin, Owner, Source, Standing, Trust};
use crate::spelling;
use crate::wire::{Behavior, Mode, PermissionUpdate, UpdateType};
use agentcore_policy::{Rule, RuleSet, Switches};

const KNOWN_KEYS: &[&str] = &[
    "additionalDirectories",
    "allow",
    "ask",
    "blockFileToolReadsOutsideWorkingDirectories",
    "blockReadsOutsideWorkingDirectories",
    "blockWritesOutsideWorkingDirectories",
    "defaultMode",
    "deny",
    "denyInsteadOfPrompting",
    "disableAutoMode",
    "disableBypassPermissionsMode",
    "webFetchAllowRulesSkipAsk",
    "workingDirectoriesExclude",
];

/// A rule as it was written, in force or not.
#[derive(Clone, Debug)]
pub(crate) struct ListedRule {
    pub text: String,
    pub behavior: Behavior,
    pub origin: Origin,
    pub standing: Standing,
    compiled: Option<Arc<Rule>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct PermissionSettings {
    pub rules: Vec<ListedRule>,
    /// The rules that no list holds, and that no lock or update removes. They stand for settings such as
    /// `disableWorkflows`, for the sandbox's paths, and for restrictions that cannot be read.
    pub(super) implied: Vec<Arc<Rule>>,
    /// `additionalDirectories`, as real paths.
    pub directories: Vec<(Source, PathBuf)>,
    pub default_mode: Mode,
    pub trust: Trust,
    pub(super) disabled_modes: Vec<Mode>,
    pub switches: Switches,
}

impl PermissionSettings {
    pub fn load(settings: &Settings<'_>, layout: &Layout, host_sandbox: Option<HostSandbox>) -> Self {
        // A malformed restriction counts as switched on.
        let is_on = |entry: Entry<'_>| entry.expect_bool().unwrap_or(true);
        let any = |key| settings.each(key).any(|(_, entry)| is_on(entry));
        let excluded =
            settings.each("permissions.workingDirectoriesExclude").flat_map(|(_, entry)| entry.one_or_many());
        let (sandbox, sandbox_rules) = sandbox::load(settings, layout, host_sandbox).unzip();
        let switches = Switches {
            sandbox,
            excluded_directories: excluded.filter_map(|entry| Some(layout.directory(entry.expect_text()?))).collect(),
            classifies_all_shell: any("autoMode.classifyAllShell"),
            managed_rules_only: settings.lock("allowManagedPermissionRulesOnly"),
            blocks_outside_reads: any("permissions.blockReadsOutsideWorkingDirectories")
                || any("permissions.blockFileToolReadsOutsideWorkingDirectories"),
            blocks_outside_writes: any("permissions.blockWritesOutsideWorkingDirectories"),
            denies_instead_of_prompting: settings
                .each("permissions.denyInsteadOfPrompting")
                .any(|(origin, entry)| origin.owner != Owner::Workspace && is_on(entry)),
            managed_domains_skip_ask: settings
                .managed("permissions.webFetchAllowRulesSkipAsk")
                .next_back()
                .and_then(|entry| entry.expect_bool())
                == Some(true),
        };
        let mut merged =
            Self { trust: settings.trust, switches, implied: sandbox_rules.unwrap_or_default(), ..Self::default() };
        for file in &settings.unreadable {
            merged.ask_about(
                "",
                &Origin::new(Source::Project, file.place.clone()),
                format!("{file}; it may hold deny rules"),
            );
        }
        merged.read_modes(settings);
        super::restrictions::apply(settings, layout, &mut merged);
        for (origin, root) in settings.roots() {
            merged.read_rules(origin, &root, layout);
        }
        // Only a well-formed lock may take other files' deny rules away.
        if settings.managed("allowManagedPermissionRulesOnly").next_back().is_some_and(|entry| entry.to_value() != true)
        {
            let restrictions =
                merged.rules.iter_mut().filter(|rule| rule.behavior != Behavior::Allow && rule.compiled.is_some());
            restrictions.for_each(|rule| rule.standing = Standing::Active);
        }
        for (origin, entry) in settings.heeded("permissions.additionalDirectories") {
            merged
                .directories
                .extend(entry.expect_texts().into_iter().map(|path| (origin.source, layout.directory(path))));
        }
        merged
    }

    fn read_modes(&mut self, settings: &Settings<'_>) {
        let switches = [
            ("permissions.disableBypassPermissionsMode", Mode::BypassPermissions),
            ("permissions.disableAutoMode", Mode::Auto),
            ("disableAutoMode", Mode::Auto),
        ];
        for (key, mode) in switches {
            for (_, entry) in settings.each(key).filter(|(_, entry)| entry.to_value() != false) {
                if entry.text() != Some("disable") {
                    entry.warn(Code::InvalidValue, "must be \"disable\"; it is read as that");
                }
                self.disabled_modes.push(mode);
            }
        }
        for (origin, entry) in settings.heeded("permissions.defaultMode") {
            match entry.expect_text().map(str::parse) {
                Some(Ok(mode @ (Mode::Auto | Mode::BypassPermissions))) if origin.owner == Owner::Workspace => {
                    entry.warn(Code::IgnoredSetting, format!("a project cannot select {mode}"));
                }
                Some(Ok(mode)) => self.default_mode = mode,
                Some(Err(error)) => entry.error(Code::InvalidValue, error),
                None => {}
            }
        }
    }

    fn read_rules(&mut self, origin: &Origin, root: &Entry<'_>, layout: &Layout) {
        for (key, entry) in root.members().unwrap_or_default().into_iter().filter(|(key, _)| *key != "permissions") {
            let has_rules = |list: &Entry<'_>| !list.one_or_many().is_empty();
            let is_misplaced = matches!(key, "ask" | "deny" | "disallowedTools") && has_rules(&entry);
            let holds_rules = ["ask", "deny"].iter().filter_map(|list| entry.get(list)).any(|list| has_rules(&list));
            if is_misplaced {
                entry.error(Code::UnknownKey, "it has no effect here, and belongs under \"permissions\"");
            } else if holds_rules && spelling::nearest(key, ["permissions"]).is_some() {
                entry.error(Code::UnknownKey, "it is not a known key, and has no effect; did you mean permissions?");
            } else {
                continue;
            }
            self.lose(Behavior::Deny, "", &origin.at(entry.place()));
        }
        let sections = root.all("permissions");
        for section in &sections {
            let Some(members) = section.expect_members() else {
                self.ask_about(
                    "",
                    &origin.at(section.place()),
                    format!("the permissions in {} cannot be read", section.place()),
                );
                continue;
            };
            for (key, entry) in members.iter().filter(|(key, _)| !KNOWN_KEYS.contains(key)) {
                let loses_guards =
                    spelling::nearest(key, ["ask", "deny"]).is_some() || matches!(*key, "denied" | "disallowedTools");
                let severity = if loses_guards { Severity::Error } else { Severity::Warning };
                if loses_guards && !entry.one_or_many().is_empty() {
                    self.lose(Behavior::Deny, "", &origin.at(entry.place()));
                }
                let suggestion = spelling::suggestion(key, KNOWN_KEYS.iter().copied());
                entry.report(
                    severity,
                    Code::UnknownKey,
                    &format!("it is not a known key, and has no effect{suggestion}"),
                );
            }
        }
        let lists = |key| sections.iter().flat_map(move |section| section.all(key));
        let allow = sections.last().and_then(|section| section.get("allow")).map(|list| (Behavior::Allow, list));
        let restrictions =
            lists("ask").map(|list| (Behavior::Ask, list)).chain(lists("deny").map(|list| (Behavior::Deny, list)));
        for (behavior, list) in allow.into_iter().chain(restrictions) {
            let entries = list.expect_items().unwrap_or_else(|| {
                self.lose(behavior, list.text().unwrap_or_default(), &origin.at(list.place()));
                Vec::new()
            });
            for entry in entries {
                let origin = origin.at(entry.place());
                match entry.expect_text() {
                    Some(text) => self.read_rule(text, behavior, origin, &entry, layout),
                    None => self.lose(behavior, "", &origin),
                }
            }
        }
    }

    fn read_rule(&mut self, text: &str, behavior: Behavior, origin: Origin, entry: &Entry<'_>, layout: &Layout) {
        let rule = self.compile(text, behavior, origin, layout);
        if let Standing::Invalid(cause) = &rule.standing {
            entry.error(Code::InvalidRule, format!("{text:?} is skipped: {cause}"));
            self.lose(behavior, text, &rule.origin);
        } else if let Some((code, warning)) = rule.compiled.as_ref().and_then(|rule| rule.warning()) {
            entry.warn((*code).into(), format!("{text:?}: {warning}"));
        }
        self.rules.push(rule);
    }

    fn lose(&mut self, behavior: Behavior, text: &str, origin: &Origin) {
        if behavior != Behavior::Allow && self.standing(behavior, origin.owner).is_active() {
            self.ask_about(text, origin, format!("one of the {behavior} rules cannot be read, at {origin}"));
        }
    }

    /// Makes the calls that the rule `text` may have covered ask. Empty text stands for every call.
    pub fn ask_about(&mut self, text: &str, origin: &Origin, reason: String) {
        self.implied.push(Arc::new(Rule::broken(text, origin.clone(), reason)));
    }

    pub fn compile(&self, text: &str, behavior: Behavior, origin: Origin, layout: &Layout) -> ListedRule {
        let compiled = Rule::parse(text, behavior, origin.clone(), layout.rule_root(origin.source), &layout.anchors);
        let standing = compiled
            .as_ref()
            .map_or_else(|cause| Standing::Invalid(cause.clone()), |_| self.standing(behavior, origin.owner));
        ListedRule { text: text.to_owned(), behavior, origin, standing, compiled: compiled.ok().map(Arc::new) }
    }

    fn standing(&self, behavior: Behavior, owner: Owner) -> Standing {
        let grants = behavior == Behavior::Allow;
        if self.switches.managed_rules_only && owner != Owner::Policy && (grants || owner != Owner::Host) {
            Standing::Disabled("policy sets allowManagedPermissionRulesOnly".into())
        } else if grants && !self.trust.heeds(owner) {
            self.trust.hold()
        } else {
            Standing::Active
        }
    }

    /// Makes the change that was saved to the file of `origin`, without reading what else may have changed in it.
    pub fn amend(&mut self, update: &PermissionUpdate, origin: &Origin, layout: &Layout) {
        let texts: Vec<_> = update.rules.iter().flatten().map(ToString::to_string).collect();
        let directories: Vec<_> =
            update.directories.iter().flatten().map(|path| (origin.source, layout.directory(path))).collect();
        self.rules.retain(|rule| {
            let is_named = update.kind == UpdateType::ReplaceRules || texts.contains(&rule.text);
            !(is_named && rule.origin.place.file == origin.place.file && Some(rule.behavior) == update.behavior)
        });
        self.directories.retain(|directory| !directories.contains(directory));
        match (update.kind, update.behavior) {
            (UpdateType::AddRules | UpdateType::ReplaceRules, Some(behavior)) => {
                let added: Vec<_> =
                    texts.iter().map(|text| self.compile(text, behavior, origin.clone(), layout)).collect();
                self.rules.extend(added);
            }
            (UpdateType::AddDirectories, _) if self.trust.heeds(origin.owner) => self.directories.extend(directories),
            _ => {}
        }
    }

    pub fn permits(&self, mode: Mode) -> bool {
        !self.disabled_modes.contains(&mode)
    }

    pub fn rule_set(&self) -> RuleSet {
        RuleSet::new(self.rules.iter().filter_map(ListedRule::in_force).chain(self.implied.iter().cloned()))
    }

    /// Marks the allow rules that a deny or ask rule always overrules.
    pub fn mark_shadowed(&mut self, set: &RuleSet, diagnostics: &Diagnostics) {
        for listed in self.rules.iter_mut().filter(|rule| rule.behavior == Behavior::Allow) {
            if let Some(rule) = listed.in_force().and_then(|rule| set.shadow_of(&rule)) {
                let cause = format!("the {} rule {} in {} comes first", rule.behavior, rule.text, rule.origin);
                diagnostics.warn(
                    Code::ShadowedRule,
                    &listed.origin.place,
                    format!("{:?} allows nothing: {cause}", listed.text),
                );
                listed.standing = Standing::Shadowed(cause);
            }
        }
    }
}

impl ListedRule {
    /// A shadowed rule stays, for when what shadows it is removed.
    pub fn in_force(&self) -> Option<Arc<Rule>> {
        self.compiled.clone().filter(|_| matches!(self.standing, Standing::Active | Standing::Shadowed(_)))
    }
}
