//! A request that cannot be served. Bad files are diagnostics, and failed hooks are part of a result.

use std::any::Any;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned};

/// With our [`Error`] by default.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for a program to match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// An argument or option is not what the call takes.
    InvalidInput,
    /// A settings file that has to be read or written cannot be.
    InvalidSettings,
    /// No skill has that name.
    UnknownSkill,
    /// The skill may not be used, or its inline shell may not run.
    Refused,
    /// A skill's inline shell failed.
    SkillFailed,
    /// The workspace or session was closed.
    Closed,
    /// The system refused a resource, or the library has a bug.
    Internal,
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A request that could not be served.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

impl Error {
    /// `message` says where, what, and what to do next.
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// An error of the kind [`ErrorKind::InvalidInput`].
    pub fn invalid_input(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn internal(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, message)
    }

    pub(crate) fn refused(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    /// For a panic that was caught at a boundary.
    pub fn of_panic(payload: &(dyn Any + Send)) -> Self {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Self::new(ErrorKind::Internal, format!("a bug in agentcore: {}", message.unwrap_or("a panic")))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// The variant of an enum that has this wire name.
pub(crate) fn from_name<T: DeserializeOwned>(what: &str, name: &str) -> Result<T> {
    T::deserialize(StrDeserializer::<de::value::Error>::new(name))
        .map_err(|error| Error::invalid_input(format!("{what}: {error}")))
}
