//! One running server. All of this runs on the background thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::model::{
    CallToolRequest, CallToolRequestParams, ClientCapabilities, ClientConfig, ClientRequest, Implementation,
    ListToolsRequest, PaginatedRequestParams, ProtocolVersion, RequestId, ServerResult,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, NotificationContext, PeerRequestOptions};
use rmcp::{ClientHandler, Peer, RoleClient, ServiceError};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::stdio::{Stderr, Stdio};
use crate::limits;
use crate::permissions::mcp_name;
use crate::runtime::{Child, Pipes, Task};
use crate::wire::{Object, Tool, text_block};

/// How long a server has to exit after its stdin is closed.
const FAREWELL: Duration = Duration::from_secs(2);
/// How long to go on reading after it has exited.
const LAST_WORDS: Duration = Duration::from_millis(100);
const DESCRIPTION_BYTES: usize = 2048;
const NAME_CHARS: usize = 128;

#[derive(Debug)]
pub(crate) struct ServerTool {
    pub tool: Tool,
    /// The server's name for it.
    pub own_name: String,
    pub needs_person: bool,
}

impl ServerTool {
    fn read(listed: &Value, server: &str) -> Option<Self> {
        let own_name = listed["name"].as_str()?.to_owned();
        let name = Some(format!("mcp__{server}__{}", mcp_name(&own_name))).filter(|name| name.len() <= NAME_CHARS)?;
        let description = listed["description"].as_str().unwrap_or_default();
        let description = description[..description.floor_char_boundary(DESCRIPTION_BYTES)].to_owned();
        let needs_person = listed["_meta"]["anthropic/requiresUserInteraction"] == true;
        Some(Self {
            tool: Tool { name, description, schema: listed["inputSchema"].as_object()?.clone(), annotations: None, meta: None },
            own_name,
            needs_person,
        })
    }
}

struct Handler {
    has_new_tools: Arc<AtomicBool>,
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let mut config =
            ClientConfig::new(ClientCapabilities::default(), Implementation::new("agentcore", crate::VERSION));
        config.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        config
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.has_new_tools.store(true, Ordering::Relaxed);
    }
}

/// Tells the server when nobody waits for an answer any more.
struct Outstanding<'a>(&'a Peer<RoleClient>, Option<RequestId>);

impl Drop for Outstanding<'_> {
    fn drop(&mut self) {
        if let Some(id) = self.1.take() {
            let (peer, notice) = (self.0.clone(), rmcp::model::CancelledNotificationParam::new(Some(id), None));
            tokio::spawn(async move { peer.notify_cancelled(notice).await });
        }
    }
}

/// Dropping it closes the server.
pub(super) struct Connection {
    peer: Peer<RoleClient>,
    stderr: Stderr,
    pub has_new_tools: Arc<AtomicBool>,
    /// Set to close the server. It has no receiver once the server and its children are gone.
    closing: watch::Sender<bool>,
}

fn with_stderr(cause: impl std::fmt::Display, stderr: &Stderr) -> String {
    let text = stderr.text();
    let tail = text[text.ceil_char_boundary(text.len().saturating_sub(1000))..].trim();
    if tail.is_empty() { cause.to_string() } else { format!("{cause}; its last output was: {tail}") }
}

