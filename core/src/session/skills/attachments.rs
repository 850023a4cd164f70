//! The files that a skill's text names as `@path`.

use std::collections::HashSet;

use agentcore_policy::Next;

use super::known_skills::KnownSkill;
use crate::session::{Context, Invoker};
use crate::source::Owner;
use crate::{Event, files, limits, wire};

/// Each `@` that starts a word, with what follows it.
fn mentions(text: &str) -> impl Iterator<Item = &str> {
    let starts =
        text.match_indices('@').filter(|(at, _)| text[..*at].chars().next_back().is_none_or(char::is_whitespace));
    starts.filter_map(|(at, _)| {
        let rest = &text[at + 1..];
        let quoted = rest.strip_prefix('"').and_then(|rest| rest.split(['"', '\n']).next());
        quoted.or_else(|| {
            Some(rest.split(char::is_whitespace).next()?.trim_end_matches(['.', ',', ';', ':', '!', '?', ')']))
        })
    })
}

impl Context {
    fn attaches_files(&self) -> bool {
        !self.view.snapshot.environment.is_on("CLAUDE_CODE_DISABLE_ATTACHMENTS", Owner::User)
    }

    /// Returns the files that `text` names, each once. No rule has been consulted.
    pub(in crate::session) fn mentioned_files(&self, text: &str) -> Vec<String> {
        let (anchors, mut seen) = (&self.view.workspace.layout.anchors, HashSet::new());
        let paths = mentions(text).filter(|_| self.attaches_files()).take(limits::FILE_MENTIONS);
        let paths = paths.map(|mention| files::normalize(&anchors.absolute(mention, self.view.cwd())));
        let paths = paths
            .filter(|path| !agentcore_policy::paths::is_uncertain(path) && path.is_file() && seen.insert(path.clone()));
        paths.map(|path| path.to_string_lossy().into_owned()).collect()
    }

    /// The host reads these without asking, so each passes the rules as a Read call. One that would merely need approval
    /// counts if the user or the skill's author named it, and not if the model did. Nor does the model get past a
    /// hook on Read this way.
    pub(in crate::session) fn attachments<'a>(
        &self,
        known: KnownSkill<'_>,
        texts: impl Iterator<Item = &'a str>,
        arguments: &str,
        by: Invoker,
    ) -> Vec<String> {
        let (view, mut found, mut seen) = (&self.view, Vec::new(), HashSet::new());
        if !self.attaches_files() {
            return found;
        }
        let mut typed = crate::skills::split_words(arguments);
        typed.extend(mentions(arguments).map(str::to_owned));
        let is_guarded = !view.select(Event::PreToolUse, "Read", || None).is_empty();
        for mention in texts
            .flat_map(mentions)
            .filter(|mention| known.powers.is_trusted && seen.insert(*mention))
            .take(limits::FILE_MENTIONS)
        {
            let path = view.workspace.layout.anchors.absolute(mention, view.cwd());
            let path = files::normalize(&path);
            let (real, name) = (files::resolve(&path), path.to_string_lossy().into_owned());
            if !real.is_file() || found.contains(&name) {
                continue;
            }
            // Consent to a project covers no text, so its author vouches only for its own files.
            let is_authors =
                known.skill.origin.owner != Owner::Workspace || real.starts_with(view.workspace.layout.boundary());
            let is_in_body = mentions(known.skill.body.text()).any(|own| own == mention);
            let is_typed = by != Invoker::Model && (is_authors || typed.iter().any(|word| word == mention));
            let is_granted = is_typed
                || (is_authors && is_in_body)
                || known.readable_folder().is_some_and(|folder| real.starts_with(folder));
            let input = wire::object([("file_path", name.into())]);
            if let Next::Allow(permit) = view.decide_alone(&view.policy(), "Read", input, is_granted).next
                && (is_granted || !is_guarded)
            {
                found.push(wire::spell(&permit.into_input()["file_path"]));
            }
        }
        found
    }
}
