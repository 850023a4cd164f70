//! `agentcore._native`: converts between Python and the core. The public API is the Python layer on top of it.

mod convert;
mod dispatch;
mod doorbell;
mod finalizing;
mod functions;
mod inline;
mod operation;
mod results;
mod session;
mod transport;
mod workspace;

use pyo3::prelude::*;

pyo3::import_exception!(agentcore._error, Error);

fn raise(error: agentcore::Error) -> PyErr {
    Error::new_err((error.kind.to_string(), error.message))
}

/// Runs the command line with these words after its name, and gives the exit status.
#[pyfunction]
fn run_cli(py: Python<'_>, words: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| agentcore_cli::run(words))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        doorbell::Doorbell,
        operation::Operation,
        results::{Decision, Outcome, ToolResult},
        run_cli,
        session::Session,
        transport::Transport,
        workspace::Workspace,
    };

    #[pymodule_export]
    const VERSION: &str = agentcore::VERSION;

    #[pymodule_init]
    fn init() {
        // A panic reaches the host as an exception. The hook is this library's own, not the process's.
        std::panic::set_hook(Box::new(|_| {}));
    }
}
