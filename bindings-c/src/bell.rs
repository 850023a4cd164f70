//! A waker that an event loop can poll.

use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};
use std::task::Wake;

use crate::handle::lock;

/// It owns both ends, so a late wake-up cannot raise SIGPIPE.
struct Wire {
    reader: UnixStream,
    writer: UnixStream,
    is_rung: bool,
}

impl Wire {
    fn ring(&mut self) {
        self.is_rung = self.is_rung || self.writer.write(&[0]).is_ok();
    }
}

/// It has no descriptor until one is asked for, since most operations never wait.
#[derive(Default)]
pub struct Bell(Mutex<Option<Wire>>);

impl Bell {
    pub fn descriptor(&self) -> io::Result<RawFd> {
        let mut slot = lock(&self.0);
        if let Some(wire) = &*slot {
            return Ok(wire.reader.as_raw_fd());
        }
        let (reader, writer) = UnixStream::pair()?;
        reader.set_nonblocking(true)?;
        let wire = slot.insert(Wire { reader, writer, is_rung: false });
        // For a wake-up that came before there was anything to ring.
        wire.ring();
        Ok(wire.reader.as_raw_fd())
    }

    pub fn silence(&self) {
        if let Some(wire) = lock(&self.0).as_mut().filter(|wire| wire.is_rung) {
            drop(wire.reader.read(&mut [0]));
            wire.is_rung = false;
        }
    }

    /// A waker can outlive its operation, and must not keep the descriptor open.
    pub fn close(&self) {
        *lock(&self.0) = None;
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        lock(&self.0).as_mut().map(Wire::ring);
    }
}
