//! The skills that one session knows: the snapshot's, less those that wait for a file, and those of nested folders.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use crate::session::state::State;
use crate::skills::{Line, Skill};
use crate::workspace::{Current, Nested, Powers, Shared, Snapshot};
use agentcore_policy::tools::skill_name;

/// A skill under the name that the session knows it by.
#[derive(Clone, Copy)]
pub(in crate::session) struct KnownSkill<'a> {
    pub name: &'a str,
    pub skill: &'a Skill,
    pub powers: &'a Powers,
    /// The folder that a nested one is for.
    pub scope: Option<&'a str>,
}

impl<'a> KnownSkill<'a> {
    pub fn line(&self) -> Line<'a> {
        Line::of(self.skill, self.name, self.scope)
    }

    /// Where its other files are, as a real path.
    pub fn readable_folder(&self) -> Option<PathBuf> {
        let Skill { folder, real, is_linked_out, .. } = self.skill;
        let folder = folder.as_ref().filter(|_| self.powers.is_trusted || !is_linked_out)?;
        if real.ends_with("SKILL.md") { real.parent().map(PathBuf::from) } else { Some(crate::files::resolve(folder)) }
    }
}

pub(in crate::session) struct KnownSkills {
    snapshot: Arc<Snapshot>,
    /// Each with its name, and its index in its folder's catalog.
    nested: Vec<(String, Arc<Nested>, usize)>,
    /// Their names and aliases.
    by_name: HashMap<String, usize>,
    revealed: HashSet<String>,
    pub folders: Vec<PathBuf>,
}

impl KnownSkills {
    pub fn new<'a>(workspace: &Shared, current: &Current, states: impl Iterator<Item = &'a State>) -> Self {
        let mut known = Self {
            snapshot: current.snapshot.clone(),
            nested: Vec::new(),
            by_name: HashMap::new(),
            revealed: HashSet::new(),
            folders: Vec::new(),
        };
        for state in states {
            known.revealed.extend(state.revealed.iter().cloned());
            for folder in &state.skill_folders {
                if let Some(nested) = workspace.nested(current, folder).filter(|_| !known.folders.contains(folder)) {
                    known.folders.push(folder.clone());
                    known.add(&nested);
                }
            }
        }
        known
    }

    /// On a clash both stay, and the later is named after its folder.
    fn add(&mut self, nested: &Arc<Nested>) {
        for (index, skill) in nested.catalog.skills.iter().enumerate().filter(|(_, skill)| skill.standing.is_active()) {
            let name = match self.find(&skill.name) {
                Some(_) => format!("{}:{}", nested.scope, skill.name),
                None => skill.name.clone(),
            };
            if let Some(label) = &skill.label {
                self.by_name.entry(label.clone()).or_insert(self.nested.len());
            }
            self.by_name.insert(name.clone(), self.nested.len());
            self.nested.push((name, nested.clone(), index));
        }
    }

    fn own(&self, index: usize) -> KnownSkill<'_> {
        let skill = &self.snapshot.catalog.skills[index];
        KnownSkill { name: &skill.name, skill, powers: &self.snapshot.powers[index], scope: None }
    }

    fn nested_at(&self, position: usize) -> KnownSkill<'_> {
        let (name, nested, index) = &self.nested[position];
        KnownSkill {
            name,
            skill: &nested.catalog.skills[*index],
            powers: &nested.powers[*index],
            scope: Some(&nested.scope),
        }
    }

    pub fn nested(&self) -> impl Iterator<Item = KnownSkill<'_>> {
        (0..self.nested.len()).map(|position| self.nested_at(position))
    }

    /// Those that wait for a file too.
    pub fn all(&self) -> impl Iterator<Item = KnownSkill<'_>> {
        let own = (0..self.snapshot.powers.len()).map(|index| self.own(index));
        own.filter(|known| known.skill.standing.is_active()).chain(self.nested())
    }

    /// By name or alias, even if it waits for a file.
    pub fn find(&self, name: &str) -> Option<KnownSkill<'_>> {
        let name = skill_name(name);
        let own = self.snapshot.catalog.find(name).map(|index| self.own(index));
        own.or_else(|| Some(self.nested_at(*self.by_name.get(name)?)))
    }

    pub fn is_waiting(&self, known: &KnownSkill<'_>) -> bool {
        known.skill.paths.is_some() && !self.revealed.contains(known.name)
    }
}
