const { drive } = require("./drive");
const { Functions } = require("./functions");
const { only } = require("./json");

/** The server's end of an MCP connection whose messages you carry. Get one from `Workspace.attach()`. */
class Transport {
  #native;

  /** @param {import("./native").NativeTransport} native */
  constructor(native) {
    this.#native = native;
  }

  /**
   * Hands over a message from the server, as JSON-RPC text.
   * @param {string} message
   */
  send(message) {
    this.#native.send(message);
  }

  /**
   * The next message for the server, or null once the connection has ended.
   * @param {import("./options").Abortable} [options]
   * @returns {Promise<string | null>}
   */
  async receive(options) {
    const { signal } = only(options, ["signal"]);
    return await drive(this.#native.receive(), new Functions(), signal);
  }

  /** Ends the connection, and fails the calls that are in flight. */
  close() {
    this.#native.close();
  }
}

exports.Transport = Transport;
