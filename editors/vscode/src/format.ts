import type { TrialSummary, Usage } from "./protocol";

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const UNITS = [
  ["year", 31_536_000],
  ["month", 2_592_000],
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
] as const;

export function tokensOf(usage: Usage): number {
  return usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens + usage.outputTokens;
}

export function compact(count: number): string {
  return COMPACT.format(count);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function percent(fraction: number): string {
  return `${Math.round(100 * fraction)}%`;
}

export interface Spending extends Pick<Usage, "cost" | "estimatedCost"> {
  tokens: number;
}

/** A local model costs nothing, and then no cost is shown. */
export function spending({ tokens, cost, estimatedCost }: Spending): string {
  const dollars = `${estimatedCost ? "about " : ""}$${cost.toFixed(cost < 0.1 ? 3 : 2)}`;
  return `${compact(tokens)} tokens${cost ? ` · ${dollars}` : ""}`;
}

export function ago(date: string): string {
  const seconds = (Date.now() - Date.parse(date)) / 1000;
  const unit = UNITS.find(([, length]) => seconds >= length);
  return unit ? `${counted(Math.floor(seconds / unit[1]), unit[0])} ago` : "just now";
}

export function trialSummary({ verdict, passRate, steps, tasks }: TrialSummary): string {
  const interval = passRate.interval
    ? `, 95% interval of the gain ${passRate.interval.map(percent).join(" to ")}`
    : "";
  return (
    `${verdict}. ${percent(passRate.withSkill)} pass with it, ${percent(passRate.withoutSkill)} without ` +
    `(${counted(tasks, "task")}${interval}); ${compact(steps.withSkill)} steps against ${compact(steps.withoutSkill)}.`
  );
}
