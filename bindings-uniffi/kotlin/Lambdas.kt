// Lambdas in place of the interfaces that uniffi generates.
package agentcore

fun HostFunction(body: suspend (argument: Json) -> Json?): HostFunction =
    object : HostFunction {
        override suspend fun call(argument: Json) = body(argument)
    }

fun Approver(body: suspend (decision: Decision) -> Json?): Approver =
    object : Approver {
        override suspend fun call(decision: Decision) = body(decision)
    }

fun ProgressListener(body: (progress: Progress) -> Unit): ProgressListener =
    object : ProgressListener {
        override fun call(progress: Progress) = body(progress)
    }

// Opens a workspace, and calls `consent` if the project has something new to approve. Null leaves the question open.
suspend fun Workspace(
    options: WorkspaceOptions = WorkspaceOptions(),
    consent: suspend (review: Review) -> Boolean?,
): Workspace {
    // The core cannot tell a stated UNTRUSTED from its default.
    val workspace = Workspace(options.copy(consent = options.trust == null))
    try {
        workspace.pendingReview()?.let { review -> consent(review)?.let { workspace.recordConsent(review.digest, it) } }
    } catch (error: Throwable) {
        workspace.close()
        throw error
    }
    return workspace
}

fun Workspace.on(event: EventName, options: CallbackOptions = CallbackOptions(), body: suspend (event: Json) -> Json?) =
    on(event, HostFunction(body), options)

fun Session.on(event: EventName, options: CallbackOptions = CallbackOptions(), body: suspend (event: Json) -> Json?) =
    on(event, HostFunction(body), options)

suspend fun Session.callTool(
    tool: String,
    input: Json,
    options: CallOptions = CallOptions(),
    body: suspend (input: Json) -> Json?,
) = callTool(tool, input, options, HostFunction(body))
