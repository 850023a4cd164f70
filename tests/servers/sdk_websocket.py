"""Version 1 of the Python SDK over a WebSocket with mTLS. It writes the client's files, and prints its origin."""

import socket
import ssl
import warnings
from pathlib import Path

import trustme
import uvicorn
from cryptography.hazmat.primitives import serialization
from mcp.server.fastmcp import FastMCP
from mcp.server.websocket import websocket_server

warnings.simplefilter("ignore")
server = FastMCP("websocket", log_level="CRITICAL")


@server.tool(structured_output=False)
def echo(text: str) -> str:
    return text


async def app(scope, receive, send):
    assert scope["subprotocols"] == ["mcp"]
    assert (b"x-team", b"blue") in scope["headers"]
    async with websocket_server(scope, receive, send) as streams:
        await server._mcp_server.run(*streams, server._mcp_server.create_initialization_options())


authority = trustme.CA()
authority.cert_pem.write_to_path("ca.pem")
authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path("server.pem")
client = authority.issue_cert("client.invalid")
client.cert_chain_pems[0].write_to_path("client.pem")
client.private_key_pem.write_to_path("plain.key")
key, lock = serialization.load_pem_private_key(client.private_key_pem.bytes(), None), b"open sesame"
sealing = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.BestAvailableEncryption(lock)
Path("sealed.key").write_bytes(key.private_bytes(*sealing))

listener = socket.create_server(("127.0.0.1", 0))
print(f"wss://127.0.0.1:{listener.getsockname()[1]}", flush=True)
tls = {"ssl_certfile": "server.pem", "ssl_ca_certs": "ca.pem", "ssl_cert_reqs": ssl.CERT_REQUIRED}
uvicorn.Server(uvicorn.Config(app, lifespan="off", log_level="critical", **tls)).run([listener])
