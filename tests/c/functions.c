/* The host's functions: how they answer, call back in and are released. */
#include <pthread.h>

#include "check.h"

static char *json;
static uint64_t id;
static agentcore_reply *later;

static void on(agentcore_host_fn hook, void *data) {
  OK(agentcore_session_on(session, S("PreToolUse"), NONE, hook, data, NULL, &id));
}

static void reenter(void *data, agentcore_str event, agentcore_reply *reply) {
  (void)event;
  OK(agentcore_session_off(session, id));
  GIVES(agentcore_session_authorize(session, BASH("ls"), NULL, &json), "/behavior", "allow");
  OK(agentcore_workspace_reload(workspace));
  assert(*(int *)data == 0);
  agentcore_reply_deny(reply, S("from C"));
}

static void reenter_on_release(void *count) {
  char *state;
  OK(agentcore_session_save(session, &state));
  agentcore_string_free(state);
  count_release(count);
}

static void a_callback_may_call_back_in_and_remove_itself(void) {
  int first = 0, second = 0;
  OK(agentcore_session_on(session, S("PreToolUse"), NONE, reenter, &first, reenter_on_release, &id));
  GIVES(agentcore_session_authorize(session, BASH("ls"), NULL, &json), "/reason", "from C");
  OK(agentcore_session_on(session, S("PreToolUse"), NONE, reenter, &second, reenter_on_release, &id));
  GIVES(agentcore_session_emit(session, S("PreToolUse"), LS_EVENT, NULL, &json), "/reason", "from C");
  assert(first == 1 && second == 1);
}

static void data_is_released_once_whatever_happens(void) {
  int count = 0;
  assert(agentcore_session_on(session, S("Nope"), NONE, say, &count, count_release, NULL) && count == 1);
  assert(agentcore_session_on(NULL, S("Stop"), NONE, say, &count, count_release, NULL) && count == 2);
  assert(agentcore_session_serve(session, S("model"), NULL, &count, count_release) && count == 3);
  assert(agentcore_session_call_tool(session, BASH("ls"), say, &count, count_release, NULL, NULL) && count == 4);
  OK(agentcore_session_serve(session, S("model"), stay_silent, &count, count_release));
  OK(agentcore_session_serve(session, S("model"), say, NULL, NULL));
  assert(count == 5);
  OK(agentcore_workspace_on(workspace, S("PreToolUse"), NONE, stay_silent, &count, count_release, &id));
  OK(agentcore_workspace_off(workspace, id));
  assert(count == 6);
}

static void an_unreadable_answer_is_a_failure(void) {
  on(say, "{\"behavior\":");
  GIVES(agentcore_session_authorize(session, BASH("ls"), NULL, &json), "/behavior", "ask");
  GIVES(agentcore_session_emit(session, S("PreToolUse"), LS_EVENT, NULL, &json), "/failures/0/message", "EOF");
  OK(agentcore_session_off(session, id));
  on(say, "");
  GIVES(agentcore_session_authorize(session, BASH("ls"), NULL, &json), "/behavior", "ask");
}

static void deny_with_half_a_character(void *data, agentcore_str event, agentcore_reply *reply) {
  (void)data, (void)event;
  OK(agentcore_reply_deny(reply, S("caf\xc3")));
}

static void a_reason_that_was_cut_loses_no_deny(void) {
  OK(agentcore_session_on(session, S("UserPromptSubmit"), NONE, deny_with_half_a_character, NULL, NULL, NULL));
  GIVES(agentcore_session_emit(session, S("UserPromptSubmit"), S("{\"prompt\": \"hi\"}"), NULL, &json), "/blocked", "true");
  on(deny_with_half_a_character, NULL);
  GIVES(agentcore_session_authorize(session, BASH("ls"), NULL, &json), "/reason", "caf\xef\xbf\xbd");
}

