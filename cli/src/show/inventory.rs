//! What was loaded, as a table for each kind.

use agentcore::{Inventory, Severity, State, Trust};
use clap::ValueEnum;
use serde_json::{Value, json};

use super::{Places, count, cut, name, note, without_credentials};
use crate::arguments::Kind;
use crate::terminal::{BAD, DOUBTFUL, FAINT, PLAIN, Text};

const CELL_CHARS: usize = 50;

fn state(state: State, reason: &Option<String>, places: &Places) -> Text {
    let style = match state {
        State::Active => PLAIN,
        State::Invalid => BAD,
        State::Held | State::Shadowed | State::Disabled => DOUBTFUL,
    };
    Text::styled(style, name(state))
        .and(reason.as_ref().map(|reason| format!(": {}", places.tidy(reason))).unwrap_or_default())
}

fn table(inventory: &Inventory, kind: Kind, places: &Places) -> Text {
    macro_rules! table {
        ($entries:ident, $title:literal, |$entry:ident| $($heading:literal: $cell:expr),*) => {{
            let headings = [$($heading,)* "FROM", "STATE"].map(|heading| Text::styled(FAINT, heading)).to_vec();
            let rows = inventory.$entries.iter().map(|$entry| vec![
                $(cut(&$cell.to_string(), CELL_CHARS).into(),)*
                places.of($entry.source, &$entry.file, $entry.line),
                state($entry.state, &$entry.reason, places),
            ]);
            let headings = (!inventory.$entries.is_empty()).then_some(headings);
            Text::section($title, Text::table(headings.into_iter().chain(rows)))
        }};
    }
    match kind {
        Kind::Hooks => {
            table!(hooks, "Hooks", |hook| "EVENT": hook.event, "MATCHER": hook.matcher, "HANDLER": hook.handler)
        }
        Kind::Rules => table!(rules, "Rules", |rule| "RULE": format!("{} {}", rule.behavior, rule.rule)),
        Kind::Skills => table!(skills, "Skills", |skill| "NAME": skill.name, "DESCRIPTION": skill.description),
        Kind::Agents => table!(agents, "Agents", |agent| "NAME": agent.name, "DESCRIPTION": agent.description),
        Kind::Plugins => table!(plugins, "Plugins", |plugin| "ID": plugin.id, "VERSION": plugin.version),
        Kind::Servers => table!(servers, "Servers", |server| "NAME": server.name, "TRANSPORT": server.transport),
    }
}

/// Why an answer may not be the one that the files were meant to give.
pub fn caveats(inventory: &Inventory) -> Text {
    let states = inventory.hooks.iter().map(|hook| hook.state).chain(inventory.rules.iter().map(|rule| rule.state));
    let is_held = inventory.trust != Trust::Trusted && states.into_iter().any(|state| state == State::Held);
    let held = is_held.then(|| {
        format!(
            "the workspace is {}, so some hooks or rules are held; answer `agentcore review`, or pass --trust trusted",
            inventory.trust
        )
    });
    let errors = inventory.diagnostics.iter().filter(|fault| fault.severity == Severity::Error).count();
    let tally = if errors > 0 { count(errors, "error") } else { count(inventory.diagnostics.len(), "warning") };
    let faults = (!inventory.diagnostics.is_empty()).then(|| format!("loading gave {tally}; run `agentcore check`"));
    Text::lines(held.into_iter().chain(faults).map(|text| note(&text)))
}

pub fn inventory(inventory: &Inventory, only: Option<Kind>, places: &Places) -> Text {
    let kinds = Kind::value_variants().iter().filter(|kind| only.is_none_or(|only| only == **kind));
    let tables = Text::paragraphs(kinds.map(|kind| table(inventory, *kind, places)));
    Text::paragraphs([if tables.is_empty() { "There is nothing to list.".into() } else { tables }, caveats(inventory)])
}

pub fn inventory_json(inventory: &Inventory, only: Option<Kind>) -> Value {
    let mut listing = json!(inventory);
    if let Some((only, lists)) = only.and_then(|kind| kind.to_possible_value()).zip(listing.as_object_mut()) {
        lists.retain(|key, _| [only.get_name(), "trust", "diagnostics"].contains(&&**key));
    }
    without_credentials(listing)
}
