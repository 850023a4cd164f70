//! The gates that a server passes before it may start: policy, trust, approval, and the user's own switch.

use url::Url;

use super::entry::expand;
use super::{Endpoint, ServerConfig, Sources};
use crate::diagnostic::Code;
use crate::document::Entry;
use crate::settings::{Environment, Settings};
use crate::source::{Owner, Source, Standing, Trust};
use agentcore_policy::UrlPattern;

/// An entry of `allowedMcpServers` or `deniedMcpServers`.
enum Pattern {
    Name(String),
    Command(Vec<String>),
    Url(UrlPattern),
    Unreadable,
}

/// With and without a last slash. A query, an escape or a slash too many is no way around a deny.
fn plain_spellings(url: &Url) -> [Url; 2] {
    let path = percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy();
    let path = path.split('/').filter(|segment| !segment.is_empty()).collect::<Vec<_>>().join("/");
    ["", "/"].map(|end| {
        let mut plain = url.clone();
        plain.set_query(None);
        plain.set_path(&format!("{path}{end}"));
        plain
    })
}

impl Pattern {
    fn read(entry: &Entry<'_>, environment: &Environment) -> Self {
        let value_of = |name: &str| environment.get(name, Owner::Policy).map(str::to_owned);
        let name = || entry.get("serverName")?.text().map(|name| Self::Name(name.to_owned()));
        let command = || {
            entry
                .get("serverCommand")?
                .items()?
                .iter()
                .map(|word| expand(word, &value_of))
                .collect::<Option<_>>()
                .map(Self::Command)
        };
        let url = || {
            let text = expand(&entry.get("serverUrl")?, &value_of)?;
            let has_path = text.split_once("://").map_or(&*text, |(_, rest)| rest).contains('/');
            Some(Self::Url(UrlPattern::new(&if has_path { text } else { text + "/*" })))
        };
        name().or_else(command).or_else(url).unwrap_or_else(|| {
            entry.error(Code::InvalidValue, "must hold serverName, serverCommand or serverUrl");
            Self::Unreadable
        })
    }

    fn matches(&self, server: &ServerConfig, denies: bool) -> bool {
        match (self, &server.endpoint) {
            (Self::Name(name), _) => *name == server.name,
            (Self::Command(words), Endpoint::Stdio { argv, .. }) => words == argv,
            (Self::Url(pattern), Endpoint::Remote(remote)) if denies => {
                let pattern = pattern.clone().on_any_port();
                pattern.matches(&remote.url) || plain_spellings(&remote.url).iter().any(|url| pattern.matches(url))
            }
            (Self::Url(pattern), Endpoint::Remote(remote)) => pattern.matches(&remote.url),
            _ => false,
        }
    }

    /// Whether it speaks of how servers of this kind are reached.
    fn is_address_for(&self, server: &ServerConfig) -> bool {
        matches!(
            (self, &server.endpoint),
            (Self::Command(_), Endpoint::Stdio { .. }) | (Self::Url(_), Endpoint::Remote(_))
        )
    }
}

/// What `~/.claude.json` says of this project.
pub(super) struct UserState<'a> {
    /// That of the start directory, then that of the project's root.
    pub records: Vec<Entry<'a>>,
    pub unreadable: Option<String>,
}

impl<'a> UserState<'a> {
    pub fn nearest(&self, key: &str) -> Option<Entry<'a>> {
        self.records.first()?.get(key)
    }
}

pub(super) struct ServerPolicy<'a> {
    trust: Trust,
    /// `managed-mcp.json` exists.
    is_exclusive: bool,
    is_plugin_only: bool,
    is_strict: bool,
    /// A file that cannot be read, and may turn servers off.
    unreadable: Option<String>,
    refuses_sideloading: bool,
    denied: Vec<Pattern>,
    allowed: Option<Vec<Pattern>>,
    approves_all: bool,
    approved_names: Vec<&'a str>,
    approved_digests: &'a [String],
    rejected: Vec<&'a str>,
    turned_off: Vec<&'a str>,
}

