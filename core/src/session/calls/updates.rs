//! "Always allow", and the other changes to permissions that a host makes for its user.

use std::path::Path;

use crate::diagnostic::Place;
use crate::session::Session;
use crate::session::state::{SessionRule, State};
use crate::session::view::View;
use crate::source::{Origin, Standing};
use crate::{Behavior, Destination, Error, Mode, PermissionUpdate, Result, Source, UpdateType};

fn source_of(destination: Destination) -> Source {
    match destination {
        Destination::Session => Source::Session,
        Destination::LocalSettings => Source::Local,
        Destination::ProjectSettings => Source::Project,
        Destination::UserSettings => Source::User,
    }
}

fn apply_to_state(state: &mut State, update: &PermissionUpdate, view: &View) {
    let named = update.behavior.iter().flat_map(|&behavior| {
        update.rules.iter().flatten().map(move |rule| SessionRule { behavior, rule: rule.to_string() })
    });
    let rules: Vec<_> = named.collect();
    let directories: Vec<_> =
        update.directories.iter().flatten().map(|path| view.workspace.layout.directory(path)).collect();
    state.rules.retain(|rule| {
        !rules.contains(rule) && (update.kind != UpdateType::ReplaceRules || Some(rule.behavior) != update.behavior)
    });
    state.directories.retain(|directory| !directories.contains(directory));
    state.hook_grants.retain(|grant| {
        !rules.iter().any(|own| own.behavior == crate::Behavior::Allow && own.rule == grant.granted)
            && !directories.iter().any(|own| *own == Path::new(&grant.granted))
    });
    match update.kind {
        UpdateType::AddRules | UpdateType::ReplaceRules => state.rules.extend(rules),
        UpdateType::AddDirectories => state.directories.extend(directories),
        UpdateType::SetMode => (state.mode, state.has_default_mode) = (update.mode.unwrap_or(state.mode), false),
        UpdateType::RemoveRules | UpdateType::RemoveDirectories => {}
    }
}

impl Session {
    /// Applies updates, such as a decision's suggestions, from the next call on. If one is not valid, none is applied.
    /// Entering `bypassPermissions` is ignored unless the session started in it, and is never saved.
    pub fn apply(&self, updates: &[PermissionUpdate]) -> Result<()> {
        let view = self.view()?;
        let can_bypass = self.0.family.may_bypass && view.permissions.settings.permits(Mode::BypassPermissions);
        let counts = |update: &&PermissionUpdate| {
            update.mode != Some(Mode::BypassPermissions) || (can_bypass && update.destination == Destination::Session)
        };
        updates.iter().filter(counts).try_for_each(|update| check(update, &view))?;
        for update in updates.iter().filter(counts) {
            let source = source_of(update.destination);
            if source != Source::Session {
                view.workspace.save(source, update)?;
            }
            // What the user adds holds in this session, even if the file that keeps it is not heeded.
            let is_unheeded = !view.workspace.layout.loads(source) || !view.snapshot.trust.heeds(source.into());
            let takes_restriction_away = update.behavior > Some(Behavior::Allow) && update.kind != UpdateType::AddRules;
            if source == Source::Session
                || update.kind == UpdateType::SetMode
                || (is_unheeded && !takes_restriction_away)
            {
                // A subagent has a mode of its own, but what the user allows there holds for the whole session.
                let sets_mode = update.kind == UpdateType::SetMode;
                (if sets_mode { self } else { self.root() }).change(|live| {
                    live.has_own_mode |= sets_mode;
                    apply_to_state(&mut live.state, update, &view)
                });
            }
        }
        Ok(())
    }
}

fn check(update: &PermissionUpdate, view: &View) -> Result<()> {
    let (settings, source) = (&view.permissions.settings, source_of(update.destination));
    if settings.switches.managed_rules_only && source != Source::Session {
        return Err(Error::refused("policy sets allowManagedPermissionRulesOnly, so nothing is saved"));
    }
    match (update.kind, update.behavior, &update.rules, update.mode, &update.directories) {
        (UpdateType::AddRules | UpdateType::ReplaceRules, Some(behavior), Some(rules), None, None)
            if behavior != Behavior::Defer =>
        {
            let compile = |text: String| {
                settings.compile(&text, behavior, Origin::new(source, Place::default()), &view.workspace.layout)
            };
            rules.iter().map(ToString::to_string).map(compile).try_for_each(|rule| match rule.standing {
                Standing::Invalid(cause) => {
                    Err(Error::invalid_input(format!("{:?} is not a rule: {cause}", rule.text)))
                }
                Standing::Disabled(cause) => Err(Error::refused(cause)),
                _ => Ok(()),
            })
        }
        (UpdateType::SetMode, None, None, Some(mode), None) => settings
            .permits(mode)
            .then_some(())
            .ok_or_else(|| Error::refused(format!("the settings disable {mode} mode"))),
        (UpdateType::RemoveRules, Some(_), Some(_), None, None)
        | (UpdateType::AddDirectories | UpdateType::RemoveDirectories, None, None, None, Some(_)) => Ok(()),
        _ => Err(Error::invalid_input(
            "an update takes rules and a behavior, or a mode, or directories, according to its type",
        )),
    }
}
