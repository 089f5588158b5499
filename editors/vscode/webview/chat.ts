import type { ToPage } from "../src/chat/bridge";
import { Cards } from "./cards";
import { Composer } from "./composer";
import { settle, tell } from "./host";
import { leaveChordsToTheEditor } from "./keys";
import { Log } from "./log";

const log = new Log();
const composer = new Composer();
const cards = new Cards(() => composer.input.focus());
document.body.append(log.element, cards.element, composer.element);

leaveChordsToTheEditor();
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing && !event.defaultPrevented) tell("stop");
});
window.addEventListener("message", ({ data: message }: MessageEvent<ToPage>) => {
  switch (message.type) {
    case "reset":
      composer.turnTo(message.session);
      return log.reset(message.items);
    case "update":
      // A screen reader should speak a reply once, when it is whole.
      log.element.ariaBusy = String(message.state.busy);
      cards.update(message.state);
      composer.update(message.state);
      return log.update(message.items);
    case "focus":
      if (message.draft) composer.prepend(message.draft);
      return composer.input.focus();
    case "result":
      return settle(message.id, message.value);
  }
});
tell("ready");
