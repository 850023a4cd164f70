// The main job on the example workspace: the gate, a skill and an MCP tool, in one session. docs/kotlin.md says how to
// build it. Its arguments are the workspace, and an empty folder that stands for the home and the managed one.
import agentcore.*
import kotlinx.coroutines.runBlocking

suspend fun decide(session: Session, command: String) {
    val decision = session.authorize("Bash", """{"command": ${jsonQuote(command)}}""")
    val lines = listOfNotNull("$command -> ${decision.behavior.name.lowercase()}", decision.reason) + decision.context
    println(lines.joinToString("\n    "))
}

fun main(args: Array<String>) = runBlocking {
    val (cwd, empty) = args
    val workspace = Workspace(WorkspaceOptions(cwd = cwd, trust = Trust.TRUSTED, home = empty, managedDir = empty))
    workspace.session().use { session ->
        session.on(EventName.PRE_TOOL_USE, CallbackOptions(matcher = "Bash")) { event ->
            if ("sudo" in jsonGet(event, "/tool_input/command")!!) deny("no sudo here") else null
        }
        for (command in listOf("git add -A", "git commit -m wip", "sudo make install", "cat .env", "git tag v1.2.0")) {
            decide(session, command)
        }

        println("\n${session.skillListing()}\n")
        println(session.invokeSkill("release-notes", "1.2.0").text)
        decide(session, "git tag v1.2.0")

        for (tool in listOf("mcp__notes__search", "mcp__notes__add")) {
            val result = session.callTool(tool, """{"text": "parser"}""")
            println("$tool -> ${result.decision.behavior.name.lowercase()}\n    ${jsonGet(result.content[0], "/text")}")
        }
    }
    workspace.shutdown()
}
