// Written by `gitlearn install opencode`. It passes the events of OpenCode 1 or 2 to `gitlearn hook`.
import { execFile, spawnSync } from "node:child_process"

const ARGUMENTS = ["hook", "--host", "opencode"]
const SECONDS = 15
const STOP_SECONDS = 60
// What the agent is told when gitlearn cannot run.
const MISSING = ""

// The part that both versions share. A failure is an empty answer, so that it never stops the agent.
function connect(directory) {
  // A subagent has a session of its own, which is counted under its parent's.
  const parents = new Map()
  const lastMessages = new Map()
  const open = new Set()
  const sentBack = new Set()

  const input = (event, session, fields) => {
    const parent = parents.get(session)
    const ids = parent ? { session_id: parent, agent_id: session } : { session_id: session }
    return JSON.stringify({ hook_event_name: event, cwd: directory, ...ids, ...fields })
  }
  const options = (event) => {
    const timeout = 1000 * (event === "Stop" ? STOP_SECONDS : SECONDS)
    return { encoding: "utf8", timeout, windowsHide: true }
  }
  const parse = (failed, printed) => {
    try {
      const answer = failed ? { failed: true } : JSON.parse(printed)
      return { ...answer, ...answer.hookSpecificOutput }
    } catch {
      return {}
    }
  }
  const send = (event, session, fields) =>
    new Promise((resolve) => {
      const done = (error, printed) => resolve(parse(error && !error.killed, printed))
      const child = execFile("gitlearn", ARGUMENTS, options(event), done)
      child.stdin.on("error", () => {}).end(input(event, session, fields))
    }).catch(() => ({ failed: true }))
  // For the events after which `opencode run` exits without waiting for a plugin.
  const sendNow = (event, session, fields) => {
    const given = { ...options(event), input: input(event, session, fields) }
    return parse(false, spawnSync("gitlearn", ARGUMENTS, given).stdout)
  }

  return {
    send,
    sendNow,
    created(session, parent) {
      if (parent) parents.set(session, parents.get(parent) ?? parent)
    },
    said(session, text) {
      lastMessages.set(session, text)
    },
    async prompt(session, prompt) {
      const isFirst = !open.has(session)
      sentBack.delete(session)
      if (!parents.has(session)) open.add(session)
      const answer = await send("UserPromptSubmit", session, { prompt })
      return answer.failed && isFirst ? MISSING : answer.additionalContext
    },
    async before(session, call) {
      const answer = await send("PreToolUse", session, call)
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason)
    },
    // A command that was cut short has no exit status.
    async after(session, call, output, metadata) {
      const interrupted = metadata?.exit === null || metadata?.timeout === true
      const answer = metadata?.exit
        ? await send("PostToolUseFailure", session, { ...call, error: output })
        : await send("PostToolUse", session, { ...call, tool_response: { stdout: output, interrupted } })
      return answer.additionalContext
    },
    // What to send the agent back with, if anything.
    async stop(session, how) {
      if (parents.has(session)) return
      const last_assistant_message = lastMessages.get(session)
      const { reason } = await how("Stop", session, { stop_hook_active: sentBack.has(session), last_assistant_message })
      if (reason) sentBack.add(session)
      return reason
    },
    end() {
      for (const session of open) sendNow("SessionEnd", session, {})
    },
  }
}

// OpenCode 1.
async function server({ client, directory }) {
  const gitlearn = connect(directory)
  const call = (tool, args, id) => ({ tool_name: tool, tool_input: args, tool_use_id: id })
  return {
    dispose: async () => gitlearn.end(),

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (!typed.length) return
      const text = await gitlearn.prompt(sessionID, typed.map((part) => part.text).join("\n"))
      const id = `prt_${message.id.slice(4)}gitlearn${parts.length}`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },

    "tool.execute.before": ({ tool, sessionID, callID }, { args }) =>
      gitlearn.before(sessionID, call(tool, args, callID)),

    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      const text = await gitlearn.after(sessionID, call(tool, args, callID), result?.output, result?.metadata)
      if (!text) return
      // An MCP tool's result is a list.
      if (Array.isArray(result.content)) result.content.push({ type: "text", text })
      else result.output += `\n\n${text}`
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => gitlearn.said(sessionID, text),

    event: async ({ event: { type, properties } }) => {
      const session = properties?.sessionID
      if (type === "session.created") {
        gitlearn.created(properties.info.id, properties.info.parentID)
      } else if (type === "session.compacted") {
        gitlearn.sendNow("PreCompact", session, {})
      } else if (type === "session.idle") {
        const text = await gitlearn.stop(session, gitlearn.sendNow)
        if (!text) return
        const body = { parts: [{ type: "text", text, synthetic: true }] }
        await client.session.prompt({ path: { id: session }, body })
      }
    },
  }
}

// OpenCode 2. Version 1 calls this too, with less in `ctx`.
async function setup(ctx) {
  if (!ctx.tool || !ctx.session) return
  const gitlearn = connect(ctx.location.directory)
  const call = (e) => ({ tool_name: e.tool, tool_input: e.input, tool_use_id: e.id })
  const own = new Set()

  await ctx.session.hook("prompt", async ({ sessionID, prompt }) => {
    own.add(sessionID)
    const text = await gitlearn.prompt(sessionID, prompt.text)
    // A message of its own, so that the rules are never saved as the person's words.
    if (text) await ctx.session.synthetic({ sessionID, text, resume: false })
  })
  await ctx.tool.hook("execute.before", (e) => gitlearn.before(e.sessionID, call(e)))
  await ctx.tool.hook("execute.after", async (e) => {
    const content = typeof e.result?.content === "string" ? [{ type: "text", text: e.result.content }] : e.result?.content ?? []
    const output = content.map((part) => part.text ?? "").join("\n")
    const text = await gitlearn.after(e.sessionID, call(e), output, e.result ? e.result.metadata : { exit: 1 })
    if (text && e.result) e.result = { ...e.result, content: [...content, { type: "text", text }] }
    else if (text) await ctx.session.synthetic({ sessionID: e.sessionID, text, resume: false })
  })

  const follow = async ({ type, data }) => {
    const sessionID = data?.sessionID
    if (type === "session.created") gitlearn.created(sessionID, data.parentID)
    // One service may hold the sessions of several projects.
    if (!own.has(sessionID)) return
    if (type === "session.text.ended") {
      gitlearn.said(sessionID, data.text)
    } else if (type === "session.compaction.ended") {
      await gitlearn.send("PreCompact", sessionID, {})
    } else if (type === "session.execution.succeeded") {
      const text = await gitlearn.stop(sessionID, gitlearn.send)
      if (text) await ctx.session.synthetic({ sessionID, text })
    }
  }
  const closed = new AbortController()
  const listen = async () => {
    for await (const event of ctx.event.subscribe({ signal: closed.signal })) follow(event).catch(() => {})
  }
  listen().catch(() => {})
  return () => {
    closed.abort()
    gitlearn.end()
  }
}

export default { id: "gitlearn", server, setup }
