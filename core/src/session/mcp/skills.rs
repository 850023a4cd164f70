//! Prompts and skills that servers supply. They are text, and have no place for shell, hooks or grants.

use crate::session::view::View;
use crate::session::{Context, Invoker};
use crate::{Invocation, Result};

pub(in crate::session) struct RemoteSkill {
    pub name: String,
    pub description: String,
    pub argument_hint: Option<String>,
    pub is_for_model: bool,
}

impl View {
    /// Those of the servers that are connected.
    pub(in crate::session) fn remote_skills(&self) -> Vec<RemoteSkill> {
        Vec::new()
    }
}

impl Context {
    /// `None` if no server has one of this name. The gate and UserPromptExpansion are the caller's.
    pub(in crate::session) async fn invoke_remote(
        &self,
        _name: &str,
        _args: &str,
        _by: Invoker,
    ) -> Option<Result<Invocation>> {
        None
    }
}
