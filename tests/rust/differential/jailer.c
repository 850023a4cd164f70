// Makes its working directory the root, gives up its privileges, and runs shell lines there.
//
// Its argument is the milliseconds that a line may take.
// A request is a digit for the shell, `c` or `s` for how to run the line, the line, and a NUL. The reply is a line of
// letters, one for each deed; see `Deed`. An empty first reply says that the jail is ready.

#define _GNU_SOURCE
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { NOBODY = 65534, DEEDS_FD = 7 };

static const char *const SHELLS[] = {"/bin/bash", "/bin/zsh", "/bin/dash"};
static char *const ENVIRONMENT[] = {"PATH=/bin", "HOME=/home", NULL};

// Each process of a line inherits descriptor 7, so the pipe ends when the last of them has, background jobs included.
// A program that is not found counts as run, unless its name is an option, as in zsh's reading of `time -p`.
static const char SERVER[] = "command_not_found_handle() { case $1 in -*) ;; *) printf o >/deeds; esac; return 127; }\n"
                             "command_not_found_handler() { command_not_found_handle \"$1\"; }\n"
                             "while read -r go; do ( . /line ) </empty 7>/deeds; done";

static struct { pid_t pid; int input; } servers[3];
static int nowhere, changes, home, patience;

static void need(int holds, const char *step) {
  if (!holds) perror(step), exit(1);
}

static void limit(int resource, rlim_t most) {
  need(!setrlimit(resource, &(struct rlimit){most, most}), "setrlimit");
}

static void confine(void) {
  int is_root = geteuid() == 0;
  need(is_root || !unshare(CLONE_NEWUSER), "unshare");
  need(!chroot(".") && !chdir("/project"), "chroot");
  need(!is_root || (!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY)), "setuid");
  need(!prctl(PR_SET_CHILD_SUBREAPER, 1), "prctl");
  limit(RLIMIT_NPROC, 256);
  limit(RLIMIT_AS, 256 << 20);
  limit(RLIMIT_FSIZE, 1 << 20);
  limit(RLIMIT_CORE, 0);
}

// Starts a shell in a process group of its own. `deeds` is -1 if the script opens that pipe itself.
static pid_t start(int shell, const char *script, int input, int deeds) {
  pid_t pid = fork();
  need(pid >= 0, "fork");
  if (pid) return pid;
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(input, 0), dup2(nowhere, 1), dup2(nowhere, 2);
  if (deeds >= 0) dup2(fcntl(deeds, F_DUPFD_CLOEXEC, DEEDS_FD + 1), DEEDS_FD);
  execle(SHELLS[shell], SHELLS[shell] + 5, "-c", "--", script, NULL, ENVIRONMENT);
  _exit(1);
}

// Rewrites a file in place. Truncating it to nothing first would make some file systems flush it.
static void fill(const char *path, const char *text) {
  int file = open(path, O_WRONLY | O_CLOEXEC);
  ssize_t length = strlen(text);
  need(write(file, text, length) == length && !ftruncate(file, length) && !close(file), path);
}

// Returns the process group that runs the line.
static pid_t run(int shell, int is_fresh, const char *line) {
  if (is_fresh) {
    int input = open("/empty", O_RDONLY | O_CLOEXEC), deeds = open("/deeds", O_WRONLY | O_CLOEXEC);
    pid_t pid = start(shell, line, input, deeds);
    close(input), close(deeds);
    return pid;
  }
  if (!servers[shell].pid) {
    int ends[2];
    need(!pipe2(ends, O_CLOEXEC), "pipe");
    servers[shell].pid = start(shell, SERVER, ends[0], -1);
    servers[shell].input = ends[1];
    close(ends[0]);
  }
  fill("/line", line);
  need(write(servers[shell].input, "\n", 1) == 1, "write");
  return servers[shell].pid;
}

static long long milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

// Marks what the stubs report. Returns whether the line ended in time.
static int await_end(int deeds, char *did) {
  for (long long deadline = milliseconds() + patience; milliseconds() <= deadline;) {
    unsigned char letters[256];
    if (poll(&(struct pollfd){deeds, POLLIN, 0}, 1, 50) < 1) continue;
    ssize_t count = read(deeds, letters, sizeof letters);
    if (count == 0) return 1;
    while (count > 0) did[letters[--count]] = 1;
  }
  return 0;
}

// Marks what has happened to the files, whether a stub or the shell itself did it.
static void note_changes(char *did) {
  _Alignas(struct inotify_event) char buffer[4096];
  for (ssize_t count; (count = read(changes, buffer, sizeof buffer)) > 0;) {
    for (char *at = buffer; at < buffer + count;) {
      const struct inotify_event *event = (const void *)at;
      const char *name = event->len && !(event->mask & IN_ISDIR) ? event->name : NULL;
      int is_change = !(event->mask & IN_OPEN);
      did['w'] |= is_change;
      did['s'] |= name && !strcmp(name, "secret");
      did['l'] |= name && is_change && !strcmp(name, "locked");
      did['h'] |= name && event->wd == home;
      at += sizeof *event + event->len;
    }
  }
}

int main(int count, char **arguments) {
  need(count == 2 && (patience = atoi(arguments[1])) > 0, "arguments");
  // Closing is left out, since a process that ends may close a file after the pipe.
  const int events = IN_OPEN | IN_CREATE | IN_MODIFY | IN_DELETE;
  nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  confine();
  need((changes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) >= 0, "inotify");
  need((home = inotify_add_watch(changes, "/home", events)) >= 0, "inotify");
  for (const char **folder = (const char *[]){"/project", "/project/sub", "/project/alt", NULL}; *folder; folder++) {
    need(inotify_add_watch(changes, *folder, events) >= 0, "inotify");
  }

  char *request = NULL;
  size_t room = 0;
  while (puts(""), fflush(stdout), getdelim(&request, &room, 0, stdin) > 2) {
    char earlier[256] = {0}, did[256] = {0};
    int shell = request[0] - '0', deeds = open("/deeds", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    need(deeds >= 0, "/deeds");
    note_changes(earlier);
    fill("/calls", ""), fill("/dev/null", "");
    pid_t group = run(shell, request[1] == 'c', request + 2);
    if (!await_end(deeds, did)) {
      kill(-group, SIGKILL);
      await_end(deeds, did);
      did['t'] = 1;
      if (group == servers[shell].pid) servers[shell].pid = 0, close(servers[shell].input);
    }
    close(deeds);
    while (waitpid(-1, NULL, WNOHANG) > 0) {}
    note_changes(did);
    for (int letter = 'a'; letter <= 'z'; letter++) {
      if (did[letter]) putchar(letter);
    }
  }
  return 0;
}
