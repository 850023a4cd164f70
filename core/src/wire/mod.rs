//! The data that crosses to hosts and hooks.

mod event;
mod json;
mod notice;
mod results;
mod update;

pub use event::Event;
pub(crate) use event::{Blocking, HandlerTypes, Honours};
pub use json::{Object, from_json, parse_json};
pub(crate) use json::{digest, from_name, mend_surrogates, parse_lossy, spell};
pub use notice::*;
pub use results::*;
pub use update::*;
