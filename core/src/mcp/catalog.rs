//! What a server offers: its tools, prompts and skills. One bad item drops only itself.

use std::sync::Arc;
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::caller::Nobody;
use super::connection::Connection;
use super::fault::Fault;
use super::limits::milliseconds;
use super::routing_headers::{self, Mirror};
use super::setup::Timers;
use super::{ServerConfig, limits};
use crate::wire::Tool;
use agentcore_policy::tools::mcp_name;

/// The tools do not wait longer than this for the other lists.
const SIDE_LIST: Duration = Duration::from_secs(5);

#[derive(PartialEq)]
pub(crate) struct ServerTool {
    pub tool: Tool,
    /// The server's name for it.
    pub own_name: String,
    pub needs_person: bool,
    /// How much text it asks to be allowed.
    pub output_chars: Option<usize>,
    pub(super) mirrors: Vec<Mirror>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Prompt {
    pub name: String,
    pub own_name: String,
    pub description: String,
    /// In order, each with whether it is required.
    pub arguments: Vec<(String, bool)>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct ServerSkill {
    pub name: String,
    pub description: String,
    /// Of its `SKILL.md`.
    pub uri: String,
    pub is_for_model: bool,
    pub is_for_user: bool,
    /// The URI of each of its files, with the digest that it must have.
    files: Vec<(String, String)>,
}

#[derive(Default)]
pub(crate) struct Catalog {
    /// Sorted by name, as are the two below.
    pub tools: Arc<[ServerTool]>,
    pub prompts: Vec<Prompt>,
    pub skills: Vec<ServerSkill>,
    pub has_resources: bool,
    pub instructions: Option<String>,
    pub version: Option<String>,
    /// What was left out, and why.
    pub problems: Vec<String>,
    /// When the server wants to be asked for its tools again.
    pub(super) expiry: Option<Instant>,
}

fn cut(text: &Value) -> String {
    let text = text.as_str().unwrap_or_default();
    text[..text.floor_char_boundary(limits::DESCRIPTION_BYTES)].to_owned()
}

/// Its own name, and that under which it is offered.
fn names(listed: &Value, config: &ServerConfig) -> Result<(String, String), String> {
    let own_name = listed["name"].as_str().filter(|name| !name.is_empty()).ok_or("it has no name")?;
    let name = format!("mcp__{}__{}", config.tool_prefix, mcp_name(own_name));
    if name.len() > limits::TOOL_NAME_CHARS {
        return Err(format!("its full name has more than {} characters", limits::TOOL_NAME_CHARS));
    }
    Ok((own_name.to_owned(), name))
}

impl ServerTool {
    fn read(listed: &Value, config: &ServerConfig, mirrors_input: bool) -> Result<Self, String> {
        let (own_name, name) = names(listed, config)?;
        let schema = listed["inputSchema"].as_object().ok_or("it has no inputSchema")?.clone();
        let [annotations, meta] = ["annotations", "_meta"].map(|key| listed[key].as_object().cloned());
        let declared = listed["_meta"]["anthropic/maxResultSizeChars"].as_u64();
        Ok(Self {
            mirrors: if mirrors_input { routing_headers::mirrors(&listed["inputSchema"])? } else { Vec::new() },
            tool: Tool { name, description: cut(&listed["description"]), schema, annotations, meta },
            own_name,
            needs_person: listed["_meta"]["anthropic/requiresUserInteraction"] == true,
            output_chars: declared.map(|count| (count as usize).min(limits::DECLARED_OUTPUT_CHARS)),
        })
    }
}

impl Prompt {
    fn read(listed: &Value, config: &ServerConfig) -> Result<Self, String> {
        let (own_name, name) = names(listed, config)?;
        let argument = |declared: &Value| Some((declared["name"].as_str()?.to_owned(), declared["required"] == true));
        let arguments = listed["arguments"].as_array().into_iter().flatten().filter_map(argument).collect();
        Ok(Self { name, own_name, description: cut(&listed["description"]), arguments })
    }
}

impl ServerSkill {
    fn read(listed: &Value, config: &ServerConfig) -> Result<Self, String> {
        let frontmatter = &listed["frontmatter"];
        let (own_name, _) = names(frontmatter, config)?;
        let flag = |key| frontmatter.get(key).map(|value| crate::skills::is_yes(&crate::wire::spell(value)));
        let file = |file: &Value| Some((file["uri"].as_str()?.to_owned(), file["digest"].as_str()?.to_owned()));
        let files: Vec<_> = listed["resources"].as_array().into_iter().flatten().filter_map(file).collect();
        let (uri, _) = files.iter().find(|(uri, _)| listed["uri"] == **uri).ok_or("its SKILL.md has no digest")?;
        Ok(Self {
            name: format!("{}:{}", config.tool_prefix, mcp_name(&own_name)),
            description: cut(&frontmatter["description"]),
            uri: uri.clone(),
            is_for_model: flag("disable-model-invocation") != Some(true),
            is_for_user: flag("user-invocable") != Some(false),
            files,
        })
    }

    pub fn has_other_files(&self) -> bool {
        self.files.len() > 1
    }

    pub fn lists(&self, uri: &str) -> bool {
        self.files.iter().any(|(own, _)| own == uri)
    }

    /// Whether a file has the digest that was listed for it.
    pub fn vouches_for(&self, uri: &str, bytes: &[u8]) -> bool {
        let digest = crate::wire::sha256(bytes);
        self.files.iter().any(|(own, listed)| own == uri && listed.strip_prefix("sha256:") == Some(&digest))
    }
}

/// Every page's items, and the shortest time for which a page may be reused.
pub(super) async fn pages<F: Future<Output = Result<Value, E>>, E>(
    key: &str,
    fetch: impl Fn(Value) -> F,
    refuse: impl FnOnce(String) -> E,
) -> Result<(Vec<Value>, Option<u64>), E> {
    let (mut items, mut params, mut lifetime) = (Vec::new(), json!({}), None);
    for _ in 0..limits::LIST_PAGES {
        let mut page = fetch(params).await?;
        items.append(page[key].as_array_mut().unwrap_or(&mut Vec::new()));
        lifetime = lifetime.into_iter().chain(page["ttlMs"].as_u64()).min();
        let Some(cursor) = page["nextCursor"].as_str() else { return Ok((items, lifetime)) };
        params = json!({"cursor": cursor});
    }
    Err(refuse(format!("its list of {key} has more than {} pages", limits::LIST_PAGES)))
}

impl Catalog {
    /// Sorts what can be read. Of two with one name, the first stays.
    fn sift<T>(
        &mut self,
        kind: &str,
        listed: &[Value],
        read: impl Fn(&Value) -> Result<T, String>,
        name: impl Fn(&T) -> &str,
    ) -> Vec<T> {
        let mut kept = std::collections::BTreeMap::new();
        for item in listed {
            let unique = read(item).and_then(|item| match kept.contains_key(name(&item)) {
                true => Err(format!("another is already named {}", name(&item))),
                false => Ok(item),
            });
            match unique {
                Ok(item) => drop(kept.insert(name(&item).to_owned(), item)),
                Err(cause) => {
                    let label = item.get("name").unwrap_or(&item["uri"]).to_string();
                    self.problems.push(format!("the {kind} {label:.200} is left out: {cause}"));
                }
            }
        }
        kept.into_values().collect()
    }

    pub(super) fn of_tools(listed: &[Value], config: &ServerConfig, mirrors_input: bool) -> Self {
        let mut catalog = Self::default();
        let read = |tool: &Value| ServerTool::read(tool, config, mirrors_input);
        catalog.tools = catalog.sift("tool", listed, read, |listed| &listed.tool.name).into();
        catalog
    }

    /// Asks only for what the server declares. Prompts or skills that cannot be listed stay as they are in `old`.
    pub(super) async fn fetch(connection: &Connection, old: Option<&Self>) -> Result<Self, Fault> {
        let setup = &connection.inbox.setup;
        let (config, limit) = (&*setup.config, setup.connect_timeout());
        let declared = connection.inbox.greeting(|greeting| greeting["capabilities"].clone());
        let list = async |key: &str, capability: &Value, limit| {
            let method = format!("{key}/list");
            let (method, timers) = (&method, Timers::within(limit));
            let page =
                |params| async move { connection.request(&Nobody, method, &params, HeaderMap::new(), timers).await };
            if capability.is_null() { Ok(Default::default()) } else { pages(key, page, Fault::Refused).await }
        };
        let (tools, prompts, skills) = futures::join!(
            list("tools", &declared["tools"], limit),
            list("prompts", &declared["prompts"], SIDE_LIST.min(limit / 2)),
            list("skills", &declared["extensions"]["io.modelcontextprotocol/skills"], SIDE_LIST.min(limit / 2)),
        );
        let (tools, lifetime) = tools?;
        let mut catalog = Self::of_tools(&tools, config, connection.is_modern && config.is_remote());
        for (kind, fault) in [("prompts", prompts.as_ref().err()), ("skills", skills.as_ref().err())] {
            catalog.problems.extend(fault.map(|fault| format!("its {kind} cannot be listed: {fault}")));
        }
        catalog.prompts = match prompts {
            Ok((listed, _)) => catalog.sift("prompt", &listed, |one| Prompt::read(one, config), |one| &one.name),
            Err(_) => old.map(|old| old.prompts.clone()).unwrap_or_default(),
        };
        catalog.skills = match skills {
            Ok((listed, _)) => catalog.sift("skill", &listed, |one| ServerSkill::read(one, config), |one| &one.name),
            Err(_) => old.map(|old| old.skills.clone()).unwrap_or_default(),
        };
        Ok(Self {
            has_resources: !declared["resources"].is_null(),
            instructions: connection
                .inbox
                .greeting(|greeting| greeting.get("instructions").filter(|text| text.is_string()).map(cut)),
            version: Some(connection.version.to_string()),
            expiry: lifetime.filter(|_| connection.is_modern).map(|count| Instant::now() + milliseconds(count)),
            ..catalog
        })
    }
}
