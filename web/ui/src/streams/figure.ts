/** A measured value to six digits, and a whole number in full. */
export const figure = (n?: number) => (n === undefined ? "–" : String(Number.isInteger(n) ? n : Number(n.toPrecision(6))));
