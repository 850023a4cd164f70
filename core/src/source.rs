//! Where configuration comes from, and how far the host trusts it.

use std::fmt;
use std::str::FromStr;

pub use agentcore_policy::Source;
pub(crate) use agentcore_policy::{Origin, Owner};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;

/// How much of what is on disk may run. The host states it, or leaves it to the user's consent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trust {
    /// Only what the host gives in code runs.
    #[default]
    Untrusted,
    /// The user's and the administrator's configuration runs too.
    Restricted,
    /// The workspace's own files run too.
    Trusted,
}

impl Trust {
    /// The trust gate: whether `owner` may start processes and hand out grants.
    pub(crate) fn admits(self, owner: Owner) -> bool {
        match owner {
            Owner::Host => true,
            Owner::Policy | Owner::User => self >= Self::Restricted,
            Owner::Workspace => self == Self::Trusted,
        }
    }

    /// Whether `owner`'s settings count in full. A workspace that is not trusted can only restrict.
    pub(crate) fn heeds(self, owner: Owner) -> bool {
        owner != Owner::Workspace || self == Self::Trusted
    }

    pub(crate) fn hold(self) -> Standing {
        Standing::Held(format!("the workspace is {self}"))
    }
}

impl fmt::Display for Trust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Trust {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        crate::error::from_name("trust", name)
    }
}

/// Whether an entry is in force, and if not, why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Active,
    Held(String),
    Shadowed(String),
    Disabled(String),
    Invalid(String),
}

impl Standing {
    pub fn is_active(&self) -> bool {
        *self == Self::Active
    }

    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Active => None,
            Self::Held(reason) | Self::Shadowed(reason) | Self::Disabled(reason) | Self::Invalid(reason) => {
                Some(reason)
            }
        }
    }
}
