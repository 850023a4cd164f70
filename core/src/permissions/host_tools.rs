//! The host's own tools, and the names and fields under which rules and hooks know them.

use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::Deserialize;

use super::path::Access;
use super::tools::{self, Kind};
use crate::wire::Object;

const SAFE: &str = "safe";

/// What one of the host's tools is.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "a tool must be \"safe\", a tool's name, or {tool, fields}")]
pub enum HostTool {
    /// `safe`: it needs no approval. Or the known tool that it is, with the same fields.
    Named(String),
    Mapped {
        tool: String,
        /// The known tool's name for each of its own fields.
        #[serde(default)]
        fields: BTreeMap<String, String>,
    },
}

/// A field that already has one of the new names is left out, so that it cannot stand in for the renamed one.
fn rename<'a>(input: &Object, pairs: impl Iterator<Item = (&'a String, &'a String)> + Clone) -> Object {
    let name = |field| match pairs.clone().find(|(from, _)| *from == field) {
        Some((_, to)) => Some(to),
        None => pairs.clone().all(|(_, to)| to != field).then_some(field),
    };
    input.iter().filter_map(|(field, value)| Some((name(field)?.clone(), value.clone()))).collect()
}

impl HostTool {
    /// `None` if it is only safe.
    pub(crate) fn known_name(&self) -> Option<&str> {
        match self {
            Self::Named(name) => Some(&**name).filter(|name| *name != SAFE),
            Self::Mapped { tool, .. } => Some(tool),
        }
    }

    fn fields(&self) -> impl Iterator<Item = (&String, &String)> + Clone {
        if let Self::Mapped { fields, .. } = self { Some(fields) } else { None }.into_iter().flatten()
    }

    pub(crate) fn to_known(&self, input: &Object) -> Object {
        rename(input, self.fields())
    }

    pub(crate) fn to_own(&self, input: &Object) -> Object {
        rename(input, self.fields().map(|(own, known)| (known, own)))
    }

    pub(crate) fn check(&self, name: &str) -> Result<(), String> {
        let is_known = |name| tools::kind(tools::canonical_tool(name)).is_some();
        let is_reversed = |known| {
            let judged = match tools::kind(known) {
                Some(Kind::Shell(_)) => Some("command"),
                Some(Kind::Fetch) => Some("url"),
                Some(Kind::Agent) => Some("subagent_type"),
                _ => tools::path_field(known),
            };
            self.fields().any(|(own, _)| Some(&**own) == judged) && self.fields().all(|(_, to)| Some(&**to) != judged)
        };
        let mut targets = HashSet::new();
        match self.known_name() {
            None if is_known(name) => {
                Err("a tool of this name has rules of its own, and cannot be declared safe".into())
            }
            Some(known) if !is_known(known) && !known.starts_with("mcp__") => {
                Err(format!("{known:?} is neither \"safe\" nor one of Claude Code's tools"))
            }
            Some(known) if is_reversed(known) => {
                Err("`fields` goes from your names to Claude Code's, as in {\"cmd\": \"command\"}".into())
            }
            _ if !self.fields().all(|(_, known)| targets.insert(known)) => Err("two of its fields map to one".into()),
            _ => Ok(()),
        }
    }
}

/// Whether a rule for the tool `named` bears on calls of `tool`.
pub(crate) fn governs(named: &str, tool: &str) -> bool {
    let [named, tool] = [named, tool].map(tools::canonical_tool);
    match (tools::kind(named), tools::kind(tool)) {
        (Some(Kind::File(access, _)), Some(Kind::File(other, _))) => access == other,
        (Some(Kind::File(Access::Read, _)), Some(Kind::Search)) => true,
        (Some(Kind::Shell(shell)), Some(Kind::Shell(other))) => shell == other,
        _ => named == tool,
    }
}
