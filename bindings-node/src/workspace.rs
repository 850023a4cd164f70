//! The native half of `Workspace`.

use agentcore::{CallbackId, HostFunction};
use napi_derive::napi;

use crate::dispatch::dispatch;
use crate::operation::{Begun, Operation};
use crate::session::Session;
use crate::transport::Transport;
use crate::{Result, guard, parse, throw};

#[napi]
pub struct Workspace {
    core: agentcore::Workspace,
}

#[napi]
impl Workspace {
    #[napi(constructor)]
    pub fn new(options: String) -> Result<Self> {
        guard(|| Ok(Self { core: agentcore::Workspace::open(parse("options", &options)?).map_err(throw)? }))
    }

    #[napi]
    pub fn session(&self, options: String) -> Result<Session> {
        guard(|| self.core.session(parse("options", &options)?).map(Session::from).map_err(throw))
    }

    #[napi]
    pub fn dispatch(&self, method: String, arguments: String, function: Option<u32>) -> Result<Begun> {
        dispatch(&self.core, &method, &arguments, function)
    }

    #[napi]
    pub fn on(&self, event: String, function: u32, options: String) -> Result<i64> {
        guard(|| {
            let id = self.core.on(
                event.parse().map_err(throw)?,
                HostFunction::Foreign(function),
                &parse("options", &options)?,
            );
            Ok(id.map_err(throw)?.0 as i64)
        })
    }

    #[napi(catch_unwind)]
    pub fn off(&self, id: i64) {
        self.core.off(CallbackId(id as u64));
    }

    #[napi]
    pub fn serve_tools(&self, server: String, tools: String, functions: Vec<u32>) -> Result<()> {
        guard(|| {
            let served =
                parse::<Vec<_>>("tools", &tools)?.into_iter().zip(functions.into_iter().map(HostFunction::Foreign));
            self.core.serve_tools(&server, served.collect()).map_err(throw)
        })
    }

    #[napi]
    pub fn attach(&self, server: String) -> Result<Transport> {
        guard(|| Ok(Transport { core: self.core.attach(&server).map_err(throw)? }))
    }

    #[napi(catch_unwind)]
    pub fn close(&self) -> Operation {
        self.core.close().into()
    }
}