static void a_callback_gets_no_event_that_it_could_not_read(void) {
  char brackets[401] = "", fields[500];
  memset(memset(brackets, ']', 400), '[', 200);
  const char *values[] = {"1e999", brackets}, *causes[] = {"out of range", "recursion limit"};
  on(stay_silent, NULL);
  for (int i = 0; i < 2; i++) {
    sprintf(fields, "{\"tool_name\": \"Bash\", \"tool_input\": {\"a\": %s}}", values[i]);
    FAILS(agentcore_session_emit(session, S("PreToolUse"), S(fields), NULL, &json), AGENTCORE_INVALID_INPUT, causes[i]);
  }
}

static void print(void *data, agentcore_str input, agentcore_reply *reply) {
  (void)data;
  agentcore_reply_text(reply, input);
}

static void only_a_yes_runs_a_call_that_asks(void) {
  char *answers[] = {NULL, "false", "\"yes\"", "true"};
  for (int i = 0; i < 4; i++) {
    OK(agentcore_session_serve(session, S("approve"), say, answers[i], NULL));
    GIVES(agentcore_session_call_tool(session, BASH("make"), print, NULL, NULL, NULL, &json), "/error", i < 3 ? "true" : "false");
  }
  GIVES(agentcore_session_call_tool(session, BASH("make"), print, NULL, NULL, NULL, &json), "/content/0/text",
        "{\"command\":\"make\"}");
}

static void keep(void *seen, agentcore_str event, agentcore_reply *reply) {
  (void)reply;
  agentcore_string_free(*(char **)seen);
  OK(agentcore_json_get(event, NONE, seen));
}

static void a_blocking_event_is_the_same_as_a_stepwise_one(void) {
  const char *events[] = {
      " {\"tool_name\": \"Bash\", \"tool_input\": {\"command\": \"ls\"}}\n",
      "{\"tool_name\": \"Bash\", \"tool_input\": {\"command\": \"\\u006cs \\ud800\"}}",
      "{\"tool_name\": \"Bash\", \"tool_input\": {}, \"cwd\": \"/\", \"hook_event_name\": \"Stop\"}",
      "{\"tool_name\": \"Read\", \"tool_name\": \"Bash\", \"tool_input\": {}}",
  };
  char *seen = NULL, *first, *outcome;
  agentcore_operation *operation;
  OK(agentcore_session_on(session, S("PreToolUse"), S("{\"matcher\": \"Bash\"}"), keep, &seen, NULL, NULL));
  for (int i = 0; i < 8; i++) {
    if (i == 4) on(say, "{\"behavior\": \"allow\", \"updatedInput\": {\"command\": \"pwd\"}}");
    if (i == 4) OK(agentcore_session_apply(session, S("[{\"type\": \"setMode\", \"mode\": \"plan\", \"destination\": \"session\"}]")));
    OK(agentcore_session_emit(session, S("PreToolUse"), S(events[i % 4]), NULL, &outcome));
    first = seen, seen = NULL;
    OK(agentcore_session_emit_start(session, S("PreToolUse"), S(events[i % 4]), &operation));
    GIVES(drive(operation, &json), NULL, outcome);
    require(!strcmp(first, seen), __LINE__, first, seen);
    agentcore_string_free(first);
    agentcore_string_free(outcome);
  }
  OK(agentcore_session_on(session, S("PostToolBatch"), NONE, keep, &seen, NULL, NULL));
  GIVES(agentcore_session_emit(session, S("PostToolBatch"), S("{ }"), NULL, &json), "/blocked", "false");
  assert(strstr(seen, "\"hook_event_name\":\"PostToolBatch\"}"));
  agentcore_string_free(seen);
}

static void *deny_and_send(void *reply) {
  OK(agentcore_reply_deny(reply, S("from a thread")));
  OK(agentcore_reply_send(reply));
  return NULL;
}

