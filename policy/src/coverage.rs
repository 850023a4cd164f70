//! What a few rules alone say of a call: a hook's `if`, and the tools that an agent or skill is limited to.

use std::path::Path;
use std::slice;
use std::sync::Arc;

use crate::effect::Effect;
use crate::findings::Findings;
use crate::matcher::{self, Match};
use crate::permit::Ground;
use crate::rules::{Purpose, Scope, split};
use crate::{Anchors, Behavior, Lowered, Mode, Origin, Place, Policy, Rule, RuleSet, Source, grounds};

/// Returns the grounds that `rules` give, with no help from the mode. A command may still read the project.
pub(crate) fn grounds_under(rules: &Arc<RuleSet>, call: &Lowered<'_>) -> Vec<Option<Ground>> {
    let directories = if call.line().is_some() { call.policy.directories } else { &[] };
    let alone =
        Policy { rules: slice::from_ref(rules), mode: Mode::Default, directories, readable: &[], ..*call.policy };
    grounds::find(&alone, call, &mut Findings::default())
}

/// A list of rules outside of which nothing may be done: an agent's `tools`, or a skill's `allowed-tools`.
pub struct ToolList {
    rules: Vec<Arc<Rule>>,
    set: Arc<RuleSet>,
    /// Whose list it is, in the words of a denial.
    pub(crate) owner: String,
}

impl ToolList {
    /// `owner` completes the sentence "This call is not among …".
    pub fn new(rules: Vec<Arc<Rule>>, owner: String) -> Self {
        Self { set: Arc::new(RuleSet::new(rules.iter().cloned())), rules, owner }
    }

    /// Returns whether some call of `tool` is on the list.
    pub(crate) fn names(&self, tool: &str, server: Option<&str>) -> bool {
        self.rules.iter().any(|rule| rule.pattern.names_tool(tool, server))
    }

    pub(crate) fn admits(&self, call: &Lowered<'_>) -> bool {
        self.names(call.tool, call.info.server.as_deref()) && {
            let grounds = grounds_under(&self.set, call);
            grounds.iter().all(Option::is_some) && (call.line().is_some() || grounds.contains(&Some(Ground::Rule)))
        }
    }
}

/// How much of a call a hook's `if` covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// The hook does not run.
    Nothing,
    /// The hook runs, to be safe or for one part of a longer command. Its deny counts, and its allow does not.
    Some,
    /// The hook was written for this very call.
    Whole,
}

/// A hook's `if`. The hook runs if it may match as a deny rule would, and may allow only what it would allow as a rule.
#[derive(Clone, Debug)]
pub struct Condition {
    wide: Rule,
    /// `None` where an allow rule would read the same.
    narrow: Option<Arc<RuleSet>>,
}

impl Condition {
    /// `root` is what a single leading `/` means in a path.
    pub fn parse(text: &str, root: &Path, anchors: &Anchors) -> Result<Self, String> {
        let origin = Origin::new(Source::Session, Place::default());
        let wide = Rule::read(text, Behavior::Ask, Purpose::Condition, origin.clone(), root, anchors)?;
        let narrow = match (&wide.pattern.scope, split(text.trim())?.1) {
            (Scope::ToolFiles(..), Some(path)) if path != "*" => Some(format!("Edit({path})")),
            (Scope::Names(_) | Scope::Command(_), _) => Some(text.to_owned()),
            _ => None,
        };
        let narrow = narrow.map(|text| Rule::parse(&text, Behavior::Allow, origin, root, anchors)).transpose()?;
        Ok(Self { wide, narrow: narrow.map(|rule| Arc::new(RuleSet::new([Arc::new(rule)]))) })
    }

    /// Returns whether it may cover some call of `tool`.
    pub fn names_tool(&self, tool: &str) -> bool {
        self.wide.pattern.names_tool(tool, None)
    }

    /// Returns how much of `call` it covers.
    pub fn coverage(&self, call: &Lowered<'_>) -> Coverage {
        let wide = &self.wide;
        let is_met = |effect| {
            [wide].into_iter().chain(wide.meant()).any(|rule| matcher::matches(rule, call, effect) != Match::No)
        };
        if !self.names_tool(call.tool) || !call.effects.iter().any(is_met) {
            return Coverage::Nothing;
        }
        let is_whole = match &self.narrow {
            Some(rules) => is_covered(call, &grounds_under(rules, call)),
            None => call.effects.iter().any(|effect| matcher::matches(wide, call, effect) == Match::Yes),
        };
        if is_whole { Coverage::Whole } else { Coverage::Some }
    }
}

/// The operands of a command that the `if` names are the hook's to judge, so they need no ground here.
fn is_covered(call: &Lowered<'_>, grounds: &[Option<Ground>]) -> bool {
    let mut is_named = false;
    let is_grounded = |(effect, ground): (&Effect<'_>, &Option<Ground>)| {
        if let Effect::Run(_) = effect {
            is_named = *ground == Some(Ground::Rule);
        }
        is_named || ground.is_some()
    };
    grounds.contains(&Some(Ground::Rule)) && call.effects.iter().zip(grounds).all(is_grounded)
}
