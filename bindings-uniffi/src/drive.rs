//! Awaits an operation without letting the core's background thread into the host.
//!
//! A wake-up resumes a coroutine, and one without a dispatcher runs on the thread that woke it. On the background
//! thread it would hold up every hook and server, so the wake-up is passed on by a thread of its own.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;

use agentcore::Operation;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::json::to_host;

enum State {
    Running,
    /// Another poll is due.
    Woken,
    Waiting(Waker),
}

struct Relay(Mutex<State>);

impl Relay {
    fn replace(&self, state: State) -> State {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), state)
    }
}

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        if let State::Waiting(waker) = self.replace(State::Woken) {
            let passed_on = waker.clone();
            if thread::Builder::new().name("agentcore-wake".into()).spawn(|| passed_on.wake()).is_err() {
                waker.wake();
            }
        }
    }
}

pub async fn drive<T: Serialize + 'static, R: DeserializeOwned>(mut operation: Operation<T>) -> Result<R> {
    let relay = Arc::new(Relay(Mutex::new(State::Running)));
    let own = Waker::from(relay.clone());
    let result = poll_fn(|host| {
        loop {
            relay.replace(State::Running);
            let polled = Pin::new(&mut operation).poll(&mut Context::from_waker(&own));
            if polled.is_ready() {
                return polled;
            }
            if let State::Running = relay.replace(State::Waiting(host.waker().clone())) {
                return Poll::Pending;
            }
        }
    });
    to_host(result.await?)
}
