/* Takes steps in one session, and prints each result as a line of JSON.
 * Stdin holds NUL-terminated words: the options of both, then an operation and three arguments for each step. */
#include <agentcore.h>
#include <stdio.h>

static void approve(void *data, agentcore_str decision, agentcore_reply *reply) {
  (void)data, (void)decision;
  agentcore_reply_allow(reply);
}

static agentcore_str read_word(void) {
  char *word = NULL;
  size_t capacity = 0;
  ssize_t length = getdelim(&word, &capacity, '\0', stdin);
  return (agentcore_str){length > 0 ? word : NULL, length > 0 ? (size_t)length - 1 : 0};
}

int main(void) {
  agentcore_workspace *workspace;
  agentcore_session *session;
  if (agentcore_workspace_new(read_word(), &workspace) ||
      agentcore_session_new(workspace, read_word(), approve, NULL, NULL, &session)) {
    fprintf(stderr, "%s\n", agentcore_last_error());
    return 1;
  }
  for (agentcore_str op; (op = read_word()).data;) {
    agentcore_str first = read_word(), second = read_word(), third = read_word();
    char *json = NULL;
    agentcore_status status = !strcmp(op.data, "authorize") ? agentcore_session_authorize(session, first, &json)
                              : !strcmp(op.data, "emit")    ? agentcore_session_emit(session, first, second, &json)
                              : !strcmp(op.data, "listing") ? agentcore_session_skill_listing(session, &json)
                                  : agentcore_session_invoke_skill(session, first, second, third, &json);
    if (status) printf("{\"error\": {\"kind\": %d}}\n", status);
    else puts(json);
    agentcore_string_free(json);
  }
  agentcore_session_free(session);
  agentcore_workspace_free(workspace);
  return 0;
}
