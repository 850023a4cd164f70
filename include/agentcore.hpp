// agentcore for C++17: RAII, lambdas and exceptions over agentcore.h, whose rules and comments hold here too.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
// Objects move and do not copy. A request that cannot be served throws `agentcore::Error`. An exception from a function
// of yours is caught, and counts as that function's failure.
#ifndef AGENTCORE_HPP
#define AGENTCORE_HPP

#include <agentcore.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace agentcore {

/// A request that could not be served.
class Error : public std::runtime_error {
 public:
  Error(agentcore_status status, const char *message) : std::runtime_error(message), status_(status) {}
  agentcore_status status() const noexcept { return status_; }
  /// Such as "invalid_input".
  const char *kind() const noexcept { return agentcore_status_name(status_); }

 private:
  agentcore_status status_;
};

namespace detail {

template <auto destroy>
struct Deleter {
  template <class T>
  void operator()(T *pointer) const noexcept { destroy(pointer); }
};

template <class T, auto destroy>
using Owned = std::unique_ptr<T, Deleter<destroy>>;

inline void check(agentcore_status status) {
  if (status != AGENTCORE_OK) throw Error(status, agentcore_last_error());
}

/// Converts text, and passes on anything else.
template <class T>
auto lower(T value) noexcept {
  if constexpr (std::is_same_v<T, std::string_view>) return agentcore_str{value.data(), value.size()};
  else return value;
}

template <class F, class... Args>
void call(F function, Args... args) { check(function(lower(args)...)); }

/// Calls a function whose last parameter is its output.
template <class T, class F, class... Args>
T get(F function, Args... args) {
  T out{};
  call(function, args..., &out);
  return out;
}

inline std::optional<std::string> adopt(char *text) {
  Owned<char, agentcore_string_free> owned(text);
  return text ? std::optional<std::string>(text) : std::nullopt;
}

template <class F, class... Args>
std::optional<std::string> optional_text(F function, Args... args) { return adopt(get<char *>(function, args...)); }

template <class F, class... Args>
std::string text(F function, Args... args) { return optional_text(function, args...).value_or(""); }

inline void check_library() {
  if (!agentcore_abi_supports(AGENTCORE_ABI_MAJOR, AGENTCORE_ABI_MINOR)) {
    throw Error(AGENTCORE_INTERNAL, "the agentcore library that was loaded does not match this program's header");
  }
}

}  // namespace detail

/// Text as a JSON string, with its quotes.
inline std::string json_quote(std::string_view text) { return detail::text(agentcore_json_quote, text); }

/// The value at a JSON Pointer: a string as its text, anything else as JSON, and nothing if it is null or missing.
inline std::optional<std::string> json_get(std::string_view json, std::string_view pointer) {
  return detail::optional_text(agentcore_json_get, json, pointer);
}

/// Ends the blocking calls that were given it.
class Cancel {
 public:
  Cancel() : handle_(agentcore_cancel_new()) {}
  /// Any thread or signal handler may call this.
  void set() noexcept { agentcore_cancel_set(get()); }
  void reset() noexcept { agentcore_cancel_reset(get()); }
  agentcore_cancel *get() const noexcept { return handle_.get(); }

 private:
  detail::Owned<agentcore_cancel, agentcore_cancel_free> handle_;
};

class DeferredReply;

/// Takes the answer of a function of yours, until that returns.
class Reply {
 public:
  explicit Reply(agentcore_reply *handle) noexcept : handle_(handle) {}
  Reply(const Reply &) = delete;
  Reply &operator=(const Reply &) = delete;

  void json(std::string_view json) { detail::call(agentcore_reply_json, handle_, json); }
  void text(std::string_view text) { detail::call(agentcore_reply_text, handle_, text); }
  void allow() { detail::call(agentcore_reply_allow, handle_); }
  void ask(std::string_view reason) { detail::call(agentcore_reply_ask, handle_, reason); }
  void deny(std::string_view reason) { detail::call(agentcore_reply_deny, handle_, reason); }
  void fail(std::string_view message) noexcept { agentcore_reply_fail(handle_, detail::lower(message)); }
  /// Lets the function return before it has an answer.
  [[nodiscard]] DeferredReply defer();

 protected:
  agentcore_reply *handle_;
};

