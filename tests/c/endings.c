/* Cancelling calls, and freeing handles in any order and at any time. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "check.h"

static char *json;
static agentcore_cancel *cancel;
static agentcore_operation *operation;

/* The hook on the tool Hang writes its process id, and never ends. */
static pid_t hanging_hook(void) {
  FILE *file;
  int pid;
  while (!(file = fopen("pid", "r"))) usleep(5000);
  assert(fscanf(file, "%d", &pid) == 1 && !fclose(file) && !unlink("pid"));
  return pid;
}

static void wait_for_end(pid_t pid) {
  while (!kill(pid, 0)) usleep(5000);
}

static void interrupt(int signal) {
  (void)signal;
  agentcore_cancel_set(cancel);
}

static void alarm_once_it_hangs(void *pid, agentcore_str progress, agentcore_reply *reply) {
  (void)progress, (void)reply;
  *(pid_t *)pid = hanging_hook();
  ualarm(50000, 0);
}

static void a_signal_handler_cancels_a_call_and_its_hook(void) {
  pid_t hook;
  cancel = agentcore_cancel_new();
  signal(SIGALRM, interrupt);
  OK(agentcore_session_serve(session, S("progress"), alarm_once_it_hangs, &hook, NULL));
  FAILS(agentcore_session_authorize(session, CALL("Hang"), cancel, &json), AGENTCORE_CANCELLED, "cancelled");
  wait_for_end(hook);
  assert(agentcore_session_emit(session, S("PreToolUse"), LS_EVENT, cancel, &json) == AGENTCORE_CANCELLED);
  agentcore_cancel_reset(cancel);
  GIVES(agentcore_session_authorize(session, BASH("ls"), cancel, &json), "/behavior", "allow");
  agentcore_cancel_free(cancel);
}

static void never(void *data, agentcore_str argument, agentcore_reply *reply) {
  (void)data, (void)reply;
  require(false, __LINE__, "no call", argument.data);
}

static void approve_but_cancel(void *data, agentcore_str decision, agentcore_reply *reply) {
  (void)data, (void)decision;
  agentcore_reply_allow(reply);
  if (operation) FAILS(agentcore_operation_step(operation, &json), AGENTCORE_INVALID_INPUT, "being stepped");
  agentcore_operation_free(operation);
  agentcore_cancel_set(cancel);
  agentcore_cancel_free(cancel);
  operation = NULL, cancel = NULL;
}

static void a_call_that_is_cancelled_at_its_prompt_does_not_run(void) {
  cancel = agentcore_cancel_new();
  OK(agentcore_session_serve(session, S("approve"), approve_but_cancel, NULL, NULL));
  assert(agentcore_session_call_tool(session, BASH("make"), never, NULL, NULL, cancel, &json) == AGENTCORE_CANCELLED);
  OK(agentcore_session_call_tool_start(session, BASH("make"), never, NULL, NULL, &operation));
  assert(agentcore_operation_step(operation, &json) == AGENTCORE_CANCELLED);
}

static void an_event_that_is_cancelled_in_its_last_callback_has_no_outcome(void) {
  cancel = agentcore_cancel_new(), operation = NULL;
  OK(agentcore_session_on(session, S("PreToolUse"), NONE, approve_but_cancel, NULL, NULL, NULL));
  assert(agentcore_session_emit(session, S("PreToolUse"), LS_EVENT, cancel, &json) == AGENTCORE_CANCELLED);
}

static void freeing_an_operation_ends_its_hook_and_its_descriptor(void) {
  int descriptor;
  OK(agentcore_session_authorize_start(session, CALL("Hang"), &operation));
  assert(agentcore_operation_step(operation, &json) == AGENTCORE_PENDING);
  pid_t hook = hanging_hook();
  OK(agentcore_operation_fd(operation, &descriptor));
  assert(fcntl(descriptor, F_GETFD) == FD_CLOEXEC);
  agentcore_operation_free(operation);
  assert(fcntl(descriptor, F_GETFD) == -1);
  wait_for_end(hook);
}

