/* What can break between C and the core. The argument is the options of a workspace whose PreToolUse hook on Write
 * closes its stdin and exits 2. Signals keep their default handling. */
#undef NDEBUG
#include <agentcore.h>
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define S AGENTCORE_STR
#define LS "{\"tool\": \"Bash\", \"input\": {\"command\": \"ls\"}}"

static agentcore_session *session;

static void count_release(void *count) { ++*(int *)count; }

static void expect(agentcore_status status, char **json, const char *text) {
  if (status != AGENTCORE_OK || !strstr(*json, text)) {
    fprintf(stderr, "wanted %s, got %.300s\n", text, status ? agentcore_last_error() : *json);
    exit(1);
  }
  agentcore_string_free(*json);
}

static void reenter_and_deny(void *data, agentcore_str event, agentcore_reply *reply) {
  char *json;
  assert(data && strlen(event.data) == event.len);
  expect(agentcore_session_emit(session, S("Stop"), S(""), &json), &json, "\"blocked\":false");
  agentcore_reply_deny(reply, S("from C"));
}

static void garble(void *data, agentcore_str event, agentcore_reply *reply) {
  (void)data, (void)event;
  assert(agentcore_reply_json(reply, S("{\"behavior\":")) == AGENTCORE_INVALID_INPUT);
}

static void run(void *output, agentcore_str input, agentcore_reply *reply) {
  (void)input;
  agentcore_reply_json(reply, S((char *)output));
}

static void bad_arguments_give_codes(void) {
  char *json = NULL;
  assert(agentcore_session_authorize(NULL, S(LS), &json) == AGENTCORE_INVALID_INPUT);
  assert(agentcore_session_authorize(session, S(LS), NULL) == AGENTCORE_INVALID_INPUT);
  assert(agentcore_session_authorize(session, (agentcore_str){NULL, 3}, &json) == AGENTCORE_INVALID_INPUT);
  assert(agentcore_session_authorize(session, S("\xff"), &json) == AGENTCORE_INVALID_INPUT);
  assert(agentcore_session_authorize(session, S("{"), &json) == AGENTCORE_INVALID_INPUT);
  assert(agentcore_session_invoke_skill(session, S("nope"), S(""), S("user"), &json) == AGENTCORE_UNKNOWN_SKILL);
  assert(strstr(agentcore_last_error(), "nope") && !json);
}

static void callbacks_answer_and_are_released_once(void) {
  agentcore_str on_bash = S("{\"event\": \"PreToolUse\", \"matcher\": \"Bash\"}");
  int releases = 0;
  uint64_t id;
  char *json;
  assert(agentcore_session_on(session, S("{}"), garble, &releases, count_release, NULL) && releases == 1);
  assert(!agentcore_session_on(session, on_bash, reenter_and_deny, &releases, count_release, &id));
  expect(agentcore_session_authorize(session, S(LS), &json), &json, "from C");
  assert(releases == 1 && !agentcore_session_off(session, id) && releases == 2);
  expect(agentcore_session_call_tool(session, S(LS), run, "\"listed\"", &json), &json, "\"text\":\"listed\"");
  assert(!agentcore_session_on(session, on_bash, garble, NULL, NULL, NULL));
  expect(agentcore_session_authorize(session, S(LS), &json), &json, "\"behavior\":\"ask\"");
}

static void an_unread_pipe_raises_no_signal(void) {
  enum { SIZE = 1 << 20 };
  static char call[SIZE + 100];
  struct sigaction action;
  char *json;
  sprintf(call, "{\"tool\": \"Write\", \"input\": {\"file_path\": \"x\", \"content\": \"%*s\"}}", SIZE, "");
  expect(agentcore_session_authorize(session, S(call), &json), &json, "\"behavior\":\"deny\"");
  assert(!sigaction(SIGPIPE, NULL, &action) && action.sa_handler == SIG_DFL);
  assert(!sigaction(SIGCHLD, NULL, &action) && action.sa_handler == SIG_DFL);
  signal(SIGCHLD, SIG_IGN);
  expect(agentcore_session_authorize(session, S(call), &json), &json, "exit status was lost");
}

int main(int argc, char **argv) {
  agentcore_workspace *workspace;
  int releases = 0;
  char *json;
  assert(argc == 2 && !agentcore_workspace_new(S(argv[1]), &workspace));
  assert(!agentcore_session_new(workspace, S(""), garble, &releases, count_release, &session));
  bad_arguments_give_codes();
  callbacks_answer_and_are_released_once();
  an_unread_pipe_raises_no_signal();

  agentcore_workspace_free(workspace);
  assert(agentcore_session_tools(session, &json) == AGENTCORE_CLOSED);
  agentcore_session_free(session);
  agentcore_session_free(NULL);
  assert(releases == 1);
  puts(agentcore_version());
  return 0;
}
