//! Event loops on Windows poll only sockets, so this pair is connected over loopback.

use std::ffi::c_int;
use std::io;
pub use std::net::TcpStream as WakeSocket;
use std::net::{Ipv4Addr, TcpListener};
use std::os::windows::io::AsRawSocket;

pub fn wake_sockets() -> io::Result<(WakeSocket, WakeSocket)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let writer = WakeSocket::connect(listener.local_addr()?)?;
    let (reader, peer) = listener.accept()?;
    if peer != writer.local_addr()? {
        return Err(io::Error::other("another program connected to the wake-up socket"));
    }
    writer.set_nodelay(true).map(|()| (reader, writer))
}

/// A handle has 32 significant bits.
pub fn wake_descriptor(socket: &WakeSocket) -> c_int {
    socket.as_raw_socket() as c_int
}
