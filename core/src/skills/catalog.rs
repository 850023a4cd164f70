//! The skills of a list of folders, merged: the first holder of a name wins.

use std::collections::HashMap;

use serde::Deserialize;

use super::{Folder, Scan, Skill};
use crate::diagnostic::Code;
use crate::settings::{Environment, Settings};
use crate::source::{Owner, Source, Standing};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Override {
    On,
    NameOnly,
    UserInvocableOnly,
    Off,
}

/// The settings that hide skills.
pub(crate) struct Switches {
    overrides: HashMap<String, Override>,
    is_plugin_only: bool,
    disables_bundled: bool,
    disables_managed: bool,
}

impl Switches {
    pub fn load(settings: &Settings<'_>, environment: &Environment) -> Self {
        let entries = settings.heeded("skillOverrides").filter_map(|(_, entry)| entry.expect_members()).flatten();
        let overrides = entries.filter_map(|(name, entry)| {
            let value = crate::error::from_name("value", entry.expect_text()?)
                .inspect_err(|error| entry.error(Code::InvalidValue, error));
            Some((name.to_owned(), value.ok()?))
        });
        let bundled = settings.heeded("disableBundledSkills").next_back().and_then(|(_, entry)| entry.expect_bool());
        Self {
            overrides: overrides.collect(),
            is_plugin_only: settings.is_plugin_only("skills"),
            disables_bundled: bundled == Some(true)
                || environment.is_on("CLAUDE_CODE_DISABLE_BUNDLED_SKILLS", Owner::User),
            // A project or a user could otherwise put a skill of their own in the place of policy's.
            disables_managed: environment.is_on("CLAUDE_CODE_DISABLE_POLICY_SKILLS", Owner::Policy),
        }
    }

    fn apply(&self, skill: &mut Skill) {
        match self.overrides.get(&skill.name) {
            None | Some(Override::On) => {}
            Some(Override::NameOnly) => skill.is_name_only = true,
            Some(Override::UserInvocableOnly) => skill.is_for_model = false,
            Some(Override::Off) => skill.standing = Standing::Disabled("skillOverrides turns it off".into()),
        }
        if skill.origin.source == Source::Bundled {
            if self.disables_bundled {
                skill.standing = Standing::Disabled("disableBundledSkills is set".into());
            }
        } else if self.disables_managed && skill.origin.owner == Owner::Policy {
            skill.standing = Standing::Disabled("CLAUDE_CODE_DISABLE_POLICY_SKILLS is set".into());
        } else if self.is_plugin_only && skill.origin.owner != Owner::Policy {
            skill.standing = Standing::Disabled("policy sets strictPluginOnlyCustomization".into());
        }
    }
}

#[derive(Debug)]
pub(crate) struct Catalog {
    pub skills: Vec<Skill>,
    /// Names and aliases of the active ones.
    by_name: HashMap<String, usize>,
}

impl Catalog {
    pub fn load(folders: Vec<Folder>, scan: &mut Scan<'_>, switches: &Switches) -> Self {
        let mut skills = scan.load(folders, Skill::parse);
        skills.iter_mut().filter(|skill| skill.plugin.is_none()).for_each(|skill| switches.apply(skill));

        let mut by_name: HashMap<String, usize> = HashMap::with_capacity(skills.len());
        // A project that is not trusted gets only the names that nobody else has.
        for is_heeded in [true, false] {
            let is_due =
                |skill: &Skill| skill.standing.is_active() && scan.trust.heeds(skill.origin.owner) == is_heeded;
            let is_free = |name: &str| is_heeded || !name.starts_with("mcp__");
            for index in 0..skills.len() {
                if !is_due(&skills[index]) {
                    continue;
                } else if !is_free(&skills[index].name) {
                    skills[index].standing = Standing::Shadowed("such names are those of MCP prompts".into());
                    continue;
                }
                let holder = *by_name.entry(skills[index].name.clone()).or_insert(index);
                if holder != index {
                    skills[index].standing = Standing::Shadowed(format!("{} has the same name", skills[holder].origin));
                }
            }
            for (index, skill) in skills.iter().enumerate().filter(|(_, skill)| is_due(skill)) {
                for alias in skill.aliases().into_iter().filter(|alias| is_free(alias)) {
                    by_name.entry(alias).or_insert(index);
                }
            }
        }
        Self { skills, by_name }
    }

    /// The index of the active skill with this name or alias.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }
}
