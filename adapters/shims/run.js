// Written by hookseal. After an edit by hand, it will no longer update or remove this file.
import { spawn } from "node:child_process"
import { join } from "node:path"

// prettier-ignore
const HOOKS = {}

// Resolves to the hook's verdict, or to null if it did not start. It never rejects.
function start(program, hook, payload) {
  return new Promise((resolve) => {
    try {
      const options = { cwd: payload.directory, timeout: hook.seconds * 1000 }
      const child = spawn(program, hook.argv.slice(1), { ...options, stdio: ["pipe", "pipe", "ignore"] })
      const chunks = []
      child.on("error", () => resolve(null))
      child.stdin.on("error", () => {})
      child.stdout.on("data", (chunk) => chunks.push(chunk))
      child.on("close", () => {
        try {
          resolve(JSON.parse(Buffer.concat(chunks).toString() || "{}"))
        } catch {
          resolve({})
        }
      })
      child.stdin.end(JSON.stringify(payload))
    } catch {
      resolve(null)
    }
  })
}

async function run(event, payload) {
  const hook = HOOKS[event]
  if (!hook) return {}
  const launcher = hook.argv[0]
  const bin = process.platform === "win32" ? "Scripts" : "bin"
  const inProject = /[\\/]/.test(launcher) ? [] : [join(payload.directory ?? ".", ".venv", bin, launcher)]
  for (const program of [launcher, ...inProject]) {
    const answer = await start(program, hook, payload)
    if (answer) return answer
  }
  return { notice: `hookseal: a hook was skipped, because ${launcher} is not installed` }
}
