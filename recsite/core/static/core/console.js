// A double click would send a form twice, and the browser would show only the second answer.
const DOUBLE_CLICK_MS = 1500;
const lastSent = new WeakMap();

document.addEventListener("submit", (event) => {
  if (event.target.getAttribute("method") !== "post") return;
  if (event.timeStamp - lastSent.get(event.target) < DOUBLE_CLICK_MS) event.preventDefault();
  else lastSent.set(event.target, event.timeStamp);
});

// Many laptops are exactly this wide. Unfold lays them out as desktops, yet closes their menu.
const LAPTOP_WIDTH = 1280;

document.addEventListener("alpine:init", () => {
  const unfoldTheme = window.theme;
  window.theme = (...options) => {
    const theme = unfoldTheme(...options);
    const onResize = theme.themeBindings["x-resize.window"];
    theme.themeBindings["x-resize.window"] = function () {
      if (innerWidth !== LAPTOP_WIDTH) onResize.call(this);
    };
    return theme;
  };
});
