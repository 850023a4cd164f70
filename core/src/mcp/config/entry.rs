//! One server's entry: how it is reached, with its variables expanded.

use std::cell::RefCell;
use std::path::PathBuf;

use reqwest::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, TRANSFER_ENCODING};
use url::Url;

use crate::bundle::{self, Bundle};
use crate::diagnostic::Code;
use crate::document::Entry;
use crate::mcp::secrets::is_credential;
use crate::runtime::http;
use crate::settings::{Environment, Layout};
use crate::source::{Origin, Owner, Source, Trust};

/// It is valid in any part of a URL but the port.
const MASK: &str = "REDACTED";

#[derive(Clone, PartialEq)]
pub(in crate::mcp) enum Endpoint {
    Stdio {
        argv: Vec<String>,
        env: Vec<(String, String)>,
    },
    Remote(Box<Remote>),
    /// The host serves it, in its own process.
    Hosted,
    /// Its entry is empty or invalid.
    Unusable,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::mcp) enum Wire {
    Http,
    Sse,
    WebSocket,
}

#[derive(Clone, PartialEq)]
pub(in crate::mcp) struct Remote {
    pub wire: Wire,
    pub url: Url,
    pub headers: HeaderMap,
    pub helper: Option<Helper>,
    pub oauth: OAuth,
}

/// A `headersHelper`.
#[derive(Clone, PartialEq)]
pub(in crate::mcp) struct Helper {
    pub command: String,
    pub cwd: PathBuf,
    /// It is a project's or a plugin's, and so gets no variable that looks like a credential.
    pub is_foreign: bool,
    /// The server's, without the values of variables that the helper does not get.
    pub url: String,
}

#[derive(Clone, Default, PartialEq)]
pub(in crate::mcp) struct OAuth {
    pub client_id: Option<String>,
    pub callback_port: Option<u16>,
    /// No sign-in asks for more than these.
    pub scopes: Option<Vec<String>>,
    pub metadata_url: Option<Url>,
}

fn name_and_default(variable: &str) -> (&str, Option<&str>) {
    variable.split_once(":-").map_or((variable, None), |(name, default)| (name, Some(default)))
}

/// `${NAME}` and `${NAME:-default}`. An unset one without a default stays.
pub(super) fn expand(entry: &Entry<'_>, value_of: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    Some(bundle::expand(&entry.spelled()?, |variable| {
        let (name, default) = name_and_default(variable);
        let value = value_of(name).or(default.map(str::to_owned));
        if value.is_none() {
            entry.warn(Code::UnsetVariable, format!("${{{name}}} is not set"));
        }
        value
    }))
}

/// Each value, and the token in one such as `Bearer token`.
pub(in crate::mcp) fn header_secrets(headers: &HeaderMap) -> impl Iterator<Item = String> {
    let values = headers.values().filter_map(|value| str::from_utf8(value.as_bytes()).ok());
    values.flat_map(|value| [Some(value), value.split_whitespace().last()]).flatten().map(str::to_owned)
}

pub(super) struct Reader<'a> {
    pub layout: &'a Layout,
    pub environment: &'a Environment,
    pub trust: Trust,
    pub origin: &'a Origin,
    pub bundle: Option<&'a Bundle>,
    /// Values that no error may show.
    pub secrets: RefCell<Vec<String>>,
}

