//! `Tool` or `Tool(specifier)`. The same syntax serves settings, skills' grants and a hook's `if`.

use std::path::Path;

use super::RuleFault;
use super::command::CommandPattern;
use super::domain::DomainPattern;
use super::path::PathPattern;
use super::wildcard::Wildcard;
use crate::paths::{self, Access, Anchors};
use crate::spelling;
use crate::tools::{self, Kind};

/// Fields that have a specifier syntax of their own, and so no parameter rule.
const PRIMARY_FIELDS: &[&str] = &["command", "file_path", "path", "notebook_path", "url"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Allow,
    /// Deny or ask.
    Restrict,
    /// A hook's `if`.
    Condition,
}

#[derive(Clone, Debug)]
pub(crate) enum Scope {
    WholeTool,
    Command(CommandPattern),
    /// For every tool with this access, and for shell commands.
    Files(Access, PathPattern),
    /// For the named tool alone.
    ToolFiles(Access, PathPattern),
    Domain(DomainPattern),
    Names(Vec<Wildcard>),
    Nothing,
}

#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub tool: Wildcard,
    /// `mcp__server`, which covers all of a server's tools.
    server: Option<String>,
    pub purpose: Purpose,
    pub scope: Scope,
    /// `Tool(field:value)`. It cannot be told from a specifier with a colon, so a restriction has both readings.
    pub parameter: Option<(String, Wildcard)>,
    pub warning: Option<(RuleFault, String)>,
}

pub(crate) fn split(text: &str) -> Result<(&str, Option<&str>), String> {
    // `Bash(a) || Bash(b)` would otherwise read as one command pattern that matches nothing.
    let joins_rules = |(at, _): (usize, &str)| {
        let next = text[at + 1..].trim_start_matches([' ', '|', ',', '&']);
        let (name, rest) = next.split_at(next.bytes().take_while(u8::is_ascii_alphabetic).count());
        rest.starts_with('(') && tools::kind(name).is_some()
    };
    if text.match_indices(')').any(joins_rules) {
        return Err("it holds more than one rule".into());
    }
    let (name, specifier) = match text.split_once('(') {
        Some((name, rest)) => (name, Some(rest.strip_suffix(')').ok_or("it lacks its closing parenthesis")?.trim())),
        None => (text, None),
    };
    if name.is_empty() || name.contains(|c: char| !c.is_alphanumeric() && !"_-*.".contains(c)) {
        return Err("a rule is Tool or Tool(specifier), such as Bash(git *)".into());
    }
    if specifier == Some("") {
        return Err(format!("its parentheses are empty; {name} alone covers the whole tool"));
    }
    Ok((tools::canonical_tool(name), specifier))
}

