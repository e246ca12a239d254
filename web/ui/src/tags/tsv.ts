// The clipboard's text as spreadsheets write it: cells between tabs, in quotes where need be.

const formula = /^'*[=+\-@]/;
const signedNumber = /^[+-][\d.,]+([eE][+-]?\d+)?$/;

/** A cell that a spreadsheet would take for a formula gets an apostrophe, as in tags.csv. */
export function toTsv(rows: string[][]): string {
  const field = (text: string) => {
    const safe = formula.test(text) && !signedNumber.test(text) ? `'${text}` : text;
    return /^"|[\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
  };
  return rows.map((cells) => cells.map(field).join("\t")).join("\r\n");
}

export function fromTsv(text: string): string[][] {
  const rows: string[][] = [[]];
  for (const [, quoted, plain = "", end] of text.replace(/(\r\n|\r|\n)$/, "").matchAll(/(?:"((?:[^"]|"")*)"|([^\t\r\n]*))(\t|\r\n|\r|\n|$)/g)) {
    const cell = (quoted?.replaceAll('""', '"') ?? plain).trim();
    rows.at(-1)?.push(cell.startsWith("'") && formula.test(cell) ? cell.slice(1) : cell);
    if (!end) break;
    if (end !== "\t") rows.push([]);
  }
  return rows;
}
