/* Our side of a job, in C. It has no JSON parser, so its job is lines of text: the operation, the options, a letter for
 * each callback, the number of threads, then two lines for each call. It first prints one result for the gist, and then
 * checks that the others open with the same bytes. */
#define _GNU_SOURCE
#include <agentcore.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define S AGENTCORE_STR
enum { MAX_CALLS = 5000, MAX_THREADS = 8, OPENING = 20 };

static const char *options;
static agentcore_workspace *workspace;
static struct call {
  agentcore_str name, json;
} calls[MAX_CALLS];
static long call_count, runs_per_thread;
static char *sample;

static void require(bool holds) {
  if (holds) return;
  fprintf(stderr, "wrong result; the last error is \"%s\"\n", agentcore_last_error());
  exit(1);
}

static void silent(void *data, agentcore_str event, agentcore_reply *reply) { (void)data, (void)event, (void)reply; }

static void deny(void *data, agentcore_str event, agentcore_reply *reply) {
  (void)data, (void)event;
  agentcore_reply_deny(reply, S("not now"));
}

static void done(void *data, agentcore_str input, agentcore_reply *reply) {
  (void)data, (void)input;
  agentcore_reply_text(reply, S("done"));
}

typedef agentcore_status operation(agentcore_session *session, struct call call, char **out);
#define OPERATION(name, body) \
  static agentcore_status name(agentcore_session *session, struct call call, char **out) { \
    (void)session, (void)call; \
    return body; \
  }
OPERATION(authorize, agentcore_session_authorize(session, call.json, NULL, out))
OPERATION(emit, agentcore_session_emit(session, call.name, call.json, NULL, out))
OPERATION(explain, agentcore_session_explain(session, call.json, out))
OPERATION(call_tool, agentcore_session_call_tool(session, call.json, NULL, NULL, NULL, NULL, out))
OPERATION(run, agentcore_session_call_tool(session, call.json, done, NULL, NULL, NULL, out))
OPERATION(tools, agentcore_session_tools(session, NULL, out))
OPERATION(servers, agentcore_session_connect_all(session, NULL, out))
OPERATION(inventory, agentcore_workspace_inventory(workspace, out))
OPERATION(review, agentcore_workspace_review(workspace, out))
OPERATION(listing, agentcore_session_skill_listing(session, out))
OPERATION(skills, agentcore_session_skills(session, out))
OPERATION(invoke, agentcore_session_invoke_skill(session, call.name, S("parser"), S("user"), NULL, out))
OPERATION(touch, agentcore_session_touch(session, call.name, out))
OPERATION(notices, agentcore_session_notices(session, 0, NULL, out))

static agentcore_status afresh(operation *then, struct call call, char **out) {
  agentcore_workspace *own;
  agentcore_session *session;
  require(!agentcore_workspace_new(S(options), &own) && !agentcore_session_new(own, S(""), &session));
  agentcore_status status = then(session, call, out);
  agentcore_session_free(session);
  agentcore_workspace_free(own);
  return status;
}
OPERATION(start, afresh(explain, call, out))
OPERATION(load, afresh(listing, call, out))
OPERATION(connect_all, afresh(tools, call, out))

static const struct {
  const char *name;
  operation *run;
} OPERATIONS[] = {
    {"authorize", authorize}, {"emit", emit},       {"explain", explain},     {"call", call_tool}, {"run", run},
    {"tools", tools},         {"servers", servers}, {"inventory", inventory}, {"review", review},  {"listing", listing},
    {"skills", skills},       {"invoke", invoke},   {"touch", touch},         {"notices", notices}, {"start", start},
    {"load", load},           {"connect", connect_all},
};
static operation *chosen;
static size_t opening = OPENING;

static void *work(void *session) {
  for (long turn = 0; turn < runs_per_thread; turn++) {
    char *result;
    require(!chosen(session, calls[turn % call_count], &result) && !strncmp(result, sample, opening));
    agentcore_string_free(result);
  }
  return NULL;
}

static char *next_line(FILE *file) {
  char *line = NULL;
  size_t capacity = 0;
  ssize_t length = getline(&line, &capacity, file);
  if (length > 0) line[length - 1] = 0;
  return length > 0 ? line : NULL;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
  FILE *job = argc == 2 ? fopen(argv[1], "r") : NULL;
  require(job);
  const char *name = next_line(job);
  for (size_t at = 0; at < sizeof OPERATIONS / sizeof *OPERATIONS; at++) {
    if (!strcmp(OPERATIONS[at].name, name)) chosen = OPERATIONS[at].run;
  }
  options = next_line(job);
  const char *callbacks = next_line(job);
  int thread_count = atoi(next_line(job));
  for (char *first; call_count < MAX_CALLS && (first = next_line(job)); call_count++) {
    const char *json = next_line(job);
    calls[call_count] = (struct call){S(first), S(json)};
  }
  /* An invocation opens with its skill's name. */
  if (chosen == invoke) opening = strlen("{\"name\":");

  agentcore_session *sessions[MAX_THREADS];
  pthread_t threads[MAX_THREADS];
  require(chosen && thread_count > 0 && thread_count <= MAX_THREADS && !agentcore_workspace_new(S(options), &workspace));
  for (int at = 0; at < thread_count; at++) {
    require(!agentcore_session_new(workspace, S(""), &sessions[at]));
    for (const char *kind = callbacks; *kind; kind++) {
      require(!agentcore_session_on(sessions[at], S("PreToolUse"), S(""), *kind == 'd' ? deny : silent, NULL, NULL, NULL));
    }
  }
  char *quoted;
  require(!chosen(sessions[0], calls[0], &sample) && !agentcore_json_quote(S(sample), &quoted));
  /* A failed call opens as a good one does, up to its text. */
  if (chosen == call_tool || chosen == run) opening = strlen("{\"content\":[{\"type\":\"text\",\"text\":\"done");
  puts(quoted);
  for (char *line; fflush(stdout), (line = next_line(stdin));) {
    runs_per_thread = atol(line) / thread_count;
    double begun = now();
    for (int at = 1; at < thread_count; at++) require(!pthread_create(&threads[at], NULL, work, sessions[at]));
    work(sessions[0]);
    for (int at = 1; at < thread_count; at++) pthread_join(threads[at], NULL);
    printf("[%.9f]\n", now() - begun);
  }
  agentcore_workspace_free(workspace);
  return 0;
}
