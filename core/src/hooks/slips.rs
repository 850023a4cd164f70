//! What the author of a mistyped matcher meant. A guard with such a matcher never runs, so those calls ask instead.

use std::collections::BTreeMap;
use std::path::Path;

use agentcore_policy::tools::{self, canonical_tool};
use agentcore_policy::{Anchors, Condition, HostTool, spelling};

use super::matcher::{Form, Matcher};

/// One part of a matcher that matches none of the calls that it was written for.
#[derive(Clone, Debug)]
pub(crate) struct Slip {
    /// What is wrong, and what to write.
    pub cause: String,
    /// `None` for a plain `mcp__server`, which Claude Code documents as matching nothing.
    pub meant: Option<Condition>,
}

impl Matcher {
    /// Returns each mistake with the rule that says what was meant.
    pub(super) fn mistakes(&self, host_tools: &BTreeMap<String, HostTool>) -> Vec<(String, String)> {
        let known = || tools::names().chain(["Task"]);
        let is_a_tool = |name: &str| known().any(|tool| tool == name) || host_tools.contains_key(name);
        let unmatched =
            |name: &str| spelling::nearest(name, known()).filter(|meant| !self.matches(canonical_tool(meant)));
        let mistake = |piece: &str| {
            let (name, rest) =
                piece.split_at(piece.find(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).unwrap_or(piece.len()));
            let use_if =
                |tool: &str| format!("a matcher tests only a tool's name; use {tool:?}, and put the rule in \"if\"");
            match (name.strip_prefix("mcp__"), rest) {
                (_, "") if is_a_tool(name) => None,
                // `Task.+` is meant for TaskCreate and its like, which it does match.
                _ if known().any(|tool| tool.len() > name.len() && tool.starts_with(name) && self.matches(tool))
                    && !name.is_empty()
                    && !rest.is_empty() =>
                {
                    None
                }
                (Some(server), "")
                    if matches!(self.form, Form::Names(_)) && !server.trim_end_matches('_').contains("__") =>
                {
                    let server = server.trim_end_matches('_');
                    Some((
                        format!("{name} is compared whole, and names no tool; write mcp__{server}__.*"),
                        String::new(),
                    ))
                }
                (Some(_), _) => None,
                // In a regex, a name in lower case may be meant as a part of a server's tool.
                (None, "" | ".*") if self.text.contains("mcp") && !matches!(self.form, Form::Names(_)) => None,
                (None, "" | ".*") => unmatched(name)
                    .map(|meant| (format!("no tool is named {name}; did you mean {meant}?"), meant.into())),
                (None, _) => match unmatched(name) {
                    Some(tool) if rest.starts_with('(') && rest.ends_with(')') => {
                        Some((use_if(tool), format!("{tool}{rest}")))
                    }
                    Some(tool) => Some((use_if(tool), tool.into())),
                    None => {
                        let is_command =
                            name.starts_with(char::is_lowercase) && rest.starts_with(' ') && !self.matches("Bash");
                        is_command.then(|| (use_if("Bash"), format!("Bash({}*)", piece.trim_end_matches(['.', '*']))))
                    }
                },
            }
        };
        // A `|` between brackets belongs to one piece, as in `Bash(a|b)`, unless the brackets hold the whole matcher.
        let text = self.text.trim().trim_matches(['^', '$', '"', '\'']);
        let text = text
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'))
            .map_or(text, |rest| rest.trim_start_matches("?:"));
        let mut depth = 0;
        let pieces = text.split(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0 && matches!(c, '|' | ',')
        });
        let pieces = pieces.map(|piece| piece.trim().trim_matches(['^', '$']));
        // Blanks do not part names, as in `Edit Write`.
        let names = |piece| {
            if str::split(piece, ' ').all(is_a_tool) { Vec::from_iter(str::split(piece, ' ')) } else { vec![piece] }
        };
        let unparted = |name: &str| {
            let meant = unmatched(name).filter(|_| is_a_tool(name) && !host_tools.contains_key(name))?;
            Some((format!("it does not match {meant}; write names as in Edit|Write"), meant.to_owned()))
        };
        pieces.flat_map(names).filter_map(|piece| mistake(piece).or_else(|| unparted(piece))).collect()
    }

    /// `root` is what a single leading `/` means in a path.
    pub(super) fn slips(&self, host_tools: &BTreeMap<String, HostTool>, root: &Path, anchors: &Anchors) -> Vec<Slip> {
        let slip = |(cause, rule): (String, String)| {
            let parse = |text| Condition::parse(text, root, anchors).ok();
            Slip { meant: parse(&rule).or_else(|| parse(rule.split('(').next()?)), cause }
        };
        self.mistakes(host_tools).into_iter().map(slip).collect()
    }
}