impl<'a> ServerPolicy<'a> {
    pub fn load(
        settings: &'a Settings<'a>,
        environment: &Environment,
        user: &UserState<'a>,
        is_exclusive: bool,
        sources: &Sources<'a>,
    ) -> Self {
        let patterns = |list: Entry<'_>| match list.expect_items() {
            Some(entries) => entries.iter().map(|entry| Pattern::read(entry, environment)).collect(),
            None => vec![Pattern::Unreadable],
        };
        let in_settings = |key| settings.heeded(key).map(|(_, entry)| entry);
        let approvals = in_settings("enabledMcpjsonServers").chain(user.nearest("enabledMcpjsonServers"));
        let refused_names = |key| {
            let lists = in_settings(key).chain(user.records.iter().filter_map(|record| record.get(key)));
            lists.flat_map(|list| list.expect_texts()).collect()
        };
        let is_managed_only = settings.lock("allowManagedMcpServersOnly");
        let allowlists = settings
            .heeded("allowedMcpServers")
            .filter(|(origin, _)| !is_managed_only || origin.owner == Owner::Policy);
        let mut allowlists = allowlists.map(|(_, list)| patterns(list)).peekable();
        let switches = settings.heeded("enableAllProjectMcpServers").next_back().map(|(_, entry)| entry);
        Self {
            trust: settings.trust,
            is_exclusive,
            is_plugin_only: settings.is_plugin_only("mcp"),
            unreadable: settings.unreadable.first().map(ToString::to_string).or_else(|| user.unreadable.clone()),
            refuses_sideloading: settings.lock("disableSideloadFlags"),
            denied: settings.heeded("deniedMcpServers").flat_map(|(_, list)| patterns(list)).collect(),
            allowed: allowlists.peek().is_some().then(|| allowlists.flatten().collect()),
            approves_all: sources.approves_project
                || switches
                    .or_else(|| user.nearest("enableAllProjectMcpServers"))
                    .and_then(|entry| entry.expect_bool())
                    == Some(true),
            approved_names: approvals.flat_map(|list| list.expect_texts()).collect(),
            approved_digests: sources.approved,
            is_strict: sources.is_strict,
            rejected: refused_names("disabledMcpjsonServers"),
            turned_off: refused_names("disabledMcpServers"),
        }
    }

    fn is_allowed(&self, server: &ServerConfig) -> bool {
        self.allowed.as_ref().is_none_or(|patterns| {
            // Once the list names a command or a URL, a name alone admits no server of that kind.
            let needs_address = patterns.iter().any(|pattern| pattern.is_address_for(server));
            let admits = |pattern: &Pattern| !needs_address || pattern.is_address_for(server);
            patterns.iter().any(|pattern| pattern.matches(server, false) && admits(pattern))
        })
    }

    /// Why policy forbids it.
    pub fn ban(&self, server: &ServerConfig) -> Option<&'static str> {
        let bans = [
            (
                self.is_exclusive && server.origin.source != Source::Managed,
                "managed-mcp.json lists the only servers that may run",
            ),
            (
                self.is_plugin_only && server.origin.owner != Owner::Policy && server.bundle.is_none(),
                "policy sets strictPluginOnlyCustomization",
            ),
            (self.refuses_sideloading && server.origin.source == Source::Host, "policy sets disableSideloadFlags"),
            (self.denied.iter().any(|pattern| pattern.matches(server, true)), "deniedMcpServers names it"),
            (
                self.denied.iter().any(|pattern| matches!(pattern, Pattern::Unreadable)),
                "an entry of deniedMcpServers cannot be read",
            ),
            (!self.is_allowed(server), "allowedMcpServers does not name it"),
        ];
        bans.into_iter().find_map(|(applies, cause)| applies.then_some(cause))
    }

    /// For a server that policy does not forbid.
    pub fn standing(&self, server: &ServerConfig, needs_approval: bool) -> Standing {
        let (name, owner) = (&&*server.name, server.origin.owner);
        let is_approved =
            self.approves_all || self.approved_names.contains(name) || self.approved_digests.contains(&server.digest);
        let refusals = [
            (
                self.is_strict && !matches!(server.origin.source, Source::Host | Source::Managed),
                "the host starts only its own servers",
            ),
            (needs_approval && self.rejected.contains(name), "disabledMcpjsonServers names it"),
            (self.turned_off.contains(name), "disabledMcpServers names it"),
        ];
        match refusals.into_iter().find(|(applies, _)| *applies) {
            Some((_, cause)) => Standing::Disabled(cause.into()),
            None if !self.trust.admits(owner) => self.trust.hold(),
            None if !matches!(owner, Owner::Host | Owner::Policy) && self.unreadable.is_some() => {
                Standing::Held(self.unreadable.clone().unwrap_or_default())
            }
            None if needs_approval && !is_approved => Standing::Held(
                "it needs approval: name it in enabledMcpjsonServers, or pass its own digest in approved_servers"
                    .into(),
            ),
            None => Standing::Active,
        }
    }
}