impl Reader<'_> {
    fn variable(&self, name: &str) -> Option<String> {
        let own = bundle::placeholder(name, &self.layout.anchors.start, self.bundle);
        own.or_else(|| self.environment.get(name, self.origin.owner).map(str::to_owned))
    }

    fn expand_without_credentials(&self, text: &str) -> String {
        bundle::expand(text, |variable| {
            let (name, default) = name_and_default(variable);
            let value = self.variable(name).map(|value| if is_credential(name.as_ref()) { MASK.into() } else { value });
            value.or(default.map(str::to_owned))
        })
    }

    fn text(&self, entry: &Entry<'_>) -> Option<String> {
        let text = expand(entry, &|name| {
            let value = self.variable(name);
            let is_folder = matches!(name, "CLAUDE_PROJECT_DIR" | "CLAUDE_PLUGIN_ROOT" | "CLAUDE_PLUGIN_DATA" | "HOME");
            self.secrets.borrow_mut().extend(value.clone().filter(|_| !is_folder));
            value
        })?;
        if text.trim().len() != text.len() {
            entry.warn(Code::InvalidValue, "it begins or ends with white space, which is kept");
        }
        Some(text)
    }

    fn pairs(&self, server: &Entry<'_>, key: &str) -> Result<Vec<(String, String)>, String> {
        let members = server.get(key).map_or(Some(Vec::new()), |pairs| pairs.members());
        let pair = |(name, value): &(&str, Entry<'_>)| Some(((*name).to_owned(), self.text(value)?));
        let pairs = members.ok_or_else(|| format!("{key:?} must be an object"))?.iter().map(pair).collect();
        Option::ok_or_else(pairs, || format!("{key:?} must hold text"))
    }

    /// `None` for a remote server whose `url` is empty.
    pub fn read(&self, entry: &Entry<'_>, transport: &str) -> Result<Option<Endpoint>, String> {
        if let Some(cause) = self.bundle.and_then(|plugin| plugin.lacks(&entry.to_value().to_string())) {
            return Err(cause);
        }
        match transport {
            "stdio" => self.stdio(entry).map(Some),
            "http" | "streamable-http" => self.remote(entry, Wire::Http),
            "sse" => self.remote(entry, Wire::Sse),
            "ws" | "websocket" => self.remote(entry, Wire::WebSocket),
            "sdk" if self.origin.source == Source::Host => Ok(Some(Endpoint::Hosted)),
            "sdk" => Err("only the host can declare an sdk server".into()),
            _ => Err("\"type\" must be stdio, http, sse or ws".into()),
        }
    }

    fn stdio(&self, entry: &Entry<'_>) -> Result<Endpoint, String> {
        let command = entry.get("command").filter(|command| command.text().is_some_and(|text| !text.is_empty()));
        let command = command.ok_or("a server needs a \"command\", or a \"type\" and a \"url\"")?;
        let args = entry.get("args").map_or(Some(Vec::new()), |args| args.items()).ok_or("\"args\" must be a list")?;
        let argv = [command].iter().chain(&args).map(|word| self.text(word)).collect::<Option<_>>();
        let env = self.pairs(entry, "env")?;
        self.secrets.borrow_mut().extend(env.iter().map(|(_, value)| value.clone()));
        Ok(Endpoint::Stdio { argv: argv.ok_or("\"args\" must hold text")?, env })
    }

    fn remote(&self, entry: &Entry<'_>, wire: Wire) -> Result<Option<Endpoint>, String> {
        let url = entry.get("url").filter(|url| url.text().is_some()).and_then(|url| self.text(&url));
        let url = url.ok_or("a remote server needs a \"url\"")?;
        if url.is_empty() {
            return Ok(None);
        }
        let url = Url::parse(&url).map_err(|error| format!("\"url\" is not a URL: {error}"))?;
        let [plain, secure] = if wire == Wire::WebSocket { ["ws", "wss"] } else { ["http", "https"] };
        if ![plain, secure].contains(&url.scheme()) {
            return Err(format!("\"url\" must begin with {secure}:// or {plain}://"));
        }
        let mut headers = http::headers(self.pairs(entry, "headers")?.into_iter())?;
        let own = [ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, TRANSFER_ENCODING];
        for name in own.into_iter().filter(|name| headers.remove(name).is_some()) {
            entry.warn(Code::IgnoredSetting, format!("the header {name} is the protocol's own, and is ignored"));
        }
        let of_url = [Some(url.as_str()), Some(url.path()), url.query(), url.password()]
            .into_iter()
            .flatten()
            .map(str::to_owned);
        self.secrets.borrow_mut().extend(header_secrets(&headers).chain(of_url));
        let oauth = entry.get("oauth").map(|oauth| self.oauth(&oauth)).transpose()?.unwrap_or_default();
        if entry.get("headersHelper").and_then(|own| own.text()).is_some_and(|own| own.contains("${user_config.")) {
            return Err("\"headersHelper\" is shell text, so it may not hold ${user_config.…}".into());
        }
        let helper = self.helper(entry, &url);
        Ok(Some(Endpoint::Remote(Box::new(Remote { wire, url, headers, helper, oauth }))))
    }

    fn helper(&self, server: &Entry<'_>, url: &Url) -> Option<Helper> {
        let command = server.get("headersHelper")?;
        let source = self.origin.source;
        if matches!(source, Source::Project | Source::Local) && self.trust != Trust::Trusted {
            command.warn(Code::IgnoredSetting, "it is not run until the workspace is trusted");
            return None;
        }
        let cwd = match self.bundle {
            Some(plugin) => &plugin.root,
            None if matches!(source, Source::User | Source::Managed) => &self.layout.config,
            None => &self.layout.anchors.start,
        };
        let is_foreign = self.bundle.is_some() || self.origin.owner == Owner::Workspace;
        let url =
            if is_foreign { self.expand_without_credentials(server.get("url")?.text()?) } else { url.to_string() };
        Some(Helper { command: command.expect_text()?.to_owned(), cwd: cwd.clone(), is_foreign, url })
    }

    fn oauth(&self, entry: &Entry<'_>) -> Result<OAuth, String> {
        entry.members().ok_or("\"oauth\" must be an object")?;
        let text = |key| entry.get(key).and_then(|value| self.text(&value));
        let port = text("callbackPort").map(|port| port.parse().map_err(|_| "\"callbackPort\" must be a port"));
        let metadata_url = text("authServerMetadataUrl").map(|url| {
            let url = Url::parse(&url).ok().filter(|url| url.scheme() == "https");
            url.ok_or("\"authServerMetadataUrl\" must be an https URL")
        });
        let scopes = entry.get("scopes").map(|scopes| {
            let lists = scopes.one_or_many().iter().filter_map(Entry::expect_text).collect::<Vec<_>>();
            lists.into_iter().flat_map(str::split_whitespace).map(str::to_owned).collect()
        });
        let (callback_port, metadata_url) = (port.transpose()?, metadata_url.transpose()?);
        Ok(OAuth { client_id: text("clientId"), callback_port, scopes, metadata_url })
    }
}
