// Sends the desk's requests. Each is safe to repeat, because a save names the version of the item that it replaces.
const TIMEOUT_MS = 20_000;
const UNREACHABLE = { type: "failed", message: "The server cannot be reached." };
const SIGNED_OUT = { type: "failed", message: "Your sign-in has expired.", signedOut: true };

// Resolves to the event for the outcome: "succeeded" or "failed". The latter has `reload` if the tab is not this person's.
export async function send(desk, request) {
  const outcome = await attempt(desk, request);
  if (outcome.status !== 403) return outcome;
  // The CSRF cookie may have gone. Loading the page brings a new one, or shows that the sign-in has gone too.
  const page = await fetch(desk.address, { redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => null);
  return page && isSignedOut(page) ? SIGNED_OUT : attempt(desk, request);
}

const isSignedOut = (response) => response.type === "opaqueredirect" || response.status === 401;

async function attempt({ address, person }, request) {
  const { path = "", body } = encode(request);
  const csrf = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";
  const response = await fetch(address + path, {
    method: body ? "POST" : "GET",
    body,
    headers: { Accept: "application/json", "X-CSRFToken": csrf, "X-Desk-Of": person },
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => null);
  if (!response) return UNREACHABLE;
  if (isSignedOut(response)) return SIGNED_OUT;
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return { type: "succeeded", reply };
  const message = reply?.detail ?? "The server could not answer.";
  return { type: "failed", status: response.status, message, reload: reply?.reload };
}

function encode({ kind, token, answer, note, version, have, before }) {
  if (kind === "back") return { path: `item/?before=${before}` };
  if (kind === "open") return { path: `item/?token=${token}` };
  if (kind === "raw") return { path: `item/?raw=${token}` };
  const body = new URLSearchParams(kind === "save" ? { token, answer, note, version } : {});
  for (const held of have) body.append("have", held);
  return { body };
}
