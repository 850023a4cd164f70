//! The shape of everything that can wait, so that any event loop, or none, can drive it.
//!
//! An operation is a future that runs on the driver's thread. When it needs the host, it queues a call. Order,
//! timeouts and what a failure means stay in here; a driver only makes the calls and waits.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::channel::oneshot::{self, Receiver, Sender};
use futures::future::BoxFuture;

use crate::runtime::{Waiter, lock};
use crate::{Answer, Argument, Error, HostFunction, Result};

/// A call to a [`HostFunction::Foreign`].
#[derive(Debug)]
pub struct HostCall {
    /// Pass it to [`Operation::answer`].
    pub ticket: usize,
    pub function: u32,
    pub argument: Argument,
}

#[derive(Debug)]
pub enum Step<T> {
    /// Make this call. To let it suspend, go on without an answer and give that later; its timeout then runs.
    Call(HostCall),
    /// Wait for the waker, or for an answer of your own.
    Pending,
    Done(Result<T>),
}

type Queued = (HostFunction, Argument, Sender<Answer>);

/// The operation's side of the queue of calls.
#[derive(Clone, Default)]
pub(crate) struct Port(Arc<PortState>);

#[derive(Default)]
struct PortState {
    calls: Mutex<VecDeque<Queued>>,
    is_blocking: AtomicBool,
}

impl Port {
    /// Queues the call at once, so that calls are made in the order in which they were asked for.
    pub fn call(&self, function: &HostFunction, argument: Argument) -> Receiver<Answer> {
        let (sender, receiver) = oneshot::channel();
        lock(&self.0.calls).push_back((function.clone(), argument, sender));
        receiver
    }

    pub fn waiter(&self) -> Waiter {
        Waiter { operation: Arc::as_ptr(&self.0).addr(), is_blocking: self.0.is_blocking.load(Ordering::Relaxed) }
    }

    /// Until every queued call has been made.
    pub async fn flush(&self) {
        futures::future::poll_fn(|context| {
            if lock(&self.0.calls).is_empty() {
                return Poll::Ready(());
            }
            // The driver polls again by itself, but a set of futures between us and it passes on only what was woken.
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
    }

    pub async fn ask(&self, function: &HostFunction, argument: Argument) -> Answer {
        self.call(function, argument).await.unwrap_or_else(|_| Err("no answer".into()))
    }
}

/// Work in progress. Call [`wait`](Self::wait), `.await` it on any executor, or drive it with [`step`](Self::step).
/// Dropping it cancels the work, and ends the hooks that it started.
#[must_use = "an operation does nothing until it is driven"]
pub struct Operation<T> {
    future: Option<BoxFuture<'static, Result<T>>>,
    port: Port,
    /// By ticket.
    unanswered: Vec<Option<Sender<Answer>>>,
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl<T: 'static> Operation<T> {
    pub(crate) fn new<F: Future<Output = Result<T>> + Send + 'static>(work: impl FnOnce(Port) -> F) -> Self {
        let port = Port::default();
        Self { future: Some(work(port.clone()).boxed()), port, unanswered: Vec::new() }
    }

    /// For calls that the driver has made already. Their tickets count from zero.
    pub(crate) fn awaiting<F: Future<Output = Result<T>> + Send + 'static>(
        calls: usize,
        work: impl FnOnce(Vec<Receiver<Answer>>) -> F,
    ) -> Self {
        let (unanswered, receivers) =
            (0..calls).map(|_| oneshot::channel()).map(|(sender, receiver)| (Some(sender), receiver)).unzip();
        Self { unanswered, ..Self::new(|_| work(receivers)) }
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U + Send + 'static) -> Operation<U> {
        let future = self.future.map(|future| future.map(|result| result.map(convert)).boxed());
        Operation { future, port: self.port, unanswered: self.unanswered }
    }

    /// Goes as far as it can without waiting. Native host functions are called in here.
    pub fn step(&mut self, waker: &Waker) -> Step<T> {
        loop {
            let queued = lock(&self.port.0.calls).pop_front();
            match queued {
                Some((HostFunction::Native(function), argument, sender)) => drop(sender.send(function(&argument))),
                Some((HostFunction::Foreign(function), argument, sender)) => {
                    self.unanswered.push(Some(sender));
                    return Step::Call(HostCall { ticket: self.unanswered.len() - 1, function, argument });
                }
                None => match self.poll_future(waker) {
                    Poll::Ready(result) => {
                        self.cancel();
                        return Step::Done(result);
                    }
                    Poll::Pending if lock(&self.port.0.calls).is_empty() => return Step::Pending,
                    Poll::Pending => {}
                },
            }
        }
    }

    fn poll_future(&mut self, waker: &Waker) -> Poll<Result<T>> {
        let Some(future) = &mut self.future else {
            return Poll::Ready(Err(Error::invalid_input("the operation is over")));
        };
        catch_unwind(AssertUnwindSafe(|| future.as_mut().poll(&mut Context::from_waker(waker))))
            .unwrap_or_else(|panic| Poll::Ready(Err(Error::of_panic(&*panic))))
    }

    /// The same, but it blocks this thread for up to `patience` before it reports [`Step::Pending`].
    pub fn step_within(&mut self, patience: Duration) -> Step<T> {
        self.port.0.is_blocking.store(true, Ordering::Relaxed);
        let (mut waker, mut deadline) = (None, None);
        loop {
            // Most operations never wait, and so need neither a waker nor a clock.
            match (self.step(waker.as_ref().unwrap_or(Waker::noop())), &waker) {
                (Step::Pending, None) => waker = Some(Waker::from(Arc::new(Unpark(thread::current())))),
                (Step::Pending, Some(_)) => match deadline
                    .get_or_insert_with(|| Instant::now() + patience)
                    .checked_duration_since(Instant::now())
                {
                    Some(left) => thread::park_timeout(left),
                    None => return Step::Pending,
                },
                (step, _) => return step,
            }
        }
    }

    /// An answer that comes too late is ignored.
    pub fn answer(&mut self, ticket: usize, answer: Answer) {
        if let Some(sender) = self.unanswered.get_mut(ticket).and_then(Option::take) {
            drop(sender.send(answer));
        }
    }

    /// The same as dropping it, for a driver that cannot do that at once.
    pub fn cancel(&mut self) {
        self.future = None;
        self.unanswered.clear();
    }

    fn refuse(&mut self, call: &HostCall) {
        self.answer(call.ticket, Err("a foreign function needs its binding's driver".into()));
    }

    /// Blocks this thread until the result is there.
    pub fn wait(mut self) -> Result<T> {
        loop {
            match self.step_within(Duration::from_secs(3600)) {
                Step::Call(call) => self.refuse(&call),
                Step::Pending => {}
                Step::Done(result) => return result,
            }
        }
    }
}

impl<T: 'static> Future for Operation<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        loop {
            match self.step(context.waker()) {
                Step::Call(call) => self.refuse(&call),
                Step::Pending => return Poll::Pending,
                Step::Done(result) => return Poll::Ready(result),
            }
        }
    }
}
