//! Writes a permission update into a settings file, and changes nothing else in it.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};

use crate::document::json_syntax;
use crate::wire::{PermissionUpdate, UpdateType};
use crate::{Error, ErrorKind, Result, files, limits, platform};

const DRAFT: &str = ".settings-draft";

pub(crate) fn save(path: &Path, update: &PermissionUpdate) -> Result<()> {
    // Through a link, so that a file kept among the user's dotfiles stays there.
    rewrite(&files::resolve(path), update).map_err(|error| {
        Error::new(ErrorKind::InvalidSettings, format!("{} was left as it is: {error}", path.display()))
    })
}

fn rewrite(path: &Path, update: &PermissionUpdate) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    // The folder is locked since the file is replaced. Unlocking by hand covers a child that inherited the lock.
    let lock = platform::open_folder_lock(folder)?;
    lock.lock()?;
    let result = rewrite_locked(path, folder, update).and_then(|()| lock.sync_all());
    lock.unlock().and(result)
}

fn rewrite_locked(path: &Path, folder: &Path, update: &PermissionUpdate) -> io::Result<()> {
    let old = files::read_text(path, limits::JSON_FILE_BYTES)?;
    let text = old.as_deref().filter(|text| !text.trim().is_empty()).unwrap_or("{\n}\n");
    let root = CstRootNode::parse(text, &json_syntax(true)).map_err(io::Error::other)?;
    let permissions = root
        .object_value_or_create()
        .and_then(|root| member(&root, "permissions")?.object_value_or_create("permissions"));
    permissions
        .and_then(|permissions| edit(&permissions, update))
        .ok_or_else(|| io::Error::other("its permissions have an unexpected shape"))?;

    // Always the same name, so that what a killed process has left goes with the next save.
    drop(fs::remove_file(folder.join(DRAFT)));
    let mut file = tempfile::Builder::new().prefix(DRAFT).rand_bytes(0).tempfile_in(folder)?;
    if old.is_some() {
        let permissions = fs::metadata(path)?.permissions();
        if permissions.readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        file.as_file().set_permissions(permissions)?;
    }
    file.write_all(root.to_string().as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// `object`, unless `key` is repeated in it: an edit would go to the first, and readers take the last.
fn member<'a>(object: &'a CstObject, key: &str) -> Option<&'a CstObject> {
    let names = object.properties().into_iter().filter_map(|property| property.name()?.decoded_value().ok());
    (names.filter(|name| name == key).count() <= 1).then_some(object)
}

fn edit(permissions: &CstObject, update: &PermissionUpdate) -> Option<()> {
    let (key, texts) = match update.kind {
        UpdateType::SetMode => {
            let mode = CstInputValue::String(update.mode?.to_string());
            match member(permissions, "defaultMode")?.get("defaultMode") {
                Some(property) => property.set_value(mode),
                None => drop(permissions.append("defaultMode", mode)),
            }
            return Some(());
        }
        UpdateType::AddDirectories | UpdateType::RemoveDirectories => {
            ("additionalDirectories".to_owned(), update.directories.clone()?)
        }
        _ => (update.behavior?.to_string(), update.rules.as_ref()?.iter().map(ToString::to_string).collect()),
    };
    let list = member(permissions, &key)?.array_value_or_create(&key)?;
    let adds = !matches!(update.kind, UpdateType::RemoveRules | UpdateType::RemoveDirectories);
    let mut present = Vec::new();
    for element in list.elements() {
        let text = element.as_string_lit().and_then(|text| text.decoded_value().ok());
        let is_named = text.as_ref().is_some_and(|text| texts.contains(text));
        if (is_named && !adds) || (!is_named && update.kind == UpdateType::ReplaceRules) {
            element.remove();
        } else {
            present.extend(text);
        }
    }
    for text in texts.into_iter().filter(|_| adds) {
        if !present.contains(&text) {
            list.append(CstInputValue::String(text.clone()));
            present.push(text);
        }
    }
    Some(())
}
