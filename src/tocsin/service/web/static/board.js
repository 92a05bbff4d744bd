// Keeps a page current, says when it is not, and sends what is pressed.

import { patch } from "./patch.js";

const live = document.getElementById("live");
const said = document.getElementById("said");

// In milliseconds.
const PERIOD = live.dataset.seconds * 1000;
const PATIENCE = 8000; // For an answer from the service.
const AIMING = 1500; // The page keeps still for this long after the pointer has moved over an alert,
const LONGEST_HOLD = 8000; // but no longer than this in all.
const SETTLING = 1500; // A button that has just moved or appeared takes no press for this long.

let heardAt = Date.now(), aimedAt = 0, asked = 0, isPressing = false, isSending = false;
let waiting = null, waitingSince = 0, refreshTimer, saidTimer, pressedAt = 0;
const movedAt = new WeakMap();

function setContact(state) {
  document.body.classList.toggle("is-lost", state === "lost");
  document.getElementById("lost").hidden = state !== "lost";
  document.getElementById("shut-out").hidden = state !== "shut-out";
  if (state === "shut-out") {
    live.replaceChildren();
    said.textContent = "";
  }
  if (state !== "good") {
    waiting = null;
    document.title = "Not updating · tocsin";
  }
}

async function refresh() {
  clearTimeout(refreshTimer);
  const number = ++asked;
  let state = "lost", page;
  try {
    const options = { headers: { Accept: "text/html" }, redirect: "manual", signal: AbortSignal.timeout(PATIENCE) };
    const answer = await fetch(location.href, options);
    page = new DOMParser().parseFromString(await answer.text(), "text/html");
    if (answer.type === "opaqueredirect" || [401, 403, 404].includes(answer.status)) state = "shut-out";
    else if (answer.ok && page.getElementById("live")) state = "good";
  } catch {
    // The state is still "lost".
  }
  if (number !== asked) return; // A later request knows better.
  refreshTimer = setTimeout(refresh, PERIOD);
  heardAt = Date.now();
  if (state !== "good") return rearrange(() => setContact(state));
  if (!waiting) waitingSince = Date.now();
  waiting = page;
  showWhenStill();
}

function showWhenStill() {
  const isAiming = isPressing || Date.now() - aimedAt < AIMING;
  if (!waiting || (isAiming && Date.now() - waitingSince < LONGEST_HOLD)) return;
  rearrange(() => {
    setContact("good");
    patch(live, waiting.getElementById("live"));
  });
  document.title = waiting.title;
  waiting = null;
}

// Makes a change to the page, keeps the focus, and notes which buttons it moved.
function rearrange(change) {
  const buttons = () => [...live.querySelectorAll("button")];
  const places = new Map(buttons().map((button) => [button, button.getBoundingClientRect()]));
  const focused = document.activeElement, focusedRow = focused.closest(".row");
  change();
  // Focus never passes to another button, where a second Enter would answer something else.
  const heir = focused.isConnected ? focused : focusedRow?.querySelector("a");
  if (heir !== document.activeElement) heir?.focus({ preventScroll: true });
  for (const button of buttons()) {
    const before = places.get(button), after = button.getBoundingClientRect();
    if (!before || Math.hypot(before.x - after.x, before.y - after.y) > after.height / 2) movedAt.set(button, Date.now());
  }
}

function say(text, isFault = false) {
  said.textContent = text;
  said.className = isFault ? "fault" : "";
  clearTimeout(saidTimer);
  saidTimer = setTimeout(() => (said.textContent = ""), isFault ? 20000 : 8000);
}

async function send({ alert, verb, answer, label, who }) {
  try {
    const reply = await fetch(`/api/alerts/${alert}/${verb}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-CSRF-Token": live.dataset.csrf },
      body: JSON.stringify(answer ? { answer } : {}),
      signal: AbortSignal.timeout(PATIENCE),
    });
    if (reply.ok) say(`Recorded for ${who}: ${label}.`);
    else say(`NOT recorded for ${who}. ${(await reply.json()).detail ?? ""}`, true);
  } catch {
    say(`The service did not confirm "${label}" for ${who}. Check the row, and press again if need be.`, true);
  }
}

live.addEventListener("click", async (event) => {
  const button = event.target.closest("button[data-alert]");
  if (!button) return;
  const isByPointer = event.detail > 0; // A key goes to the button that has focus, wherever that is.
  if (event.detail > 1 && Date.now() - (movedAt.get(button) ?? 0) < SETTLING) return; // The rest of a double click.
  if (isByPointer && pressedAt - (movedAt.get(button) ?? 0) < SETTLING) {
    return say("NOT recorded: the list has just moved. Check the patient, and press again.", true);
  }
  if (isSending) return;
  isSending = true;
  button.classList.add("sending");
  await send(button.dataset);
  button.classList.remove("sending");
  isSending = false;
  aimedAt = 0;
  refresh();
});

addEventListener("pointerdown", () => ([isPressing, pressedAt] = [true, Date.now()]));
for (const name of ["pointerup", "pointercancel", "blur"]) {
  // The click comes a moment after the finger lifts.
  addEventListener(name, () => ([isPressing, aimedAt] = [false, isPressing ? Date.now() : aimedAt]));
}
live.addEventListener("pointermove", (event) => {
  if (event.target.closest(".call, .pause")) aimedAt = Date.now();
});

function watch() {
  // A tablet that wakes up must not pass off what it last heard as current.
  if (Date.now() - heardAt > PERIOD + PATIENCE && live.hasChildNodes()) rearrange(() => setContact("lost"));
  showWhenStill();
}
setInterval(watch, 250);
document.addEventListener("visibilitychange", () => {
  watch();
  if (!document.hidden) refresh();
});
refreshTimer = setTimeout(refresh, PERIOD);
