//! The types of handler, and how each is written in a file.

use url::Url;

use crate::HostFunction;
use crate::document::Entry;
use crate::wire::{Event, HandlerTypes, Object};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Background {
    /// `async`: nobody waits for it, and it has no say.
    Quiet,
    /// `asyncRewake`: the same, but exit code 2 wakes the model.
    Rewake,
}

#[derive(Clone, Debug)]
pub(crate) struct CommandHandler {
    pub command: String,
    /// With these, even if there are none, no shell is involved.
    pub args: Option<Vec<String>>,
    pub uses_powershell: bool,
    pub background: Option<Background>,
    /// The line and column of `command` in its file.
    pub(super) position: Option<(u32, u32)>,
}

impl CommandHandler {
    /// Whether its author may have planned for a failure to start.
    pub(super) fn has_fallback(&self) -> bool {
        self.command.contains("||")
    }
}

#[derive(Clone, Debug)]
pub(crate) struct HttpHandler {
    pub url: Url,
    pub(super) headers: Vec<(String, String)>,
    /// The variables that the headers may read.
    pub(super) variables: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct ToolHandler {
    pub server: String,
    pub tool: String,
    pub(super) input: Object,
}

#[derive(Clone, Debug)]
pub(crate) struct ModelHandler {
    pub(super) prompt: String,
    pub model: Option<String>,
    /// It may use tools before it answers.
    pub is_agent: bool,
    /// Its objection goes to the model, and does not end the turn.
    pub(super) continues_on_block: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Handler {
    Command(CommandHandler),
    Http(HttpHandler),
    Tool(ToolHandler),
    Model(ModelHandler),
    /// The host's, or one that belongs to a single agent run.
    Callback(HostFunction),
    /// An entry that could not be read, with the cause. It stays in the table, so that it does not pass for a yes.
    Malformed(String),
}

fn required_text<'a>(entry: &Entry<'a>, key: &str) -> Result<&'a str, String> {
    let text = entry.get(key).and_then(|value| value.text()).filter(|text| !text.trim().is_empty());
    text.ok_or_else(|| format!("a handler needs {key:?}, as text"))
}

pub(super) fn flag(entry: &Entry<'_>, key: &str) -> bool {
    entry.get(key).and_then(|value| value.expect_bool()).unwrap_or(false)
}

fn command(entry: &Entry<'_>) -> Result<CommandHandler, String> {
    let command = required_text(entry, "command")?.to_owned();
    let args = entry.get("args").map(|args| args.items().and_then(|items| items.iter().map(Entry::spelled).collect()));
    let args = args.map(|args| args.ok_or("\"args\" must be a list of texts")).transpose()?;
    if args.is_none() && command.contains("${user_config.") {
        return Err("a shell would run the value of ${user_config.…}; pass it in \"args\"".into());
    }
    let uses_powershell = match entry.get("shell").map(|shell| shell.text()) {
        None | Some(Some("bash")) => false,
        Some(Some("powershell")) => true,
        _ => return Err("\"shell\" must be bash or powershell".into()),
    };
    let background = flag(entry, "asyncRewake").then_some(Background::Rewake);
    let background = background.or(flag(entry, "async").then_some(Background::Quiet));
    let position = entry.get("command").and_then(|command| command.position());
    Ok(CommandHandler { command, args, uses_powershell, background, position })
}

fn http(entry: &Entry<'_>) -> Result<HttpHandler, String> {
    let url = Url::parse(required_text(entry, "url")?).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("\"url\" must be an http or https URL; variables do not expand in it")?;
    let headers = entry.get("headers").map_or(Some(Vec::new()), |headers| {
        headers.members()?.iter().map(|(name, value)| Some(((*name).to_owned(), value.spelled()?))).collect()
    });
    let variables = entry.get("allowedEnvVars").map(|names| names.expect_texts()).unwrap_or_default();
    Ok(HttpHandler {
        url,
        headers: headers.ok_or("\"headers\" must be an object of texts")?,
        variables: variables.into_iter().map(str::to_owned).collect(),
    })
}

fn tool(entry: &Entry<'_>) -> Result<ToolHandler, String> {
    let input = entry.get("input").map_or(Some(Object::new()), |input| input.to_value().as_object().cloned());
    Ok(ToolHandler {
        server: required_text(entry, "server")?.to_owned(),
        tool: required_text(entry, "tool")?.to_owned(),
        input: input.ok_or("\"input\" must be an object")?,
    })
}

fn model(entry: &Entry<'_>, is_agent: bool) -> Result<ModelHandler, String> {
    Ok(ModelHandler {
        prompt: required_text(entry, "prompt")?.to_owned(),
        model: entry.get("model").and_then(|model| model.expect_text()).map(str::to_owned),
        is_agent,
        continues_on_block: is_agent || flag(entry, "continueOnBlock"),
    })
}

impl Handler {
    pub(super) fn read(entry: &Entry<'_>, event: Event) -> Result<Self, String> {
        let kind = required_text(entry, "type")?;
        if HandlerTypes::All.names().contains(&kind) && !event.facts().types.names().contains(&kind) {
            return Err(format!("{event} takes no {kind} handler"));
        }
        match kind {
            "command" => command(entry).map(Self::Command),
            "http" => http(entry).map(Self::Http),
            "mcp_tool" => tool(entry).map(Self::Tool),
            "prompt" | "agent" => model(entry, kind == "agent").map(Self::Model),
            _ => {
                let suggestion = crate::spelling::suggestion(kind, HandlerTypes::All.names().iter().copied());
                Err(format!("{kind:?} is not a handler type{suggestion}"))
            }
        }
    }

    /// Its `type`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Command(_) => "command",
            Self::Http(_) => "http",
            Self::Tool(_) => "mcp_tool",
            Self::Model(ModelHandler { is_agent: true, .. }) => "agent",
            Self::Model(_) => "prompt",
            Self::Callback(_) => "callback",
            Self::Malformed(_) => "malformed",
        }
    }

    /// What results call it. The model may see this, so it has no more of a URL than its origin.
    pub(super) fn label(&self) -> String {
        match self {
            Self::Command(CommandHandler { command, args, .. }) => {
                args.iter().flatten().fold(command.clone(), |line, word| line + " " + word)
            }
            Self::Http(handler) => handler.url.origin().ascii_serialization(),
            Self::Tool(handler) => format!("{} of {}", handler.tool, handler.server),
            Self::Model(handler) => format!("{}: {:.60}", self.kind(), handler.prompt.trim().replace('\n', " ")),
            Self::Callback(_) => "callback".into(),
            Self::Malformed(_) => "malformed hook".into(),
        }
    }
}
