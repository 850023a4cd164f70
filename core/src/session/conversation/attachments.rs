//! The files that a prompt or a skill names as `@path`, as blocks for the model.

use agentcore_policy::Next;
use serde_json::{Value, json};

use super::Step;
use super::batch::reminder;
use crate::session::mcp::output;
use crate::session::{Context, standard};
use crate::wire::{self, Object, messages};
use crate::{Result, StandardTool};

fn blocks(path: &str, content: &[Object]) -> Vec<Value> {
    let (texts, images): (Vec<_>, Vec<_>) =
        content.iter().map(messages::from_mcp_block).partition(|block| block["type"] == "text");
    [reminder(format!("The file {path} holds:\n{}", messages::text_of(&texts)))].into_iter().chain(images).collect()
}

impl Context {
    /// Attaches a file that the rules have already let a skill name.
    pub(super) async fn attach_permitted(&self, path: &str) -> Vec<Value> {
        // It is judged again, since only a permit says which file may be opened.
        let input = wire::object([("file_path", path.into())]);
        let ruling = self.view.decide_alone(&self.view.policy(), "Read", input, true);
        let content = match ruling.next {
            Next::Allow(permit) => standard::read_permitted(self, permit).await,
            _ => Err("a rule restricts it".into()),
        };
        match content {
            Ok(content) => blocks(path, &content),
            Err(cause) => vec![reminder(format!("The file {path} could not be attached: {cause}"))],
        }
    }

    /// Attaches the files that the user's text names. Each is a Read call, with its rules and hooks, since the user of a
    /// service may read no more than the model may.
    pub(super) async fn attach_mentioned(&self, text: &str, step: &mut Step) -> Result<Vec<Value>> {
        let mut attached = Vec::new();
        for path in self.mentioned_files(text) {
            let result = self.refreshed()?.call_standard(StandardTool::Read, json!({"file_path": path})).await?;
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
