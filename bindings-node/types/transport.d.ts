export { Transport };
/** The server's end of an MCP connection whose messages you carry. Get one from `Workspace.attach()`. */
declare class Transport {
    #private;
    /** @param {import("./native").NativeTransport} native */
    constructor(native: import("./native").NativeTransport);
    /**
     * Hands over a message from the server, as JSON-RPC text.
     * @param {string} message
     */
    send(message: string): void;
    /**
     * The next message for the server, or null once the connection has ended.
     * @param {import("./options").Abortable} [options]
     * @returns {Promise<string | null>}
     */
    receive(options?: import("./options").Abortable): Promise<string | null>;
    /** Ends the connection, and fails the calls that are in flight. */
    close(): void;
}
