// The frame around every screen: what it says, and whether it is waiting for the server.

export const screen = document.querySelector("#screen");
const status = document.querySelector("#status");
const alert = document.querySelector("#alert");

/** Whether a key was ignored while the page was waiting. The next save must then be confirmed. */
export const missed = { key: false };

/** Say what has just been done. */
export function tell(message) {
  status.textContent = message;
}

/** Say what went wrong. It stays until the next request. */
export function warn(message) {
  tell("");
  alert.textContent = message;
  alert.hidden = false;
}

export function isBusy() {
  return screen.ariaBusy === "true";
}

/** Do something that may wait for the server. Keys and clicks are ignored meanwhile. */
export async function attempt(work) {
  alert.hidden = true;
  screen.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    warn(error.message);
  } finally {
    screen.ariaBusy = "false";
  }
}

/** A number of points, as the server writes them. */
export function rounded(points) {
  return Math.round(points * 100) / 100;
}
