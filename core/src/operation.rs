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
use crate::{Answer, Argument, Error, HostFunction, Response, Result};

/// A call to a [`HostFunction::Foreign`].
#[derive(Debug)]
pub struct HostCall {
    /// Pass it to [`Operation::answer`].
    pub ticket: usize,
    pub function: u32,
    pub argument: Argument,
}

/// What an operation needs from its driver next.
#[derive(Debug)]
pub enum Yield<T> {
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
    is_stopped: AtomicBool,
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

    /// Notes that a hook has stopped the agent, however deep within the operation that hook ran.
    pub fn note_stop(&self) {
        self.0.is_stopped.store(true, Ordering::Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.0.is_stopped.load(Ordering::Relaxed)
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
    suspended: Vec<(BoxFuture<'static, Answer>, Option<Sender<Answer>>)>,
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
        Self { future: Some(work(port.clone()).boxed()), port, unanswered: Vec::new(), suspended: Vec::new() }
    }

    /// For calls that the driver has made already. Their tickets count from zero.
    pub(crate) fn awaiting<F: Future<Output = Result<T>> + Send + 'static>(
        calls: usize,
        work: impl FnOnce(Port, Vec<Receiver<Answer>>) -> F,
    ) -> Self {
        let (unanswered, receivers) =
            (0..calls).map(|_| oneshot::channel()).map(|(sender, receiver)| (Some(sender), receiver)).unzip();
        Self { unanswered, ..Self::new(|port| work(port, receivers)) }
    }

    /// The same work, with its result converted.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U + Send + 'static) -> Operation<U> {
        let future = self.future.map(|future| future.map(|result| result.map(convert)).boxed());
        Operation { future, port: self.port, unanswered: self.unanswered, suspended: self.suspended }
    }

    /// Goes as far as it can without waiting. Native host functions are called in here.
    pub fn step(&mut self, waker: &Waker) -> Yield<T> {
        self.step_unless(waker, || false)
    }

    /// The same, but once `is_stopped` it starts nothing more and reports [`Yield::Pending`].
    pub fn step_unless(&mut self, waker: &Waker, is_stopped: impl Fn() -> bool) -> Yield<T> {
        while !is_stopped() {
            let queued = lock(&self.port.0.calls).pop_front();
            match queued {
                Some((HostFunction::Native(function), argument, sender)) => drop(sender.send(function(&argument))),
                Some((HostFunction::Suspending(function), argument, sender)) => {
                    self.take_in(function.call(&argument), sender);
                }
                Some((HostFunction::Foreign(function), argument, sender)) => {
                    self.unanswered.push(Some(sender));
                    return Yield::Call(HostCall { ticket: self.unanswered.len() - 1, function, argument });
                }
                None => match self.poll_future(waker) {
                    Poll::Ready(result) => {
                        self.cancel();
                        return Yield::Done(result);
                    }
                    Poll::Pending if lock(&self.port.0.calls).is_empty() => return Yield::Pending,
                    Poll::Pending => {}
                },
            }
        }
        Yield::Pending
    }

    fn take_in(&mut self, response: Response, sender: Sender<Answer>) {
        match response {
            Response::Now(answer) => drop(sender.send(answer)),
            Response::Later(answer) => self.suspended.push((answer, Some(sender))),
        }
    }

    /// Passes on the answers that have come, and drops the functions that nobody waits for.
    fn poll_suspended(&mut self, waker: &Waker) {
        let context = &mut Context::from_waker(waker);
        self.suspended.retain_mut(|(answer, sender)| match answer.poll_unpin(context) {
            Poll::Ready(answer) => {
                drop(sender.take().map(|sender| sender.send(answer)));
                false
            }
            Poll::Pending => sender.as_mut().is_some_and(|sender| sender.poll_canceled(context).is_pending()),
        });
    }

    fn poll_future(&mut self, waker: &Waker) -> Poll<Result<T>> {
        self.poll_suspended(waker);
        let Some(future) = &mut self.future else {
            return Poll::Ready(Err(Error::invalid_input("the operation is over")));
        };
        catch_unwind(AssertUnwindSafe(|| future.as_mut().poll(&mut Context::from_waker(waker))))
            .unwrap_or_else(|panic| Poll::Ready(Err(Error::of_panic(&*panic))))
    }

    /// The same, but it blocks this thread for up to `patience` before it reports [`Yield::Pending`].
    pub fn step_within(&mut self, patience: Duration) -> Yield<T> {
        self.block(patience, || false)
    }

    fn block(&mut self, patience: Duration, is_stopped: impl Fn() -> bool) -> Yield<T> {
        self.port.0.is_blocking.store(true, Ordering::Relaxed);
        let (mut waker, mut deadline) = (None, None);
        loop {
            // Most operations never wait, and so need neither a waker nor a clock.
            match (self.step_unless(waker.as_ref().unwrap_or(Waker::noop()), &is_stopped), &waker) {
                (Yield::Pending, None) => waker = Some(Waker::from(Arc::new(Unpark(thread::current())))),
                (Yield::Pending, Some(_)) => match deadline
                    .get_or_insert_with(|| Instant::now() + patience)
                    .checked_duration_since(Instant::now())
                {
                    Some(left) => thread::park_timeout(left),
                    None => return Yield::Pending,
                },
                (step, _) => return step,
            }
        }
    }

    /// An answer that comes too late is ignored.
    pub fn answer(&mut self, ticket: usize, answer: Answer) {
        self.respond(ticket, Response::Now(answer));
    }

    /// The same, with an answer that may be yet to come.
    pub fn respond(&mut self, ticket: usize, response: Response) {
        if let Some(sender) = self.unanswered.get_mut(ticket).and_then(Option::take) {
            self.take_in(response, sender);
        }
    }

    /// The same as dropping it, for a driver that cannot do that at once.
    pub fn cancel(&mut self) {
        self.future = None;
        self.unanswered.clear();
        self.suspended.clear();
    }

    fn refuse(&mut self, call: &HostCall) {
        self.answer(call.ticket, Err("a foreign function needs its binding's driver".into()));
    }

    /// Blocks this thread until the result is there.
    pub fn wait(mut self) -> Result<T> {
        loop {
            match self.step_within(Duration::from_secs(3600)) {
                Yield::Call(call) => self.refuse(&call),
                Yield::Pending => {}
                Yield::Done(result) => return result,
            }
        }
    }

    /// The same, but it cancels the work and gives `None` once `is_cancelled`. That is asked before each call to the
    /// host and often while it waits, so setting a flag is enough, as a signal handler may.
    pub fn wait_unless(mut self, is_cancelled: impl Fn() -> bool) -> Option<Result<T>> {
        while !is_cancelled() {
            match self.block(Duration::from_millis(20), &is_cancelled) {
                Yield::Call(call) => self.refuse(&call),
                Yield::Pending => {}
                Yield::Done(result) => return Some(result),
            }
        }
        None
    }
}

impl<T: 'static> Future for Operation<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        loop {
            match self.step(context.waker()) {
                Yield::Call(call) => self.refuse(&call),
                Yield::Pending => return Poll::Pending,
                Yield::Done(result) => return Poll::Ready(result),
            }
        }
    }
}
