//! Skills, commands and agents: Markdown that is listed by its metadata and rendered on use. They hold no control flow.

mod agent;
mod built_in_agents;
mod catalog;
mod discover;
mod folders;
mod frontmatter;
mod header;
mod inline;
pub(crate) mod lint;
mod listing;
mod options;
mod paths;
mod quoting;
mod render;
mod skill;

pub(crate) use agent::Agent;
pub(crate) use built_in_agents::{GENERAL_PURPOSE, built_in_agents};
pub(crate) use catalog::{Catalog, Switches};
pub(crate) use discover::{Scan, Shelves};
pub(crate) use folders::{Folder, Shape, agent_folders, nested_folders, skill_folders};
pub(crate) use frontmatter::without_frontmatter;
pub(crate) use header::is_yes;
pub(crate) use listing::{Line, ListingBudget};
pub use options::{BundledSkill, SkillOptions};
pub(crate) use quoting::quote;
pub(crate) use render::{Piece, Values, render, split_words};
pub(crate) use skill::Skill;
