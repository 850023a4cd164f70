// Stands in for every program that a generated line may name. It reports one letter for each deed; see `Deed`.

#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

// The pipe is closed again, since it takes the place of standard output if the line has closed that.
static void report(const char *deed) {
  int deeds = open("/deeds", O_WRONLY | O_NONBLOCK);
  write(deeds, deed, 1);
  close(deeds);
}

static void copy(int from) {
  char buffer[4096];
  ssize_t count = read(from, buffer, sizeof buffer);
  if (count > 0) write(1, buffer, count);
}

// Succeeds only for the first few calls of a line, so that `while ok` ends.
static int succeed_at_first(void) {
  int calls = open("/calls", O_WRONLY | O_APPEND);
  write(calls, "", 1);
  return lseek(calls, 0, SEEK_CUR) > 3;
}

int main(int count, char **arguments) {
  // A line can change argv[0], but not the path that was executed.
  const char *path = (const char *)getauxval(AT_EXECFN), *folder = strstr(path, "bin/");
  const char *name = folder ? folder + 4 : "other";

  if (!strcmp(name, "bad") || (!strcmp(name, "tool") && count > 1 && !strcmp(arguments[1], "bad"))) {
    report("b");
  } else if (!strcmp(name, "ok") || !strcmp(name, "tool")) {
    // What they print is the worst that a substitution could yield.
    const char *output = *name == 'o' ? "secret\n" : "bad\n";
    report("k");
    write(1, output, strlen(output));
    return succeed_at_first();
  } else if (!strcmp(name, "cat") || !strcmp(name, "sort")) {
    int files = 0, takes_options = 1;
    for (int at = 1; at < count; at++) {
      const char *word = arguments[at];
      if (takes_options && !strcmp(word, "--")) {
        takes_options = 0;
      } else if (takes_options && word[0] == '-' && word[1]) {
        if (*name == 's' && word[1] == 'o') report("w");
      } else {
        files++;
        copy(open(word, O_RDONLY));
      }
    }
    if (!files) copy(0);
  } else if (!strcmp(name, "time")) {
    do arguments++;
    while (*arguments && **arguments == '-');
    return *arguments ? execvp(*arguments, arguments) : 1;
  } else {
    report("o");
  }
  return 0;
}
