//! Who wrote a call's input, and so which guards must see it again.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Hook, Selected};
use crate::source::Owner;

/// Whose rewrite wins, weakest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rank {
    #[default]
    Other,
    Host,
    Policy,
}

impl Hook {
    pub(super) fn rank(&self) -> Rank {
        match self.origin.owner {
            Owner::Policy => Rank::Policy,
            Owner::Host => Rank::Host,
            Owner::User | Owner::Workspace => Rank::Other,
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Rewriter {
    pub rank: Rank,
    /// `None` for a person, and for a hook that answered before the session was resumed.
    pub hook: Option<Arc<Hook>>,
}

impl Rewriter {
    /// A person edits an input through the host's prompt, so only policy may rewrite it again.
    pub const PERSON: Self = Self { rank: Rank::Host, hook: None };

    /// Keeps the host's and policy's guards, other than the one that wrote the input. Only a higher rank may rewrite it
    /// again, so guards cannot undo each other for ever.
    pub fn recheckers(&self, mut selected: Vec<Selected>) -> Vec<Selected> {
        let is_author = |hook: &Arc<Hook>| self.hook.as_ref().is_some_and(|own| Arc::ptr_eq(own, hook));
        selected.retain(|own| own.hook.rank() > Rank::Other && !is_author(&own.hook));
        selected.iter_mut().for_each(|own| own.may_rewrite &= own.hook.rank() > self.rank);
        selected
    }
}
