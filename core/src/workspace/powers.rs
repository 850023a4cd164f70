//! Where skills and agents meet rules and hooks: what using one adds to a session.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::bundle::{self, Bundle};
use crate::diagnostic::{Code, Diagnostics};
use crate::document::Document;
use crate::hooks::{self, Hook};
use crate::settings::PermissionSettings;
use crate::skills::{Agent, Skill};
use crate::source::{Origin, Owner, Source};
use crate::wire::Behavior;
use agentcore_policy::{Anchors, HostTool, Rule, ToolList};

const UNREVIEWED: &str = "its skill is not among what the user agreed to";

#[derive(Default)]
pub(crate) struct Powers {
    /// The tools that it allows, as far as trust and policy let it, and those that it forbids.
    pub rules: Vec<Arc<Rule>>,
    /// The stand-ins for its restrictions that cannot be read.
    pub broken_rules: Vec<Arc<Rule>>,
    /// Nothing outside these may be done.
    pub tool_list: Option<Vec<Arc<Rule>>>,
    pub hooks: Vec<Arc<Hook>>,
    /// It may run inline shell and name files.
    pub is_trusted: bool,
}

pub(super) struct Loader<'a> {
    pub permissions: &'a PermissionSettings,
    pub anchors: &'a Anchors,
    pub host_tools: &'a BTreeMap<String, HostTool>,
    pub diagnostics: &'a Diagnostics,
}

impl Loader<'_> {
    fn rules(
        &self,
        key: &str,
        behavior: Behavior,
        texts: &[String],
        origin: &Origin,
        broken: &mut Vec<Arc<Rule>>,
    ) -> Vec<Arc<Rule>> {
        let parse = |text: &String| {
            let rule =
                Rule::parse(text, behavior, origin.clone(), &self.anchors.start, self.anchors).inspect_err(|cause| {
                    self.diagnostics.error(
                        Code::InvalidRule,
                        &origin.place,
                        format!("{key}: {text:?} is skipped: {cause}"),
                    );
                    let stand_in = || Rule::broken(text, origin.clone(), format!("{key} in {origin} cannot be read"));
                    broken.extend((behavior == Behavior::Deny).then(stand_in).map(Arc::new));
                });
            if let Some((fault, cause)) =
                rule.as_ref().ok().and_then(Rule::warning).filter(|_| behavior == Behavior::Deny)
            {
                self.diagnostics.warn((*fault).into(), &origin.place, format!("{key}: {text:?}: {cause}"));
            }
            rule.ok().map(Arc::new)
        };
        texts.iter().filter_map(parse).collect()
    }

    fn hooks(
        &self,
        document: Option<&Document>,
        origin: &Origin,
        bundle: impl FnOnce() -> Option<Arc<Bundle>>,
    ) -> Vec<Hook> {
        let Some(document) = document else { return Vec::new() };
        let bundle = bundle();
        let reader = hooks::Reader {
            origin,
            bundle: bundle.as_ref(),
            anchors: self.anchors,
            rule_root: &self.anchors.start,
            host_tools: self.host_tools,
        };
        reader.read(&[document.root(self.diagnostics)])
    }

    fn lost_guards(origin: &Origin) -> Arc<Rule> {
        Rule::broken("", origin.clone(), format!("the header of {origin} cannot be read, and it may restrict tools"))
            .into()
    }

    /// A skill that `is_reviewed` is covered by the user's consent to the workspace. `restricts` is the host's option.
    pub fn skill(&self, skill: &Skill, is_reviewed: bool, restricts: bool) -> Powers {
        let is_admitted = self.permissions.trust.admits(skill.origin.owner);
        let mut powers = Powers { is_trusted: is_reviewed && is_admitted, ..Powers::default() };
        if !skill.has_powers() && skill.disallowed_tools.is_empty() && !skill.has_lost_guards {
            return powers;
        }
        let origin = Origin { source: Source::Skill, ..skill.origin.clone() };
        let mut rules = |key, behavior, texts: &[String]| {
            let texts: Vec<_> = texts.iter().flat_map(|text| spellings(text, skill, self.anchors)).collect();
            self.rules(key, behavior, &texts, &origin, &mut powers.broken_rules)
        };
        let allowed = rules("allowed-tools", Behavior::Allow, &skill.allowed_tools);
        powers.rules = rules("disallowed-tools", Behavior::Deny, &skill.disallowed_tools);
        let is_list = !skill.allowed_tools.is_empty() && !skill.allowed_tools.iter().any(|tool| tool == "*");
        powers.tool_list = (restricts && is_list).then(|| allowed.clone());
        if powers.is_trusted && (!self.permissions.switches.managed_rules_only || origin.owner == Owner::Policy) {
            powers.rules.extend(allowed);
        }
        powers.broken_rules.extend(skill.has_lost_guards.then(|| Self::lost_guards(&origin)));
        let bundle = || skill.plugin.clone().or_else(|| Some(Arc::new(Bundle::of_skill(skill.folder.as_ref()?))));
        let hooks = self.hooks(skill.hooks.as_ref(), &origin, bundle).into_iter();
        powers.hooks = hooks.map(|hook| Arc::new(if is_reviewed { hook } else { hook.disarmed(UNREVIEWED) })).collect();
        powers
    }

    pub fn agent(&self, agent: &Agent) -> Powers {
        let origin = Origin { source: Source::Agent, ..agent.origin.clone() };
        let mut broken = Vec::from_iter(agent.has_lost_guards.then(|| Self::lost_guards(&origin)));
        if let Some(place) = &agent.isolation {
            let reason = format!("isolation in {place} is a restriction that is not supported");
            broken.extend(
                ["Bash", "Edit", "PowerShell"].map(|tool| Rule::broken(tool, origin.clone(), reason.clone()).into()),
            );
        }
        Powers {
            rules: self.rules("disallowedTools", Behavior::Deny, &agent.disallowed_tools, &origin, &mut broken),
            tool_list: agent
                .tools
                .as_ref()
                .map(|tools| self.rules("tools", Behavior::Allow, tools, &origin, &mut broken)),
            broken_rules: broken,
            hooks: self.hooks(agent.hooks.as_ref(), &origin, || None).into_iter().map(Arc::new).collect(),
            is_trusted: self.permissions.trust.admits(origin.owner),
        }
    }
}

