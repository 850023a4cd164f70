/* The same as ../host.py, through the C library. It leaves its strings for the exit to free. */
#define _GNU_SOURCE
#include <agentcore.h>
#include <stdio.h>
#include <stdlib.h>

static agentcore_str str(const char *text) { return text ? AGENTCORE_STR(text) : (agentcore_str){NULL, 0}; }

static void check(agentcore_status status) {
  if (status == AGENTCORE_OK) return;
  fprintf(stderr, "%s\n", agentcore_last_error());
  exit(1);
}

static char *get(const char *json, const char *pointer) {
  char *value;
  check(agentcore_json_get(str(json), str(pointer), &value));
  return value;
}

static const char *quote(const char *text) {
  char *json;
  if (!text) return "null";
  check(agentcore_json_quote(str(text), &json));
  return json;
}

#define FORMAT(text, ...) \
  if (asprintf(&text, __VA_ARGS__) < 0) abort()

static void approve(void *data, agentcore_str decision, agentcore_reply *reply) {
  (void)data, (void)decision;
  agentcore_reply_allow(reply);
}

static const char *take(const agentcore_session *session, const char *step) {
  const char *op = get(step, "/op");
  char *json;
  if (!strcmp(op, "authorize")) {
    FORMAT(json, "{\"tool\": %s, \"input\": %s}", quote(get(step, "/tool")), get(step, "/input"));
    check(agentcore_session_authorize(session, str(json), NULL, &json));
  } else if (!strcmp(op, "emit")) {
    check(agentcore_session_emit(session, str(get(step, "/event")), str(get(step, "/fields")), NULL, &json));
  } else if (!strcmp(op, "listing")) {
    check(agentcore_session_skill_listing(session, &json));
    FORMAT(json, "{\"text\": %s}", quote(json));
  } else {
    agentcore_str name = str(get(step, "/name")), args = str(get(step, "/args")), by = str(get(step, "/by"));
    agentcore_status status = agentcore_session_invoke_skill(session, name, args, by, NULL, &json);
    if (status) FORMAT(json, "{\"error\": {\"kind\": \"%s\"}}", agentcore_status_name(status));
  }
  return json;
}

int main(void) {
  agentcore_workspace *workspace;
  agentcore_session *session;
  char *request = NULL, *text, *step;
  size_t capacity = 0;
  if (getdelim(&request, &capacity, '\0', stdin) < 0) return 1;

  FORMAT(text, "{\"trust\": \"trusted\", \"cwd\": %s, \"home\": %s, \"managed_dir\": %s}", quote(get(request, "/cwd")),
         quote(get(request, "/home")), quote(get(request, "/managed_dir")));
  check(agentcore_workspace_new(str(text), &workspace));
  FORMAT(text, "{\"mode\": %s}", quote(get(request, "/mode")));
  check(agentcore_session_new(workspace, str(text), &session));
  check(agentcore_session_serve(session, str("approve"), approve, NULL, NULL));

  putchar('[');
  for (int index = 0;; index++) {
    FORMAT(text, "/steps/%d", index);
    if (!(step = get(request, text))) break;
    printf("%s%s", index ? "," : "", take(session, step));
  }
  puts("]");
  agentcore_session_free(session);
  agentcore_workspace_free(workspace);
  return 0;
}
