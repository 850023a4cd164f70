//! The native half of `Session`. Only the methods that run on every tool call bypass the facade.

use agentcore::{CallbackId, DecidedCall, Event, HostFunction, ToolCall};
use napi::bindgen_prelude::External;
use napi_derive::napi;

use crate::dispatch::dispatch;
use crate::long_texts::{self, LongTexts};
use crate::operation::{Begun, Operation, answer};
use crate::plan::Plan;
use crate::{Result, guard, parse, stringify, throw};

#[napi]
pub struct Session {
    core: agentcore::Session,
}

impl From<agentcore::Session> for Session {
    fn from(core: agentcore::Session) -> Self {
        Self { core }
    }
}

fn event(name: &str) -> Result<Event> {
    name.parse().map_err(throw)
}

fn tool_call(json: &str, long: Option<Vec<(String, String)>>) -> Result<ToolCall> {
    let mut call: ToolCall = parse("the call", json)?;
    long_texts::restore(&mut call.input, long);
    Ok(call)
}

#[napi]
pub fn matcher_field(name: String) -> Result<Option<&'static str>> {
    Ok(event(&name)?.matcher_field())
}

#[napi]
pub fn check_fields(name: String, fields: Vec<String>) -> Result<()> {
    guard(|| event(&name)?.check_fields(fields).map_err(throw))
}

/// Read on every event. As a method it would take 0.3 µs, half of the whole dispatch.
#[napi]
pub fn revision(session: &External<agentcore::Session>) -> f64 {
    session.revision() as f64
}

#[napi]
impl Session {
    #[napi]
    pub fn dispatch(&self, method: String, arguments: String, function: Option<u32>) -> Result<Begun> {
        dispatch(&self.core, &method, &arguments, function)
    }

    /// For [`revision`].
    #[napi]
    pub fn handle(&self) -> External<agentcore::Session> {
        External::new(self.core.clone())
    }

    #[napi]
    pub fn plan(&self, name: String, subject: Option<String>) -> Result<Option<Plan>> {
        guard(|| Ok(self.core.plan(event(&name)?, subject.as_deref()).map_err(throw)?.map(Plan::from)))
    }

    #[napi]
    pub fn common_fields(&self, name: String) -> Result<String> {
        guard(|| Ok(stringify(&self.core.common_fields(event(&name)?).map_err(throw)?)))
    }

    #[napi]
    pub fn emit(&self, name: String, fields: String) -> Result<Operation> {
        guard(|| Ok(self.core.emit(event(&name)?, parse("fields", &fields)?).into()))
    }

    #[napi]
    pub fn authorize(&self, call: String, long: Option<Vec<(String, String)>>) -> Result<Begun> {
        guard(|| Operation::new(self.core.authorize(tool_call(&call, long)?), LongTexts::of_decision).begin())
    }

    #[napi]
    pub fn call_tool(&self, call: String, long: Option<Vec<(String, String)>>, run: Option<u32>) -> Result<Operation> {
        let work = |call| self.core.call_tool(call, run.map(HostFunction::Foreign));
        guard(|| Ok(Operation::new(work(tool_call(&call, long)?), LongTexts::of_tool_result)))
    }

    #[napi]
    pub fn finish(&self, decision: String, long: Option<Vec<(String, String)>>, reply: String) -> Result<Begun> {
        guard(|| {
            let mut call: DecidedCall = parse("decision", &decision)?;
            long_texts::restore(&mut call.input, long);
            Operation::from(self.core.finish(call, answer(&reply))).begin()
        })
    }

    #[napi]
    pub fn agent(&self, name: String, options: String) -> Result<Self> {
        guard(|| self.core.agent(&name, parse("options", &options)?).map(Self::from).map_err(throw))
    }

    #[napi]
    pub fn on(&self, name: String, function: u32, options: String) -> Result<i64> {
        guard(|| {
            Ok(self
                .core
                .on(event(&name)?, HostFunction::Foreign(function), &parse("options", &options)?)
                .map_err(throw)?
                .0 as i64)
        })
    }

    #[napi]
    pub fn serve(&self, service: String, function: u32) -> Result<()> {
        guard(|| {
            service.parse().map(|service| self.core.serve(service, HostFunction::Foreign(function))).map_err(throw)
        })
    }

    #[napi(catch_unwind)]
    pub fn off(&self, id: i64) {
        self.core.off(CallbackId(id as u64));
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.core.close();
    }
}
