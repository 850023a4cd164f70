//! Looks for the script that a command hook starts, so that its author hears of a fault before a guard is missed.

use std::fs::File;
use std::path::Path;

use super::opening::{Lead, Named};
use super::{Handler, Hook};
use crate::diagnostic::{Code, Severity};
use crate::document::Entry;
use crate::files;
use crate::source::Owner;
use agentcore_policy::Anchors;

/// What an install fills, and a fresh clone lacks.
const INSTALLED: &[&str] = &[".venv", "node_modules", "venv"];
/// An interpreter can run a folder that holds one of these files.
const FOLDER_ENTRIES: &[&str] = &["__main__.py", "index.js", "index.ts", "package.json"];

/// Whether the file should have come with the hook. Another machine may well have any other.
fn is_shipped(file: &Path, hook: &Hook, anchors: &Anchors) -> bool {
    let own = if hook.origin.owner == Owner::User { &anchors.home } else { &anchors.start };
    let mut roots = hook.bundle.iter().map(|bundle| &bundle.root).chain([own, &anchors.start]);
    let below = roots.find_map(|root| file.strip_prefix(root).ok());
    below.is_some_and(|below| !below.iter().any(|name| INSTALLED.iter().any(|own| name == *own)))
}

fn file_fault(path: &Path, reader: Option<&str>) -> Option<(Code, &'static str)> {
    let adds_extension = matches!(reader, Some("bun" | "node" | "ts-node" | "tsx"));
    let is_unexpanded = || path.iter().any(|name| name == "~" || name.as_encoded_bytes().starts_with(b"$"));
    match path.metadata() {
        Err(_) if adds_extension && ["js", "ts"].iter().any(|end| path.with_added_extension(end).exists()) => None,
        Err(_) if is_unexpanded() => {
            Some((Code::MissingScript, "does not exist: as it is written, its $ or ~ is plain text"))
        }
        Err(_) => Some((Code::MissingScript, "does not exist")),
        Ok(metadata) if reader.is_some() && metadata.is_dir() => {
            let mut entries = FOLDER_ENTRIES.iter().map(|name| path.join(name));
            (!entries.any(|entry| entry.exists())).then_some((Code::MissingScript, "is a folder"))
        }
        Ok(metadata) if reader.is_some() => {
            // Opening a pipe would wait for its writer.
            let is_locked = metadata.is_file() && File::open(path).is_err_and(|error| files::is_out_of_reach(&error));
            is_locked.then_some((Code::NotExecutable, "cannot be read; run chmod +r on it"))
        }
        Ok(metadata) if metadata.is_dir() => Some((Code::MissingScript, "is a folder")),
        Ok(metadata) => {
            (!files::is_executable(&metadata)).then_some((Code::NotExecutable, "is not executable; run chmod +x on it"))
        }
    }
}

/// Why it cannot be started, and whether that is so on every machine.
pub(super) fn fault(named: &Named, hook: &Hook, anchors: &Anchors) -> Option<(Code, String, bool)> {
    match &named.lead {
        Lead::File(path) => {
            let ((code, cause), shown) = (file_fault(path, named.reader.as_deref())?, files::normalize(path));
            let is_sure = code == Code::NotExecutable || is_shipped(&shown, hook, anchors);
            Some((code, format!("{} {cause}", shown.display()), is_sure))
        }
        Lead::Split(name) => {
            let cause = format!("the shell cuts the path at the space in ${name}; write \"${name}\", with the quotes");
            Some((Code::MissingScript, cause, true))
        }
        Lead::Variable(name) => (name == "CLAUDE_PLUGIN_ROOT")
            .then(|| (Code::MissingScript, format!("{name} is set only for a plugin's or skill's hooks"), true)),
    }
}

pub(super) fn report(hook: &Hook, command: &Entry<'_>, anchors: &Anchors) {
    let Handler::Command(handler) = &hook.handler else { return };
    let files = handler.opening(hook.bundle.as_deref(), anchors, &anchors.start).files;
    for (code, cause, is_sure) in files.iter().filter_map(|named| fault(named, hook, anchors)) {
        command.report(
            if is_sure && !handler.has_fallback() { Severity::Error } else { Severity::Warning },
            code,
            &cause,
        );
    }
}
