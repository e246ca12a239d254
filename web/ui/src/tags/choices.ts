import type { Suggestions } from "../mapping/suggestions";

/** What to offer for a column, by its name. */
export type Choices = Partial<Suggestions & Record<string, string[]>>;

/** Those that have what is typed in them, the likeliest first. */
export function matching(choices: string[] = [], text: string, limit: number): string[] {
  const typed = text.trim().toLowerCase().replace(/\?$/, "");
  const rank = (choice: string) => (choice.toLowerCase() === typed ? 0 : choice.toLowerCase().startsWith(typed) ? 1 : 2);
  const found = choices.filter((choice) => choice.toLowerCase().includes(typed));
  return found.length === 1 && found[0] === text ? [] : found.sort((a, b) => rank(a) - rank(b)).slice(0, limit);
}