/// An answer to fill in and `send` from any thread. If it is destroyed unsent, the function has failed.
class DeferredReply : public Reply {
 public:
  using Reply::Reply;
  DeferredReply(DeferredReply &&other) noexcept : Reply(std::exchange(other.handle_, nullptr)) {}
  DeferredReply &operator=(DeferredReply other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~DeferredReply() {
    if (!handle_) return;
    fail("its reply was destroyed before it was sent");
    agentcore_reply_send(handle_);
  }

  bool is_wanted() const noexcept { return agentcore_reply_is_wanted(handle_); }
  void send() { detail::call(agentcore_reply_send, std::exchange(handle_, nullptr)); }
};

inline DeferredReply Reply::defer() {
  return DeferredReply(detail::get<agentcore_reply *>(agentcore_reply_defer, handle_));
}

namespace detail {

template <class F>
inline constexpr bool is_function = std::is_invocable_v<F &, std::string_view, Reply &>;

/// The three arguments that hand a callable to the library, which then always releases it.
template <class F>
struct Function {
  static_assert(is_function<F>, "a function takes (std::string_view json, agentcore::Reply &reply)");
  static_assert(std::is_void_v<std::invoke_result_t<F &, std::string_view, Reply &>>,
                "a function answers through its reply; what it returned would be lost");

  static void invoke(void *data, agentcore_str argument, agentcore_reply *handle) noexcept {
    Reply reply(handle);
    try {
      (*static_cast<F *>(data))(std::string_view(argument.data, argument.len), reply);
    } catch (const std::exception &error) {
      reply.fail(error.what());
    } catch (...) {
      reply.fail("an exception that is not a std::exception");
    }
  }
  static void *data(F &function) { return new F(std::move(function)); }
  static void release(void *data) noexcept { delete static_cast<F *>(data); }
};

inline const agentcore_cancel *raw(const Cancel *cancel) noexcept { return cancel ? cancel->get() : nullptr; }

}  // namespace detail

/// A call in progress, for an event loop. Destroying it cancels the call.
class [[nodiscard]] Operation {
 public:
  explicit Operation(agentcore_operation *handle) noexcept : handle_(handle) {}

  /// The result, or nothing if it must be stepped again when `fd()` is readable. A NULL result is empty text.
  std::optional<std::string> step() {
    char *result = nullptr;
    agentcore_status status = agentcore_operation_step(get(), &result);
    if (status == AGENTCORE_PENDING) return std::nullopt;
    detail::check(status);
    return detail::adopt(result).value_or("");
  }
  int fd() const { return detail::get<int>(agentcore_operation_fd, get()); }
  agentcore_operation *get() const noexcept { return handle_.get(); }

 private:
  detail::Owned<agentcore_operation, agentcore_operation_free> handle_;
};

namespace detail {

template <class F, class... Args>
Operation start(F function, Args... args) { return Operation(get<agentcore_operation *>(function, args...)); }

}  // namespace detail

/// One conversation. Each method is the C function of that name, and gives what that gives.
class Session {
 public:
  using Text = std::string_view;
  explicit Session(agentcore_session *handle) noexcept : handle_(handle) {}

  template <class F>
  std::uint64_t on(Text event, F hook, Text options = {}) const {
    using C = detail::Function<F>;
    return detail::get<std::uint64_t>(agentcore_session_on, get(), event, options, C::invoke, C::data(hook), C::release);
  }
  void off(std::uint64_t id) const { detail::call(agentcore_session_off, get(), id); }
  template <class F>
  void serve(Text service, F function) const {
    using C = detail::Function<F>;
    detail::call(agentcore_session_serve, get(), service, C::invoke, C::data(function), C::release);
  }

  Session agent(Text name, Text options = {}) const {
    return Session(detail::get<agentcore_session *>(agentcore_session_agent, get(), name, options));
  }

  // The methods of Session from here on are generated by tools/generate.
  /// The session's id. A subagent has its parent's.
  std::string id() const {
    return detail::text(agentcore_session_id, get());
  }

  /// A subagent's own id. Other sessions have none.
  std::optional<std::string> agent_id() const {
    return detail::optional_text(agentcore_session_agent_id, get());
  }

  /// The permission mode in force.
  std::string mode() const {
    return detail::text(agentcore_session_mode, get());
  }

