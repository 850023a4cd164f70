//! The sockets through which a binding wakes its host's event loop.

use std::ffi::c_int;
use std::io;
use std::os::fd::AsRawFd;
pub use std::os::unix::net::UnixStream as WakeSocket;

/// Two sockets that are connected to each other.
pub fn wake_sockets() -> io::Result<(WakeSocket, WakeSocket)> {
    WakeSocket::pair()
}

/// What an event loop polls.
pub fn wake_descriptor(socket: &WakeSocket) -> c_int {
    socket.as_raw_fd()
}
