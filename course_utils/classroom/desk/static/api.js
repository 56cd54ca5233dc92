// Requests to the desk's server. Each is one of the actions in actions.py.

const { api, xsrf } = document.documentElement.dataset;
const PATIENCE_MS = 90_000; // longer than the server waits for a busy gradebook

// The server holds answers for a sitting. It lasts through a reload, but is stored only meanwhile,
// so that a duplicated tab gets one of its own.
const sitting = sessionStorage.getItem("desk-sitting") ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
sessionStorage.removeItem("desk-sitting");
addEventListener("pagehide", () => sessionStorage.setItem("desk-sitting", sitting));

// Those who share one desk each type a name, unless their sign-in gives one. The browser keeps it.
const marker = document.querySelector("#marker");
if (marker) {
  marker.value = localStorage.getItem("desk-marker") ?? "";
  marker.oninput = () => localStorage.setItem("desk-marker", marker.value);
}

/** A request that was not carried out. If `isOvertaken`, what it was about has changed. */
export class Refusal extends Error {
  constructor(message, isOvertaken = false) {
    super(message);
    this.isOvertaken = isOvertaken;
  }
}

/** The server's reply to an action. Throws a `Refusal` that says why there is none. */
export async function ask(action, fields = {}) {
  let response;
  try {
    response = await fetch(api + action, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-XSRFToken": xsrf },
      body: JSON.stringify({ ...fields, sitting, marker: marker?.value }),
      keepalive: action === "hold", // it may be sent as the page closes
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
  } catch {
    throw new Refusal("The desk's server cannot be reached. Try again when it is back.");
  }
  if (response.status === 403) {
    throw new Refusal("You are signed out. Open the desk's address again.");
  }
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  throw new Refusal(reply?.message ?? `The server answered ${response.status}.`, response.status === 409);
}
