//! An operation that JavaScript drives from the event loop.

use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Wake, Waker};

use agentcore::{Answer, HostCall, Step};
use napi::Status;
use napi::bindgen_prelude::{Either, Function};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;
use serde::{Deserialize, Serialize};
use serde_json::Value;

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

/// While it holds the function, the process stays alive. Wakers may outlive the operation, so it can be emptied.
struct Doorbell(Mutex<Option<ThreadsafeFunction<(), (), (), Status, false>>>);

impl Wake for Doorbell {
    fn wake(self: Arc<Self>) {
        if let Some(function) = &*self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            function.call((), ThreadsafeFunctionCallMode::NonBlocking);
        }
    }
}

#[napi]
pub struct Operation {
    work: agentcore::Operation<String>,
    /// The call that `begin` met.
    first_step: Option<String>,
    doorbell: Option<Arc<Doorbell>>,
}

impl<T: Serialize + 'static> From<agentcore::Operation<T>> for Operation {
    fn from(work: agentcore::Operation<T>) -> Self {
        Self { work: work.map(|result| stringify(&result)), first_step: None, doorbell: None }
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
        guard(|| match self.work.step(&self.doorbell.clone().map_or_else(|| Waker::noop().clone(), Waker::from)) {
            Step::Call(call) => Ok(Some(call_json(&call))),
            Step::Pending => Ok(None),
            Step::Done(result) => result.map(|json| Some(format!(r#"{{"result":{json}}}"#))).map_err(throw),
        })
    }

    /// From the next `step` on, `wake` is called whenever another is due.
    #[napi(catch_unwind)]
    pub fn watch(&mut self, wake: Function<'_, (), ()>) -> napi::Result<()> {
        self.doorbell = Some(Arc::new(Doorbell(Mutex::new(Some(wake.build_threadsafe_function().build()?)))));
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn answer(&mut self, ticket: u32, reply: String) {
        self.work.answer(ticket as usize, answer(&reply));
    }

    /// Cancels whatever still runs, and lets the process exit.
    #[napi(catch_unwind)]
    pub fn end(&mut self) {
        if let Some(doorbell) = self.doorbell.take() {
            doorbell.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        }
        self.work.cancel();
    }
}
