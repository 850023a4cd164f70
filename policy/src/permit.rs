//! The proof that a call may run.

use std::path::PathBuf;
use std::sync::Arc;

use crate::effect::Effect;
use crate::findings::Objection;
use crate::{Action, Lowered, Object, paths};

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

/// The file or folder of a file tool or a search, as the rules judged it.
#[derive(Clone, Debug)]
pub struct JudgedPath {
    /// The absolute path as the call names it.
    pub named: PathBuf,
    /// Where that led. It held no link, so a tool that meets one in it must refuse.
    pub real: PathBuf,
}

impl JudgedPath {
    /// Returns `None` for any other tool, and for a path that is not clear.
    pub(crate) fn of(call: &Lowered<'_>) -> Option<Self> {
        let location = call.effects.iter().find_map(|effect| match effect {
            Effect::File(file) if file.word.is_none() && call.line().is_none() => Some(&file.location),
            _ => None,
        })?;
        let is_clear = location.real.iter().all(|real| real.as_os_str() != paths::UNRESOLVED);
        is_clear.then(|| Self { named: location.named[0].clone(), real: location.real[0].clone() })
    }
}

/// Leave to run one tool, once, with one exact input. Only [`decide`](crate::decide) makes one.
#[derive(Debug)]
pub struct Permit {
    input: Arc<Object>,
    path: Option<JudgedPath>,
}

impl Permit {
    /// Returns a permit only if no objection is open and each effect has a ground.
    pub(crate) fn new(
        call: &Action,
        path: Option<JudgedPath>,
        open: &[&Objection],
        grounds: &[Option<Ground>],
    ) -> Option<Self> {
        let is_grounded = !grounds.is_empty() && grounds.iter().all(Option::is_some);
        (open.is_empty() && is_grounded).then(|| Self { input: call.in_host_terms().input.clone(), path })
    }

    /// Returns the path that was judged, for a file tool or a search.
    pub fn path(&self) -> Option<&JudgedPath> {
        self.path.as_ref()
    }

    /// Spends the permit, and returns the input to run, in the host's own fields.
    pub fn into_input(self) -> Object {
        Arc::unwrap_or_clone(self.input)
    }
}
