// Written by `gitlearn install opencode`. It passes OpenCode's events to `gitlearn hook`.
import { spawnSync } from "node:child_process"

const ARGUMENTS = ["hook", "--host", "opencode"]

export const Gitlearn = async ({ client, directory }) => {
  // A subagent has a session of its own, which is counted under its parent's.
  const parents = new Map()
  const open = new Set()
  const asked = new Set()

  // Synchronous, because `opencode run` exits without waiting for a plugin. Any failure is
  // an empty answer, so that gitlearn never stops the agent by accident.
  const send = (event, session, fields) => {
    const parent = parents.get(session)
    const ids = parent ? { session_id: parent, agent_id: session } : { session_id: session }
    const input = JSON.stringify({ hook_event_name: event, cwd: directory, ...ids, ...fields })
    try {
      const options = { input, encoding: "utf8", timeout: 15000, windowsHide: true }
      const answer = JSON.parse(spawnSync("gitlearn", ARGUMENTS, options).stdout)
      return { ...answer, ...answer.hookSpecificOutput }
    } catch {
      return {}
    }
  }

  return {
    dispose: async () => {
      for (const session of open) send("SessionEnd", session, {})
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      if (!typed.length) return
      asked.delete(sessionID)
      if (!parents.has(sessionID)) open.add(sessionID)
      const prompt = typed.map((part) => part.text).join("\n")
      const text = send("UserPromptSubmit", sessionID, { prompt }).additionalContext
      const id = `prt_${message.id.slice(4)}gitlearn${parts.length}`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    },

    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const answer = send("PreToolUse", sessionID, { tool_name: tool, tool_input: args })
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason)
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      const event = result?.metadata?.exit ? "PostToolUseFailure" : "PostToolUse"
      const text = send(event, sessionID, { tool_name: tool, tool_input: args }).additionalContext
      if (text) result.output += `\n\n${text}`
    },

    event: async ({ event: { type, properties } }) => {
      const session = properties?.sessionID
      if (type === "session.created" && properties.info.parentID) {
        parents.set(properties.info.id, properties.info.parentID)
      } else if (type === "session.compacted") {
        send("PreCompact", session, {})
      } else if (type === "session.idle" && !parents.has(session)) {
        const text = send("Stop", session, { stop_hook_active: asked.has(session) }).reason
        if (!text) return
        asked.add(session)
        const body = { parts: [{ type: "text", text, synthetic: true }] }
        await client.session.prompt({ path: { id: session }, body })
      }
    },
  }
}
