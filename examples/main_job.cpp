// The main job on the example workspace, from the host's own poll loop: no call blocks on a hook or a server. From the
// repository's root:
//
//   tools/install target/prefix
//   cmake -S examples -B target/examples -DCMAKE_PREFIX_PATH="$PWD/target/prefix" && cmake --build target/examples
//   target/examples/main_job_cpp '{"cwd": "examples/workspace", "trust": "trusted"}'
#include <poll.h>

#include <agentcore.hpp>
#include <functional>
#include <iostream>
#include <list>
#include <vector>

using agentcore::json_get;
using agentcore::json_quote;

// Stands for the host's event loop, which would poll its other descriptors too.
class Loop {
 public:
  using Then = std::function<void(const std::string &)>;

  void add(agentcore::Operation operation, Then then) {
    if (auto result = operation.step()) return then(*result);
    waiting_.push_back({std::move(operation), std::move(then)});
  }

  void run() {
    while (!waiting_.empty()) {
      std::vector<pollfd> descriptors;
      for (auto &job : waiting_) descriptors.push_back({job.operation.fd(), POLLIN, 0});
      poll(descriptors.data(), descriptors.size(), -1);
      for (auto &descriptor : descriptors) {
        Job job = std::move(waiting_.front());
        waiting_.pop_front();
        if (descriptor.revents) add(std::move(job.operation), std::move(job.then));
        else waiting_.push_back(std::move(job));
      }
    }
  }

 private:
  struct Job {
    agentcore::Operation operation;
    Then then;
  };
  std::list<Job> waiting_;
};

static std::string call(std::string_view tool, std::string_view field, std::string_view value) {
  return R"({"tool":)" + json_quote(tool) + R"(,"input":{)" + json_quote(field) + ":" + json_quote(value) + "}}";
}

static std::string describe(std::string title, const std::string &json, std::initializer_list<const char *> pointers) {
  const char *before = " -> ";
  for (auto pointer : pointers) {
    if (auto value = json_get(json, pointer)) title += std::exchange(before, "    ") + *value + "\n";
  }
  return title;
}

// Decides them all at once, and prints them in order.
static void decide(Loop &loop, const agentcore::Session &session, std::vector<std::string> commands) {
  for (auto &command : commands) {
    loop.add(session.authorize_start(call("Bash", "command", command)), [&command](auto &decision) {
      command = describe(command, decision, {"/behavior", "/reason", "/context/0"});
    });
  }
  loop.run();
  for (auto &described : commands) std::cout << described;
}

int main(int argc, char **argv) try {
  agentcore::Workspace workspace(argc > 1 ? argv[1] : "{}");
  auto session = workspace.session();
  Loop loop;

  auto no_sudo = [](std::string_view event, agentcore::Reply &reply) {
    if (json_get(event, "/tool_input/command").value().find("sudo") != std::string::npos) reply.deny("no sudo here");
  };
  session.on("PreToolUse", no_sudo, R"({"matcher": "Bash"})");
  decide(loop, session, {"git add -A", "git commit -m wip", "sudo make install", "cat .env", "git tag v1.2.0"});

  std::cout << "\n" << session.skill_listing() << "\n\n";
  loop.add(session.invoke_skill_start("release-notes", "1.2.0"),
           [](auto &skill) { std::cout << json_get(skill, "/text").value() << "\n"; });
  loop.run();
  decide(loop, session, {"git tag v1.2.0"});

  for (auto tool : {"mcp__notes__search", "mcp__notes__add"}) {
    loop.add(session.call_tool_start(call(tool, "text", "parser")),
             [tool](auto &result) { std::cout << describe(tool, result, {"/decision/behavior", "/content/0/text"}); });
    loop.run();
  }
  loop.add(workspace.close_start(), [](auto &) {});
  loop.run();
} catch (const agentcore::Error &error) {
  std::cerr << error.kind() << ": " << error.what() << "\n";
  return 1;
}