static void an_operation_ends_once(void) {
  OK(agentcore_workspace_close_start(workspace, &operation));
  while (agentcore_operation_step(operation, &json) == AGENTCORE_PENDING) assert(is_due(operation, 60000));
  assert(!json);
  FAILS(drive(operation, &json), AGENTCORE_INVALID_INPUT, "over");
  FAILS(agentcore_session_tools(session, NULL, &json), AGENTCORE_CLOSED, "closed");
}

static void free_everything(void *count, agentcore_str event, agentcore_reply *reply) {
  agentcore_session_free(session);
  agentcore_workspace_free(workspace);
  session = NULL, workspace = NULL;
  assert(*(int *)count == 0 && strstr(event.data, "Bash"));
  agentcore_reply_deny(reply, S("gone"));
}

static void a_callback_may_free_what_authorize_was_called_on(void) {
  int count = 0;
  OK(agentcore_session_on(session, S("PreToolUse"), NONE, free_everything, &count, count_release, NULL));
  agentcore_status status = agentcore_session_authorize(session, BASH("ls"), NULL, &json);
  if (status != AGENTCORE_CLOSED) GIVES(status, "/behavior", "deny");
  assert(count == 1);
}

static void a_callback_may_free_what_emit_was_called_on(void) {
  int count = 0;
  OK(agentcore_session_on(session, S("PreToolUse"), NONE, free_everything, &count, count_release, NULL));
  GIVES(agentcore_session_emit(session, S("PreToolUse"), LS_EVENT, NULL, &json), "/reason", "gone");
  assert(count == 1);
}

static void defer(void *later, agentcore_str event, agentcore_reply *reply) {
  (void)event;
  OK(agentcore_reply_defer(reply, later));
}

/* Takes the `order`th of the 720 orders in which six things can go. */
static void free_in_order(int order) {
  agentcore_workspace *own;
  agentcore_session *parent, *agent;
  agentcore_transport *transport;
  agentcore_reply *later = NULL;
  int count = 0, left[] = {0, 1, 2, 3, 4, 5};
  OK(agentcore_workspace_new(S(options), &own));
  OK(agentcore_session_new(own, NONE, &parent));
  OK(agentcore_session_agent(parent, S("helper"), NONE, &agent));
  OK(agentcore_transport_new(own, S("own"), &transport));
  OK(agentcore_workspace_on(own, S("PreToolUse"), NONE, stay_silent, &count, count_release, NULL));
  OK(agentcore_session_on(parent, S("PreToolUse"), NONE, stay_silent, &count, count_release, NULL));
  OK(agentcore_session_on(agent, S("PreToolUse"), NONE, defer, &later, NULL, NULL));
  OK(agentcore_session_authorize_start(agent, CALL("Clock"), &operation));
  assert(agentcore_operation_step(operation, &json) == AGENTCORE_PENDING && later);
  for (int size = 6; size > 0; order /= size--) {
    switch (left[order % size]) {
      case 0: agentcore_workspace_free(own); break;
      case 1: agentcore_session_free(parent); break;
      case 2: agentcore_session_free(agent); break;
      case 3: agentcore_transport_free(transport); break;
      case 4: agentcore_operation_free(operation); break;
      case 5: OK(agentcore_reply_send(later));
    }
    left[order % size] = left[size - 1];
  }
  assert(count == 2);
}

static void handles_go_in_any_order(void) {
  int stride = getenv("TEST_FEWER") ? 23 : 1;
  for (int order = 0; order < 720; order += stride) free_in_order(order);
}

MAIN(a_signal_handler_cancels_a_call_and_its_hook, a_call_that_is_cancelled_at_its_prompt_does_not_run,
     freeing_an_operation_ends_its_hook_and_its_descriptor, an_operation_ends_once,
     a_callback_may_free_what_authorize_was_called_on, a_callback_may_free_what_emit_was_called_on,
     an_event_that_is_cancelled_in_its_last_callback_has_no_outcome, handles_go_in_any_order)
