//! What a session remembers, which is also its saved form.
//!
//! It holds names and rule texts only. What they amount to is worked out from the workspace at each change, so a
//! saved session cannot bring back a hook or grant that trust or policy would now refuse.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::wire::{self, Behavior, Mode};
use crate::{Error, Result};

const VERSION: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct State {
    version: u64,
    pub id: String,
    pub mode: Mode,
    pub rules: Vec<SessionRule>,
    pub directories: Vec<PathBuf>,
    pub skills: Vec<ActiveSkill>,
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
    /// The digests of its `once` hooks that have run.
    pub spent_hooks: Vec<String>,
}

impl State {
    pub fn new(id: String, mode: Mode) -> Self {
        Self { version: VERSION, id, mode, rules: Vec::new(), directories: Vec::new(), skills: Vec::new() }
    }

    pub fn restore(saved: &str) -> Result<Self> {
        let value: Value = wire::parse_json("state", saved)?;
        if value["version"] != VERSION {
            return Err(Error::invalid_input(format!(
                "state: its version is {}, and this library reads version {VERSION}",
                value["version"]
            )));
        }
        wire::from_json("state", value)
    }
}
