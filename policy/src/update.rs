//! Permission modes, and changes to permissions in the shape that hooks read and write.

#![expect(missing_docs, reason = "the names are those that hooks read and write")]

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::de::{Error as _, IntoDeserializer, value};
use serde::{Deserialize, Serialize};

use crate::Behavior;

/// What happens to a call that no rule covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    #[default]
    #[serde(alias = "manual")]
    Default,
    AcceptEdits,
    Plan,
    DontAsk,
    Auto,
    BypassPermissions,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Mode {
    type Err = value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
            .map_err(|error: Self::Err| Self::Err::custom(format!("mode: {error}")))
    }
}

/// Where an update is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Destination {
    #[serde(alias = "cliArg")]
    Session,
    LocalSettings,
    ProjectSettings,
    UserSettings,
}

/// A rule in two parts: `Bash(git *)` is the tool `Bash` with the content `git *`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", expecting = "{toolName, ruleContent}")]
pub struct RuleValue {
    pub tool_name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule_content: Option<String>,
}

impl fmt::Display for RuleValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.tool_name)?;
        self.rule_content.as_ref().map_or(Ok(()), |content| write!(f, "({content})"))
    }
}

/// What a permission update does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum UpdateType {
    AddRules,
    RemoveRules,
    ReplaceRules,
    SetMode,
    AddDirectories,
    RemoveDirectories,
}

/// A change to permissions. `type` says which of the other fields it needs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PermissionUpdate {
    #[serde(rename = "type")]
    pub kind: UpdateType,
    pub destination: Destination,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub behavior: Option<Behavior>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules: Option<Vec<RuleValue>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub directories: Option<Vec<String>>,
}

impl PermissionUpdate {
    pub(crate) fn new(kind: UpdateType, destination: Destination) -> Self {
        Self { kind, destination, behavior: None, rules: None, mode: None, directories: None }
    }
}
