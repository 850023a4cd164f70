//! An operation that JavaScript drives from the event loop.

use std::task::Waker;

use agentcore::{Answer, HostCall, Step};
use napi::bindgen_prelude::Either;
use napi_derive::napi;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::doorbell::Doorbell;
use crate::{Result, guard, stringify, throw};

/// What a JavaScript function returned or threw.
#[derive(Deserialize)]
pub struct Reply {
    #[serde(default)]
    value: Value,
    error: Option<String>,
}

/// Text that cannot be read is the function's failure, not the caller's.
pub fn answer(reply: &str) -> Answer {
    let Reply { value, error } = agentcore::parse_json("its answer", reply).map_err(|error| error.message)?;
    error.map_or(Ok(value), Err)
}

#[napi]
pub struct Operation {
    work: agentcore::Operation<String>,
    /// The call that `begin` met.
    first_step: Option<String>,
    waker: Waker,
}

impl<T: Serialize + 'static> From<agentcore::Operation<T>> for Operation {
    fn from(work: agentcore::Operation<T>) -> Self {
        Self { work: work.map(|result| stringify(&result)), first_step: None, waker: Waker::noop().clone() }
    }
}

fn call_json(call: &HostCall) -> String {
    format!(r#"{{"ticket":{},"function":{},"argument":{}}}"#, call.ticket, call.function, stringify(&call.argument))
}

impl Operation {
    /// The result's JSON if there is nothing to wait for. Making the JavaScript object costs as much as a decision.
    pub(crate) fn begin(mut self) -> Result<Either<String, Self>> {
        self.first_step = match self.work.step(Waker::noop()) {
            Step::Done(result) => return result.map(Either::A).map_err(throw),
            Step::Call(call) => Some(call_json(&call)),
            Step::Pending => None,
        };
        Ok(Either::B(self))
    }
}

#[napi]
impl Operation {
    /// JSON of `{result}` or `{ticket, function, argument}`, or null while it waits.
    #[napi]
    pub fn step(&mut self) -> Result<Option<String>> {
        if self.first_step.is_some() {
            return Ok(self.first_step.take());
        }
        guard(|| match self.work.step(&self.waker) {
            Step::Call(call) => Ok(Some(call_json(&call))),
            Step::Pending => Ok(None),
            Step::Done(result) => result.map(|json| Some(format!(r#"{{"result":{json}}}"#))).map_err(throw),
        })
    }

    /// From the next `step` on, the doorbell gives `number` whenever another is due.
    #[napi(catch_unwind)]
    pub fn watch(&mut self, doorbell: &Doorbell, number: u32) {
        self.waker = doorbell.waker(number);
    }

    #[napi(catch_unwind)]
    pub fn answer(&mut self, ticket: u32, reply: String) {
        self.work.answer(ticket as usize, answer(&reply));
    }

    /// Cancels whatever still runs.
    #[napi(catch_unwind)]
    pub fn end(&mut self) {
        self.work.cancel();
    }
}
