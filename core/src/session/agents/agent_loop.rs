//! A small agent loop on the host's model, for subagents, forked skills and agent hooks.

use std::pin::pin;

use futures::future::{BoxFuture, Either, select};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::runtime::{ModelClient, Task, lock};
use crate::session::conversation::batch::{Answered, Batch, Executor, Progress};
use crate::session::{Context, Step};
use crate::wire::messages::Reply;
use crate::wire::{Format, Tool, text_block};
use crate::{Argument, Error, Service, limits};

/// The messages that the library itself exchanges with the model, in the shape of the Messages API.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::session) struct Chat {
    model: Option<String>,
    system: String,
    messages: Vec<Value>,
    max_tokens: u64,
    pub max_turns: usize,
    turns: usize,
    /// A call of this ends the loop.
    pub answer_tool: Option<Tool>,
}

/// Why the loop has returned.
pub(in crate::session) enum LoopEnd {
    Replied(Reply),
    /// A call waits for a person.
    Waiting,
    /// A hook or the user stopped the agent.
    Stopped,
}

impl Chat {
    pub fn new(model: Option<String>, system: String, task: String, max_tokens: u64) -> Self {
        let messages = vec![json!({"role": "user", "content": [text_block(task)]})];
        Self { model, system, messages, max_tokens, max_turns: limits::AGENT_TURNS, turns: 0, answer_tool: None }
    }

    /// The body of a Messages API request. It has a `model` only if a hook, skill or agent names one.
    pub fn request(&self, tools: &[Tool]) -> Value {
        let mut request = json!({"max_tokens": self.max_tokens, "system": self.system, "messages": self.messages});
        let tools: Vec<_> = tools.iter().chain(&self.answer_tool).map(|tool| Format::Anthropic.tool(tool)).collect();
        if !tools.is_empty() {
            request["tools"] = tools.into();
        }
        if let Some(model) = &self.model {
            request["model"] = model.as_str().into();
        }
        request
    }
}

fn message(error: Error) -> String {
    error.message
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
            Either::Left((answer, _)) => {
                Format::of_reply(&answer?).map_err(|cause| format!("the model's answer cannot be read: {cause}"))
            }
            Either::Right(_) => Err("the workspace was closed".into()),
        }
    }

    /// Runs a subagent's session to its last reply, where a call that needs a person cannot wait.
    pub(in crate::session) async fn converse(&self, mut chat: Chat, step: &mut Step) -> Result<Reply, String> {
        match self.run_loop(&mut chat, false, None, step).await? {
            LoopEnd::Replied(reply) => Ok(reply),
            LoopEnd::Waiting | LoopEnd::Stopped => Err(format!("a hook stopped it: {}", step.messages.join("\n"))),
        }
    }

    /// Carries a subagent's chat on. It is boxed, since its calls may start further subagents.
    pub(in crate::session) fn run_loop<'a>(
        &'a self,
        chat: &'a mut Chat,
        may_wait: bool,
        mut answered: Option<Answered<'a>>,
        step: &'a mut Step,
    ) -> BoxFuture<'a, Result<LoopEnd, String>> {
        Box::pin(async move {
            let (tools, conversation) = (self.tools_for_model().await, &self.session.0.conversation);
            loop {
                let mut context = self.refreshed().map_err(message)?;
                if lock(conversation).batch.is_some() {
                    let executor = Executor { context: &context, may_wait };
                    let blocks = match executor.run(answered.take(), step).await.map_err(message)? {
                        Progress::Waiting => return Ok(LoopEnd::Waiting),
                        Progress::Finished { stops: true, .. } => return Ok(LoopEnd::Stopped),
                        Progress::Finished { blocks, .. } => blocks,
                    };
                    lock(conversation).batch = None;
                    chat.messages.extend(Format::Anthropic.user_messages(blocks));
                    continue;
                } else if context.is_stopped() {
                    return Ok(LoopEnd::Stopped);
                } else if chat.turns == chat.max_turns {
                    return Err(format!("it was not done in {} turns", chat.max_turns));
                }
                chat.turns += 1;
                let mut reply = context.complete(chat.request(&tools)).await?;
                // A person's answer names a call by its id, and two subagents may be given the same one.
                reply.rename_calls(|_| may_wait.then(|| context.session.next_call_id()));
                if chat.answer_tool.as_ref().is_some_and(|tool| reply.calls().any(|call| call.name == tool.name)) {
                    return Ok(LoopEnd::Replied(reply));
                }
                context.session.record_reply(&context.view, &reply);
                chat.messages.extend(reply.history.iter().cloned());
                if reply.calls().next().is_some() {
                    let batch = Batch::new(&context, &reply);
                    lock(conversation).batch = Some(batch);
                } else if let Some(feedback) = context.try_to_stop(&reply.text(), step).await.map_err(message)? {
                    chat.messages.extend(Format::Anthropic.user_messages(vec![text_block(feedback).into()]));
                } else {
                    return Ok(LoopEnd::Replied(reply));
                }
            }
        })
    }
}
