/* A host with default signal handling outlives peers that stop reading. */
#include <signal.h>

#include "check.h"

static char *json;

/* More than a pipe or a socket holds. */
static agentcore_str large_call(const char *tool) {
  enum { SIZE = 1 << 20 };
  static char call[SIZE + 200];
  sprintf(call, "{\"tool\": \"%s\", \"input\": {\"text\": \"%*s\"}}", tool, SIZE, "");
  return S(call);
}

static void a_hook_closes_its_stdin(void) {
  GIVES(agentcore_session_authorize(session, large_call("Deaf"), NULL, &json), "/behavior", "deny");
}

static void servers_close_their_stdin_and_drop_their_socket(void) {
  const char *tools[] = {"mcp__pipe__echo", "mcp__socket__echo"};
  for (int i = 0; i < 4; i++) {
    OK(agentcore_session_call_tool(session, large_call(tools[i % 2]), NULL, NULL, NULL, NULL, &json));
    assert(i > 1 || strstr(json, "\"behavior\":\"allow\""));
    GIVES(AGENTCORE_OK, "/error", "true");
  }
}

static void no_signal_is_touched(void) {
  struct sigaction action;
  sigset_t blocked;
  assert(!sigaction(SIGPIPE, NULL, &action) && action.sa_handler == SIG_DFL);
  assert(!sigaction(SIGCHLD, NULL, &action) && action.sa_handler == SIG_DFL);
  assert(!sigprocmask(SIG_BLOCK, NULL, &blocked) && !sigismember(&blocked, SIGPIPE));
}

static void a_lost_exit_status_is_a_failure(void) {
  signal(SIGCHLD, SIG_IGN);
  GIVES(agentcore_session_authorize(session, large_call("Deaf"), NULL, &json), "/failures/0/message", "exit status was lost");
}

MAIN(a_hook_closes_its_stdin, servers_close_their_stdin_and_drop_their_socket, no_signal_is_touched,
     a_lost_exit_status_is_a_failure)
