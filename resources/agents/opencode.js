// Folder Time Machine: written by "timemachine connect opencode", and removed by it with --remove.
import { spawn } from "node:child_process";

const [program, ...options] = ["COMMAND"];
const ENDS = /^session\.(idle|execution\.(succeeded|failed|interrupted))$/;

// One call at a time and in order, so that a run's end never overtakes the next one's start.
// It never rejects: an error here would refuse the agent's action.
let queue = Promise.resolve();
function tell(hook_event_name, session_id, cwd, tool_name, tool_input) {
  const call = (done) => {
    const child = spawn(program, options, { stdio: ["pipe", "ignore", "ignore"], timeout: 300000, windowsHide: true });
    child.on("error", done).on("close", done);
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ hook_event_name, session_id, cwd, tool_name, tool_input }));
  };
  queue = queue.then(() => new Promise(call)).then(() => {}, () => {});
  return queue;
}

export default {
  id: "folder-time-machine",

  // opencode 1
  server: async ({ directory }) => ({
    "chat.message": (input) => tell("UserPromptSubmit", input.sessionID, directory),
    "tool.execute.before": (input, output) => tell("PreToolUse", input.sessionID, directory, input.tool, output?.args),
    event: async ({ event }) => {
      if (ENDS.test(event.type)) await tell("Stop", event.properties?.sessionID, directory);
    },
  }),

  // opencode 2
  async setup(ctx) {
    if (!ctx.tool?.hook) return;
    const directory = ctx.location.directory;
    await ctx.tool.hook("execute.before", (call) => tell("PreToolUse", call.sessionID, directory, call.tool, call.input));
    const listening = new AbortController();
    (async () => {
      for await (const event of ctx.event.subscribe({ signal: listening.signal })) {
        if (ENDS.test(event.type)) await tell("Stop", event.data?.sessionID, directory);
      }
    })().catch(() => {}); // a run whose end is missed is ended by the next
    return () => listening.abort();
  },
};
