//! The environment of child processes: the host's as it stood at load, under the settings' `env`.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::Settings;
use crate::diagnostic::Code;
use crate::document::Entry;
use crate::platform::{DEFAULT_VARIABLES, HOME_VARIABLES, RESERVED_VARIABLES, variable_name};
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

const SCRUB: &str = "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB";
/// What that switch withholds: the keys to model providers and clouds.
const CREDENTIALS: &[&str] = &[
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "ACTIONS_RUNTIME_TOKEN",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AZURE_CLIENT_CERTIFICATE_PATH",
    "AZURE_CLIENT_SECRET",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "OPENAI_API_KEY",
];

type Variables = BTreeMap<OsString, OsString>;

#[derive(Debug, PartialEq)]
pub(crate) struct Environment {
    general: Variables,
    /// Only managed `env` reaches what policy runs, so that another file's `PATH` cannot switch a guard off.
    managed: Variables,
    from_settings: BTreeSet<OsString>,
}

impl Environment {
    pub fn load(settings: &Settings<'_>, home: &Path, withheld: &[String]) -> Self {
        let mut general: Variables =
            DEFAULT_VARIABLES.iter().map(|(name, value)| (name.into(), value.into())).collect();
        general.extend(std::env::vars_os().map(|(name, value)| (variable_name(name), value)));
        general.extend(HOME_VARIABLES.iter().map(|name| (name.into(), home.into())));
        let (mut managed, mut from_settings) = (general.clone(), BTreeSet::new());
        for (origin, env) in settings.heeded("env") {
            for (name, entry) in env.expect_members().unwrap_or_default() {
                let value = entry
                    .spelled()
                    .filter(|value| !value.contains('\0') && !name.is_empty() && !name.contains(['=', '\0']));
                let name = variable_name(name);
                let is_reserved = RESERVED.iter().chain(RESERVED_VARIABLES).any(|reserved| name == *reserved);
                match value {
                    None => entry.error(Code::InvalidValue, "must be a variable with a text value"),
                    Some(_) if origin.owner == Owner::Workspace && is_reserved => {
                        entry.warn(Code::IgnoredSetting, "a project cannot set it")
                    }
                    Some(value) => {
                        if origin.owner == Owner::Policy {
                            managed.insert(name.clone(), (&value).into());
                        }
                        from_settings.insert(name.clone());
                        general.insert(name, value.into());
                    }
                }
            }
        }
        let is_set_in = |(_, env): (_, Entry<'_>)| env.get(SCRUB).and_then(|own| own.spelled()).as_deref() == Some("1");
        let is_set_for_all = std::env::var_os(SCRUB).is_some_and(|value| value == "1");
        for (variables, is_policys) in [(&mut general, false), (&mut managed, true)] {
            let mut files = settings.heeded("env").filter(|(origin, _)| !is_policys || origin.owner == Owner::Policy);
            let scrubs = is_set_for_all || files.any(is_set_in);
            for name in withheld.iter().map(String::as_str).chain(CREDENTIALS.iter().copied().filter(|_| scrubs)) {
                variables.remove(&variable_name(name));
            }
        }
        Self { general, managed, from_settings }
    }

    /// The settings' `env` as shell code, without the names that no shell variable can have.
    pub fn exports(&self) -> String {
        let is_plain = |name: &&str| {
            !name.starts_with(|c: char| c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let export = |name| Some(format!("export {name}={}\n", shlex::try_quote(self.get(name, Owner::User)?).ok()?));
        self.from_settings.iter().filter_map(|name| name.to_str()).filter(is_plain).filter_map(export).collect()
    }

    fn of(&self, owner: Owner) -> &Variables {
        if owner == Owner::Policy { &self.managed } else { &self.general }
    }

    pub fn variables(&self, owner: Owner) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.of(owner).iter().map(|(name, value)| (&**name, &**value))
    }

    pub fn get(&self, name: &str, owner: Owner) -> Option<&str> {
        self.of(owner).get(&variable_name(name))?.to_str()
    }

    pub fn number(&self, name: &str) -> Option<u64> {
        self.get(name, Owner::User)?.trim().parse().ok()
    }
}
