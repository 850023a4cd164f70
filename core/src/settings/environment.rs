//! The environment of child processes: the host's as it stood at load, under the settings' `env`.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};

use super::{Layout, Settings};
use crate::diagnostic::{Code, Place};
use crate::platform::{DEFAULT_VARIABLES, HOME_VARIABLES, RESERVED_VARIABLES, variable_name};
use crate::source::{Origin, Owner, Source};

/// With these a repository could move the user's own configuration, or wrap every process.
pub(super) const RESERVED: &[&str] = &[
    "CLAUDE_CODE_PLUGIN_CACHE_DIR",
    "CLAUDE_CODE_PLUGIN_SEED_DIR",
    "CLAUDE_CODE_PROCESS_WRAPPER",
    "CLAUDE_CODE_SHELL_PREFIX",
    "CLAUDE_CONFIG_DIR",
    "HOME",
    "TMPDIR",
    "XDG_CONFIG_HOME",
];

/// These variables turn on a restriction that we honour. If any file turns one on, no other file can turn it off.
const SWITCHES: &[&str] = &[
    "CLAUDE_CODE_DISABLE_ATTACHMENTS",
    "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS",
    "CLAUDE_CODE_DISABLE_POLICY_SKILLS",
    "CLAUDE_CODE_MCP_ALLOWLIST_ENV",
    "CLAUDE_CODE_POWERSHELL_RESPECT_EXECUTION_POLICY",
    SCRUB,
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
    /// The switches that are on for what policy runs.
    managed_switches: BTreeSet<&'static str>,
    /// The switches that are on for everything else.
    general_switches: BTreeSet<&'static str>,
}

/// Returns true if `value` turns a switch on.
pub(super) fn means_on(value: &str) -> bool {
    matches!(&*value.trim().to_lowercase(), "1" | "true" | "yes" | "on")
}

impl Settings<'_> {
    /// Returns each value that the host's environment or a file's `env` gives the variable `name`, trusted or not.
    pub(super) fn values_of_variable(&self, name: &str) -> Vec<(Origin, String)> {
        let inherited = std::env::var(name).ok().map(|value| (Origin::new(Source::Host, Place::default()), value));
        let written = self.each("env").flat_map(|(origin, env)| {
            let members = env.members().unwrap_or_default().into_iter();
            let named = members.filter(|(key, _)| variable_name(key) == name);
            named.filter_map(|(_, entry)| Some((origin.at(entry.place()), entry.spelled()?)))
        });
        inherited.into_iter().chain(written).collect()
    }
}

impl Environment {
    pub fn load(settings: &Settings<'_>, layout: &Layout, withheld: &[String]) -> Self {
        let mut general: Variables =
            DEFAULT_VARIABLES.iter().map(|(name, value)| (name.into(), value.into())).collect();
        general.extend(std::env::vars_os().map(|(name, value)| (variable_name(name), value)));
        general.extend(HOME_VARIABLES.iter().map(|name| (name.into(), (&layout.anchors.home).into())));
        // Children must find the configuration that we loaded, even if the host's options overrule its variables.
        for (name, folder) in layout.variables() {
            general.remove(OsStr::new(name));
            general.extend(folder.map(|folder| (name.into(), folder.into())));
        }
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
        let switches = |counts: &dyn Fn(Owner) -> bool| -> BTreeSet<_> {
            let turns_on = |(origin, value): &(Origin, String)| counts(origin.owner) && means_on(value);
            SWITCHES.iter().copied().filter(|name| settings.values_of_variable(name).iter().any(turns_on)).collect()
        };
        let general_switches = switches(&|owner| settings.trust.heeds(owner));
        let managed_switches = switches(&|owner| matches!(owner, Owner::Host | Owner::Policy));
        for (variables, switches) in [(&mut general, &general_switches), (&mut managed, &managed_switches)] {
            let scrubbed = CREDENTIALS.iter().copied().filter(|_| switches.contains(SCRUB));
            for name in withheld.iter().map(String::as_str).chain(scrubbed) {
                variables.remove(&variable_name(name));
            }
        }
        Self { general, managed, from_settings, managed_switches, general_switches }
    }

    /// The settings' `env` as shell code, without the names that no shell variable can have.
    /// The code also unsets the credentials, if they are to be scrubbed.
    pub fn exports(&self) -> String {
        let is_plain = |name: &&str| {
            !name.starts_with(|c: char| c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let export = |name| Some(format!("export {name}={}\n", shlex::try_quote(self.get(name, Owner::User)?).ok()?));
        let unset = self.is_on(SCRUB, Owner::User).then(|| format!("unset {}\n", CREDENTIALS.join(" ")));
        self.from_settings
            .iter()
            .filter_map(|name| name.to_str())
            .filter(is_plain)
            .filter_map(export)
            .chain(unset)
            .collect()
    }

    /// Returns true if `switch`, which must be one of [`SWITCHES`], is on for what `owner` supplies.
    pub fn is_on(&self, switch: &str, owner: Owner) -> bool {
        debug_assert!(SWITCHES.contains(&switch));
        if owner == Owner::Policy { &self.managed_switches } else { &self.general_switches }.contains(switch)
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
