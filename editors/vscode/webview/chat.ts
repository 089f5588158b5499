import type { ToPage } from "../src/chat/bridge";
import { Cards } from "./cards";
import { Composer } from "./composer";
import { settle, tell } from "./host";
import { Log } from "./log";

const log = new Log();
const composer = new Composer();
const cards = new Cards(() => composer.input.focus());
document.body.append(log.element, cards.element, composer.element);

window.addEventListener("message", ({ data: message }: MessageEvent<ToPage>) => {
  switch (message.type) {
    case "reset":
      return log.reset(message.items);
    case "update":
      // A screen reader should speak a reply once, when it is whole.
      log.element.ariaBusy = String(message.state.busy);
      cards.update(message.state);
      composer.update(message.state);
      return log.update(message.items);
    case "focus":
      return composer.input.focus();
    case "result":
      return settle(message.id, message.value);
  }
});
tell("ready");