fn parameter(specifier: &str) -> Option<(&str, &str)> {
    let (field, value) = specifier.split_once(':').map(|(field, value)| (field.trim(), value.trim()))?;
    (!field.is_empty() && field.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')).then_some((field, value))
}

/// Refuses the invisible characters of text copied from a web page. A guard written with one would never match.
pub fn refuse_invisible(text: &str) -> Result<(), String> {
    let found = text.chars().find(|c| matches!(c, '\u{a0}' | '\u{200b}' | '\u{2060}' | '\u{feff}'));
    found.map_or(Ok(()), |c| Err(format!("it holds the invisible character U+{:04X}; type it again", u32::from(c))))
}

impl Pattern {
    /// Returns a deny or ask pattern that was not read from text.
    pub fn restriction(tool: &str, scope: Scope) -> Self {
        Self {
            tool: Wildcard::new(tool),
            server: None,
            purpose: Purpose::Restrict,
            scope,
            parameter: None,
            warning: None,
        }
    }

    fn is_restriction(&self) -> bool {
        self.purpose != Purpose::Allow
    }

    pub fn parse(text: &str, purpose: Purpose, root: &Path, anchors: &Anchors) -> Result<Self, String> {
        refuse_invisible(text.trim())?;
        let (name, specifier) = split(text.trim())?;
        let is_restriction = purpose != Purpose::Allow;
        let (server, tool_part) = name.strip_prefix("mcp__").map_or((None, None), |rest| {
            rest.split_once("__").map_or((Some(rest), None), |(server, tool)| (Some(server), Some(tool)))
        });
        if !is_restriction
            && name.contains('*')
            && (tool_part.is_none() || server.is_some_and(|server| server.contains('*')))
        {
            return Err("an allow rule may hold a `*` only after mcp__server__".into());
        }
        let mut pattern = Self {
            tool: Wildcard::new(name),
            server: server.filter(|_| tool_part.is_none_or(|tool| tool == "*")).map(str::to_owned),
            purpose,
            scope: Scope::WholeTool,
            parameter: None,
            warning: None,
        };
        if is_restriction && tools::kind(name).is_none() && !name.contains(['_', '*']) {
            let cause = format!("{name} is not a tool of Claude Code; names are case-sensitive");
            pattern.warning = Some((RuleFault::Dead, cause));
        }
        if name == "Cd" {
            (pattern.scope, pattern.warning) = (
                Scope::Nothing,
                Some((RuleFault::Unsupported, "Cd rules are not supported, and have no effect".into())),
            );
        } else if let Some(specifier) = specifier {
            pattern.read_specifier(name, specifier, root, anchors)?;
        }
        Ok(pattern)
    }

    fn read_specifier(&mut self, name: &str, specifier: &str, root: &Path, anchors: &Anchors) -> Result<(), String> {
        let (kind, purpose) = (tools::kind(name), self.purpose);
        if let Some((field, value)) = parameter(specifier).filter(|_| self.is_restriction()) {
            // `Bash(command:*)` is about the builtin of that name.
            if PRIMARY_FIELDS.contains(&field) && kind.is_some() && value != "*" {
                return Err(format!("{field} cannot be tested as a parameter; write {name}({value})"));
            }
            let is_prefix_rule = matches!(kind, Some(Kind::Shell(_)))
                && (PRIMARY_FIELDS.contains(&field) || field == "timeout" && value == "*");
            self.parameter = (!is_prefix_rule).then(|| (field.to_owned(), Wildcard::new(value)));
        }
        let path = || {
            let specifier = if specifier == "*" && self.is_restriction() { "//**" } else { specifier };
            let pattern = PathPattern::new(specifier, purpose, root, anchors)?;
            if pattern.is_exemption && purpose != Purpose::Restrict {
                return Err("only a deny or ask rule can start with `!`".to_owned());
            }
            Ok(pattern)
        };
        let is_field = |field: &str| tools::fields(name).is_some_and(|all| all.iter().any(|(own, _)| *own == field));
        self.scope = match kind {
            Some(Kind::File(access, _)) if purpose == Purpose::Condition => Scope::ToolFiles(access, path()?),
            Some(Kind::File(access, _)) if matches!(name, "Read" | "Edit") => Scope::Files(access, path()?),
            Some(Kind::File(Access::Write, _)) if self.is_restriction() => Scope::Files(Access::Write, path()?),
            Some(Kind::File(..) | Kind::Search) if self.is_restriction() => Scope::ToolFiles(Access::Read, path()?),
            Some(Kind::File(..) | Kind::Search) => {
                let family = if matches!(kind, Some(Kind::File(Access::Write, _))) { "Edit" } else { "Read" };
                self.warning = Some((RuleFault::Dead, format!("it allows nothing; write {family}({specifier})")));
                Scope::Nothing
            }
            _ if specifier == "*" || (name == "WebFetch" && parameter(specifier) == Some(("domain", "*"))) => {
                Scope::WholeTool
            }
            Some(Kind::Shell(_)) if self.parameter.as_ref().is_some_and(|(field, _)| is_field(field)) => Scope::Nothing,
            Some(Kind::Shell(shell)) => {
                let specifier = if self.is_restriction() { paths::compose(specifier) } else { specifier.into() };
                let command = CommandPattern::new(shell, &specifier);
                if !self.is_restriction() && command.has_star_for_subcommand() {
                    self.warning =
                        Some((RuleFault::Broad, "a `*` before the subcommand also allows any options there".into()));
                }
                Scope::Command(command)
            }
            Some(Kind::Fetch) if specifier.starts_with("domain:") => {
                Scope::Domain(DomainPattern::new(&specifier[7..])?)
            }
            Some(Kind::Fetch) if self.parameter.as_ref().is_none_or(|(field, _)| field.starts_with("http")) => {
                return Err("write WebFetch(domain:example.com)".into());
            }
            Some(Kind::Skill | Kind::Agent) => Scope::Names(self.names(specifier.trim_start_matches('/'))),
            _ if self.parameter.is_some() => Scope::Nothing,
            None => return Err(format!("{name} takes no specifier{}", spelling::suggestion(name, tools::names()))),
            _ => return Err(format!("{name} takes no specifier")),
        };
        Ok(())
    }

    fn names(&self, specifier: &str) -> Vec<Wildcard> {
        match (specifier.strip_suffix(" *"), specifier.strip_suffix(":*")) {
            (Some(name), _) | (_, Some(name)) if self.is_restriction() => vec![Wildcard::new(&format!("{name}*"))],
            (Some(name), _) => vec![Wildcard::new(name)],
            (_, Some(name)) => vec![Wildcard::new(name), Wildcard::new(specifier)],
            _ => vec![Wildcard::new(specifier)],
        }
    }

    /// Text that the name of every tool it covers contains.
    pub fn tool_needle(&self) -> &str {
        // A restriction on these covers tools of other names.
        if matches!(self.tool.prefix(), "Bash" | "Edit") { "" } else { self.tool.longest_piece() }
    }

    /// `server` is the tool's MCP server, if it is known.
    pub fn names_tool(&self, tool: &str, server: Option<&str>) -> bool {
        let name = self.tool.prefix();
        if self.is_restriction() {
            // A server's name may hold `__`, so any MCP name may be a server's.
            let is_server =
                name.starts_with("mcp__") && tool.strip_prefix(name).is_some_and(|rest| rest.starts_with("__"));
            return self.tool.matches(tool) || is_server || (name == "Bash" && tool == "Monitor");
        }
        let Some(rest) = tool.strip_prefix("mcp__") else { return self.tool.matches(tool) };
        let server = server.or_else(|| Some(rest.split_once("__")?.0));
        let names_server = |server: &str| {
            name[name.len().min(5)..].strip_prefix(server).is_some_and(|rest| rest.is_empty() || rest.starts_with("__"))
        };
        name.starts_with("mcp__")
            && server.is_some_and(names_server)
            && (self.tool.matches(tool) || self.server.as_deref() == server)
    }
}
