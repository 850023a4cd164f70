//! Faults in the user's files. Each costs only the entry that holds it.

mod code;

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

pub(crate) use agentcore_policy::Place;
use schemars::JsonSchema;
use serde::Serialize;

pub use code::Code;

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// It loaded, but may not do what its author meant.
    Warning,
    /// It did not load, or cannot work.
    Error,
}

/// A fault in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: Code,
    /// The path within the file, if there is one, then the cause.
    pub message: String,
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.severity.serialize(&mut *f)?;
        write!(f, ": {}: {}", Place { file: self.file.clone(), line: self.line }, self.message)
    }
}

/// Collects the diagnostics of one load.
#[derive(Default)]
pub(crate) struct Diagnostics(RefCell<Vec<Diagnostic>>);

impl Diagnostics {
    pub fn report(
        &self,
        severity: Severity,
        code: Code,
        place: &Place,
        column: Option<u32>,
        message: impl fmt::Display,
    ) {
        let Place { file, line } = place.clone();
        self.0.borrow_mut().push(Diagnostic { severity, code, message: message.to_string(), file, line, column });
    }

    pub fn warn(&self, code: Code, place: &Place, message: impl fmt::Display) {
        self.report(Severity::Warning, code, place, None, message);
    }

    pub fn error(&self, code: Code, place: &Place, message: impl fmt::Display) {
        self.report(Severity::Error, code, place, None, message);
    }

    pub fn append(&self, other: Self) {
        self.extend(other.into_vec());
    }

    pub fn extend(&self, more: impl IntoIterator<Item = Diagnostic>) {
        self.0.borrow_mut().extend(more);
    }

    pub fn into_vec(self) -> Vec<Diagnostic> {
        self.0.into_inner()
    }
}
