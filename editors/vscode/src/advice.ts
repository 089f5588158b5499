// The server's messages advise command lines, and a user of the extension may have none.

const SHELL_ADVICE = /NIGHTDESK_[A-Z]|_API_KEY|`nightdesk |[ `]--[a-z]/;
const IN_EDITOR: Record<string, string> = {
  learn: "Nightdesk: Learn from This Workspace",
  usage: "Nightdesk: Show Usage",
  "sessions list": "Nightdesk: Resume Session",
  "skills allow": "Nightdesk: Allow Held Skill",
  "skills diff": "What It Learned",
  "skills erase": "Nightdesk: Erase What It Learned",
  "skills log": "Nightdesk: Show Skill History",
  "skills proposals": "What It Learned",
  "skills restore": "Nightdesk: Restore Skill",
};
const COMMAND_LINE = new RegExp(`\`nightdesk (${Object.keys(IN_EDITOR).join("|")})( [^\`]*)?\``, "g");

/** Leaves out the sentences that advise a variable, a flag or a command line, for where a button does that job. */
export function withoutShellAdvice(message: string): string {
  const sentences = message.split(/(?<=\.)(?= [A-Z`])|(?=\n)/);
  return (
    sentences
      .filter((each) => !SHELL_ADVICE.test(each))
      .join("")
      .trim() || message
  );
}

/** Names the palette's command, or the view, in place of a command line that does the same. */
export function inEditorTerms(message: string): string {
  return message.replace(COMMAND_LINE, (_, name: string) => `“${IN_EDITOR[name]}”`);
}
