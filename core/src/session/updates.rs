//! "Always allow", and the other changes to permissions that a host makes for its user.

use super::Session;
use super::state::{SessionRule, State};
use super::view::View;
use crate::diagnostic::Place;
use crate::source::{Origin, Standing};
use crate::{Behavior, Destination, Error, ErrorKind, Mode, PermissionUpdate, Result, Source, UpdateType};

fn source_of(destination: Destination) -> Source {
    match destination {
        Destination::Session => Source::Session,
        Destination::LocalSettings => Source::Local,
        Destination::ProjectSettings => Source::Project,
        Destination::UserSettings => Source::User,
    }
}

fn refused(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Refused, message)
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
    match update.kind {
        UpdateType::AddRules | UpdateType::ReplaceRules => state.rules.extend(rules),
        UpdateType::AddDirectories => state.directories.extend(directories),
        UpdateType::SetMode => state.mode = update.mode.unwrap_or(state.mode),
        UpdateType::RemoveRules | UpdateType::RemoveDirectories => {}
    }
}

impl Session {
    /// Applies updates, such as a decision's suggestions, from the next call on. If one is not valid, none is applied.
    pub fn apply(&self, updates: &[PermissionUpdate]) -> Result<()> {
        let view = self.view()?;
        updates.iter().try_for_each(|update| self.check(update, &view))?;
        for update in updates {
            let source = source_of(update.destination);
            if source != Source::Session {
                view.workspace.save(source, update)?;
            }
            // What the user grants holds in this session, even if the file that keeps it is not heeded.
            let is_in_force = source != Source::Session
                && view.workspace.layout.loads(source)
                && view.snapshot.trust.heeds(source.into());
            if !is_in_force || update.kind == UpdateType::SetMode {
                self.change(|live| apply_to_state(&mut live.state, update, &view));
            }
        }
        Ok(())
    }

    fn check(&self, update: &PermissionUpdate, view: &View) -> Result<()> {
        let (settings, source) = (&view.permissions.settings, source_of(update.destination));
        if settings.managed_rules_only && source != Source::Session {
            return Err(refused("policy sets allowManagedPermissionRulesOnly, so nothing is saved"));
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
                    Standing::Disabled(cause) => Err(refused(cause)),
                    _ => Ok(()),
                })
            }
            (UpdateType::SetMode, None, None, Some(mode), None) => match mode {
                _ if !settings.permits(mode) => Err(refused(format!("the settings disable {mode} mode"))),
                Mode::BypassPermissions if !self.0.may_bypass || source != Source::Session => {
                    Err(refused("bypassPermissions must be chosen when the session starts, and is never saved"))
                }
                _ => Ok(()),
            },
            (UpdateType::RemoveRules, Some(_), Some(_), None, None)
            | (UpdateType::AddDirectories | UpdateType::RemoveDirectories, None, None, None, Some(_)) => Ok(()),
            _ => Err(Error::invalid_input(
                "an update takes rules and a behavior, or a mode, or directories, according to its type",
            )),
        }
    }
}
