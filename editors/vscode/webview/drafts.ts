import { page } from "./host";

/** What the user has typed and not sent, for each session. */
export class Drafts {
  private readonly texts = page.getState()?.drafts ?? {};
  private session = "";

  /** Gives the draft of the session that is shown from now on. */
  turnTo(session: string): string {
    this.session = session;
    return this.texts[session] ?? "";
  }

  /** A new session gets its id with its first turn. */
  rename(session: string): void {
    const text = this.texts[this.session] ?? "";
    this.save("");
    this.session = session;
    this.save(text);
  }

  save(text: string): void {
    if (text) this.texts[this.session] = text;
    else delete this.texts[this.session];
    page.setState({ drafts: this.texts });
  }
}