impl Powers {
    pub fn grants(&self) -> impl Iterator<Item = String> {
        self.rules.iter().filter(|rule| rule.behavior == Behavior::Allow).map(|rule| rule.text.clone())
    }

    pub fn has_restrictions(&self) -> bool {
        self.tool_list.is_some() || self.rules.iter().any(|rule| rule.behavior != Behavior::Allow)
    }

    pub fn has_guards(&self) -> bool {
        !self.broken_rules.is_empty() || self.hooks.iter().any(|hook| hook.event.is_guard())
    }

    pub fn digest_of_grants(&self) -> String {
        crate::wire::digest(self.grants().collect())
    }

    /// What any of those that have a list allows. `source` names them in a denial.
    pub fn tool_list<'a>(
        all: impl Iterator<Item = &'a Self>,
        source: impl FnOnce() -> String,
    ) -> Option<Arc<ToolList>> {
        let rules = all.filter_map(|powers| powers.tool_list.clone()).reduce(|all, more| [all, more].concat())?;
        Some(Arc::new(ToolList::new(rules, source())))
    }
}

/// A rule with the folder variables filled in. A folder with a blank in it is quoted in a command, so that is added too.
fn spellings(text: &str, skill: &Skill, anchors: &Anchors) -> Vec<String> {
    if !text.starts_with("Bash(") || !text.contains("${") {
        return vec![text.to_owned()];
    }
    let folder = |name: &str| skill.folder_variable(name, &anchors.start).map(|folder| folder.replace('*', r"\*"));
    let mut spellings = vec![
        bundle::expand(text, folder),
        bundle::expand(text, |name| folder(name).map(|folder| crate::skills::quote(&folder))),
    ];
    spellings.dedup();
    spellings
}
