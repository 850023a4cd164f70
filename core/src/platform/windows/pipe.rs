//! An anonymous pipe cannot be polled, so each read or write takes a thread from tokio's blocking pool.

use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::windows::io::OwnedHandle;
use std::sync::Arc;

pub(crate) use tokio::fs::File as Receiver;

pub(crate) struct Sender(Arc<PipeWriter>);

pub(crate) fn receiver(pipe: PipeReader) -> io::Result<Receiver> {
    Ok(Receiver::from_std(OwnedHandle::from(pipe).into()))
}

pub(crate) fn sender(pipe: PipeWriter) -> io::Result<Sender> {
    Ok(Sender(pipe.into()))
}

pub(crate) async fn write_some(pipe: &Sender, bytes: &[u8]) -> io::Result<usize> {
    let (pipe, bytes) = (pipe.0.clone(), bytes.to_vec());
    tokio::task::spawn_blocking(move || (&*pipe).write(&bytes)).await?
}

pub(crate) fn write_at_once(_: &Sender, _: &[u8]) -> bool {
    false
}

pub(crate) fn widen(_: &Receiver, _: usize) {}
