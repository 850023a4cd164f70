//! The proof that a call may run.

use std::sync::Arc;

use crate::findings::Objection;
use crate::{Action, Object};

/// Why one effect may happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ground {
    /// An allow rule matches it.
    Rule,
    /// The mode allows it, as every mode allows a read inside the working directories.
    Mode,
    /// It is a tool that needs no approval, or a program in the tables.
    Table,
    /// A hook, the classifier or a person allowed this very input.
    Answer,
    /// It does nothing beyond the call's other effects, which need grounds of their own.
    OtherEffects,
}

/// Leave to run one tool, once, with one exact input. Only [`decide`](crate::decide) makes one.
#[derive(Debug)]
pub struct Permit {
    input: Arc<Object>,
}

impl Permit {
    /// Returns a permit only if no objection is open and each effect has a ground.
    pub(crate) fn new(call: &Action, open: &[&Objection], grounds: &[Option<Ground>]) -> Option<Self> {
        let is_grounded = !grounds.is_empty() && grounds.iter().all(Option::is_some);
        (open.is_empty() && is_grounded).then(|| Self { input: call.in_host_terms().input.clone() })
    }

    /// Spends the permit, and returns the input to run, in the host's own fields.
    pub fn into_input(self) -> Object {
        Arc::unwrap_or_clone(self.input)
    }
}
