const MAC = navigator.userAgent.includes("Mac");
const MODIFIERS = ["Control", "Shift", "Alt", "Meta"];

/** VS Code hears the page's keys only after the page has, so the second key of Ctrl+K Y would also be typed. */
export function leaveChordsToTheEditor(): void {
  let inChord = false;
  window.addEventListener("blur", () => (inChord = false));
  window.addEventListener(
    "keydown",
    (event) => {
      if (MODIFIERS.includes(event.key)) return;
      const starts =
        !inChord && (MAC ? event.metaKey : event.ctrlKey) && !event.altKey && event.code === "KeyK";
      if (inChord || starts) event.preventDefault();
      inChord = starts;
    },
    true,
  );
}
