//! A URL with `*` in it. Each part is matched alone, so that a `*` in the host cannot reach into the path.

use url::{Position, Url};

use super::wildcard::Wildcard;

/// A pattern of `allowedHttpHookUrls`, or of a `serverUrl` in policy.
#[derive(Clone, Debug)]
pub struct UrlPattern {
    scheme: Wildcard,
    host: Wildcard,
    /// `None` is the scheme's own.
    port: Option<Wildcard>,
    path: Wildcard,
}

impl UrlPattern {
    /// A `*` at the very end stands for all parts after it too.
    pub fn new(text: &str) -> Self {
        let (scheme, rest) = text.split_once("://").unwrap_or(("*", text));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let is_open = path.is_empty() && authority.ends_with('*');
        let (host, port) = match authority.rsplit_once(':').filter(|_| !authority.ends_with(']')) {
            Some((host, port)) => (host, Some(port)),
            None => (authority, (is_open || authority == "*").then_some("*")),
        };
        let path = match path {
            _ if is_open => "*",
            "" => "/",
            path => path,
        };
        Self {
            scheme: Wildcard::new(&scheme.to_lowercase()),
            host: Wildcard::new(host.to_lowercase().trim_end_matches('.')),
            port: port.map(Wildcard::new),
            path: Wildcard::new(path),
        }
    }

    /// Also for any port, unless it names one.
    pub fn on_any_port(self) -> Self {
        Self { port: self.port.or_else(|| Some(Wildcard::new("*"))), ..self }
    }

    /// Returns whether each part of `url` matches.
    pub fn matches(&self, url: &Url) -> bool {
        let port = url.port_or_known_default().unwrap_or_default().to_string();
        self.scheme.matches(url.scheme())
            && url.host_str().is_some_and(|host| self.host.matches(host.trim_end_matches('.')))
            && self.port.as_ref().map_or(url.port().is_none(), |own| own.matches(&port))
            && self.path.matches(&url[Position::BeforePath..Position::AfterQuery])
    }
}
