// The same as converse.py, through the Kotlin bindings.
import agentcore.*

suspend fun main(args: Array<String>) {
    val (cwd, home, managed) = listOf("cwd", "home", "managed_dir").map { jsonGet(args[0], "/$it") }
    fun get(path: String) = jsonGet(args[1], "/$path")
    fun items(list: String) =
        generateSequence(0, Int::inc).map { get("$list/$it") }.takeWhile { it != null }.filterNotNull()

    val run = HostFunction { jsonQuote(get("outputs/${jsonGet(it, "/command")}") ?: error(get("error")!!)) }
    val replies = items("replies").iterator()
    Workspace(WorkspaceOptions(cwd, Trust.TRUSTED, home = home, managedDir = managed)).use { workspace ->
        workspace.session().use { session ->
            session.addTool(get("tool/name")!!, run, description = get("tool/description"), schema = get("tool/schema"))
            for (prompt in items("prompts")) {
                var step = session.prompt(prompt)
                while (step.status != StepStatus.DONE) {
                    val id = step.pending.firstOrNull()?.id
                    step = if (id != null) session.resolve(id, approve = true) else session.answer(replies.next())
                }
            }
        }
    }
}
