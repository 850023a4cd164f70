//! The tools that a host adds to a session.

use std::sync::Arc;

use agentcore_policy::HostTool;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::session::Session;
use crate::wire::{Object, Tool};
use crate::{Error, HostFunction, Result};

/// The longest name that every provider accepts.
const NAME_CHARS: usize = 64;

/// A tool of the host's own.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolDefinition {
    /// The name that the model calls it by.
    pub name: String,
    /// What the model is told of it.
    #[serde(default)]
    pub description: String,
    /// The JSON Schema of its input. By default, it takes any object.
    pub schema: Option<Object>,
    /// The known tool that it is, as in the workspace option `tools`. Without one, it asks unless a rule allows it.
    pub mapping: Option<HostTool>,
}

pub(in crate::session) struct OwnTool {
    pub tool: Tool,
    pub mapping: Option<HostTool>,
    pub function: HostFunction,
}

impl Session {
    /// Adds a tool for this session and its subagents, in place of any with the same name. `function` takes the input,
    /// and runs only if the call is allowed. Add tools before `start`, which fixes the list that the model sees.
    pub fn add_tool(&self, definition: ToolDefinition, function: HostFunction) -> Result<()> {
        let ToolDefinition { name, description, schema, mapping } = definition;
        let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        if !is_name || !(1..=NAME_CHARS).contains(&name.len()) {
            return Err(Error::invalid_input(format!(
                "name: {name:?} must be 1 to {NAME_CHARS} letters, digits, _ or -"
            )));
        }
        let checked = mapping.as_ref().map_or(Ok(()), |mapping| mapping.check(&name));
        checked.map_err(|cause| Error::invalid_input(format!("mapping: {cause}")))?;
        self.view()?;
        if self.is_too_late_to_offer(&name) {
            return Err(Error::invalid_input(format!(
                "{name} must be added before start, which fixes the model's tools"
            )));
        }
        let mut schema = schema.unwrap_or_default();
        schema.entry("type").or_insert("object".into());
        schema.entry("properties").or_insert(json!({}));
        let tool = Tool { name, description, schema, annotations: None, meta: None };
        self.change(|live| {
            live.tools.retain(|own| own.tool.name != tool.name);
            live.tools.push(Arc::new(OwnTool { tool, mapping, function }));
        });
        Ok(())
    }
}

impl Tool {
    /// Checks that `input` has the required fields, and that its top-level fields are of the declared types.
    pub(in crate::session) fn check_input(&self, input: &Object) -> Result<(), String> {
        let given = |field: &str| input.get(field).filter(|value| !value.is_null());
        let required = self.schema.get("required").and_then(Value::as_array).into_iter().flatten();
        if let Some(field) = required.filter_map(Value::as_str).find(|field| !input.contains_key(*field)) {
            return Err(format!("The input of {} lacks the required field {field:?}.", self.name));
        }
        for (field, schema) in self.schema.get("properties").and_then(Value::as_object).into_iter().flatten() {
            let fits = match (schema["type"].as_str(), given(field)) {
                (Some("string"), Some(value)) => value.is_string(),
                (Some("number"), Some(value)) => value.is_number(),
                (Some("integer"), Some(value)) => value.as_f64().is_some_and(|number| number.fract() == 0.0),
                (Some("boolean"), Some(value)) => value.is_boolean(),
                (Some("array"), Some(value)) => value.is_array(),
                (Some("object"), Some(value)) => value.is_object(),
                _ => true,
            };
            if !fits {
                return Err(format!("The field {field:?} of {} must be of the type {}.", self.name, schema["type"]));
            }
        }
        Ok(())
    }
}
