//! What a session offers of its skills, and how touching a file brings more to light.

use std::collections::HashSet;
use std::path::Path;

use serde_json::json;

use super::known_skills::KnownSkill;
use crate::session::mcp::RemoteSkill;
use crate::session::view::View;
use crate::session::{Context, Session};
use crate::skills::Line;
use crate::wire::{self, AvailableSkill, Behavior, Tool};
use crate::{Result, files};
use agentcore_policy::tools::path_field;
use agentcore_policy::{Action, Policy};

/// A skill as a session offers it.
struct Offer<'a> {
    line: Line<'a>,
    argument_hint: Option<&'a str>,
    is_for_user: bool,
    is_for_model: bool,
    /// It was not there at the start.
    is_late: bool,
}

impl View {
    /// An agent whose tools leave `Skill` out still starts with the skills that it names.
    pub(in crate::session) fn denies_skill_by_rule(&self, name: &str) -> bool {
        let input = wire::object([("skill", name.into())]);
        self.decide_alone(&Policy { tool_lists: &[], ..self.policy() }, "Skill", input, true).behavior()
            != Behavior::Allow
    }

    fn offers<'a>(&'a self, remote: &'a [RemoteSkill]) -> Vec<Offer<'a>> {
        let local = self.skills.all().filter(|known| !self.skills.is_waiting(known)).map(|known| Offer {
            line: known.line(),
            argument_hint: known.skill.argument_hint.as_deref(),
            is_for_user: known.skill.is_for_user,
            is_for_model: known.skill.is_for_model,
            is_late: known.skill.paths.is_some() || known.scope.is_some(),
        });
        let remote = remote.iter().filter(|skill| self.skills.find(&skill.name).is_none()).map(|skill| Offer {
            line: Line::bare(&skill.name, &skill.description),
            argument_hint: skill.argument_hint.as_deref(),
            is_for_user: skill.is_for_user,
            is_for_model: skill.is_for_model,
            is_late: true,
        });
        let mut offers: Vec<_> = local.chain(remote).collect();
        if self.policy().may_deny("Skill") {
            let is_denied = |name: &str| self.denies("Skill", wire::object([("skill", name.into())]));
            offers.iter_mut().for_each(|offer| offer.is_for_model &= !is_denied(offer.line.name));
        }
        offers
    }

    fn lines<'a>(&'a self, remote: &'a [RemoteSkill]) -> [Vec<Line<'a>>; 2] {
        let offers = self.offers(remote);
        [false, true].map(|is_late| {
            offers
                .iter()
                .filter(|offer| offer.is_for_model && offer.is_late == is_late)
                .map(|offer| offer.line)
                .collect()
        })
    }
}

impl Session {
    fn listing(&self, view: &View, lines: &[Line<'_>]) -> Vec<String> {
        view.snapshot.listing_budget.listing(lines, self.options().context_window, &self.options().skill_uses)
    }

    /// One line for each skill that the model may use, or nothing if there is none. Those found later come last, with a
    /// budget of their own, so that the text before them never changes.
    pub fn skill_listing(&self) -> Result<String> {
        let view = self.view()?;
        Ok(view.lines(&view.remote_skills()).map(|lines| self.listing(&view, &lines)).concat().join("\n"))
    }

    /// The same skills as the open format's `<available_skills>`, with each one's file.
    pub fn skill_catalog(&self) -> Result<String> {
        let view = self.view()?;
        Ok(view.snapshot.listing_budget.catalog(&view.lines(&view.remote_skills()).concat()))
    }

    fn available(&self, view: &View, wanted: impl Fn(&str) -> bool) -> Vec<AvailableSkill> {
        let remote = view.remote_skills();
        let offers = view.offers(&remote).into_iter().filter(|offer| wanted(offer.line.name));
        let describe = |offer: Offer<'_>| AvailableSkill {
            name: offer.line.name.to_owned(),
            description: offer.line.description.to_owned(),
            argument_hint: offer.argument_hint.map(str::to_owned),
            user_invocable: offer.is_for_user,
            listing: offer.is_for_model.then(|| self.listing(view, &[offer.line]).concat()),
        };
        offers.filter(|offer| offer.is_for_user || offer.is_for_model).map(describe).collect()
    }

    /// Every skill that can be invoked now, for a menu. Prompts of connected MCP servers are among them.
    pub fn skills(&self) -> Result<Vec<AvailableSkill>> {
        Ok(self.available(&*self.view()?, |_| true))
    }

    /// Says that the model has read or edited a file, and gives the skills that this brings to light.
    pub fn touch(&self, path: impl AsRef<Path>) -> Result<Vec<AvailableSkill>> {
        let before = self.view()?;
        let (workspace, start) = (&before.workspace, before.start());
        let file = files::resolve(&workspace.layout.anchors.absolute(&path.as_ref().to_string_lossy(), before.cwd()));
        let Ok(relative) = file.strip_prefix(start) else { return Ok(Vec::new()) };

        let (current, below) = (workspace.current(), file.ancestors().take_while(|folder| *folder != start));
        let is_new = |folder: &&Path| {
            !before.skills.folders.iter().any(|own| own == folder) && workspace.nested(&current, folder).is_some()
        };
        let folders: Vec<_> = below.filter(is_new).map(Path::to_owned).collect();
        if !folders.is_empty() {
            self.change(|live| live.state.skill_folders.extend(folders.into_iter().rev()));
        }
        let view = self.view()?;
        let matches = |known: &KnownSkill<'_>| {
            let own = known.scope.and_then(|scope| relative.strip_prefix(scope).ok());
            known
                .skill
                .paths
                .as_ref()
                .is_some_and(|paths| paths.matches(relative) || own.is_some_and(|own| paths.matches(own)))
        };
        let revealed: Vec<_> =
            view.skills.all().filter(|known| view.skills.is_waiting(known) && matches(known)).collect();
        if !revealed.is_empty() {
            self.change(|live| live.state.revealed.extend(revealed.iter().map(|known| known.name.to_owned())));
        }
        let nested = view.skills.nested().skip(before.skills.nested().count());
        let names: HashSet<_> = nested.chain(revealed).map(|known| known.name).collect();
        Ok(if names.is_empty() { Vec::new() } else { self.available(&*self.view()?, |name| names.contains(name)) })
    }
}

impl Context {
    /// For a call that has run: text for the model, if its file brought skills to light.
    pub(in crate::session) fn report_touch(&self, call: &Action) -> Result<Option<String>> {
        let Some(path) = path_field(call.tool()).and_then(|field| call.input().get(field)?.as_str()) else {
            return Ok(None);
        };
        let found = self.session.touch(self.view.workspace.layout.anchors.absolute(path, call.cwd()))?;
        let lines: Vec<_> = found.into_iter().filter_map(|skill| skill.listing).collect();
        Ok((!lines.is_empty()).then(|| format!("More skills are available now:\n{}", lines.join("\n"))))
    }

    /// `None` if there is nothing for it to invoke.
    pub(in crate::session) fn skill_tool(&self) -> Option<Tool> {
        let remote = self.view.remote_skills();
        let names: Vec<_> = self.view.lines(&remote).concat().iter().map(|line| line.name).collect();
        let properties = json!({
            "skill": {"type": "string", "description": "The skill's name, as listed", "enum": names},
            "args": {"type": "string", "description": "Arguments for the skill"},
        });
        let description = "Loads the instructions of a listed skill. Use it when a skill's description fits the task.";
        (!names.is_empty()).then(|| Tool::built_in("Skill", description, properties, &["skill"]))
    }
}
