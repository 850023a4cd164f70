//! The host's own tools, and the names and fields under which rules and hooks know them.

use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::Object;
use crate::findings::abridge;
use crate::tools::{self, Field, Kind};

const SAFE: &str = "safe";

/// What one of the host's tools is.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a tool must be \"safe\", a tool's name, or {tool, fields, cwd, ignore, filters_results}"
)]
pub enum HostTool {
    /// `safe`: it needs no approval. Or the known tool that it is, with the same fields.
    Named(String),
    /// A known tool with other fields.
    Mapped {
        /// The known tool that it is.
        tool: String,
        /// The known tool's name for each of its own fields.
        #[serde(default)]
        fields: BTreeMap<String, String>,
        /// Its field for the directory that the call's paths start from.
        #[serde(default)]
        cwd: Option<String>,
        /// Its fields that do not change what a call touches, and the known tool's fields that it lacks.
        #[serde(default)]
        ignore: Vec<String>,
        /// For a search: the host passes its results through `session.readable`, so it needs no prompt about
        /// restricted files.
        #[serde(default)]
        filters_results: bool,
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

/// Returns whether a path starts as a URL does. A host may open `file:///a` or `s3://a` where we see a relative path.
fn has_scheme(path: &str) -> bool {
    let is_scheme = |name: &str| name.len() > 1 && name.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    path.split_once(':')
        .is_some_and(|(name, rest)| is_scheme(name) && (rest.starts_with('/') || name.eq_ignore_ascii_case("file")))
}

impl HostTool {
    /// Returns the known tool that it is, or `None` if it is only safe.
    pub fn known_name(&self) -> Option<&str> {
        match self {
            Self::Named(name) => Some(&**name).filter(|name| *name != SAFE),
            Self::Mapped { tool, .. } => Some(tool),
        }
    }

    fn fields(&self) -> impl Iterator<Item = (&String, &String)> + Clone {
        if let Self::Mapped { fields, .. } = self { Some(fields) } else { None }.into_iter().flatten()
    }

    fn cwd_field(&self) -> Option<&str> {
        if let Self::Mapped { cwd, .. } = self { cwd.as_deref() } else { None }
    }

    pub(crate) fn filters_results(&self) -> bool {
        matches!(self, Self::Mapped { filters_results: true, .. })
    }

    fn ignores(&self, field: &str) -> bool {
        matches!(self, Self::Mapped { ignore, .. } if ignore.iter().any(|own| own == field))
    }

    /// Returns the directory that a call names, if it names one.
    pub(crate) fn cwd<'a>(&self, input: &'a Object) -> Option<&'a str> {
        input.get(self.cwd_field()?)?.as_str()
    }

    pub(crate) fn to_known(&self, input: &Object) -> Object {
        rename(input, self.fields())
    }

    /// A hook knows nothing of the directory's field or of ignored ones, so those that it leaves out stay as in `before`.
    pub(crate) fn to_own(&self, input: &Object, before: &Object) -> Object {
        let mut own = rename(input, self.fields().map(|(own, known)| (known, own)));
        for (field, value) in before.iter().filter(|(field, _)| self.ignores(field) || self.cwd_field() == Some(field))
        {
            own.entry(field).or_insert_with(|| value.clone());
        }
        own
    }

    /// Returns what is wrong, if rules and guards would not see all that `input` does.
    pub(crate) fn unknown_in(&self, input: &Object) -> Option<String> {
        let (tool, shape) = self.known_name().and_then(|tool| Some((tool, tools::fields(tool)?)))?;
        let own_name = |known: &'static str| self.fields().find(|(_, to)| *to == known).map_or(known, |(own, _)| own);
        let fault_of = |(field, value): (&String, &Value)| {
            let known = self.fields().find(|(own, _)| *own == field).map(|(_, to)| &**to);
            let entry =
                shape.iter().find(|(name, _)| known.map_or(name == field && own_name(name) == field, |to| to == *name));
            let is_cwd = self.cwd_field() == Some(field);
            let is_path =
                is_cwd || entry.is_some_and(|(name, _)| *name == "path" || tools::path_field(tool) == Some(name));
            let fault = match (entry.map(|(_, kind)| *kind).or(is_cwd.then_some(Field::Text)), value) {
                (_, Value::Null) => return None,
                (None, _) if self.ignores(field) => return None,
                (None, _) => {
                    format!("is not a field of {tool}; name it under fields, cwd or ignore in the option `tools`")
                }
                (_, Value::String(path)) if is_path && has_scheme(path) => "is a URL where a path should be".into(),
                (Some(Field::RequiredList), Value::Array(items)) if items.is_empty() => "is an empty list".into(),
                (Some(Field::Required | Field::Text), Value::String(_))
                | (Some(Field::Number), Value::Number(_))
                | (Some(Field::Flag), Value::Bool(_))
                | (Some(Field::List | Field::RequiredList), Value::Array(_)) => return None,
                _ => format!("does not have the type that {tool} takes"),
            };
            Some(format!("the input's {:?} {fault}", abridge(field)))
        };
        let is_missing = |(name, kind): &&(&'static str, Field)| {
            matches!(kind, Field::Required | Field::RequiredList)
                && input.get(own_name(name)).is_none_or(Value::is_null)
                && !self.ignores(name)
        };
        input.iter().find_map(fault_of).or_else(|| {
            let name = own_name(shape.iter().find(is_missing)?.0);
            Some(format!("the input lacks {name:?}, which {tool} has; map it under fields, or list it under ignore, in the option `tools`"))
        })
    }

    /// Checks the declaration of the host's tool `name`.
    pub fn check(&self, name: &str) -> Result<(), String> {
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
