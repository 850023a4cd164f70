//! A waker that an event loop can poll.

use std::ffi::c_int;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex};
use std::task::Wake;

use agentcore::{WakeSocket, wake_descriptor, wake_sockets};

use crate::handle::lock;

/// It owns both ends, so a late wake-up cannot raise SIGPIPE.
struct Wire {
    reader: WakeSocket,
    writer: WakeSocket,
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
    pub fn descriptor(&self) -> io::Result<c_int> {
        let mut slot = lock(&self.0);
        if let Some(wire) = &*slot {
            return Ok(wake_descriptor(&wire.reader));
        }
        let (reader, writer) = wake_sockets()?;
        reader.set_nonblocking(true)?;
        let wire = slot.insert(Wire { reader, writer, is_rung: false });
        // For a wake-up that came before there was anything to ring.
        wire.ring();
        Ok(wake_descriptor(&wire.reader))
    }

    pub fn silence(&self) {
        if let Some(wire) = lock(&self.0).as_mut().filter(|wire| wire.is_rung) {
            // On Windows the byte may still be on its way.
            wire.is_rung = wire.reader.read(&mut [0]).is_err();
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
