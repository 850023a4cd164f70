//! A small agent loop on the host's model and tools, for agent hooks and forked skills.

use std::pin::pin;

use futures::future::{BoxFuture, Either, select};
use serde_json::{Value, json};

use crate::runtime::{ModelClient, Task};
use crate::session::{Context, ToolCall};
use crate::source::Owner;
use crate::wire::{self, Event, Object, Tool, text_block};
use crate::{Argument, Service, limits};

/// The content blocks of a model's answer.
pub(in crate::session) struct Reply(Vec<Value>);

impl Reply {
    /// Takes text, a list of blocks, or a message that holds either. Only what the API takes back is kept.
    fn read(answer: &Value) -> Result<Self, String> {
        let block = |block: &Value| match block["type"].as_str()? {
            "text" if !block["text"].as_str()?.trim().is_empty() => {
                Some(json!({"type": "text", "text": block["text"]}))
            }
            "tool_use" => {
                let input = block["input"].as_object().cloned().unwrap_or_default();
                Some(json!({"type": "tool_use", "id": block["id"], "name": block["name"].as_str()?, "input": input}))
            }
            "thinking" | "redacted_thinking" => Some(block.clone()),
            _ => None,
        };
        match answer.get("content").unwrap_or(answer) {
            Value::String(text) => Self::read(&json!([text_block(text)])),
            Value::Array(blocks) => Ok(Self(blocks.iter().filter_map(block).collect())),
            _ => Err("the model's answer is neither text nor content blocks".into()),
        }
    }

    pub fn text(&self) -> String {
        self.0.iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n")
    }

    fn calls(&self) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(|block| block["type"] == "tool_use")
    }

    pub fn inputs_of(&self, tool: &str) -> impl Iterator<Item = &Value> {
        self.calls().filter(move |call| call["name"] == tool).map(|call| &call["input"])
    }
}

pub(in crate::session) struct Conversation {
    model: Option<String>,
    system: String,
    messages: Vec<Value>,
    max_tokens: u64,
    pub max_turns: usize,
    /// A call of this ends the loop.
    pub answer_tool: Option<Tool>,
}

impl Conversation {
    pub fn new(model: Option<String>, system: String, task: String, max_tokens: u64) -> Self {
        let messages = vec![json!({"role": "user", "content": [text_block(task)]})];
        Self { model, system, messages, max_tokens, max_turns: limits::AGENT_TURNS, answer_tool: None }
    }

    /// The body of a Messages API request. It has a `model` only if a hook, skill or agent names one.
    pub fn request(&self, tools: &[Tool]) -> Value {
        let mut request = json!({"max_tokens": self.max_tokens, "system": self.system, "messages": self.messages});
        let tools = tools.iter().chain(&self.answer_tool);
        let tools: Vec<_> = tools
            .map(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema}))
            .collect();
        if !tools.is_empty() {
            request["tools"] = tools.into();
        }
        if let Some(model) = &self.model {
            request["model"] = model.as_str().into();
        }
        request
    }
}

/// An MCP content block as the Messages API takes it.
fn result_block(block: &Object) -> Option<Value> {
    let field = |name| block.get(name).and_then(Value::as_str);
    match (field("type"), field("text")) {
        (_, Some(text)) => (!text.trim().is_empty()).then(|| text_block(text).into()),
        (Some("image"), _) => Some(
            json!({"type": "image", "source": {"type": "base64", "media_type": field("mimeType"), "data": field("data")}}),
        ),
        _ => Some(text_block(json!(block).to_string()).into()),
    }
}

impl Context {
    pub(in crate::session) fn has_model(&self) -> bool {
        self.session.service(Service::Model).is_some() || self.view.workspace.options.model_api.is_some()
    }