  /// Fires SessionStart, and returns the system prompt and the tools for every request to the model. Calling it again
  /// returns the same two. The first `prompt` calls it if you have not.
  std::string start(Text source = {}, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_start, get(), source, detail::raw(cancel));
  }
  Operation start_start(Text source = {}) const {
    return detail::start(agentcore_session_start_start, get(), source);
  }

  /// Takes the user's message. It fires UserPromptSubmit, expands a typed `/skill` and attaches `@files`. Append the
  /// step's `history` to yours, and call the model if its `status` is `continue`.
  std::string prompt(Text text, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_prompt, get(), text, detail::raw(cancel));
  }
  Operation prompt_start(Text text) const {
    return detail::start(agentcore_session_prompt_start, get(), text);
  }

  /// Takes the model's reply, in the session's `format`. It decides and runs the reply's tool calls, or fires Stop if
  /// there are none. The step's `history` starts with the reply itself.
  std::string answer(Text reply, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_answer, get(), reply, detail::raw(cancel));
  }
  Operation answer_start(Text reply) const {
    return detail::start(agentcore_session_answer_start, get(), reply);
  }

  /// Gives a person's answer to the pending call `id`, and carries on. The rules are consulted again before the call
  /// runs.
  std::string resolve(Text id, Text resolution, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_resolve, get(), id, resolution, detail::raw(cancel));
  }
  Operation resolve_start(Text id, Text resolution) const {
    return detail::start(agentcore_session_resolve_start, get(), id, resolution);
  }

  /// Returns the decisions of the calls that wait for `resolve`.
  std::string pending() const {
    return detail::text(agentcore_session_pending, get());
  }

  /// Fires PreCompact. Unless the outcome is blocked, summarise the history, with the outcome's `context` as
  /// instructions. `trigger` is `auto`, which is the default, or `manual`.
  std::string before_compact(Text trigger = {}, Text instructions = {}, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_before_compact, get(), trigger, instructions, detail::raw(cancel));
  }
  Operation before_compact_start(Text trigger = {}, Text instructions = {}) const {
    return detail::start(agentcore_session_before_compact_start, get(), trigger, instructions);
  }

  /// Fires PostCompact and SessionStart. The step's `history` replaces your whole history. It holds the summary, and
  /// the skills and context that the model still needs.
  std::string after_compact(Text summary, Text trigger = {}, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_after_compact, get(), summary, trigger, detail::raw(cancel));
  }
  Operation after_compact_start(Text summary, Text trigger = {}) const {
    return detail::start(agentcore_session_after_compact_start, get(), summary, trigger);
  }

  /// Fires SessionEnd, unless that has been done. `reason` is what hooks are told, and is `other` by default.
  std::string end(Text reason = {}, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_end, get(), reason, detail::raw(cancel));
  }
  Operation end_start(Text reason = {}) const {
    return detail::start(agentcore_session_end_start, get(), reason);
  }

  /// Whether closing the session would fire SessionEnd. It would once `start` has run, unless the session has ended or
  /// has not been used since it was saved.
  std::string needs_end() const {
    return detail::text(agentcore_session_needs_end, get());
  }

  /// Takes the model's reply as `answer` does, but leaves its tool calls to `run_call`. This is for a framework that
  /// owns the loop. The step's `history` has only what the framework lacks.
  std::string observe(Text reply, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_observe, get(), reply, detail::raw(cancel));
  }
  Operation observe_start(Text reply) const {
    return detail::start(agentcore_session_observe_start, get(), reply);
  }

  /// The same as `observe`, for a framework that decides by itself which reply is the last. It never fires Stop, so
  /// call `stop` when the framework's run ends.
  std::string observe_only(Text reply, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_observe_only, get(), reply, detail::raw(cancel));
  }
  Operation observe_only_start(Text reply) const {
    return detail::start(agentcore_session_observe_only_start, get(), reply);
  }

  /// Fires Stop for the final `answer` of a framework's run, unless a hook has ended the turn already. If the status is
  /// `continue`, give the model the step's `history`.
  std::string stop(Text answer, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_stop, get(), answer, detail::raw(cancel));
  }
  Operation stop_start(Text answer) const {
    return detail::start(agentcore_session_stop_start, get(), answer);
  }

  /// Call this before each request that a framework makes to the model. It ends the calls that the framework has
  /// answered by itself. Give the model the outcome's `context`, or end the run if it is `stopped`.
  std::string proceed(const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_proceed, get(), detail::raw(cancel));
  }
  Operation proceed_start() const {
    return detail::start(agentcore_session_proceed_start, get());
  }

  /// The same as `question`, for a tool that always needs a person. It returns the decision unless the call is refused.
  std::optional<std::string> question_always(Text call, const Cancel *cancel = nullptr) const {
    return detail::optional_text(agentcore_session_question_always, get(), call, detail::raw(cancel));
  }
  Operation question_always_start(Text call) const {
    return detail::start(agentcore_session_question_always_start, get(), call);
  }

  /// Decides a call, and returns the decision only if a person must approve it. After their yes, pass the call to
  /// `run_call` with `approved`.
  std::optional<std::string> question(Text call, const Cancel *cancel = nullptr) const {
    return detail::optional_text(agentcore_session_question, get(), call, detail::raw(cancel));
  }
  Operation question_start(Text call) const {
    return detail::start(agentcore_session_question_start, get(), call);
  }

  /// Runs one call of an observed reply, as `call_tool` does. The result's `content` also holds all the context for the
  /// model, and `context` has that part alone. PostToolBatch fires after the reply's last call.
  std::string run_call(Text call, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_run_call, get(), call, nullptr, nullptr, nullptr, detail::raw(cancel));
  }
  Operation run_call_start(Text call) const {
    return detail::start(agentcore_session_run_call_start, get(), call, nullptr, nullptr, nullptr);
  }
  template <class F, std::enable_if_t<detail::is_function<F>, int> = 0>
  std::string run_call(Text call, F run, const Cancel *cancel = nullptr) const {
    using C = detail::Function<F>;
    return detail::text(agentcore_session_run_call, get(), call, C::invoke, C::data(run), C::release,
                        detail::raw(cancel));
  }
  template <class F, std::enable_if_t<detail::is_function<F>, int> = 0>
  Operation run_call_start(Text call, F run) const {
    using C = detail::Function<F>;
    return detail::start(agentcore_session_run_call_start, get(), call, C::invoke, C::data(run), C::release);
  }

  /// Adds a tool of yours to this session and its subagents, in place of any with the same name. `run` takes the input
  /// and returns the output, and is called only if the call is allowed. Add your tools before `start`.
  template <class F, std::enable_if_t<detail::is_function<F>, int> = 0>
  void add_tool(Text tool, F run) const {
    using C = detail::Function<F>;
    detail::call(agentcore_session_add_tool, get(), tool, C::invoke, C::data(run), C::release);
  }

  /// Fires an event. `fields` are the event's own fields, and the session adds the common ones.
  std::string emit(Text event, Text fields = {}, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_emit, get(), event, fields, detail::raw(cancel));
  }
  Operation emit_start(Text event, Text fields = {}) const {
    return detail::start(agentcore_session_emit_start, get(), event, fields);
  }

  /// Decides a call short of asking the user, so the answer may be `ask`. Run the call only if the decision's
  /// `behavior` is `allow`, and run it with the decision's `input`, which is what was judged.
  std::string authorize(Text call, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_authorize, get(), call, detail::raw(cancel));
  }
  Operation authorize_start(Text call) const {
    return detail::start(agentcore_session_authorize_start, get(), call);
  }

  /// Returns what the rules and the mode say about a call, with the hooks that would run in its trace. It runs nothing.
  std::string explain(Text call) const {
    return detail::text(agentcore_session_explain, get(), call);
  }

  /// Fires the after-hooks for a call that you ran. `decision` is what `authorize` returned for the call.
  std::string finish(Text decision, Text result = {}, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_finish, get(), decision, result, detail::raw(cancel));
  }
  Operation finish_start(Text decision, Text result = {}) const {
    return detail::start(agentcore_session_finish_start, get(), decision, result);
  }

  /// Decides a call, asks the user if need be, runs it and fires the after-hooks.
  std::string call_tool(Text call, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_call_tool, get(), call, nullptr, nullptr, nullptr, detail::raw(cancel));
  }
  Operation call_tool_start(Text call) const {
    return detail::start(agentcore_session_call_tool_start, get(), call, nullptr, nullptr, nullptr);
  }
  template <class F, std::enable_if_t<detail::is_function<F>, int> = 0>
  std::string call_tool(Text call, F run, const Cancel *cancel = nullptr) const {
    using C = detail::Function<F>;
    return detail::text(agentcore_session_call_tool, get(), call, C::invoke, C::data(run), C::release,
                        detail::raw(cancel));
  }
  template <class F, std::enable_if_t<detail::is_function<F>, int> = 0>
  Operation call_tool_start(Text call, F run) const {
    using C = detail::Function<F>;
    return detail::start(agentcore_session_call_tool_start, get(), call, C::invoke, C::data(run), C::release);
  }

  /// Returns the tools that the session offers to the model. This starts the MCP servers.
  std::string tools(const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_tools, get(), detail::raw(cancel));
  }
  Operation tools_start() const {
    return detail::start(agentcore_session_tools_start, get());
  }

  /// Returns the status of each MCP server. It starts none.
  std::string servers() const {
    return detail::text(agentcore_session_servers, get());
  }

  /// Connects every MCP server that may start, and returns the status of each.
  std::string connect_all(const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_connect_all, get(), detail::raw(cancel));
  }
  Operation connect_all_start() const {
    return detail::start(agentcore_session_connect_all_start, get());
  }

  /// Signs in to an MCP server with OAuth, and connects. The `open_url` service gets the page to open.
  std::string login(Text server, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_login, get(), server, detail::raw(cancel));
  }
  Operation login_start(Text server) const {
    return detail::start(agentcore_session_login_start, get(), server);
  }

  /// Forgets an MCP server's tokens, and asks their issuer to revoke them.
  std::string logout(Text server, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_logout, get(), server, detail::raw(cancel));
  }
  Operation logout_start(Text server) const {
    return detail::start(agentcore_session_logout_start, get(), server);
  }

  /// Returns one line for each skill that the model may use. The text is empty if there is no such skill.
  std::string skill_listing() const {
    return detail::text(agentcore_session_skill_listing, get());
  }

  /// Returns the skills that the model may use as the open format's `<available_skills>`, with each one's file.
  std::string skill_catalog() const {
    return detail::text(agentcore_session_skill_catalog, get());
  }

  /// Returns every skill that can be invoked now, for a menu.
  std::string skills() const {
    return detail::text(agentcore_session_skills, get());
  }

  /// Says that the model has read or edited a file, and returns the skills that this brings to light.
  std::string touch(Text path) const {
    return detail::text(agentcore_session_touch, get(), path);
  }

  /// Renders a skill, and adds its grants and hooks to the session. `name` may be the user's line as typed. `by` is
  /// `user`, `model` or `host`.
  std::string invoke_skill(Text name, Text args = "", Text by = "user", const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_invoke_skill, get(), name, args, by, detail::raw(cancel));
  }
  Operation invoke_skill_start(Text name, Text args = "", Text by = "user") const {
    return detail::start(agentcore_session_invoke_skill_start, get(), name, args, by);
  }

  /// Takes what has happened between calls. If there is nothing yet, it waits for up to `wait` seconds.
  std::string notices(double wait = 0, const Cancel *cancel = nullptr) const {
    return detail::text(agentcore_session_notices, get(), wait, detail::raw(cancel));
  }
  Operation notices_start(double wait = 0) const {
    return detail::start(agentcore_session_notices_start, get(), wait);
  }

  /// Returns shell code to run before each Bash command. It sets the settings' `env` and what hooks have set, and puts
  /// the plugins' programs on the `PATH`.
  std::string env_script() const {
    return detail::text(agentcore_session_env_script, get());
  }

  /// Returns those of `paths` that no deny or ask rule keeps from being read. A host that searches by itself passes its
  /// results through this.
  std::string readable(Text paths) const {
    return detail::text(agentcore_session_readable, get(), paths);
  }

  /// Adds a message to the transcript that hooks read. `content` is a string, or a list of content blocks.
  void record(Text role, Text content) const {
    detail::call(agentcore_session_record, get(), role, content);
  }

  /// Adds a message to the transcript that hooks read. `content` is a string, or a list of content blocks.
  void record_with(Text role, Text content, Text details) const {
    detail::call(agentcore_session_record_with, get(), role, content, details);
  }

  /// Applies permission updates, such as a decision's suggestions, from the next call on.
  void apply(Text updates) const {
    detail::call(agentcore_session_apply, get(), updates);
  }

  /// Returns the session's state as versioned JSON. Pass that text as the option `state` to resume it.
  std::string save() const {
    return detail::text(agentcore_session_save, get());
  }
  // The generated methods end here.

  agentcore_session *get() const noexcept { return handle_.get(); }

 private:
  detail::Owned<agentcore_session, agentcore_session_free> handle_;
};

