// A Pi extension that points the current model at the run's proxy. The launcher
// defines `route` and `routes`.

const apis = ["anthropic-messages", "openai-completions", "openai-responses", "openai-codex-responses"];
const proxy = new URL(".", routes).href;

// It changes the model in place: registering a provider would drop the user's
// key and headers, and give all of its models one URL.
async function point(_event, { model, sessionManager }) {
  if (!apis.includes(model?.api)) return;
  if (!model.baseUrl.startsWith(proxy)) {
    model.baseUrl = await route(model.baseUrl, model.api !== "anthropic-messages");
  }
  model.headers = { ...model.headers, "X-Unelide-Session": sessionManager.getSessionId() };
}

export default function (pi) {
  for (const event of ["model_select", "before_agent_start", "context", "session_before_compact"]) {
    pi.on(event, point);
  }
}
