//! The specifier of a `WebFetch(domain:..)` rule.

use url::{Host, Url};

use super::wildcard::Wildcard;

#[derive(Clone, Debug)]
pub(crate) struct DomainPattern {
    /// A leading `*.` takes one label or more.
    covers_subdomains: bool,
    labels: Vec<Wildcard>,
    /// Text that every match contains.
    pub needle: String,
}

/// A URL's host in lower case and Punycode, without a final dot.
pub(crate) fn host_of(url: &str) -> Option<String> {
    // Clients disagree on where a host ends if a backslash or blank is near it.
    let authority = url.split_once("://")?.1.split(['/', '?', '#']).next()?;
    if authority.contains(|c: char| c == '\\' || c.is_whitespace()) {
        return None;
    }
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(url.host_str()?.trim_end_matches('.').to_owned())
}

impl DomainPattern {
    pub fn new(domain: &str) -> Result<Self, String> {
        let name = domain.trim().trim_end_matches('.');
        let (covers_subdomains, name) = name.strip_prefix("*.").map_or((false, name), |rest| (true, rest));
        let is_address_pattern = name.contains('*') && name.chars().all(|c| c.is_ascii_digit() || "*.".contains(c));
        let host = if is_address_pattern { Ok(Host::Domain(name.to_owned())) } else { Host::parse(name) };
        let host = host.map_err(|_| format!("{domain:?} is not a host name; leave out the scheme, port and path"))?;
        let host = host.to_string();
        let needle = Wildcard::new(&host).longest_piece().to_owned();
        Ok(Self { covers_subdomains, labels: host.rsplit('.').map(Wildcard::new).collect(), needle })
    }

    pub fn matches(&self, host: &str) -> bool {
        let mut labels = host.rsplit('.');
        self.labels.iter().all(|pattern| labels.next().is_some_and(|label| pattern.matches(label)))
            && labels.next().is_some() == self.covers_subdomains
    }
}
