//! The two tools with which a model lists and reads servers' resources.

use std::sync::Arc;

use futures::future::join_all;
use serde_json::{Value, json};

use super::output;
use crate::mcp::Server;
use crate::session::Context;
use crate::wire::{self, Object, Tool};

pub(in crate::session) const LIST: &str = "ListMcpResourcesTool";
pub(in crate::session) const READ: &str = "ReadMcpResourceTool";

pub(super) fn tools() -> [Tool; 2] {
    let tool = |name: &str, description: &str, properties: Value, required: &[&str]| Tool {
        annotations: Some(wire::object([("readOnlyHint", true.into())])),
        ..Tool::built_in(name, description, properties, required)
    };
    let text = |description: &str| json!({"type": "string", "description": description});
    [
        tool(LIST, "Lists the resources that MCP servers offer.", json!({"server": text("Only this server's")}), &[]),
        tool(
            READ,
            "Reads one resource of an MCP server.",
            json!({"server": text("The server's name"), "uri": text("The resource's URI")}),
            &["server", "uri"],
        ),
    ]
}

fn pick(item: &Value, keys: &[&str]) -> Object {
    keys.iter().filter(|key| item[key].is_string()).map(|key| ((*key).to_owned(), item[key].clone())).collect()
}

pub(super) fn bytes(content: &Value) -> Option<Vec<u8>> {
    content["text"].as_str().map(Into::into).or_else(|| output::decode(content["blob"].as_str()?))
}

impl Context {
    /// A server that fails is an error only if it was asked for by name.
    pub(in crate::session) async fn list_resources(&self, input: &Object) -> Result<Value, String> {
        let named = input.get("server").and_then(Value::as_str).filter(|name| !name.is_empty());
        let mut servers = named
            .map_or_else(|| Ok(self.view.startable()), |name| self.view.server_named(name).map(|one| vec![one]))?;
        servers.sort_by(|left, right| left.config().name.cmp(&right.config().name));
        let lists = join_all(servers.iter().map(async |server| server.resources(&self.caller_of(server)).await)).await;
        let (mut resources, mut errors) = (Vec::new(), Vec::new());
        for (server, list) in servers.iter().zip(lists) {
            match list {
                Ok(list) => {
                    resources.extend(list.iter().filter(|resource| resource["uri"].is_string()).map(|resource| {
                        let mut shown = pick(resource, &["uri", "name", "mimeType", "description"]);
                        shown.insert("server".into(), server.config().name.as_str().into());
                        shown
                    }))
                }
                Err(error) if named.is_some() => return Err(error),
                Err(error) => errors.push(error),
            }
        }
        Ok(if errors.is_empty() {
            json!({"resources": resources})
        } else {
            json!({"resources": resources, "errors": errors})
        })
    }

    /// A file of one of the server's skills must have the digest that was listed for it.
    pub(super) async fn read_contents(&self, server: &Arc<Server>, uri: &str) -> Result<Vec<Value>, String> {
        let caller = self.caller_of(server);
        let catalog = server.catalog(&caller).await?;
        if !catalog.has_resources && catalog.skills.is_empty() {
            return Err(server.describe("it offers no resources"));
        }
        let mut result = server.request(&caller, "resources/read", wire::object([("uri", uri.into())])).await?;
        let contents = result["contents"].as_array_mut().map(std::mem::take).unwrap_or_default();
        for skill in catalog.skills.iter().filter(|skill| skill.lists(uri)) {
            if !contents.iter().all(|content| bytes(content).is_some_and(|bytes| skill.vouches_for(uri, &bytes))) {
                return Err(
                    server.describe(format!("{uri} does not have the digest that the skill {} lists", skill.name))
                );
            }
        }
        Ok(contents)
    }

    /// Binary contents are still in it, for the after-hooks to see before they are saved.
    pub(in crate::session) async fn read_resource(&self, input: &Object) -> Result<Value, String> {
        let field =
            |key| input.get(key).and_then(Value::as_str).ok_or_else(|| format!("{READ} needs {key:?}, as text"));
        let contents = self.read_contents(&self.view.server_named(field("server")?)?, field("uri")?).await?;
        let shown: Vec<_> =
            contents.iter().map(|content| pick(content, &["uri", "mimeType", "text", "blob"])).collect();
        Ok(json!({"contents": shown}))
    }

    /// Takes what [`read_resource`](Self::read_resource) gave, or what a hook made of it.
    pub(in crate::session) fn save_blobs(&self, output: &mut Value) {
        let (contents, mut saved) = (output.get_mut("contents").and_then(Value::as_array_mut), 0);
        for content in contents.into_iter().flatten().filter_map(Value::as_object_mut) {
            let Some(Value::String(blob)) = content.shift_remove("blob") else { continue };
            let kind = content.get("mimeType").and_then(Value::as_str).unwrap_or_default();
            let (key, text) = match self.save_binary(&blob, kind, &mut saved) {
                Ok(path) => ("blobSavedTo", path),
                Err(cause) => ("text", format!("[Binary content is left out: {cause}]")),
            };
            content.insert(key.into(), text.into());
        }
    }
}
