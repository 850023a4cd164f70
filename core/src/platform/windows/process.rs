//! A child and all that it starts, in a Job Object. The system ends the job when the host ends, however it does.

use std::ffi::OsStr;
use std::io;
use std::process::ExitStatus;

use process_wrap::tokio::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};

use crate::platform::{Pipes, Program};

/// Between them, these keep the child from the host's console and its Ctrl-C.
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

/// Ctrl-C already has a thread of its own.
pub(crate) fn block_signals() {}

/// A library's exit functions run after its threads were killed, perhaps with a lock held, so it registers none.
pub(crate) fn at_exit(_: extern "C" fn()) {}

pub(crate) fn signal_of(_: ExitStatus) -> Option<i32> {
    None
}

/// Only an exit function calls this.
pub(crate) fn kill_group(_: u32) {}

pub(crate) struct Process {
    job: Box<dyn ChildWrapper>,
    id: u32,
}

impl Process {
    pub fn group(&self) -> u32 {
        self.id
    }

    pub fn has_members(&mut self) -> bool {
        !matches!(self.job.try_wait(), Ok(Some(_)))
    }

    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.job.inner_mut().wait().await
    }

    /// There is no gentler way to end a program that has no window.
    pub fn terminate(&mut self) -> bool {
        self.job.start_kill().is_ok()
    }

    pub fn kill(&mut self) {
        self.terminate();
    }
}

/// The standard library runs a `.cmd` file through `cmd.exe`, and refuses an argument that it cannot quote for that.
pub(crate) fn spawn<'a>(
    program: Program<'_, impl Iterator<Item = (&'a OsStr, &'a OsStr)>>,
) -> io::Result<(Process, Pipes)> {
    let ((its_stdin, stdin), (stdout, its_stdout), (stderr, its_stderr)) = (io::pipe()?, io::pipe()?, io::pipe()?);
    let its_stderr = if program.merges_output { its_stdout.try_clone()? } else { its_stderr };
    let mut command = tokio::process::Command::new(program.file);
    command.args(&program.argv[1..]).current_dir(program.cwd).env_clear().envs(program.environment);
    command.stdin(its_stdin).stdout(its_stdout).stderr(its_stderr);
    let job = CommandWrap::from(command)
        .wrap(CreationFlags(CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP))
        .wrap(KillOnDrop)
        .wrap(JobObject)
        .spawn()?;
    Ok((Process { id: job.id().unwrap_or_default(), job }, Pipes { stdin, stdout, stderr }))
}
