//! What a host says when it starts a session.

use std::collections::HashMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Effort, Format, Mode, StandardTools, Tool};

/// How to start a session.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SessionOptions {
    /// By default, the saved mode, or else the settings' `defaultMode`.
    pub mode: Option<Mode>,
    /// By default, the saved id, or else a new UUID.
    pub id: Option<String>,
    /// What `save()` gave, to carry on from.
    pub state: Option<String>,
    /// The provider whose shapes the conversation API takes and returns. The default is `anthropic`.
    pub format: Option<Format>,
    /// The agent definition that the conversation itself runs as.
    pub agent: Option<String>,
    /// The conversation as JSONL, for hooks to read. By default they get a temporary file, which `record` adds to.
    pub transcript_path: Option<PathBuf>,
    /// Where long output goes, and stays. By default it goes to temporary files, which are removed when the session
    /// ends unless it was saved.
    pub output_dir: Option<PathBuf>,
    /// The host's tools that agent hooks and forked skills may use. The `run_tool` service runs them.
    pub agent_tools: Vec<Tool>,
    /// The tools that the library runs by itself: true for Bash, Read, Write, Edit, Glob and Grep, or a list of names.
    pub standard_tools: StandardTools,
    /// What hooks and skills are told of the model's effort.
    pub effort: Option<Effort>,
    /// The model's window in tokens, of which the skill listing takes a share. By default, 200,000.
    pub context_window: Option<u64>,
    /// How often each skill has been used. Over budget, the least used lose their descriptions first.
    pub skill_uses: HashMap<String, u64>,
    /// Answer at a guard's first deny. Command and http hooks run on, but what they say is lost.
    pub early_deny: bool,
    /// How often Stop hooks may continue one turn in all, whatever tools it calls meanwhile.
    pub max_continuations: Option<u64>,
}

/// How to start a subagent's session.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentOptions {
    /// What hooks get as `agent_id`. By default, a new UUID.
    pub id: Option<String>,
    /// The skill whose fork it is. Its grants, restrictions and hooks apply here.
    pub skill: Option<String>,
}
