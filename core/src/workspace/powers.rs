//! Where skills meet rules and hooks: what invoking a skill adds to a session.

use std::sync::Arc;

use crate::bundle::{self, Bundle};
use crate::diagnostic::Diagnostics;
use crate::hooks::{self, Hook};
use crate::permissions::{Gap, Rule};
use crate::settings::{Layout, PermissionSettings};
use crate::skills::Skill;
use crate::source::{Origin, Owner, Source};
use crate::wire::Behavior;

#[derive(Default)]
pub(crate) struct Powers {
    /// From `allowed-tools`, as far as trust and policy let it grant, and from `disallowed-tools`.
    pub rules: Vec<Arc<Rule>>,
    pub gaps: Vec<Gap>,
    pub hooks: Vec<Arc<Hook>>,
}

impl Powers {
    pub(super) fn load(
        skill: &Skill,
        permissions: &PermissionSettings,
        layout: &Layout,
        diagnostics: &Diagnostics,
    ) -> Self {
        let anchors = &layout.anchors;
        let origin = Origin { source: Source::Skill, ..skill.origin.clone() };
        let may_grant = permissions.trust.admits(origin.owner)
            && (!permissions.managed_rules_only || origin.owner == Owner::Policy);
        let mut powers = Self::default();
        for (key, behavior, texts) in [
            ("allowed-tools", Behavior::Allow, &skill.allowed_tools),
            ("disallowed-tools", Behavior::Deny, &skill.disallowed_tools),
        ] {
            for text in texts.iter().flat_map(|text| spellings(text, skill, layout)) {
                match Rule::parse(&text, behavior, origin.clone(), &anchors.start, anchors) {
                    Ok(_) if behavior == Behavior::Allow && !may_grant => {}
                    Ok(rule) => powers.rules.push(Arc::new(rule)),
                    Err(cause) => {
                        diagnostics.error(&origin.place, format!("{key}: {text:?} is skipped: {cause}"));
                        powers.gaps.extend(
                            (behavior == Behavior::Deny)
                                .then(|| Gap::of_rule(&text, format!("{key} in {origin} cannot be read"))),
                        );
                    }
                }
            }
        }
        if skill.has_lost_guards {
            powers.gaps.push(Gap::everywhere(format!("the header of {origin} cannot be read, and it restricts tools")));
        }
        if let Some(document) = &skill.hooks {
            let bundle = skill.plugin.clone().or_else(|| Some(Arc::new(Bundle::of_skill(skill.folder.as_ref()?))));
            let reader = hooks::Reader { origin: &origin, bundle: bundle.as_ref(), anchors, rule_root: &anchors.start };
            powers.hooks = reader.read(&document.root(diagnostics)).into_iter().map(Arc::new).collect();
        }
        powers
    }
}

/// A rule with the folder variables filled in. A folder with a blank in it is quoted in a command, so that is added too.
fn spellings(text: &str, skill: &Skill, layout: &Layout) -> Vec<String> {
    if !text.starts_with("Bash(") || !text.contains("${") {
        return vec![text.to_owned()];
    }
    let folder =
        |name: &str| skill.folder_variable(name, &layout.anchors.start).map(|folder| folder.replace('*', r"\*"));
    let mut spellings = vec![
        bundle::expand(text, folder),
        bundle::expand(text, |name| folder(name).map(|folder| crate::skills::quote(&folder))),
    ];
    spellings.dedup();
    spellings
}
