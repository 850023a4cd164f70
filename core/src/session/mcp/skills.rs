//! Prompts and skills that servers supply. They are text, and have no place for shell, hooks or grants.

use std::sync::Arc;

use serde_json::Value;

use super::{output, resources};
use crate::mcp::{Prompt, Server, ServerConfig, ServerSkill};
use crate::session::view::View;
use crate::session::{Context, Invoker};
use crate::wire::{self, Object};
use crate::{Error, ErrorKind, Invocation, Result, skills};

pub(in crate::session) struct RemoteSkill {
    pub name: String,
    pub description: String,
    pub argument_hint: Option<String>,
    pub is_for_model: bool,
    pub is_for_user: bool,
}

impl From<&Prompt> for RemoteSkill {
    fn from(prompt: &Prompt) -> Self {
        let hint =
            |(name, is_required): &(String, bool)| if *is_required { format!("<{name}>") } else { format!("[{name}]") };
        let argument_hint = prompt.arguments.iter().map(hint).reduce(|hints, hint| format!("{hints} {hint}"));
        Self {
            name: prompt.name.clone(),
            description: prompt.description.clone(),
            argument_hint,
            is_for_model: false,
            is_for_user: true,
        }
    }
}

impl From<&ServerSkill> for RemoteSkill {
    fn from(ServerSkill { name, description, is_for_model, is_for_user, .. }: &ServerSkill) -> Self {
        Self {
            name: name.clone(),
            description: description.clone(),
            argument_hint: None,
            is_for_model: *is_for_model,
            is_for_user: *is_for_user,
        }
    }
}

impl View {
    /// Those of the servers that are connected.
    pub(in crate::session) fn remote_skills(&self) -> Vec<RemoteSkill> {
        let mut found: Vec<RemoteSkill> = Vec::new();
        for catalog in self.servers().into_iter().filter_map(|config| self.workspace.pool.started(config)?.known()) {
            found.extend(catalog.prompts.iter().map(Into::into).chain(catalog.skills.iter().map(Into::into)));
        }
        found.sort_by(|left, right| left.name.cmp(&right.name));
        found.dedup_by(|later, earlier| later.name == earlier.name);
        found
    }
}

fn failed(message: String) -> Error {
    Error::new(ErrorKind::SkillFailed, message)
}

/// Words fill the declared arguments in order.
fn arguments(prompt: &Prompt, args: &str) -> Result<Object> {
    let words = skills::split_words(args);
    if let Some((name, _)) = prompt.arguments.iter().skip(words.len()).find(|(_, is_required)| *is_required) {
        return Err(Error::invalid_input(format!("the prompt {} needs the argument {name:?}", prompt.name)));
    }
    Ok(prompt.arguments.iter().zip(words).map(|((name, _), word)| (name.clone(), word.into())).collect())
}

impl Context {
    async fn get_prompt(&self, server: &Arc<Server>, prompt: &Prompt, args: &str) -> Result<Vec<Object>> {
        let params =
            wire::object([("name", prompt.own_name.as_str().into()), ("arguments", arguments(prompt, args)?.into())]);
        let result = server.request(&self.caller_of(server), "prompts/get", params).await.map_err(failed)?;
        let messages = result["messages"].as_array().into_iter().flatten().map(|message| &message["content"]);
        let blocks =
            messages.flat_map(|content| content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice));
        Ok(blocks.filter_map(Value::as_object).cloned().collect())
    }

    async fn get_skill(&self, server: &Arc<Server>, skill: &ServerSkill, args: &str) -> Result<Vec<Object>> {
        let contents = self.read_contents(server, &skill.uri).await.map_err(failed)?;
        let file = contents.first().and_then(resources::bytes).and_then(|bytes| crate::decode_text(&bytes).ok());
        let file = file.ok_or_else(|| failed(server.describe(format!("{} holds no text", skill.uri))))?;
        let body = skills::without_frontmatter(&file).trim();
        let mut text = match args.trim() {
            "" => body.to_owned(),
            args => format!("{body}\n\nARGUMENTS: {args}"),
        };
        if skill.has_other_files() {
            let (base, name) = (skill.uri.trim_end_matches("SKILL.md"), &server.config().name);
            text = format!(
                "This skill's files are under {base} on the server {name:?}. Read them with {}.\n\n{text}",
                resources::READ
            );
        }
        Ok(vec![wire::text_block(text)])
    }

    async fn invoke_on(
        &self,
        config: &ServerConfig,
        name: &str,
        args: &str,
        by: Invoker,
    ) -> Result<Option<Vec<Object>>> {
        let server = self.view.server(config).map_err(failed)?;
        let catalog = server.catalog(&self.caller_of(&server)).await.map_err(failed)?;
        let prompt = catalog.prompts.iter().find(|prompt| prompt.name == name);
        let skill = catalog.skills.iter().find(|skill| skill.name == name);
        let only = |who| Err(Error::refused(format!("only the {who} can invoke {name:?}")));
        match (prompt, skill, by) {
            (Some(_), _, Invoker::Model) | (_, Some(ServerSkill { is_for_model: false, .. }), Invoker::Model) => {
                only("user")
            }
            (_, Some(ServerSkill { is_for_user: false, .. }), Invoker::User) => only("model"),
            (Some(prompt), ..) => self.get_prompt(&server, prompt, args).await.map(Some),
            (_, Some(skill), _) => self.get_skill(&server, skill, args).await.map(Some),
            (None, None, _) => Ok(None),
        }
    }

    /// `None` if no server has one of this name. The gate and UserPromptExpansion are the caller's.
    pub(in crate::session) async fn invoke_remote(
        &self,
        name: &str,
        args: &str,
        by: Invoker,
    ) -> Option<Result<Invocation>> {
        let of_skill =
            |config: &&Arc<ServerConfig>| name.split_once(':').is_some_and(|(own, _)| own == config.tool_prefix);
        let mut claimants = self.view.servers_of(name);
        claimants.extend(self.view.servers().into_iter().filter(of_skill));
        for config in claimants {
            if let Some(content) = self.invoke_on(config, name, args, by).await.transpose() {
                return Some(content.map(|mut content| {
                    self.fit(&mut content, None);
                    Invocation {
                        name: name.to_owned(),
                        text: output::text_of(&content),
                        content,
                        ..Invocation::default()
                    }
                }));
            }
        }
        None
    }
}
