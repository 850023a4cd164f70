//! The files that a prompt or a skill names as `@path`, as blocks for the model.

use std::path::Path;

use serde_json::{Value, json};

use super::Step;
use super::batch::reminder;
use crate::session::mcp::output;
use crate::session::{Context, ToolCall};
use crate::wire::{Object, messages};
use crate::{HostFunction, Result, files, limits};

fn read(path: &str) -> Result<Value, String> {
    let text = files::read_text(Path::new(path), limits::ATTACHMENT_BYTES).map_err(|error| error.to_string())?;
    text.map(Value::from).ok_or_else(|| "it does not exist".into())
}

fn blocks(path: &str, content: &[Object]) -> Vec<Value> {
    let (texts, images): (Vec<_>, Vec<_>) =
        content.iter().map(messages::from_mcp_block).partition(|block| block["type"] == "text");
    [reminder(format!("The file {path} holds:\n{}", messages::text_of(&texts)))].into_iter().chain(images).collect()
}

impl Context {
    /// Attaches a file that the rules have already let a skill name.
    pub(super) async fn attach_permitted(&self, path: &str) -> Vec<Value> {
        match read(path) {
            Ok(content) => blocks(path, &output::content(&content)),
            Err(cause) => vec![reminder(format!("The file {path} could not be attached: {cause}"))],
        }
    }

    /// Attaches the files that the user's text names. Each is a Read call, with its rules and hooks, since the user of a
    /// service may read no more than the model may.
    pub(super) async fn attach_mentioned(&self, text: &str, step: &mut Step) -> Result<Vec<Value>> {
        let mut attached = Vec::new();
        for path in self.mentioned_files(text) {
            let call = ToolCall::new("Read", json!({"file_path": path}))?;
            let run = HostFunction::new(|input| read(input["file_path"].as_str().unwrap_or_default()));
            let result = self.refreshed()?.call_tool(call, Some(run)).await?;
            step.report(result.messages, &result.failures);
            match result.error {
                true => step.messages.push(format!("{path} was not attached: {}", output::text_of(&result.content))),
                false => attached.extend(blocks(&path, &result.content)),
            }
            attached.extend(result.context.iter().map(reminder));
        }
        Ok(attached)
    }
}
