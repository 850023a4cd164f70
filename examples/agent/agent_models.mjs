// Three models. Each takes a system prompt, messages and tools, and gives blocks, all in the Messages API's shapes.
import { readFileSync } from "node:fs";

export function scripted() {
  const script = JSON.parse(readFileSync(new URL("script.json", import.meta.url)));
  return async () => [script.shift() ?? { type: "text", text: "The script has ended." }];
}

async function post(url, headers, body) {
  const request = { method: "POST", headers: { "content-type": "application/json", ...headers } };
  const response = await fetch(url, { ...request, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${url}: ${response.status} ${await response.text()}`);
  return await response.json();
}

export function anthropic(model, url = "https://api.anthropic.com/v1") {
  const headers = { "x-api-key": process.env.ANTHROPIC_API_KEY ?? "", "anthropic-version": "2023-06-01" };
  return async (system, messages, offered) => {
    const tools = offered.map(({ name, description, schema }) => ({ name, description, input_schema: schema }));
    return (await post(`${url}/messages`, headers, { model, max_tokens: 8192, system, messages, tools })).content;
  };
}

function chatMessages({ role, content: blocks }) {
  const of = (type) => blocks.filter((block) => block.type === type);
  const results = of("tool_result").map(({ tool_use_id, content }) => ({
    role: "tool",
    tool_call_id: tool_use_id,
    content,
  }));
  const content = of("text")
    .map((block) => block.text)
    .join("\n\n");
  const calls = of("tool_use").map(({ id, name, input }) => ({
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  }));
  if (calls.length > 0) return [{ role, content, tool_calls: calls }];
  return content ? [...results, { role, content }] : results;
}

export function openai(model, url = "https://api.openai.com/v1") {
  const headers = { authorization: `Bearer ${process.env.OPENAI_API_KEY ?? ""}` };
  return async (system, history, offered) => {
    const messages = [{ role: "system", content: system }, ...history.flatMap(chatMessages)];
    const tools = offered.map(({ name, description, schema }) => ({
      type: "function",
      function: { name, description, parameters: schema },
    }));
    const reply = (await post(`${url}/chat/completions`, headers, { model, messages, tools })).choices[0].message;
    const calls = (reply.tool_calls ?? []).map(({ id, function: called }) => ({
      type: "tool_use",
      id,
      name: called.name,
      input: JSON.parse(called.arguments || "{}"),
    }));
    return reply.content ? [{ type: "text", text: reply.content }, ...calls] : calls;
  };
}
