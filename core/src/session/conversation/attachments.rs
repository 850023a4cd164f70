//! The files that a prompt or a skill names as `@path`, as blocks for the model.

use serde_json::{Value, json};

use super::Step;
use super::batch::reminder;
use crate::session::Context;
use crate::session::mcp::output;
use crate::wire::{Object, messages};
use crate::{Result, StandardTool};

fn blocks(path: &str, content: &[Object]) -> Vec<Value> {
    let (texts, images): (Vec<_>, Vec<_>) =
        content.iter().map(messages::from_mcp_block).partition(|block| block["type"] == "text");
    [reminder(format!("The file {path} holds:\n{}", messages::text_of(&texts)))].into_iter().chain(images).collect()
}

impl Context {
    /// Each file is a Read call, with its rules and hooks. So a hook can redact it, and the user of a service can read
    /// no more than the model can.
    pub(super) async fn attach(&self, paths: &[String], step: &mut Step) -> Result<Vec<Value>> {
        let mut attached = Vec::new();
        for path in paths.iter().take_while(|_| !self.is_stopped()) {
            let context = self.refreshed()?;
            let result = Box::pin(context.call_standard(StandardTool::Read, json!({"file_path": path}))).await?;
            step.report(result.messages, &result.failures);
            match result.error {
                true => step.messages.push(format!("{path} was not attached: {}", output::text_of(&result.content))),
                false => attached.extend(blocks(path, &result.content)),
            }
            attached.extend(result.context.iter().map(reminder));
        }
        Ok(attached)
    }
}
