/* What the C tests share. Each takes the options of the workspace that tests/test_c.py lays out. */
#undef NDEBUG
#include <agentcore.h>
#include <assert.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#define S AGENTCORE_STR
#define NONE ((agentcore_str){NULL, 0})
#define CALL(tool) S("{\"tool\": \"" tool "\", \"input\": {}}")
#define BASH(command) S("{\"tool\": \"Bash\", \"input\": {\"command\": \"" command "\"}}")
#define LS_EVENT S("{\"tool_name\": \"Bash\", \"tool_input\": {\"command\": \"ls\"}}")

static inline void require(bool holds, int line, const char *wanted, const char *got) {
  if (holds) return;
  fprintf(stderr, "line %d: wanted %s, got %.900s\n", line, wanted, got ? got : "NULL");
  exit(1);
}

static inline void expect(int line, agentcore_status status, char **json, const char *pointer, const char *wanted) {
  char *value = *json;
  require(status == AGENTCORE_OK, line, "ok", agentcore_last_error());
  if (pointer) assert(!agentcore_json_get(S(*json), S(pointer), &value));
  require(value && strstr(value, wanted), line, wanted, *json);
  if (pointer) agentcore_string_free(value);
  agentcore_string_free(*json);
  *json = NULL;
}

#define OK(call) require((call) == AGENTCORE_OK, __LINE__, "ok", agentcore_last_error())
#define FAILS(call, status, word) \
  require((call) == (status) && strstr(agentcore_last_error(), word), __LINE__, word, agentcore_last_error())
/* The call puts its result in `json`, whose value at `pointer` holds `wanted`. With no pointer, the whole text does. */
#define GIVES(call, pointer, wanted) expect(__LINE__, call, &json, pointer, wanted)

static const char *options;
static agentcore_workspace *workspace;
static agentcore_session *session;

static inline void count_release(void *count) { ++*(int *)count; }

/* Replies with `data`, which is JSON. */
static inline void say(void *data, agentcore_str argument, agentcore_reply *reply) {
  (void)argument;
  if (data) agentcore_reply_json(reply, S((char *)data));
}

static inline void stay_silent(void *data, agentcore_str argument, agentcore_reply *reply) {
  (void)data, (void)reply;
  assert(strlen(argument.data) == argument.len);
}

static inline bool is_due(agentcore_operation *operation, int milliseconds) {
  struct pollfd due = {.events = POLLIN};
  OK(agentcore_operation_fd(operation, &due.fd));
  return poll(&due, 1, milliseconds) == 1;
}

/* Steps it to its end, and frees it. */
static inline agentcore_status drive(agentcore_operation *operation, char **out) {
  agentcore_status status;
  while ((status = agentcore_operation_step(operation, out)) == AGENTCORE_PENDING) assert(is_due(operation, 60000));
  agentcore_operation_free(operation);
  return status;
}

/* Runs a test on a workspace and a session of its own. It may free either, and set it to NULL. */
static inline void run(void (*test)(void)) {
  OK(agentcore_workspace_new(S(options), &workspace));
  OK(agentcore_session_new(workspace, NONE, &session));
  test();
  agentcore_session_free(session);
  agentcore_workspace_free(workspace);
}

#define MAIN(...)                                                            \
  int main(int count, char **arguments) {                                    \
    void (*tests[])(void) = {__VA_ARGS__};                                   \
    assert(count == 2);                                                      \
    options = arguments[1];                                                  \
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) run(tests[i]); \
    return 0;                                                                \
  }
