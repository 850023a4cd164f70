//! An MCP server that does next to nothing, so that the benchmarks time its clients. With an argument it serves HTTP,
//! prints its URL, and ends with its stdin.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::LazyLock;
use std::thread;

use serde_json::{Value, json};

static LARGE: LazyLock<String> = LazyLock::new(|| text(&format!("{}\n", "lorem ipsum ".repeat(8)).repeat(10_310)));

static TOOLS: LazyLock<String> = LazyLock::new(|| {
    let more = std::env::var("MORE_TOOLS").map_or(0, |count| count.parse().expect("a number"));
    let names =
        ["echo".into(), "large".into(), "rows".into()].into_iter().chain((0..more).map(|n| format!("tool_{n}")));
    let field = json!({"type": "string", "description": "What to look for, in a few words."});
    let schema = json!({"type": "object", "properties": {"text": field, "owner": field}, "required": ["text"]});
    let tool = |name: String| json!({"name": name, "description": "Finds an entry.", "inputSchema": schema});
    json!({"tools": names.map(tool).collect::<Value>()}).to_string()
});
static ROWS: LazyLock<String> = LazyLock::new(|| {
    let rows: Value = (0..10_000).map(|id| json!({"id": id, "title": "An entry", "tags": ["a", "b"]})).collect();
    let structured = json!({"rows": rows});
    json!({"content": [{"type": "text", "text": structured.to_string()}], "structuredContent": structured}).to_string()
});

fn text(text: &str) -> String {
    json!({"resultType": "complete", "content": [{"type": "text", "text": text}]}).to_string()
}

fn answer(request: &[u8]) -> Option<String> {
    let request: Value = serde_json::from_slice(request).ok()?;
    let (id, params) = (request.get("id")?, &request["params"]);
    let result = match request["method"].as_str()? {
        "tools/call" if params["name"] == "large" => &*LARGE,
        "tools/call" if params["name"] == "rows" => &*ROWS,
        "tools/call" => &text(params["arguments"]["text"].as_str()?),
        "tools/list" => &*TOOLS,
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
