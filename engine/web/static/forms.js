// Sends a form once, however often it is clicked. A second answer would replace a link or token that is shown once.
const REPEAT_MS = 3000;
const sentAt = new WeakMap();

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.timeStamp - (sentAt.get(event.target) ?? -Infinity) < REPEAT_MS) event.preventDefault();
  else sentAt.set(event.target, event.timeStamp);
});

document.querySelector(".secret input")?.select();
