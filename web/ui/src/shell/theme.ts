const key = "taglift.theme";

/** Uses the theme that was chosen in this browser, or else the system's. */
export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(key) ?? "";
}

export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem(key) ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem(key);
  else localStorage.setItem(key, next);
  applyTheme();
}
