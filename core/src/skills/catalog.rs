//! All skills of a workspace, merged: the first holder of a name wins.

use std::collections::{HashMap, HashSet};

use super::{Folder, Skill, discover};
use crate::settings::Settings;
use crate::source::{Owner, Standing};

#[derive(Debug)]
pub(crate) struct Catalog {
    pub skills: Vec<Skill>,
    /// Names and aliases of the active ones.
    by_name: HashMap<String, usize>,
}

impl Catalog {
    pub fn load(mut folders: Vec<Folder>, settings: &Settings<'_>) -> Self {
        // A workspace that is not trusted shadows nothing.
        folders.sort_by_key(|folder| !settings.trust.heeds(folder.origin.owner));
        let mut files = HashSet::new();
        let loaded = discover::load(&folders, settings.trust, settings.diagnostics).into_iter();
        let mut skills: Vec<_> = loaded.filter_map(|(real, skill)| files.insert(real).then_some(skill)).collect();

        let is_plugin_only = settings.is_plugin_only("skills");
        let entries: Vec<_> =
            settings.heeded("skillOverrides").filter_map(|(_, entry)| entry.expect_members()).flatten().collect();
        let overrides: HashMap<_, _> = entries.iter().map(|(name, entry)| (*name, entry)).collect();
        for skill in skills.iter_mut().filter(|skill| skill.plugin.is_none()) {
            match overrides.get(&*skill.name).and_then(|entry| Some((entry, entry.expect_text()?))) {
                None | Some((_, "on")) => {}
                Some((_, "name-only")) => skill.is_name_only = true,
                Some((_, "user-invocable-only")) => skill.is_for_model = false,
                Some((_, "off")) => skill.standing = Standing::Disabled("skillOverrides turns it off".into()),
                Some((entry, _)) => entry.error("must be on, name-only, user-invocable-only or off"),
            }
            if is_plugin_only && skill.origin.owner != Owner::Policy {
                skill.standing = Standing::Disabled("policy sets strictPluginOnlyCustomization".into());
            }
        }

        let mut by_name: HashMap<String, usize> = HashMap::with_capacity(skills.len());
        for index in 0..skills.len() {
            if skills[index].standing.is_active() {
                let holder = *by_name.entry(skills[index].name.clone()).or_insert(index);
                if holder != index {
                    skills[index].standing = Standing::Shadowed(format!("{} has the same name", skills[holder].origin));
                }
            }
        }
        for (index, skill) in skills.iter().enumerate().filter(|(_, skill)| skill.standing.is_active()) {
            let prefix = skill.plugin.as_ref().and_then(|_| skill.name.split_once(':'));
            let prefixed = prefix.zip(skill.label.as_ref()).map(|((plugin, _), label)| format!("{plugin}:{label}"));
            for alias in prefixed.into_iter().chain(skill.label.clone()) {
                by_name.entry(alias).or_insert(index);
            }
        }
        Self { skills, by_name }
    }

    /// The index of the active skill with this name or alias.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name.trim().trim_start_matches('/')).copied()
    }
}
