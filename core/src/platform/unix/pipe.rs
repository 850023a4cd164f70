//! A child's pipes, on the background thread.

use std::io::{self, PipeReader, PipeWriter};

pub(crate) use tokio::net::unix::pipe::{Receiver, Sender};

pub(crate) fn receiver(pipe: PipeReader) -> io::Result<Receiver> {
    Receiver::from_owned_fd(pipe.into())
}

pub(crate) fn sender(pipe: PipeWriter) -> io::Result<Sender> {
    Sender::from_owned_fd(pipe.into())
}

/// Gives how many of the bytes were written.
pub(crate) async fn write_some(pipe: &Sender, bytes: &[u8]) -> io::Result<usize> {
    loop {
        match pipe.writable().await.and_then(|()| pipe.try_write(bytes)) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            other => return other,
        }
    }
}

/// From any thread, without waiting. Gives whether all was written, and otherwise nothing was.
pub(crate) fn write_at_once(pipe: &Sender, bytes: &[u8]) -> bool {
    // So few bytes are written whole or not at all. On the host's thread, a closed pipe must not raise a signal.
    bytes.len() <= rustix::pipe::PIPE_BUF && super::process::ignores_sigpipe() && pipe.try_write(bytes).is_ok()
}

/// Lets the pipe hold more, where the system can.
pub(crate) fn widen(_pipe: &Receiver, _bytes: usize) {
    #[cfg(target_os = "linux")]
    rustix::pipe::fcntl_setpipe_size(_pipe, _bytes).ok();
}