/// The server's end of an MCP connection whose messages you carry.
class Transport {
 public:
  explicit Transport(agentcore_transport *handle) noexcept : handle_(handle) {}

  void send(std::string_view message) const { detail::call(agentcore_transport_send, get(), message); }
  /// Nothing once the connection has ended.
  std::optional<std::string> receive(const Cancel *cancel = nullptr) const {
    return detail::optional_text(agentcore_transport_receive, get(), detail::raw(cancel));
  }
  Operation receive_start() const { return detail::start(agentcore_transport_receive_start, get()); }
  void close() const { detail::call(agentcore_transport_close, get()); }
  agentcore_transport *get() const noexcept { return handle_.get(); }

 private:
  detail::Owned<agentcore_transport, agentcore_transport_free> handle_;
};

/// What is on disk, loaded and frozen. Destroying it ends its servers and hooks, and waits for them.
class Workspace {
 public:
  using Text = std::string_view;
  explicit Workspace(Text options = {}) {
    detail::check_library();
    handle_.reset(detail::get<agentcore_workspace *>(agentcore_workspace_new, options));
  }
  /// Calls `consent` with the review if the project has something new to approve, and stores its answer.
  template <class F>
  Workspace(Text options, F consent) {
    using C = detail::Function<F>;
    detail::check_library();
    handle_.reset(detail::get<agentcore_workspace *>(agentcore_workspace_new_with_consent, options, C::invoke,
                                                     C::data(consent), C::release));
  }

