//! Drives the core's operations: blocking, or in steps for asyncio. No other thread ever enters Python.

use std::sync::{Mutex, PoisonError};
use std::task::Waker;
use std::time::Duration;

use agentcore::{Argument, HostCall, Yield};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::convert::to_python;
use crate::doorbell::Doorbell;
use crate::functions::{self, RUN, Reply};
use crate::raise;
use crate::results::{Decision, Output};
use crate::session::Session;

/// How long Ctrl-C can go unnoticed.
const SIGNAL_CHECK: Duration = Duration::from_millis(20);

type Work = agentcore::Operation<Box<dyn Output>>;

#[pyclass(module = "agentcore._native")]
pub struct Operation {
    /// The lock only makes it `Sync`.
    work: Mutex<Work>,
    session: Option<Py<Session>>,
    run: Option<Py<PyAny>>,
    waker: Waker,
    /// Tickets and awaitables that the asyncio driver has yet to start.
    #[pyo3(get)]
    pub suspended: Py<PyList>,
}

impl Operation {
    pub fn new<T: Output>(py: Python<'_>, work: agentcore::Operation<T>, session: Option<Py<Session>>) -> Self {
        let work = Mutex::new(work.map(|output| Box::new(output) as Box<dyn Output>));
        Self { work, session, run: None, waker: Waker::noop().clone(), suspended: PyList::empty(py).unbind() }
    }

    pub fn with_run(self, run: Option<Py<PyAny>>) -> Self {
        Self { run, ..self }
    }

    pub fn work(&mut self) -> &mut Work {
        self.work.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn reply(&mut self, ticket: usize, reply: Reply<'_>) -> PyResult<()> {
        match reply {
            Reply::Now(answer) => self.work().answer(ticket, answer),
            Reply::Later(awaitable) => self.suspended.bind(awaitable.py()).append((ticket, awaitable))?,
        }
        Ok(())
    }

    fn call(&mut self, py: Python<'_>, call: HostCall, may_suspend: bool) -> PyResult<()> {
        let function = match (&self.session, call.function) {
            (Some(session), number) if number != RUN => session.get().function(py, number)?,
            _ => self.run.as_ref().map(|run| run.bind(py).clone()),
        };
        let argument = match call.argument {
            Argument::Json(value) => to_python(py, &value)?,
            Argument::Decision(decision) => Bound::new(py, Decision(decision))?.into_any(),
        };
        self.reply(call.ticket, functions::invoke(function, &argument, may_suspend)?)
    }

    fn run_to_end(&mut self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        loop {
            let work = self.work();
            match py.detach(|| work.step_within(SIGNAL_CHECK)) {
                Yield::Call(call) => self.call(py, call, false)?,
                Yield::Pending => py.check_signals()?,
                Yield::Done(result) => return result.map_err(raise)?.into_python(py),
            }
        }
    }
}

#[pymethods]
impl Operation {
    /// Blocks until the result is there.
    pub fn wait(&mut self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let result = self.run_to_end(py);
        self.cancel();
        result
    }

    /// Goes as far as it can. Gives a tuple of the result, or `None` if it has to wait.
    fn advance(&mut self, py: Python<'_>) -> PyResult<Option<(Py<PyAny>,)>> {
        let waker = self.waker.clone();
        loop {
            match self.work().step(&waker) {
                Yield::Call(call) => self.call(py, call, true)?,
                Yield::Pending => return Ok(None),
                Yield::Done(result) => return Ok(Some((result.map_err(raise)?.into_python(py)?,))),
            }
        }
    }

    /// From the next `advance` on, the doorbell gives `number` whenever another is due.
    fn watch(&mut self, doorbell: &Doorbell, number: u64) {
        self.waker = doorbell.waker(number);
    }

    /// Answers a suspended call with what `result()` returns or raises.
    fn settle(&mut self, ticket: usize, result: &Bound<'_, PyAny>) -> PyResult<()> {
        self.reply(ticket, Reply::Now(functions::answer_of(result.py(), result.call0())?))
    }

    fn cancel(&mut self) {
        self.work().cancel();
        self.run = None;
    }

    fn __traverse__(&self, visit: pyo3::PyVisit<'_>) -> Result<(), pyo3::PyTraverseError> {
        visit.call(&self.session)?;
        visit.call(&self.run)?;
        visit.call(&self.suspended)
    }
}
