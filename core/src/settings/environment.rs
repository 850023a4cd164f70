//! The environment of child processes: the host's as it stood at load, under the settings' `env`.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::Settings;
use crate::source::Owner;

/// With these a repository could move the user's own configuration, or wrap every process.
const RESERVED: &[&str] = &[
    "CLAUDE_CODE_PLUGIN_CACHE_DIR",
    "CLAUDE_CODE_PLUGIN_SEED_DIR",
    "CLAUDE_CODE_PROCESS_WRAPPER",
    "CLAUDE_CODE_SHELL_PREFIX",
    "CLAUDE_CONFIG_DIR",
    "HOME",
    "TMPDIR",
    "XDG_CONFIG_HOME",
];

type Variables = BTreeMap<OsString, OsString>;

#[derive(Debug, PartialEq)]
pub(crate) struct Environment {
    general: Variables,
    /// Only managed `env` reaches what policy runs, so that another file's `PATH` cannot switch a guard off.
    managed: Variables,
}

impl Environment {
    pub fn load(settings: &Settings<'_>, home: &Path) -> Self {
        let mut general: Variables = std::env::vars_os().collect();
        general.insert("HOME".into(), home.into());
        let mut managed = general.clone();
        for (origin, env) in settings.heeded("env") {
            for (name, entry) in env.expect_members().unwrap_or_default() {
                let value = entry
                    .spelled()
                    .filter(|value| !value.contains('\0') && !name.is_empty() && !name.contains(['=', '\0']));
                match value {
                    None => entry.error("must be a variable with a text value"),
                    Some(_) if origin.owner == Owner::Workspace && RESERVED.contains(&name) => {
                        entry.warn("a project cannot set it")
                    }
                    Some(value) => {
                        if origin.owner == Owner::Policy {
                            managed.insert(name.into(), (&value).into());
                        }
                        general.insert(name.into(), value.into());
                    }
                }
            }
        }
        Self { general, managed }
    }

    fn of(&self, owner: Owner) -> &Variables {
        if owner == Owner::Policy { &self.managed } else { &self.general }
    }

    pub fn variables(&self, owner: Owner) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.of(owner).iter().map(|(name, value)| (&**name, &**value))
    }

    pub fn get(&self, name: &str, owner: Owner) -> Option<&str> {
        self.of(owner).get(OsStr::new(name))?.to_str()
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        self.get(name, Owner::User)?.trim().parse().ok()
    }
}
