//! What a host says about skills.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

/// A skill that ships with the host.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BundledSkill {
    pub name: String,
    /// As in a `SKILL.md`.
    pub text: String,
    /// Where its other files are.
    pub folder: Option<PathBuf>,
    /// It loads only if `features` names this.
    pub feature: Option<String>,
}

/// Which skills there are, and what they mean.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SkillOptions {
    pub bundled: Vec<BundledSkill>,
    pub features: Vec<String>,
    /// A skill's `allowed-tools` also forbids all that it does not list.
    pub restrict_tools: bool,
    /// A project's skill beats the user's of the same name.
    pub project_first: bool,
    /// Look in the start directory's parents beyond the repository's root, up to home.
    pub up_to_home: bool,
    /// Leave out `.agents/skills`.
    pub claude_only: bool,
    /// By default, 4 MiB.
    pub max_file_bytes: Option<usize>,
}
