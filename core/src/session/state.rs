//! What a session remembers, which is also its saved form.
//!
//! It holds names, rule texts and what hooks said of unfinished calls. What they amount to is worked out from the workspace at each change, so a
//! saved session cannot bring back a hook or grant that trust or policy would now refuse.

use std::collections::BTreeMap;
use std::ops::Not;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::calls::history::History;
use super::conversation::SavedConversation;
use super::events::env_script::Writer;
use super::migration;
use crate::wire::{self, Behavior, Mode};
use crate::workspace::Powers;
use crate::{Error, Result};

const VERSION: u64 = 2;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct State {
    pub version: u64,
    pub id: String,
    pub mode: Mode,
    /// The settings chose it, and so choose again on resume.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub has_default_mode: bool,
    pub rules: Vec<SessionRule>,
    pub directories: Vec<PathBuf>,
    pub skills: Vec<ActiveSkill>,
    /// The latest skills that were invoked, whose folders may be read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub invoked: Vec<String>,
    /// The skills whose `paths` a touched file has matched.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub revealed: Vec<String>,
    /// The folders below the start directory whose skills it knows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skill_folders: Vec<PathBuf>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// That agent had a definition, whose limits must not vanish with it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub has_definition: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hook_grants: Vec<HookGrant>,
    /// Where the last CwdChanged left it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
    /// By `agent_id`, which is empty for the conversation itself.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub stops: BTreeMap<String, Continuations>,
    /// Only in the saved form. A live session keeps them apart, since they change with every call.
    #[serde(default, skip_serializing_if = "History::is_empty")]
    pub calls: History,
    /// Only in the saved form: the hooks that have exported variables. The variables themselves may hold tokens.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub variable_hooks: Vec<Writer>,
    /// Only in the saved form, and only if the conversation API has been used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<Box<SavedConversation>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct HookGrant {
    /// A rule's text, or a directory's real path.
    pub granted: String,
    /// The digests of the hooks that were asked.
    pub hooks: Vec<String>,
}

/// How often Stop hooks have made a turn go on.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Continuations {
    /// Since the last tool call.
    pub in_a_row: u64,
    pub in_all: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SessionRule {
    pub behavior: Behavior,
    pub rule: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ActiveSkill {
    pub name: String,
    /// Its `allowed-tools` and `disallowed-tools` hold until the next user message.
    pub has_rules: bool,
    /// It came with an agent, and nobody approved its `allowed-tools`.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_preloaded: bool,
    /// The digest of the `allowed-tools` that it was invoked with. Others need a new invocation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grants: Option<String>,
    /// Its rules restricted tools, which must not end silently if its file is lost.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub has_restrictions: bool,
    /// The same for its hooks.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub has_guards: bool,
    /// The digests of its `once` hooks that have run.
    pub spent_hooks: Vec<String>,
}

impl ActiveSkill {
    /// `powers` are those that its name now has.
    pub fn has_lost_guards(&self, powers: Option<&Powers>) -> bool {
        (self.has_guards && !powers.is_some_and(Powers::has_guards))
            || ((self.has_rules || self.is_preloaded)
                && self.has_restrictions
                && !powers.is_some_and(Powers::has_restrictions))
    }
}

impl State {
    pub fn new(id: String) -> Self {
        Self { version: VERSION, id, has_default_mode: true, ..Self::default() }
    }

    /// Invoking it again adds no copy of its hooks, and re-arms those that run once.
    pub fn activate(&mut self, name: &str, powers: &Powers, is_preloaded: bool) {
        self.skills.retain(|active| active.name != name);
        self.skills.push(ActiveSkill {
            name: name.to_owned(),
            has_rules: true,
            is_preloaded,
            grants: Some(powers.digest_of_grants()),
            has_restrictions: powers.has_restrictions(),
            has_guards: powers.has_guards(),
            spent_hooks: Vec::new(),
        });
    }

    pub fn restore(saved: &str) -> Result<Self> {
        let value: Value = wire::parse_json("state", saved)?;
        match value["version"].as_u64() {
            Some(VERSION) => wire::from_json("state", value),
            Some(1) => {
                let calls = migration::history(value["verdicts"].clone())?;
                Ok(Self { version: VERSION, calls, ..wire::from_json("state", value)? })
            }
            _ => Err(Error::invalid_input(format!(
                "state: its version is {}, and this library reads versions 1 to {VERSION}",
                value["version"]
            ))),
        }
    }
}
