// Loaded before Cline's own code, to send its model requests through the run's proxy.
// The launcher defines `route`, and `ownOptions`, the user's own BUN_OPTIONS.

// The programs that Cline starts must not load this file.
if (ownOptions) process.env.BUN_OPTIONS = ownOptions;
else delete process.env.BUN_OPTIONS;

const modelURL =
  /^(https?:[^?]*?)((?:\/chat\/completions|\/responses|\/v1\/messages|\/v1(?:alpha|beta)?\/models\/[^/?]+:\w*[gG]enerateContent)(?:\?.*)?)$/;
const direct = globalThis.fetch;

globalThis.fetch = Object.assign(async (input, init) => {
  const [, base, endpoint] = (init?.method === "POST" && modelURL.exec(String(input))) || [];
  if (!base) return direct(input, init);
  return direct((await route(base, !endpoint.startsWith("/v1"))) + endpoint, init);
}, direct);
