//! `Session`: its life and its callbacks. Its other methods are generated.

use std::sync::Arc;

use agentcore::CallbackId;

use crate::error::Result;
use crate::functions::{HostFunction, function};
use crate::json::to_core;
use crate::types::{AgentOptions, CallbackOptions, EventName, Part};

/// What else can be said of a tool call.
#[derive(uniffi::Record)]
pub struct CallOptions {
    /// The model's id for it. Until the call is finished, asking again with the same id and input runs no hook twice.
    #[uniffi(default)]
    pub id: Option<String>,
    /// Where the host's shell now stands.
    #[uniffi(default)]
    pub cwd: Option<String>,
    /// What it amounts to, if that is several known calls. The strictest decides.
    #[uniffi(default)]
    pub parts: Vec<Part>,
    /// For `callTool`: a person has approved this very call. A deny still holds.
    #[uniffi(default)]
    pub approved: bool,
}

/// One conversation: its mode, callbacks, granted rules and active skills.
#[derive(uniffi::Object)]
pub struct Session(pub agentcore::Session);

/// Kotlin's `close` and `use` only drop the object, and SessionEnd must fire then too.
impl Drop for Session {
    fn drop(&mut self) {
        if self.0.needs_end() {
            self.0.close();
        }
    }
}

#[uniffi::export]
impl Session {
    /// Registers a callback for this session and its subagents, and gives the id to remove it by.
    #[uniffi::method(default(options))]
    fn on(&self, event: EventName, callback: Arc<dyn HostFunction>, options: CallbackOptions) -> Result<u64> {
        Ok(self.0.on(to_core("event", event)?, function(callback), &to_core("options", options)?)?.0)
    }

    fn off(&self, id: u64) {
        self.0.off(CallbackId(id));
    }

    /// Starts a subagent's session.
    #[uniffi::method(default(options))]
    fn agent(&self, name: String, options: AgentOptions) -> Result<Session> {
        Ok(Self(self.0.agent(&name, to_core("options", options)?)?))
    }

    /// Lets go of its functions, and refuses further calls. If it `needsEnd`, this first fires SessionEnd and blocks
    /// until the hooks are done. To suspend instead, call `end` beforehand.
    fn shutdown(&self) {
        self.0.close();
    }
}
