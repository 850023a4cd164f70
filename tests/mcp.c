/* Servers that a C host supplies. The argument is the options of a workspace whose server "s" has the type sdk. */
#undef NDEBUG
#include <agentcore.h>
#include <assert.h>
#include <pthread.h>

#define S AGENTCORE_STR

static void expect(agentcore_status status, char **json, const char *text) {
  assert(status == AGENTCORE_OK && strstr(*json, text));
  agentcore_string_free(*json);
}

static void mirror(void *data, agentcore_str call, agentcore_reply *reply) {
  (void)data;
  agentcore_reply_json(reply, call);
}

static void count_release(void *count) { ++*(int *)count; }

/* Answers the handshake, and reads until the connection ends. */
static void *carry(void *transport) {
  char *message;
  expect(agentcore_transport_receive(transport, &message), &message, "\"id\":0,\"method\":\"initialize\"");
  agentcore_transport_send(transport, S("{\"id\":0,\"result\":{\"protocolVersion\":\"2025-03-26\"}}"));
  while (agentcore_transport_receive(transport, &message) == AGENTCORE_OK && message) agentcore_string_free(message);
  return NULL;
}

int main(int count, char **arguments) {
  agentcore_workspace *workspace;
  agentcore_session *session;
  agentcore_transport *transport;
  pthread_t carrier;
  char *json;
  int released = 0;
  assert(count == 2 && !agentcore_workspace_new(S(arguments[1]), &workspace));
  assert(!agentcore_session_new(workspace, S(""), NULL, NULL, NULL, &session));

  agentcore_str tools = S("[{\"name\": \"a\"}, {\"name\": \"b\"}]");
  assert(agentcore_workspace_serve_tools(workspace, S("other"), tools, mirror, &released, count_release));
  assert(!agentcore_workspace_serve_tools(workspace, S("s"), tools, mirror, &released, count_release));
  expect(agentcore_session_call_tool(session, S("{\"tool\": \"mcp__s__b\", \"input\": {}}"), NULL, NULL, &json), &json,
         "{\\\"tool\\\":\\\"b\\\",\\\"input\\\":{}}");
  assert(released == 1 && !agentcore_transport_new(workspace, S("s"), &transport) && released == 2);

  assert(!pthread_create(&carrier, NULL, carry, transport));
  expect(agentcore_session_connect_all(session, &json), &json, "\"protocol\":\"2025-03-26\"");
  expect(agentcore_session_servers(session, &json), &json, "\"state\":\"connected\"");
  assert(agentcore_session_login(session, S("s"), &json) == AGENTCORE_REFUSED);
  assert(!agentcore_transport_close(transport) && !pthread_join(carrier, NULL));

  agentcore_transport_free(transport);
  agentcore_session_free(session);
  agentcore_workspace_free(workspace);
}
