// What the routes under /imports take and give.

export interface Order {
  source: string;
  answers: Record<string, string>;
  browse: boolean;
  from: string;
  keep: string[];
  remove: boolean;
}

export interface Question {
  id: string;
  line: number;
  text: string;
  choices: string[];
}

export interface Column {
  number: number;
  heading: string;
  role: string;
  samples: string[];
}

export interface Row {
  line: number;
  status: "taken" | "duplicate" | "unmatched" | "skipped";
  name: string;
  address: string;
  reasons?: string[];
  cells?: Record<string, string>;
}

export interface Difference {
  added: number;
  changed: number;
  missing: number;
  columns: Record<string, number>;
  changes?: { kind: string; name: string; address: string; column?: string; old?: string; new?: string }[];
}

export interface Preview {
  questions?: Question[];
  columns?: Column[];
  roles: string[];
  unknown_units?: string[];
  other_sources?: string[];
  counts: Record<string, number>;
  rows?: Row[];
  difference: Difference;
}

/** The order, and the way to change it. */
export interface Ordering {
  order: Order;
  change(part: Partial<Order>): void;
}

export const answer = ({ order, change }: Ordering, answers: Record<string, string>) => change({ answers: { ...order.answers, ...answers } });
