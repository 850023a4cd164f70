//! The data that crosses to hosts and hooks.

mod event;
pub mod events;
mod fields;
mod json;
mod notice;
mod results;
mod update;

pub use events::Event;
pub(crate) use events::{Action, Blocking, HandlerTypes, Honours, Stdout};
pub use json::{Object, from_json, json_get, parse_json, seconds};
pub(crate) use json::{Sorted, digest, digest_of, mend_surrogates, parse_lossy, sha256, spell};
pub use notice::*;
pub use results::*;
pub use update::*;
