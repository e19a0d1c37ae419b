// A double click would send a form twice, and the browser would show only the second answer.
const DOUBLE_CLICK_MS = 1500;
const lastSent = new WeakMap();

document.addEventListener("submit", (event) => {
  if (event.target.getAttribute("method") !== "post") return;
  if (event.timeStamp - lastSent.get(event.target) < DOUBLE_CLICK_MS) event.preventDefault();
  else lastSent.set(event.target, event.timeStamp);
});
