//! An MCP server that does next to nothing, so that the benchmarks time its clients. With an argument it serves HTTP,
//! prints its URL, and ends with its stdin.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::LazyLock;
use std::thread;

use serde_json::{Value, json};

static LARGE: LazyLock<String> = LazyLock::new(|| text(&format!("{}\n", "lorem ipsum ".repeat(8)).repeat(10_310)));

fn text(text: &str) -> String {
    json!({"resultType": "complete", "content": [{"type": "text", "text": text}]}).to_string()
}

fn answer(request: &[u8]) -> Option<String> {
    let request: Value = serde_json::from_slice(request).ok()?;
    let (id, params) = (request.get("id")?, &request["params"]);
    let result = match request["method"].as_str()? {
        "tools/call" if params["name"] == "large" => &*LARGE,
        "tools/call" => &text(params["arguments"]["text"].as_str()?),
        "tools/list" => {
            r#"{"tools":[{"name":"echo","inputSchema":{"type":"object"}},{"name":"large","inputSchema":{"type":"object"}}]}"#
        }
        "initialize" => {
            let about = json!({"name": "bench", "version": "1"});
            &json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about}).to_string()
        }
        _ => return Some(json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32601, "message": "no"}}).to_string()),
    };
    Some(format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#))
}

fn serve_stdio() -> io::Result<()> {
    let (mut input, mut output, mut line) = (BufReader::new(io::stdin()), BufWriter::new(io::stdout()), Vec::new());
    while input.read_until(b'\n', &mut line)? > 0 {
        answer(&line).map(|answer| writeln!(output, "{answer}")).transpose()?;
        if input.buffer().is_empty() {
            output.flush()?;
        }
        line.clear();
    }
    Ok(())
}

fn serve_http(stream: TcpStream) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut input = BufReader::new(&stream);
    loop {
        let head: Vec<_> = input.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let Some(start) = head.first() else { return Ok(()) };
        let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        input.read_exact(&mut body)?;
        let without_answer = if start.starts_with("POST") { "202 Accepted" } else { "405 Method Not Allowed" };
        let (status, body) = answer(&body).map_or((without_answer, String::new()), |answer| ("200 OK", answer));
        let head = format!("HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {}", body.len());
        (&stream).write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
    }
}

fn main() -> io::Result<()> {
    if std::env::args().len() == 1 {
        return serve_stdio();
    }
    let listener = TcpListener::bind("127.0.0.1:0")?;
    writeln!(io::stdout(), "http://{}/mcp", listener.local_addr()?)?;
    thread::spawn(move || listener.incoming().flatten().for_each(|stream| drop(thread::spawn(|| serve_http(stream)))));
    io::stdin().read_to_end(&mut Vec::new()).map(drop)
}