impl Connection {
    /// `probes`: ask for the newest protocol first, which some older servers do not survive.
    pub async fn open(mut child: Child, pipes: Pipes, probes: bool) -> Result<Self, String> {
        let (stderr, has_new_tools) = (Stderr::default(), Arc::new(AtomicBool::new(false)));
        let mut draining = Task::start(stderr.clone().drain(pipes.stderr)).map_err(|error| error.to_string())?;
        let transport = Stdio::new(pipes.stdin, pipes.stdout).map_err(|error| error.to_string())?;
        let probing =
            ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None };
        let handshake = Handler { has_new_tools: has_new_tools.clone() }
            .serve_with_lifecycle(transport, if probes { probing } else { ClientLifecycleMode::Initialize });
        let service = tokio::select! {
            service = handshake => service.map_err(|error| error.to_string()),
            _ = async { drop(child.wait().await); sleep(LAST_WORDS).await } => Err("it exited".to_owned()),
        };
        let service = match service {
            Ok(service) => service,
            Err(cause) => {
                drop(timeout(LAST_WORDS, &mut draining).await);
                let status = timeout(LAST_WORDS, child.wait()).await.ok().and_then(Result::ok);
                return Err(with_stderr(
                    status.map_or(cause, |status| format!("it ended during the handshake ({status})")),
                    &stderr,
                ));
            }
        };
        let (peer, (closing, mut asked)) = (service.peer().clone(), watch::channel(false));
        tokio::spawn(async move {
            tokio::select! {
                _ = asked.wait_for(|is_asked| *is_asked) => {}
                _ = async { drop(child.wait().await); sleep(LAST_WORDS).await } => {}
            }
            drop(timeout(FAREWELL, async { tokio::join!(service.cancel(), child.wait()) }).await);
            child.end().await;
            drop((draining, asked));
        });
        Ok(Self { peer, stderr, has_new_tools, closing })
    }

    pub fn is_closed(&self) -> bool {
        self.peer.is_transport_closed()
    }

    pub async fn close(&self) {
        self.closing.send_replace(true);
        self.closing.closed().await;
    }

    async fn request(&self, request: ClientRequest, limit: Duration) -> Result<Value, String> {
        let sent = self.peer.send_request_with_option(request, PeerRequestOptions::with_timeout(limit)).await;
        let handle = sent.map_err(|_| with_stderr("it has closed the connection", &self.stderr))?;
        let mut outstanding = Outstanding(&self.peer, Some(handle.id.clone()));
        let answer = handle.await_response().await;
        outstanding.1 = None;
        match answer {
            Ok(ServerResult::CustomResult(result)) if result.0.is_object() => Ok(result.0),
            Ok(_) => Err("its answer is not an object; the call may have run".into()),
            Err(ServiceError::McpError(error)) => Err(format!("{} (code {})", error.message, error.code.0)),
            Err(ServiceError::Timeout { .. }) => {
                Err(format!("it gave no answer in {} s; the call may have run", limit.as_secs_f64()))
            }
            Err(_) => Err(with_stderr("it closed the connection; the call may have run", &self.stderr)),
        }
    }

    /// A bad tool drops only itself. Of two with one name, the first stays.
    pub async fn tools(&self, server: &str, limit: Duration) -> Result<Vec<ServerTool>, String> {
        let (mut tools, mut cursor) = (Vec::new(), None);
        if self.peer.peer_info().is_some_and(|info| info.capabilities.tools.is_none()) {
            return Ok(tools);
        }
        for _ in 0..limits::TOOL_LIST_PAGES {
            let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
            let page = self.request(ClientRequest::ListToolsRequest(request), limit).await?;
            tools.extend(
                page["tools"].as_array().into_iter().flatten().filter_map(|listed| ServerTool::read(listed, server)),
            );
            cursor = page["nextCursor"].as_str().map(str::to_owned);
            if cursor.is_none() {
                tools.sort_by(|left: &ServerTool, right| left.tool.name.cmp(&right.tool.name));
                tools.dedup_by(|later, earlier| later.tool.name == earlier.tool.name);
                return Ok(tools);
            }
        }
        Err(format!("its tool list has more than {} pages", limits::TOOL_LIST_PAGES))
    }

    /// The content blocks, and whether they report an error. The call is sent once, whatever happens.
    pub async fn call(&self, name: String, input: Object, limit: Duration) -> Result<(Vec<Object>, bool), String> {
        let request = CallToolRequest::new(CallToolRequestParams::new(name).with_arguments(input));
        let mut result = self.request(ClientRequest::CallToolRequest(request), limit).await?;
        if let Some(kind) = result["resultType"].as_str().filter(|kind| *kind != "complete") {
            return Err(format!("it answered with {kind}, which is not supported"));
        }
        let blocks = if let Value::Array(blocks) = result["content"].take() { blocks } else { Vec::new() };
        let mut content: Vec<_> = blocks
            .into_iter()
            .filter_map(|block| if let Value::Object(block) = block { Some(block) } else { None })
            .collect();
        if !result["structuredContent"].is_null()
            && !content.iter().any(|block| block.get("type").is_some_and(|kind| kind == "text"))
        {
            content.insert(0, text_block(result["structuredContent"].to_string()));
        }
        Ok((content, result["isError"] == true))
    }
}