  Session session(Text options = {}) const {
    return Session(detail::get<agentcore_session *>(agentcore_session_new, get(), options));
  }
  Operation close_start() const { return detail::start(agentcore_workspace_close_start, get()); }

  template <class F>
  std::uint64_t on(Text event, F hook, Text options = {}) const {
    using C = detail::Function<F>;
    return detail::get<std::uint64_t>(agentcore_workspace_on, get(), event, options, C::invoke, C::data(hook),
                                      C::release);
  }
  void off(std::uint64_t id) const { detail::call(agentcore_workspace_off, get(), id); }

  template <class F>
  void serve_tools(Text server, Text tools, F run) const {
    using C = detail::Function<F>;
    detail::call(agentcore_workspace_serve_tools, get(), server, tools, C::invoke, C::data(run), C::release);
  }
  Transport attach(Text server) const {
    return Transport(detail::get<agentcore_transport *>(agentcore_transport_new, get(), server));
  }

  // The methods of Workspace from here on are generated by tools/generate.
  /// Returns what was loaded, and what was wrong with it.
  std::string inventory() const {
    return detail::text(agentcore_workspace_inventory, get());
  }

  /// Returns what trusting the workspace would run and grant, with the digest to pass as `approved`.
  std::string review() const {
    return detail::text(agentcore_workspace_review, get());
  }

  /// Returns the review that the user has yet to answer. Without the option `consent` there is none.
  std::optional<std::string> pending_review() const {
    return detail::optional_text(agentcore_workspace_pending_review, get());
  }

  /// Stores the user's answer to the review that has this digest. With the option `consent`, it also reloads.
  void record_consent(Text digest, Text approve) const {
    detail::call(agentcore_workspace_record_consent, get(), digest, approve);
  }

  /// Removes the stored answer for this folder. With the option `consent`, it also reloads.
  void forget_consent() const {
    detail::call(agentcore_workspace_forget_consent, get());
  }

  /// Reads every file again. Sessions see the result at their next call.
  void reload() const {
    detail::call(agentcore_workspace_reload, get());
  }

  /// Reads every file again. Sessions see the result at their next call.
  void reload_approved(Text approved) const {
    detail::call(agentcore_workspace_reload_approved, get(), approved);
  }
  // The generated methods end here.

  agentcore_workspace *get() const noexcept { return handle_.get(); }

 private:
  detail::Owned<agentcore_workspace, agentcore_workspace_free> handle_;
};

}  // namespace agentcore

#endif  // AGENTCORE_HPP
