//! The public API of the policy crate, with no disk and no process. One binary, so that it is linked once.

mod answers;
mod conformance;
mod mapping;
mod matcher;
mod mistyped_rules;
mod model;
mod reasons;
mod sandbox;
mod setup;
mod worlds;

use agentcore_policy::{Behavior, Mode};
