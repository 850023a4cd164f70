//! Wakes the event loop from another thread. One serves all operations, since making and releasing a thread-safe
//! function costs as much as a small MCP call.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Wake, Waker};

use napi::bindgen_prelude::Function;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, Status};
use napi_derive::napi;

struct Wire {
    ring: ThreadsafeFunction<(), (), (), Status, false>,
    rung: Vec<u32>,
}

fn lock(wire: &Mutex<Wire>) -> MutexGuard<'_, Wire> {
    wire.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Button(Arc<Mutex<Wire>>, u32);

impl Wake for Button {
    fn wake(self: Arc<Self>) {
        let mut wire = lock(&self.0);
        wire.rung.push(self.1);
        if wire.rung.len() == 1 {
            wire.ring.call((), ThreadsafeFunctionCallMode::NonBlocking);
        }
    }
}

#[napi]
pub struct Doorbell(Arc<Mutex<Wire>>);

impl Doorbell {
    pub(crate) fn waker(&self, number: u32) -> Waker {
        Arc::new(Button(self.0.clone(), number)).into()
    }
}

#[napi]
impl Doorbell {
    /// `ring` is called whenever `take` has something.
    #[napi(constructor, catch_unwind)]
    pub fn new(ring: Function<'_, (), ()>) -> napi::Result<Self> {
        Ok(Self(Arc::new(Mutex::new(Wire { ring: ring.build_threadsafe_function().build()?, rung: Vec::new() }))))
    }

    /// The numbers of the operations that are due another step.
    #[napi(catch_unwind)]
    pub fn take(&self) -> Vec<u32> {
        std::mem::take(&mut lock(&self.0).rung)
    }

    /// Whether it keeps the process alive.
    #[napi(catch_unwind)]
    pub fn hold(&self, env: &Env, is_held: bool) -> napi::Result<()> {
        let ring = &mut lock(&self.0).ring;
        #[expect(deprecated, reason = "what is offered in their place counts threads, and does not hold the loop")]
        if is_held { ring.refer(env) } else { ring.unref(env) }
    }
}