static void defer(void *thread, agentcore_str argument, agentcore_reply *reply) {
  (void)argument;
  FAILS(agentcore_reply_send(reply), AGENTCORE_INVALID_INPUT, "only a reply");
  OK(agentcore_reply_defer(reply, &later));
  if (thread) assert(!pthread_create(thread, NULL, deny_and_send, later));
}

static void another_thread_may_answer(void) {
  pthread_t thread;
  on(stay_silent, NULL);
  on(defer, &thread);
  GIVES(agentcore_session_authorize(session, BASH("ls"), NULL, &json), "/reason", "from a thread");
  assert(!pthread_join(thread, NULL));
  GIVES(agentcore_session_emit(session, S("PreToolUse"), LS_EVENT, NULL, &json), "/reason", "from a thread");
  assert(!pthread_join(thread, NULL));
}

static void deny_the_wrong_reply(void *data, agentcore_str event, agentcore_reply *reply) {
  defer(data, event, reply);
  FAILS(agentcore_reply_deny(reply, S("no")), AGENTCORE_INVALID_INPUT, "deferred");
  OK(agentcore_reply_send(later));
}

static void answering_a_reply_that_was_deferred_is_a_failure(void) {
  on(deny_the_wrong_reply, NULL);
  GIVES(agentcore_session_authorize(session, BASH("ls"), NULL, &json), "/behavior", "ask");
}

static void a_deferred_callback_times_out(void) {
  OK(agentcore_session_on(session, S("PreToolUse"), S("{\"timeout\": 0.01}"), defer, NULL, NULL, NULL));
  GIVES(agentcore_session_authorize(session, BASH("ls"), NULL, &json), "/behavior", "deny");
  assert(!agentcore_reply_is_wanted(later));
  OK(agentcore_reply_send(later));
}

static void a_loop_goes_on_while_the_user_is_asked(void) {
  agentcore_operation *operation;
  OK(agentcore_session_serve(session, S("approve"), defer, NULL, NULL));
  OK(agentcore_session_call_tool_start(session, BASH("make"), say, "\"made\"", NULL, &operation));
  do assert(agentcore_operation_step(operation, &json) == AGENTCORE_PENDING);
  while (is_due(operation, 0));
  assert(agentcore_reply_is_wanted(later));
  OK(agentcore_reply_allow(later));
  OK(agentcore_reply_send(later));
  assert(is_due(operation, 0));
  GIVES(drive(operation, &json), "/content/0/text", "made");
}

static void *decide_often(void *unused) {
  for (int i = 0; i < 20; i++) {
    char *decision;
    expect(__LINE__, agentcore_session_authorize(session, BASH("ls"), NULL, &decision), &decision, "/behavior", "allow");
    expect(__LINE__, agentcore_session_emit(session, S("PreToolUse"), LS_EVENT, NULL, &decision), &decision, "/blocked", "false");
  }
  assert(!*agentcore_last_error());
  return unused;
}

static void threads_share_a_session_but_not_an_error(void) {
  pthread_t threads[4];
  assert(agentcore_session_off(NULL, 0));
  for (int i = 0; i < 4; i++) assert(!pthread_create(&threads[i], NULL, decide_often, NULL));
  for (int i = 0; i < 20; i++) on(stay_silent, NULL);
  for (int i = 0; i < 4; i++) assert(!pthread_join(threads[i], NULL));
}

MAIN(a_callback_may_call_back_in_and_remove_itself, data_is_released_once_whatever_happens,
     an_unreadable_answer_is_a_failure, only_a_yes_runs_a_call_that_asks, a_blocking_event_is_the_same_as_a_stepwise_one,
     another_thread_may_answer, a_deferred_callback_times_out, a_loop_goes_on_while_the_user_is_asked,
     a_reason_that_was_cut_loses_no_deny, a_callback_gets_no_event_that_it_could_not_read,
     answering_a_reply_that_was_deferred_is_a_failure, threads_share_a_session_but_not_an_error)
