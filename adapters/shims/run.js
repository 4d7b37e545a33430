// Written by hookseal. After an edit by hand, it will no longer update or remove this file.
import { spawn, spawnSync } from "node:child_process";
import { join } from "node:path";

const HOOKS = {};

function verdictIn(output) {
  try {
    return JSON.parse(output.toString() || "{}")
  } catch {
    return {}
  }
}

// Resolves to the hook's verdict, or to null if it did not start. It never rejects.
// `blocking` is for a callback that the agent does not wait for.
function start(program, hook, payload, blocking) {
  return new Promise((resolve) => {
    try {
      const [args, cwd, timeout] = [hook.argv.slice(1), payload.directory, hook.seconds * 1000]
      if (blocking) {
        const done = spawnSync(program, args, { cwd, timeout, input: JSON.stringify(payload) })
        return resolve(done.pid ? verdictIn(done.stdout) : null)
      }
      const child = spawn(program, args, { cwd, stdio: ["pipe", "pipe", "ignore"] })
      // Not spawn's own time-out, which keeps the agent alive even if the program was not found.
      setTimeout(() => child.kill(), timeout).unref()
      const chunks = []
      child.on("error", () => resolve(null))
      child.stdin.on("error", () => {})
      child.stdout.on("data", (chunk) => chunks.push(chunk))
      child.on("close", () => child.pid && resolve(verdictIn(Buffer.concat(chunks))))
      child.stdin.end(JSON.stringify(payload))
    } catch {
      resolve(null)
    }
  })
}

async function run(event, payload, blocking = false) {
  const hook = HOOKS[event]
  if (!hook) return {}
  const launcher = hook.argv[0]
  const bin = process.platform === "win32" ? "Scripts" : "bin"
  const inProject = /[\\/]/.test(launcher) ? [] : [join(payload.directory ?? ".", ".venv", bin, launcher)]
  for (const program of [launcher, ...inProject]) {
    const answer = await start(program, hook, payload, blocking)
    if (answer) return answer
  }
  return { notice: `hookseal: a hook was skipped, because ${launcher} is not installed` }
}
