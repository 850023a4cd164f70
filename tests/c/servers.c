/* MCP servers that a C host supplies. */
#include <pthread.h>

#include "check.h"

#define HELLO "{\"id\":0,\"result\":{\"protocolVersion\":\"2025-03-26\"}}"

static char *json;
static agentcore_transport *transport;

static void mirror(void *data, agentcore_str call, agentcore_reply *reply) {
  (void)data;
  agentcore_reply_json(reply, call);
}

static void functions_serve_as_tools(void) {
  int count = 0;
  agentcore_str tools = S("[{\"name\": \"a\"}, {\"name\": \"b\"}]");
  assert(agentcore_workspace_serve_tools(workspace, S("other"), tools, mirror, &count, count_release) && count == 1);
  OK(agentcore_workspace_serve_tools(workspace, S("own"), tools, mirror, &count, count_release));
  GIVES(agentcore_session_tools(session, NULL, &json), NULL, "mcp__own__a");
  GIVES(agentcore_session_call_tool(session, CALL("mcp__own__b"), NULL, NULL, NULL, NULL, &json), "/content/0/text",
        "{\"tool\":\"b\",\"input\":{}}");
  assert(count == 1 && !agentcore_transport_new(workspace, S("own"), &transport) && count == 2);
  agentcore_transport_free(transport);
}

/* Answers the handshake, and reads until the connection ends. */
static void *carry(void *unused) {
  char *message;
  expect(__LINE__, agentcore_transport_receive(transport, NULL, &message), &message, "/method", "initialize");
  OK(agentcore_transport_send(transport, S(HELLO)));
  while (!agentcore_transport_receive(transport, NULL, &message) && message) agentcore_string_free(message);
  return unused;
}

static void a_thread_carries_a_transport(void) {
  pthread_t carrier;
  OK(agentcore_transport_new(workspace, S("own"), &transport));
  assert(!pthread_create(&carrier, NULL, carry, NULL));
  GIVES(agentcore_session_connect_all(session, NULL, &json), "/0/protocol", "2025-03-26");
  GIVES(agentcore_session_servers(session, &json), "/0/state", "connected");
  assert(agentcore_session_login(session, S("own"), NULL, &json) == AGENTCORE_REFUSED);
  FAILS(agentcore_session_logout(session, S("nope"), NULL, &json), AGENTCORE_INVALID_INPUT, "nope");
  assert(!agentcore_transport_close(transport) && !pthread_join(carrier, NULL));
  agentcore_transport_free(transport);
}

static void one_loop_drives_both_ends(void) {
  agentcore_operation *connecting, *receiving;
  struct pollfd due[2] = {{.events = POLLIN}, {.events = POLLIN}};
  agentcore_status status;
  OK(agentcore_transport_new(workspace, S("own"), &transport));
  OK(agentcore_session_connect_all_start(session, &connecting));
  OK(agentcore_transport_receive_start(transport, &receiving));
  OK(agentcore_operation_fd(connecting, &due[0].fd));
  OK(agentcore_operation_fd(receiving, &due[1].fd));
  do {
    assert(poll(due, 2, 60000) > 0);
    assert(!due[0].revents || agentcore_operation_step(connecting, &json) == AGENTCORE_PENDING);
  } while ((status = agentcore_operation_step(receiving, &json)) == AGENTCORE_PENDING);
  GIVES(status, "/method", "initialize");
  OK(agentcore_transport_send(transport, S(HELLO)));
  GIVES(drive(connecting, &json), "/0/state", "connected");
  agentcore_operation_free(receiving);
  agentcore_transport_free(transport);
}

MAIN(functions_serve_as_tools, a_thread_carries_a_transport, one_loop_drives_both_ends)
