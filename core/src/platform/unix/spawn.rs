//! Starts a child through `posix_spawn`.
//!
//! `std::process` cannot start a new session without `fork`, which takes tens of milliseconds in a large host.
#![expect(unsafe_code, reason = "posix_spawn has no safe wrapper that sets both a session and a directory")]

use std::ffi::{CString, OsStr};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::ptr;

use super::Process;
use crate::platform::{Pipes, Program};

#[cfg(target_vendor = "apple")]
const POSIX_SPAWN_SETSID: libc::c_short = 0x400;
#[cfg(not(target_vendor = "apple"))]
use libc::POSIX_SPAWN_SETSID;

fn c_string(parts: &[&OsStr]) -> io::Result<CString> {
    let mut bytes = Vec::with_capacity(parts.iter().map(|part| part.len()).sum::<usize>() + 1);
    parts.iter().for_each(|part| bytes.extend_from_slice(part.as_bytes()));
    CString::new(bytes).map_err(|_| io::Error::other("an argument or variable holds a NUL"))
}

fn pointers(strings: &[CString]) -> Vec<*mut libc::c_char> {
    strings.iter().map(|string| string.as_ptr().cast_mut()).chain([ptr::null_mut()]).collect()
}

fn check(code: libc::c_int) -> io::Result<()> {
    if code == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(code)) }
}

/// Its read and write ends, neither of which is 0, 1 or 2 even if the host has closed those.
fn pipe() -> io::Result<(OwnedFd, OwnedFd)> {
    let raise = |end: OwnedFd| if end.as_raw_fd() > 2 { Ok(end) } else { end.try_clone() };
    let (reader, writer) = io::pipe()?;
    Ok((raise(reader.into())?, raise(writer.into())?))
}

/// In a session of its own, with no terminal and with default signal handling.
pub(crate) fn spawn<'a>(
    program: Program<'_, impl Iterator<Item = (&'a OsStr, &'a OsStr)>>,
) -> io::Result<(Process, Pipes)> {
    let file = c_string(&[program.file.as_os_str()])?;
    let cwd = c_string(&[program.cwd.as_os_str()])?;
    let argv = program.argv.iter().map(|word| c_string(&[word.as_ref()])).collect::<io::Result<Vec<_>>>()?;
    let environment = program
        .environment
        .map(|(name, value)| c_string(&[name, "=".as_ref(), value]))
        .collect::<io::Result<Vec<_>>>()?;
    let ((its_stdin, stdin), (stdout, its_stdout), (stderr, its_stderr)) = (pipe()?, pipe()?, pipe()?);
    let streams = [&its_stdin, &its_stdout, if program.merges_output { &its_stdout } else { &its_stderr }];

    let (mut actions, mut attributes, mut signals, mut pid) =
        (MaybeUninit::uninit(), MaybeUninit::uninit(), MaybeUninit::uninit(), 0);
    let (actions, attributes, signals) = (actions.as_mut_ptr(), attributes.as_mut_ptr(), signals.as_mut_ptr());
    // SAFETY: each of the three is initialised by its own function before any other use, and the first two are
    // destroyed once. The strings, pointer arrays and descriptors outlive the calls that borrow them.
    unsafe {
        check(libc::posix_spawn_file_actions_init(actions))?;
        let spawned = check(libc::posix_spawnattr_init(attributes)).and_then(|()| {
            let mut spawn = || {
                for (number, stream) in (0..).zip(streams) {
                    check(libc::posix_spawn_file_actions_adddup2(actions, stream.as_raw_fd(), number))?;
                }
                check(libc::posix_spawn_file_actions_addchdir_np(actions, cwd.as_ptr()))?;
                libc::sigemptyset(signals);
                check(libc::posix_spawnattr_setsigmask(attributes, signals))?;
                // The host may ignore these, and a child would inherit that.
                for signal in [libc::SIGPIPE, libc::SIGCHLD, libc::SIGTERM, libc::SIGINT, libc::SIGXFSZ] {
                    libc::sigaddset(signals, signal);
                }
                check(libc::posix_spawnattr_setsigdefault(attributes, signals))?;
                let flags =
                    (libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETSIGDEF) as libc::c_short | POSIX_SPAWN_SETSID;
                check(libc::posix_spawnattr_setflags(attributes, flags))?;
                check(libc::posix_spawn(
                    &mut pid,
                    file.as_ptr(),
                    actions,
                    attributes,
                    pointers(&argv).as_ptr(),
                    pointers(&environment).as_ptr(),
                ))
            };
            let spawned = spawn();
            libc::posix_spawnattr_destroy(attributes);
            spawned
        });
        libc::posix_spawn_file_actions_destroy(actions);
        spawned?;
    }
    let pid = rustix::process::Pid::from_raw(pid).expect("a child that has started has an id");
    Ok((Process::new(pid), Pipes { stdin: stdin.into(), stdout: stdout.into(), stderr: stderr.into() }))
}
