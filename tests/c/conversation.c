/* The conversation API. */
#include "check.h"

#define CALLING(tool) \
  S("{\"role\": \"assistant\", \"content\": [{\"type\": \"tool_use\", \"id\": \"call_1\", \"name\": \"" tool "\", \"input\": {}}]}")
#define DONE S("{\"role\": \"assistant\", \"content\": [{\"type\": \"text\", \"text\": \"Done.\"}]}")

static char *json;

static void count(void *calls, agentcore_str argument, agentcore_reply *reply) {
  (void)argument, (void)reply;
  ++*(int *)calls;
}

static void cancel_the_call(void *cancel, agentcore_str argument, agentcore_reply *reply) {
  (void)argument, (void)reply;
  agentcore_cancel_set(cancel);
}

static void a_turn_waits_for_a_person_and_runs_a_tool(void) {
  agentcore_operation *operation;
  OK(agentcore_session_add_tool(session, S("{\"name\": \"clock\"}"), say, "\"noon\"", NULL));
  GIVES(agentcore_session_start(session, NONE, NULL, &json), "/tools", "\"clock\"");
  GIVES(agentcore_session_prompt(session, S("What time is it?"), NULL, &json), "/history", "What time is it?");
  GIVES(agentcore_session_answer(session, CALLING("clock"), NULL, &json), "/status", "waiting");
  GIVES(agentcore_session_pending(session, &json), "/0/id", "call_1");
  FAILS(agentcore_session_resolve(session, S("call_1"), NONE, NULL, &json), AGENTCORE_INVALID_INPUT, "approve");
  OK(agentcore_session_resolve_start(session, S("call_1"), S("{\"approve\": true}"), &operation));
  GIVES(drive(operation, &json), "/calls/0/content/0/text", "noon");
  GIVES(agentcore_session_answer(session, DONE, NULL, &json), "/status", "done");
  GIVES(agentcore_session_before_compact(session, NONE, NONE, NULL, &json), "/blocked", "false");
  GIVES(agentcore_session_after_compact(session, S("It was noon."), NONE, NULL, &json), "/history", "It was noon.");
}

static void a_framework_runs_one_call_at_a_time(void) {
  GIVES(agentcore_session_observe(session, CALLING("clock"), NULL, &json), "/status", "continue");
  OK(agentcore_session_question(session, BASH("ls"), NULL, &json));
  assert(!json);
  GIVES(agentcore_session_question(session, BASH("make"), NULL, &json), "/behavior", "ask");
  GIVES(agentcore_session_run_call(session, BASH("ls"), say, "\"a.c\"", NULL, NULL, &json), "/content/0/text", "a.c");
  OK(agentcore_session_record_with(session, S("assistant"), S("\"Hi.\""), S("{\"model\": \"small\"}")));
}

static void a_cancelled_answer_leaves_a_result_for_its_call(void) {
  agentcore_cancel *cancel = agentcore_cancel_new();
  OK(agentcore_session_add_tool(session, S("{\"name\": \"Hang\", \"mapping\": \"safe\"}"), say, NULL, NULL));
  OK(agentcore_session_on(session, S("PreToolUse"), NONE, cancel_the_call, cancel, NULL, NULL));
  GIVES(agentcore_session_prompt(session, S("Wait."), NULL, &json), "/status", "continue");
  FAILS(agentcore_session_answer(session, CALLING("Hang"), cancel, &json), AGENTCORE_CANCELLED, "cancelled");
  GIVES(agentcore_session_prompt(session, S("Never mind."), NULL, &json), "/history", "\"tool_use_id\":\"call_1\"");
  agentcore_cancel_free(cancel);
}

static void freeing_a_session_fires_session_end_and_releases_its_tools(void) {
  int ends = 0, releases = 0;
  FAILS(agentcore_session_add_tool(session, S("{"), count, &releases, count_release), AGENTCORE_INVALID_INPUT, "tool");
  OK(agentcore_session_add_tool(session, S("{\"name\": \"clock\"}"), count, &releases, count_release));
  OK(agentcore_session_on(session, S("SessionEnd"), NONE, count, &ends, NULL, NULL));
  GIVES(agentcore_session_start(session, NONE, NULL, &json), "/tools", "clock");
  GIVES(agentcore_session_needs_end(session, &json), NULL, "true");
  assert(ends == 0 && releases == 1);
  agentcore_session_free(session);
  session = NULL;
  assert(ends == 1 && releases == 2);
}

MAIN(a_turn_waits_for_a_person_and_runs_a_tool, a_framework_runs_one_call_at_a_time,
     a_cancelled_answer_leaves_a_result_for_its_call, freeing_a_session_fires_session_end_and_releases_its_tools)
