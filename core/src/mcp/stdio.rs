//! The stdio transport. `rmcp`'s own drops an answer that it cannot parse, which leaves the call waiting for ever.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex};

use rmcp::RoleClient;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, CustomResult, ErrorData, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
    ServerResult,
};
use rmcp::transport::Transport;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::mpsc;

use crate::runtime::{Task, lock};
use crate::{limits, wire};

const READ_BYTES: usize = 64 << 10;

/// The end of what a server wrote to stderr, for errors.
#[derive(Clone, Default)]
pub(super) struct Stderr(Arc<Mutex<VecDeque<u8>>>);

impl Stderr {
    pub async fn drain(self, pipe: OwnedFd) -> io::Result<()> {
        let (mut pipe, mut chunk) = (Receiver::from_owned_fd(pipe)?, vec![0; 8 << 10]);
        while let count @ 1.. = pipe.read(&mut chunk).await? {
            let mut kept = lock(&self.0);
            kept.extend(&chunk[..count]);
            let excess = kept.len().saturating_sub(limits::SERVER_STDERR_BYTES);
            kept.drain(..excess);
        }
        Ok(())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(lock(&self.0).make_contiguous()).into_owned()
    }
}

pub(super) struct Stdio {
    /// To a task of its own, so that a server that stops reading cannot hold up closing.
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
    writer: Option<Task<io::Result<()>>>,
    stdout: BufReader<Receiver>,
    line: Vec<u8>,
    /// The rest of a line that was too long is being skipped.
    is_skipping: bool,
    ready: VecDeque<ServerJsonRpcMessage>,
    /// Requests that wait for an answer, and whether each is part of the handshake.
    pending: HashMap<RequestId, bool>,
}

impl Stdio {
    pub fn new(stdin: OwnedFd, stdout: OwnedFd) -> io::Result<Self> {
        let (mut stdin, stdout) = (Sender::from_owned_fd(stdin)?, Receiver::from_owned_fd(stdout)?);
        let (outgoing, mut lines) = mpsc::unbounded_channel::<Vec<u8>>();
        let writer = Task::start(async move {
            while let Some(line) = lines.recv().await {
                stdin.write_all(&line).await?;
            }
            Ok(())
        })?;
        let stdout = BufReader::with_capacity(READ_BYTES, stdout);
        Ok(Self {
            outgoing,
            writer: Some(writer),
            stdout,
            line: Vec::new(),
            is_skipping: false,
            ready: VecDeque::new(),
            pending: HashMap::new(),
        })
    }

    fn fail(&mut self, id: RequestId, cause: &str) {
        self.pending.remove(&id);
        let error = ErrorData::internal_error(format!("its answer {cause}; the call may have run"), None);
        self.ready.push_back(JsonRpcMessage::error(error, Some(id)));
    }

    /// Fails the request that an unreadable line answers, or all of them if it does not say.
    fn reject(&mut self, line: &str, cause: &str) {
        if !line.trim_start_matches(['\u{feff}', ' ']).starts_with(['{', '['])
            || !(line.contains("\"result\"") || line.contains("\"jsonrpc\"") && !line.contains("\"method\""))
        {
            return;
        }
        let after_keys =
            line.match_indices("\"id\"").map(|(at, key)| line[at + key.len()..].trim_start_matches([' ', ':']));
        let numbers: Vec<_> = after_keys
            .filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
            .map(RequestId::Number)
            .collect();
        let ids: Vec<_> = self
            .pending
            .keys()
            .filter(|id| numbers.is_empty() || numbers.contains(id) || line.len() > limits::OUTPUT_BYTES)
            .cloned()
            .collect();
        ids.into_iter().for_each(|id| self.fail(id, cause));
    }

    fn accept(&mut self, mut message: Value) {
        if let Value::Array(batch) = message {
            return batch.into_iter().for_each(|message| self.accept(message));
        }
        if message.get("method").is_some() {
            return self.ready.extend(serde_json::from_value(message).ok());
        }
        // This is how a server says that it could not read a request, and so cannot say which.
        if message["id"].is_null() && message["error"].is_object() {
            let (ids, cause): (Vec<_>, _) = (
                self.pending.keys().cloned().collect(),
                format!("is an error for no call in particular: {}", message["error"]),
            );
            return ids.into_iter().for_each(|id| self.fail(id, &cause));
        }
        // Our ids are numbers, which some servers give back as text.
        let id = wire::spell(&message["id"]).parse().ok().map(RequestId::Number);
        let Some((id, is_handshake)) = id.and_then(|id| self.pending.remove_entry(&id)) else { return };
        let decoded = match (message["error"].take(), message["result"].take()) {
            (Value::Null, result) if is_handshake => {
                serde_json::from_value(result).map(|result| JsonRpcMessage::response(result, id.clone()))
            }
            // Left as it is, so that one unknown content block or bad tool does not fail the whole result.
            (Value::Null, result) => {
                Ok(JsonRpcMessage::response(ServerResult::CustomResult(CustomResult(result)), id.clone()))
            }
            (error, _) => serde_json::from_value(error).map(|error| JsonRpcMessage::error(error, Some(id.clone()))),
        };
        match decoded {
            Ok(message) => self.ready.push_back(message),
            Err(error) => self.fail(id, &format!("is not valid: {error}")),
        }
    }

    fn take_line(&mut self) {
        let bytes = std::mem::take(&mut self.line);
        if std::mem::replace(&mut self.is_skipping, !bytes.ends_with(b"\n")) {
            return;
        }
        let line = String::from_utf8_lossy(&bytes);
        match wire::parse_lossy(&line) {
            _ if bytes.len() > limits::OUTPUT_BYTES => {
                self.reject(&line, &format!("is larger than {} MiB", limits::OUTPUT_BYTES >> 20))
            }
            Ok(message) => self.accept(message),
            Err(error) => self.reject(&line, &format!("is not valid JSON: {error}")),
        }
    }
}

impl Transport<RoleClient> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        if let JsonRpcMessage::Request(request) = &message {
            let is_handshake =
                matches!(request.request, ClientRequest::InitializeRequest(_) | ClientRequest::DiscoverRequest(_));
            self.pending.insert(request.id.clone(), is_handshake);
        }
        let line = serde_json::to_vec(&message).map_err(io::Error::other).map(|mut line| {
            line.push(b'\n');
            line
        });
        std::future::ready(line.and_then(|line| self.outgoing.send(line).map_err(|_| io::ErrorKind::BrokenPipe.into())))
    }

    /// Safe to cancel: a partly read line stays in `self.line`.
    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        while self.ready.is_empty() {
            let room = (limits::OUTPUT_BYTES + 1 - self.line.len()) as u64;
            (&mut self.stdout).take(room).read_until(b'\n', &mut self.line).await.ok()?;
            if self.line.is_empty() {
                return None;
            }
            self.take_line();
        }
        self.ready.pop_front()
    }

    async fn close(&mut self) -> io::Result<()> {
        self.writer = None;
        Ok(())
    }
}
