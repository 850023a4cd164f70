//! Skills and commands: Markdown that is listed by its metadata and rendered on use. They hold no control flow.

mod catalog;
mod discover;
mod frontmatter;
mod inline;
mod listing;
mod quoting;
mod render;
mod skill;

pub(crate) use catalog::Catalog;
pub(crate) use discover::{Folder, Shape, standard_folders};
pub(crate) use listing::{ListingBudget, listing};
pub(crate) use quoting::quote;
pub(crate) use render::{Piece, Values, render};
pub(crate) use skill::Skill;
