//! A `serverUrl` of policy. Each part is matched by itself, so a `*` in the host never reaches into the path.

use glob::Pattern;
use url::{Position, Url};

pub(super) struct UrlPattern {
    scheme: Pattern,
    host: Pattern,
    port: Option<Pattern>,
    /// With the query.
    path: Pattern,
}

fn stars(text: &str) -> Option<Pattern> {
    let mut pattern = text.split('*').map(Pattern::escape).collect::<Vec<_>>().join("*");
    while pattern.contains("**") {
        pattern = pattern.replace("**", "*");
    }
    Pattern::new(&pattern).ok()
}

impl UrlPattern {
    pub fn parse(text: &str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("*", text));
        let (authority, path) = rest.find('/').map_or((rest, "*"), |at| rest.split_at(at));
        let (host, port) = match authority.rsplit_once(':').filter(|(_, port)| !port.contains(']')) {
            Some((host, port)) => (host, Some(port)),
            None => (authority, authority.ends_with('*').then_some("*")),
        };
        if host.is_empty() || host.contains('@') {
            return None;
        }
        let host = url::Host::parse(host).map_or_else(|_| host.to_lowercase(), |host| host.to_string());
        Some(Self {
            scheme: stars(&scheme.to_lowercase())?,
            host: stars(host.trim_end_matches('.'))?,
            port: port.and_then(stars),
            path: stars(path)?,
        })
    }

    /// What `denies` also covers any port that it does not name, any query, and a path that is spelt with escapes.
    pub fn matches(&self, url: &Url, denies: bool) -> bool {
        let port = url.port_or_known_default().unwrap_or_default().to_string();
        let unescaped = || percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy();
        self.scheme.matches(url.scheme())
            && self.host.matches(url.host_str().unwrap_or_default().trim_end_matches('.'))
            && self.port.as_ref().map_or(denies || url.port().is_none(), |pattern| pattern.matches(&port))
            && (self.path.matches(&url[Position::BeforePath..Position::AfterQuery])
                || denies && self.path.matches(&unescaped()))
    }
}