    async fn ask_model(&self, request: Value) -> Result<Value, String> {
        if let Some(model) = self.session.service(Service::Model) {
            return self
                .port
                .ask(&model, Argument::Json(request.into()))
                .await
                .map_err(|error| format!("the model raised {error}"));
        }
        let snapshot = &self.view.snapshot;
        let api = self
            .view
            .workspace
            .options
            .model_api
            .as_ref()
            .ok_or("the host has given no model; see the option model_api")?;
        let client = snapshot.model.with(|made| {
            let client = made.take().map_or_else(|| ModelClient::new(api, &snapshot.environment), Ok);
            client.map(|client| made.insert(client).clone())
        })?;
        Task::run(client.complete(request)).await.map_err(|error| error.to_string())?
    }

    pub(in crate::session) async fn complete(&self, request: Value) -> Result<Reply, String> {
        match select(pin!(self.ask_model(request)), pin!(self.view.workspace.until_closed())).await {
            Either::Left((answer, _)) => Reply::read(&answer?),
            Either::Right(_) => Err("the workspace was closed".into()),
        }
    }

    fn refresh(&mut self) -> Result<(), String> {
        self.view = self.session.view().map_err(|error| error.message)?;
        Ok(())
    }

    /// The blocks of the next user message.
    async fn run_calls(&mut self, reply: &Reply) -> Result<Vec<Value>, String> {
        let (mut results, mut context) = (Vec::new(), Vec::new());
        for block in reply.calls() {
            self.refresh()?;
            let call = ToolCall::new(wire::spell(&block["name"]), block["input"].clone());
            let call = ToolCall { id: block["id"].as_str().map(str::to_owned), ..call.map_err(|error| error.message)? };
            let mut result = self.call_tool(call, None).await.map_err(|error| error.message)?;
            if result.stopped {
                return Err(format!(
                    "a hook stopped it: {}",
                    result.decision.reason.into_iter().chain(result.messages).collect::<Vec<_>>().join("\n")
                ));
            }
            // Nothing below policy has a say in what its check concludes.
            let is_heard = self.view.judge != Some(Owner::Policy);
            if !is_heard && result.decision.behavior != wire::Behavior::Allow {
                result.content = vec![text_block("This call is not allowed.")];
            }
            let content: Vec<_> = result.content.iter().filter_map(result_block).collect();
            results.push(json!({"type": "tool_result", "tool_use_id": block["id"], "content": content, "is_error": result.error}));
            context.extend(result.context.into_iter().filter(|_| is_heard).map(|text| Value::from(text_block(text))));
        }
        Ok([results, context].concat())
    }

    /// Runs a subagent's session to its last reply. Boxed, since its calls fire hooks, which may come back here.
    pub(in crate::session) fn converse(
        mut self,
        mut conversation: Conversation,
    ) -> BoxFuture<'static, Result<Reply, String>> {
        Box::pin(async move {
            self.refresh()?;
            let own = self.session.options().agent_tools.iter().filter(|tool| !self.view.hides(&tool.name)).cloned();
            let mut tools: Vec<_> = own.collect();
            let ours = self.tools().await;
            tools.retain(|own| ours.iter().all(|tool| tool.name != own.name));
            tools.extend(ours);
            for _ in 0..conversation.max_turns {
                let reply = self.complete(conversation.request(&tools)).await?;
                if conversation.answer_tool.as_ref().is_some_and(|tool| reply.inputs_of(&tool.name).next().is_some()) {
                    return Ok(reply);
                }
                let mut next = self.run_calls(&reply).await?;
                if next.is_empty() {
                    self.refresh()?;
                    let fields = wire::object([("last_assistant_message", reply.text().into())]);
                    let outcome = self.announce(Event::Stop, fields).await.map_err(|error| error.message)?;
                    if !outcome.blocked {
                        return Ok(reply);
                    }
                    let said: Vec<_> = outcome.reason.into_iter().chain(outcome.context).collect();
                    next.push(text_block(if said.is_empty() { "Go on.".into() } else { said.join("\n") }).into());
                }
                conversation
                    .messages
                    .extend((!reply.0.is_empty()).then(|| json!({"role": "assistant", "content": reply.0})));
                conversation.messages.push(json!({"role": "user", "content": next}));
            }
            Err(format!("it was not done in {} turns", conversation.max_turns))
        })
    }
}
