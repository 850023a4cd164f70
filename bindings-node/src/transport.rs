//! The native half of `Transport`.

use napi_derive::napi;

use crate::operation::Operation;
use crate::{Result, guard, throw};

#[napi]
pub struct Transport {
    pub(crate) core: agentcore::Transport,
}

#[napi]
impl Transport {
    #[napi]
    pub fn send(&self, message: String) -> Result<()> {
        guard(|| self.core.send(message).map_err(throw))
    }

    #[napi(catch_unwind)]
    pub fn receive(&self) -> Operation {
        self.core.receive().into()
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.core.close();
    }
}
