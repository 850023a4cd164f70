// What can break between Kotlin and the core. The argument is a folder that tests/test_kotlin.py lays out.
import agentcore.*
import java.io.File
import kotlinx.coroutines.*

const val LS = """{"command": "ls"}"""
const val MAKE = """{"command": "make"}"""

fun same(got: Any?, wanted: Any?) = check(got == wanted) { "wanted $wanted, got $got" }

inline fun <reified E : Throwable> fails(word: String, body: () -> Unit) {
    val error = runCatching(body).exceptionOrNull()
    check(error is E && word in error.message!!) { "wanted $word, got $error" }
}

suspend fun until(condition: () -> Boolean) {
    while (!condition()) delay(5)
}

fun ToolResult.text() = jsonGet(content[0], "/text")

suspend fun errorsHaveKinds(workspace: Workspace) {
    val session = workspace.session()
    fails<AgentcoreException.InvalidInput>("input: EOF") { session.authorize("Bash", "{") }
    fails<AgentcoreException.InvalidInput>("options") { Workspace(WorkspaceOptions(settings = "{")) }
    fails<AgentcoreException.InvalidInput>("-1") { workspace.session(SessionOptions(contextWindow = -1)) }
    fails<AgentcoreException.UnknownSkill>("nope") { session.invokeSkill("nope") }
    fails<AgentcoreException.Refused>("") { session.login("own") }
    workspace.shutdown()
    fails<AgentcoreException.Closed>("closed") { session.tools() }
}

suspend fun resultsAreTyped(workspace: Workspace) {
    val session = workspace.session(SessionOptions(id = "mine"))
    same(workspace.inventory().hooks.map { it.event }.toSet(), setOf(EventName.PRE_TOOL_USE, EventName.SESSION_START))
    check(workspace.review().entries.any { it.kind == ReviewKind.HOOK })
    workspace.reload()
    same(session.skills().map { it.name } + session.touch("a.rs").map { it.name }, listOf("greet", "rusty"))
    check("<available_skills>" in session.skillCatalog())
    same(session.agent("helper", AgentOptions(id = "a1")).agentId(), "a1")
    session.record("user", jsonQuote("hello"))

    session.apply(session.explain("Bash", MAKE).suggestions.map { it.copy(destination = Destination.SESSION) })
    val resumed = workspace.session(SessionOptions(state = session.save(), mode = Mode.DONT_ASK))
    val decision = resumed.authorize("Bash", MAKE, CallOptions(id = "call_7"))
    same(listOf(resumed.id(), resumed.mode(), decision.behavior, decision.id), listOf("mine", Mode.DONT_ASK, Behavior.ALLOW, "call_7"))
    workspace.on(EventName.POST_TOOL_USE) { """{"systemMessage": ${jsonQuote(jsonGet(it, "/tool_response/stdout")!!)}}""" }
    same(resumed.finish(decision, output = jsonQuote("héllo 🙂")).messages, listOf("héllo 🙂"))
}

suspend fun hooksLeaveProgressVariablesAndNotices(workspace: Workspace) {
    val stages = mutableListOf<Stage>()
    val session = workspace.session(services = Services(progress = ProgressListener { stages += it.stage }))
    session.emit(EventName.SESSION_START, """{"source": "startup"}""")
    same(stages, listOf(Stage.STARTED, Stage.SUCCESS))
    check("export A=1" in session.envScript())
    same(session.notices(60.0).single().context, listOf("from the background"))
}

suspend fun callbacksSuspendAndCallBackIn(workspace: Workspace) {
    val session = workspace.session()
    val id = session.on(EventName.PRE_TOOL_USE, CallbackOptions(matcher = "Bash")) {
        delay(1)
        deny(session.authorize("Deaf", "{}").behavior.name)
    }
    same(session.authorize("Bash", LS).reason, "DENY")
    session.off(id)
    same(session.authorize("Bash", LS).behavior, Behavior.ALLOW)
}

suspend fun whateverAFunctionThrowsIsItsFailure(workspace: Workspace) {
    val raw = object : HostFunction {
        override suspend fun call(argument: Json): Json = throw AssertionError("raw")
    }
    val lambdas = mapOf(
        "later" to HostFunction { TODO("later") },
        "Timed out" to HostFunction { withTimeout(1) { awaitCancellation() } },
        "said" to HostFunction { throw HostException.Failed("said") },
        "EOF" to HostFunction { "{" },
    )
    for ((word, callback) in lambdas + ("raw" to raw)) {
        val decision = workspace.session().apply { on(EventName.PRE_TOOL_USE, callback) }.authorize("Bash", LS)
        check(decision.behavior == Behavior.ASK && word in decision.failures.single().message) { decision }
    }
}

suspend fun halfASurrogatePairLosesNoDeny(workspace: Workspace) {
    workspace.on(EventName.PRE_TOOL_USE) { "{\"behavior\": \"deny\", \"message\": \"cut \uD83D\"}" }
    same(workspace.session().authorize("Bash", LS).reason, "cut \uFFFD")
}

suspend fun onlyAYesRunsACallThatAsks(workspace: Workspace) {
    val approvers = listOf(null, Approver { null }, Approver { deny("no") }, Approver { TODO() }, Approver { allow() })
    val results = approvers.map { workspace.session(services = Services(approve = it)).callTool("Bash", MAKE) { jsonQuote("made") } }
    same(results.map { it.error }, listOf(true, true, true, true, false))
    same(results.last().text(), "made")
}

