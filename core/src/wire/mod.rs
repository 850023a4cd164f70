//! The data that crosses to hosts and hooks.

mod event;
pub mod events;
mod fields;
mod json;
pub(crate) mod messages;
mod notice;
mod results;

pub(crate) use agentcore_policy::spell;
pub use agentcore_policy::{
    Behavior, Destination, Mode, Object, Part, PermissionUpdate, Reason, ReasonKind, RuleValue, TraceEntry, TraceKind,
    UpdateType,
};
pub use events::Event;
pub(crate) use events::{Action, Blocking, HandlerTypes, Honours, Stdout};
pub(crate) use json::{Sorted, digest, digest_of, mend_surrogates, parse_lossy, sha256};
pub use json::{from_json, json_get, parse_json, seconds};
pub use messages::Format;
pub use notice::*;
pub use results::*;
