/* Does one named job in C for `workers.mjs`: `c_worker JOB OPTIONS`, then one line of JSON in and "done" out.
 *
 *   silent1, silent5, deny, hook   `[count]` fires PreToolUse at that many silent callbacks, one that denies, or none
 *   authorize                      `[count, commands, threads]` shares the calls among threads, each with a session
 */
#define _GNU_SOURCE
#include <agentcore.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define S AGENTCORE_STR
enum { MAX_COMMANDS = 16, MAX_THREADS = 16 };

static agentcore_workspace *workspace;
static char *calls[MAX_COMMANDS];
static long call_count, calls_per_thread;

static void require(bool holds) {
  if (holds) return;
  fprintf(stderr, "wrong result; the last error is \"%s\"\n", agentcore_last_error());
  exit(1);
}

static void expect(agentcore_status status, char **json, const char *opening) {
  require(status == AGENTCORE_OK && !strncmp(*json, opening, strlen(opening)));
  agentcore_string_free(*json);
}

static long number(const char *line, const char *pointer) {
  char *text;
  require(!agentcore_json_get(S(line), S(pointer), &text) && text);
  long value = atol(text);
  agentcore_string_free(text);
  return value;
}

static void silent(void *data, agentcore_str event, agentcore_reply *reply) { (void)data, (void)event, (void)reply; }

static void deny(void *data, agentcore_str event, agentcore_reply *reply) {
  (void)data, (void)event;
  agentcore_reply_deny(reply, S("not now"));
}

static void emit(const agentcore_session *session, long count, bool blocks) {
  const char *fields = "{\"tool_name\":\"Bash\",\"tool_input\":{\"command\":\"ls -la\"},\"tool_use_id\":\"call_1\"}";
  const char *opening = blocks ? "{\"blocked\":true"
                               : "{\"blocked\":false,\"stopped\":false,\"reason\":null,\"context\":[],\"messages\":[],"
                                 "\"failures\":[]";
  char *json;
  while (count--) expect(agentcore_session_emit(session, S("PreToolUse"), S(fields), NULL, &json), &json, opening);
}

static void *authorize_share(void *unused) {
  agentcore_session *session;
  char *json;
  require(!agentcore_session_new(workspace, S(""), &session));
  for (long i = 0; i < calls_per_thread; i++) {
    const char *call = calls[i % call_count];
    expect(agentcore_session_authorize(session, S(call), NULL, &json), &json, "{\"behavior\":\"allow\"");
  }
  agentcore_session_free(session);
  return unused;
}

static void authorize(const char *line) {
  pthread_t threads[MAX_THREADS];
  long thread_count = number(line, "/2");
  for (call_count = 0; call_count < MAX_COMMANDS; call_count++) {
    char pointer[32], *command, *quoted;
    sprintf(pointer, "/1/%ld", call_count);
    require(!agentcore_json_get(S(line), S(pointer), &command));
    if (!command) break;
    require(!agentcore_json_quote(S(command), &quoted));
    free(calls[call_count]);
    require(asprintf(&calls[call_count], "{\"tool\":\"Bash\",\"input\":{\"command\":%s}}", quoted) > 0);
    agentcore_string_free(quoted);
    agentcore_string_free(command);
  }
  require(call_count > 0 && thread_count > 0 && thread_count <= MAX_THREADS);
  calls_per_thread = number(line, "/0") / thread_count;
  for (long i = 0; i < thread_count; i++) require(!pthread_create(&threads[i], NULL, authorize_share, NULL));
  for (long i = 0; i < thread_count; i++) pthread_join(threads[i], NULL);
}

int main(int argc, char **argv) {
  agentcore_session *session;
  int silent_count = 0;
  char *line = NULL;
  size_t capacity = 0;
  require(argc == 3 && !agentcore_workspace_new(S(argv[2]), &workspace));
  require(!agentcore_session_new(workspace, S(""), &session));
  bool denies = !strcmp(argv[1], "deny"), authorizes = !strcmp(argv[1], "authorize");
  require(denies || authorizes || !strcmp(argv[1], "hook") || sscanf(argv[1], "silent%d", &silent_count) == 1);
  for (int i = 0; i < silent_count + denies; i++) {
    require(!agentcore_session_on(session, S("PreToolUse"), S(""), denies ? deny : silent, NULL, NULL, NULL));
  }
  while (getline(&line, &capacity, stdin) > 0) {
    if (authorizes) authorize(line);
    else emit(session, number(line, "/0"), denies);
    puts("done");
    fflush(stdout);
  }
  agentcore_session_free(session);
  agentcore_workspace_free(workspace);
  return 0;
}