suspend fun aTimeoutCancelsACallback(workspace: Workspace) {
    val session = workspace.session()
    val cancelled = CompletableDeferred<Unit>()
    session.on(EventName.PRE_TOOL_USE, CallbackOptions(timeout = 1.0)) {
        try {
            awaitCancellation()
        } finally {
            cancelled.complete(Unit)
        }
    }
    same(session.authorize("Bash", LS).behavior, Behavior.DENY)
    cancelled.await()
}

suspend fun cancellingACoroutineEndsItsHook(workspace: Workspace, pid: File) = coroutineScope {
    val job = launch { workspace.session().authorize("Hang", "{}") }
    until(pid::exists)
    val hook = ProcessHandle.of(pid.readText().trim().toLong()).get()
    job.cancelAndJoin()
    until { !hook.isAlive }
}

suspend fun aCoroutineWithoutADispatcherMayBlock(workspace: Workspace) = withContext(Dispatchers.Unconfined) {
    val session = workspace.session()
    session.authorize("Deaf", "{}")
    same(runBlocking { session.authorize("Deaf", "{}") }.behavior, Behavior.DENY)
}

suspend fun serversCanBeSupplied(workspace: Workspace) = coroutineScope {
    val session = workspace.session()
    workspace.serveTools("own", listOf(HostedTool(ServedTool("echo"), HostFunction { it })))
    check(session.tools().any { it.name == "mcp__own__echo" })
    same(session.callTool("mcp__own__echo", """{"a": 1}""").text(), """{"a":1}""")

    val transport = workspace.attach("own")
    val connected = async { session.connectAll() }
    same(jsonGet(transport.receive()!!, "/method"), "initialize")
    transport.send("""{"id": 0, "result": {"protocolVersion": "2025-03-26"}}""")
    same(connected.await().single().state, ServerState.CONNECTED)
    same(session.servers().single().protocol, "2025-03-26")
    transport.shutdown()
    while (transport.receive() != null) continue
}

fun calling(tool: String) =
    """{"role": "assistant", "content": [{"type": "tool_use", "id": "call_1", "name": "$tool", "input": {}}]}"""

suspend fun aConversationEndsWithItsSession(workspace: Workspace) {
    val reasons = mutableListOf<String?>()
    workspace.session(SessionOptions(format = Format.ANTHROPIC)).use { session ->
        session.on(EventName.SESSION_END) { reasons += jsonGet(it, "/reason"); null }
        session.addTool("clock", HostFunction { delay(1); jsonQuote("noon") }, description = "Tells the time.")
        check(session.start().tools.any { jsonGet(it, "/description") == "Tells the time." })
        same(session.prompt("What time is it?").status, StepStatus.CONTINUE)
        same(session.answer(calling("clock")).pending, session.pending())
        same(session.resolve("call_1", approve = true, by = "Ada").calls.single().text(), "noon")
        same(session.question("Bash", LS), null)
        same(session.runCall("Bash", LS, run = HostFunction { jsonQuote("a.kt") }).text(), "a.kt")
        same(reasons, listOf<String>())
    }
    same(reasons, listOf("other"))
}

suspend fun cancellingAnAnswerCancelsItsTool(workspace: Workspace) = coroutineScope {
    val (started, cancelled) = List(2) { CompletableDeferred<Unit>() }
    val hang = HostFunction {
        started.complete(Unit)
        try { awaitCancellation() } finally { cancelled.complete(Unit) }
    }
    workspace.session().use { session ->
        session.addTool("wait", hang, mapping = jsonQuote("safe"))
        session.prompt("Wait.")
        val job = launch { session.answer(calling("wait")) }
        started.await()
        job.cancelAndJoin()
        cancelled.await()
        check(session.prompt("Never mind.").history.any { "call_1" in it })
    }
}

fun main(args: Array<String>) = runBlocking {
    val (cwd, home, managed) = listOf("project", "home", "managed").map { "${args[0]}/$it" }
    val options = WorkspaceOptions(cwd, Trust.TRUSTED, home = home, managedDir = managed, mcpServers = """{"own": {"type": "sdk"}}""")
    val tests = listOf<suspend (Workspace) -> Any?>(
        ::errorsHaveKinds,
        ::resultsAreTyped,
        ::hooksLeaveProgressVariablesAndNotices,
        ::callbacksSuspendAndCallBackIn,
        ::whateverAFunctionThrowsIsItsFailure,
        ::halfASurrogatePairLosesNoDeny,
        ::onlyAYesRunsACallThatAsks,
        ::aTimeoutCancelsACallback,
        { cancellingACoroutineEndsItsHook(it, File(cwd, "pid")) },
        ::aCoroutineWithoutADispatcherMayBlock,
        ::serversCanBeSupplied,
        ::aConversationEndsWithItsSession,
        ::cancellingAnAnswerCancelsItsTool,
    )
    for (test in tests) {
        Workspace(options).use {
            withTimeout(60_000) { test(it) }
            it.shutdown()
        }
    }
    var questions = 0
    repeat(2) {
        Workspace(options.copy(trust = null)) { ++questions > 0 }.use { same(it.inventory().trust, Trust.TRUSTED) }
    }
    same(questions, 1)
    println(version())
}
