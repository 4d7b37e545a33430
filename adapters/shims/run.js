// Written by hookseal. After an edit by hand, it will no longer update or remove this file.
import { spawn, spawnSync } from "node:child_process";
import { join } from "node:path";

const HOOKS = {};

// What a launcher that has ended said, or null if it failed.
function answerIn(output, succeeded) {
  try {
    const answer = JSON.parse(output.toString().trim() || "{}")
    return answer.verdict || (succeeded && typeof answer === "object") ? answer : null
  } catch {
    return null
  }
}

// Resolves to { answer }, or to null if the program did not start. It never rejects.
// `blocking` is for a callback that the agent does not wait for.
function start(program, hook, payload, blocking) {
  return new Promise((resolve) => {
    try {
      const [args, cwd, timeout] = [hook.argv.slice(1), payload.directory, hook.seconds * 1000]
      const input = JSON.stringify(payload)
      if (blocking) {
        const done = spawnSync(program, args, { cwd, timeout, input })
        return resolve(done.pid ? { answer: answerIn(done.stdout, done.status === 0) } : null)
      }
      const child = spawn(program, args, { cwd, stdio: ["pipe", "pipe", "ignore"] })
      const giveUp = () => {
        child.kill()
        resolve({ answer: null })
      }
      // Not spawn's own time-out, which keeps the agent alive even if the program was not found.
      setTimeout(giveUp, timeout).unref()
      const chunks = []
      child.on("error", () => resolve(null))
      child.stdin.on("error", () => {})
      child.stdout.on("data", (chunk) => chunks.push(chunk))
      child.on("close", (code) => child.pid && resolve({ answer: answerIn(Buffer.concat(chunks), code === 0) }))
      child.stdin.end(input)
    } catch {
      resolve(null)
    }
  })
}

// The root of the checkout that holds a folder, and that of its main checkout.
function checkoutsOf(cwd) {
  try {
    const args = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"]
    const git = spawnSync("git", args, { cwd, timeout: 5000, encoding: "utf8" })
    if (git.status !== 0) return []
    const [root, repository] = git.stdout.split(/\r?\n/)
    return [root, join(repository, "..")]
  } catch {
    return []
  }
}

// A launcher with a bare name is on PATH, in the project's .venv, or in the main checkout's.
function* placesOf(launcher, directory) {
  yield launcher
  if (/[\\/]/.test(launcher)) return
  const inVenv = (root) => join(root, ".venv", process.platform === "win32" ? "Scripts" : "bin", launcher)
  yield inVenv(directory)
  yield* checkoutsOf(directory).map(inVenv)
}

let hasTold = false // of a missing launcher, in this turn

// The answer when the launcher gave none. Only a guard with on_error = "deny" has a `refusal`.
function withoutLauncher(hook, payload, cause) {
  const tool = payload.tool ?? payload.input?.tool
  if (hook.refusal && !hook.spares.includes(tool)) return { verdict: "deny", reason: hook.refusal }
  if (hasTold) return {}
  hasTold = true
  const how = "Install hookseal with uv tool install or pipx, or into this project's .venv."
  return { notice: `hookseal: a hook was skipped, because ${hook.argv[0]} ${cause}. ${how}` }
}

async function run(event, payload, blocking = false) {
  const hook = HOOKS[event]
  if (!hook) return {}
  if (hook.argv.includes("prompt_submit")) hasTold = false
  for (const program of placesOf(hook.argv[0], payload.directory ?? ".")) {
    const ended = await start(program, hook, payload, blocking)
    if (ended) return ended.answer ?? withoutLauncher(hook, payload, "failed")
  }
  return withoutLauncher(hook, payload, "is not installed")
}
