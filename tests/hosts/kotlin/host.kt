// The same as ../host.py, through the Kotlin bindings.
import agentcore.*

fun json(value: Any?): Json =
    when (value) {
        is String -> jsonQuote(value)
        is List<*> -> value.joinToString(",", "[", "]", transform = ::json)
        else -> value.toString()
    }

fun members(vararg members: Pair<String, Any?>) = members.joinToString(",") { (key, value) -> "\"$key\":${json(value)}" }

inline fun <reified E : Enum<E>> named(name: String) = enumValues<E>().first { it.name.replace("_", "").equals(name, true) }

suspend fun take(session: Session, step: Json): String {
    fun get(key: String) = jsonGet(step, "/$key")!!
    return when (get("op")) {
        "authorize" ->
            with(session.authorize(get("tool"), get("input"))) {
                val word = behavior.name.lowercase()
                members("behavior" to word, "reason" to reason, "context" to context, "stopped" to stopped) + ",\"input\":$input"
            }
        "emit" ->
            with(session.emit(named(get("event")), get("fields"))) {
                members("blocked" to blocked, "stopped" to stopped, "reason" to reason, "context" to context)
            }
        "listing" -> members("text" to session.skillListing())
        else ->
            try {
                members("text" to session.invokeSkill(get("name"), get("args"), named<Invoker>(get("by"))).text)
            } catch (error: AgentcoreException) {
                val kind = error.javaClass.simpleName.replace(Regex("\\B(?=[A-Z])"), "_").lowercase()
                "\"error\":{${members("kind" to kind)}}"
            }
    }
}

suspend fun main() {
    val request = System.`in`.readBytes().decodeToString()
    fun get(key: String) = jsonGet(request, "/$key")
    val workspace =
        Workspace(WorkspaceOptions(get("cwd"), Trust.TRUSTED, home = get("home"), managedDir = get("managed_dir")))
    val mode = get("mode")?.let { if (it == "manual") Mode.DEFAULT else named<Mode>(it) }
    val session = workspace.session(SessionOptions(mode), Services(approve = Approver { allow() }))

    val steps = (0..Int.MAX_VALUE).asSequence().map { get("steps/$it") }.takeWhile { it != null }.toList()
    System.out.write(steps.map { "{${take(session, it!!)}}" }.toString().encodeToByteArray())
    println()
    session.shutdown()
    workspace.shutdown()
}
