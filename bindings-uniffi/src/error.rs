//! Errors in both directions.

use std::fmt;

use agentcore::ErrorKind;

pub type Result<T, E = AgentcoreError> = std::result::Result<T, E>;

/// A request that could not be served.
#[derive(Debug, uniffi::Error)]
#[uniffi(flat_error)]
pub enum AgentcoreError {
    /// An argument or option is not what the call takes.
    InvalidInput(String),
    /// A settings file that has to be read or written cannot be.
    InvalidSettings(String),
    UnknownSkill(String),
    /// A skill, an update or a sign-in was refused.
    Refused(String),
    /// A skill's inline shell failed.
    SkillFailed(String),
    /// The workspace, session or transport was shut down.
    Closed(String),
    /// The system refused a resource, or the library has a bug.
    Internal(String),
}

impl From<agentcore::Error> for AgentcoreError {
    fn from(agentcore::Error { kind, message }: agentcore::Error) -> Self {
        match kind {
            ErrorKind::InvalidInput => Self::InvalidInput(message),
            ErrorKind::InvalidSettings => Self::InvalidSettings(message),
            ErrorKind::UnknownSkill => Self::UnknownSkill(message),
            ErrorKind::Refused => Self::Refused(message),
            ErrorKind::SkillFailed => Self::SkillFailed(message),
            ErrorKind::Closed => Self::Closed(message),
            ErrorKind::Internal => Self::Internal(message),
        }
    }
}

impl fmt::Display for AgentcoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::InvalidInput(message)
        | Self::InvalidSettings(message)
        | Self::UnknownSkill(message)
        | Self::Refused(message)
        | Self::SkillFailed(message)
        | Self::Closed(message)
        | Self::Internal(message)) = self;
        f.write_str(message)
    }
}

/// What a function of yours throws to say that it failed. Any other exception counts the same.
#[derive(Debug, uniffi::Error)]
pub enum HostError {
    Failed { reason: String },
}

impl From<uniffi::UnexpectedUniFFICallbackError> for HostError {
    fn from(error: uniffi::UnexpectedUniFFICallbackError) -> Self {
        Self::Failed { reason: error.reason }
    }
}

impl fmt::Display for HostError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Failed { reason } = self;
        f.write_str(reason)
    }
}
