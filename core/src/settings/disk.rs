//! What a load reads from disk, and what it takes from the load before. That is how one edit comes into force while
//! another waits.

use std::cell::{Ref, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Code, Diagnostics, Place};
use crate::document::{Document, Unreadable};
use crate::files;
use crate::source::Owner;

pub(crate) type Documents = HashMap<PathBuf, Result<Option<Document>, Unreadable>>;

#[derive(Clone, Copy)]
pub(crate) enum Reread<'a> {
    Everything,
    /// These files and folders, which are this owner's.
    Only(&'a [PathBuf], Owner),
}

impl Reread<'_> {
    /// What is not read again stays as it was. So a file that the workspace has gained stays unseen, unless the edit
    /// that is being taken in is the workspace's too.
    pub fn covers(self, path: &Path, owner: Owner, was_read: bool) -> bool {
        let Self::Only(paths, edited) = self else { return true };
        let is_due = !was_read || paths.iter().any(|own| path.starts_with(own));
        is_due && (owner != Owner::Workspace || edited == Owner::Workspace)
    }
}

pub(crate) struct Disk<'a> {
    pub reread: Reread<'a>,
    earlier: &'a Documents,
    /// The project's folder, unless it is trusted. No link of its own may lead out of this.
    boundary: Option<&'a Path>,
    read: RefCell<Documents>,
}

impl<'a> Disk<'a> {
    pub fn new(earlier: &'a Documents, reread: Reread<'a>, boundary: Option<&'a Path>) -> Self {
        Self { reread, earlier, boundary, read: RefCell::default() }
    }

    fn read_anew(&self, path: &Path, owner: Owner, diagnostics: &Diagnostics) -> Result<Option<Document>, Unreadable> {
        let leads_out =
            |root: &Path| path.starts_with(root) && path.exists() && !files::resolve(path).starts_with(root);
        if owner == Owner::Workspace && self.boundary.is_some_and(leads_out) {
            let (place, cause) = (Place::of(path), "a link leads out of the workspace, which is not trusted");
            diagnostics.error(Code::InvalidFile, &place, cause);
            return Err(Unreadable { place, cause: cause.into() });
        }
        Document::read(path, owner, diagnostics)
    }

    /// A file that holds one JSON object, or `None` if there is none.
    pub fn read(&self, path: &Path, owner: Owner, diagnostics: &Diagnostics) -> Result<Option<Document>, Unreadable> {
        let earlier = self.earlier.get(path);
        let document = match earlier {
            _ if self.reread.covers(path, owner, earlier.is_some()) => self.read_anew(path, owner, diagnostics),
            Some(earlier) => {
                earlier.clone().inspect_err(|fault| diagnostics.error(Code::InvalidFile, &fault.place, &fault.cause))
            }
            None => return Ok(None),
        };
        self.read.borrow_mut().insert(path.to_owned(), document.clone());
        document
    }

    pub fn documents(&self) -> Ref<'_, Documents> {
        self.read.borrow()
    }

    pub fn into_documents(self) -> Documents {
        self.read.into_inner()
    }
}
