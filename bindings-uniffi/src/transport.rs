//! `Transport`.

use crate::drive::drive;
use crate::error::Result;

/// The server's end of an MCP connection whose messages you carry, each as JSON-RPC text.
#[derive(uniffi::Object)]
pub struct Transport(pub agentcore::Transport);

#[uniffi::export]
impl Transport {
    /// Hands over a message from the server.
    fn send(&self, message: String) -> Result<()> {
        Ok(self.0.send(message)?)
    }

    /// The next message for the server, or null once the connection has ended.
    async fn receive(&self) -> Result<Option<String>> {
        drive(self.0.receive()).await
    }

    /// Ends the connection, and fails the calls that are in flight.
    fn shutdown(&self) {
        self.0.close();
    }
}
