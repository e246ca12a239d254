import type { Dialect } from "../kit";

export interface Column {
  name: string;
  type: string;
  default?: string;
}

export interface Stream {
  name: string;
  statement?: string;
  file?: string;
  type?: string;
  datasource?: string;
  format?: string;
  version?: string;
  temporary?: boolean;
  running: boolean;
  settings?: Record<string, string>;
  columns?: Column[];
  inferred?: Column[];
  sampled?: number;
}

export interface ProtoFile {
  name: string;
  file: string;
  messages?: string[];
  text: string;
  error?: string;
}

/** What one statement gives. */
export interface Result {
  message?: string;
  streams?: Stream[];
  stream?: Stream;
  schemas?: ProtoFile[];
  warnings?: string[];
}

/** Reads a problem, which has a line and a column if it is within the statements. */
export function placeOf(text: string): { line?: number; column?: number; message: string } {
  const [, line, column, message] = /^statement:(\d+): column (\d+): (.*)/.exec(text) ?? [];
  return message ? { line: Number(line), column: Number(column), message } : { message: text };
}

export const quoteName = (name: string) => (/^[A-Za-z_]\w*$/.test(name) ? name : `\`${name}\``);

export const sample = `CREATE STREAM oven (
  temperature FLOAT,
  door_open BOOLEAN DEFAULT false
) WITH (DATASOURCE="plant/oven", FORMAT="json", STRICT_VALIDATION="true");`;

const keywords = "CREATE REPLACE DROP SHOW DESCRIBE STREAM STREAMS SCHEMAS WITH DEFAULT OR IF NOT EXISTS".split(" ");
const types = "BIGINT FLOAT STRING DATETIME BOOLEAN BYTEA ARRAY STRUCT".split(" ");
const properties: Record<string, string> = {
  DATASOURCE: "the topic or path to read",
  TYPE: "the kind of source; mqtt by default",
  FORMAT: "json, delimited, binary or protobuf",
  SCHEMAID: "a Protobuf schema and message",
  DELIMITER: "what separates delimited values",
  KEY: "reserved for partitioning",
  STRICT_VALIDATION: "refuse records that break the schema",
  TIMESTAMP: "the column with the device's time",
  TIMESTAMP_FORMAT: "such as yyyy-MM-dd HH:mm:ss",
  CONF_KEY: "a section of connection settings",
  EXTRA: "settings that override it, as JSON",
  SHARED: "readers always share one connection",
  VERSION: "a replacement needs a greater one",
  TEMP: "keep it in memory only",
  BUFFER_FULL_POLICY: "block or dropOldest",
};

const anyOf = (words: string[]) => new RegExp(`^(${words.join("|")})\\b`, "i");

export const dialect: Dialect = {
  tokens: [
    [/^(--.*|\/\*.*?\*\/)/, "comment"],
    [/^("([^"\\]|\\.)*"?|'([^'\\]|\\.)*'?)/, "string"],
    [anyOf(keywords), "keyword"],
    [anyOf(types), "variableName"],
    [/^\w+(?=\s*=)/, "propertyName"],
  ],
  comment: "--",
  word: /\b[A-Z_]{2,}/,
  options: [...[...keywords, ...types].map((label) => ({ label })), ...Object.entries(properties).map(([label, detail]) => ({ label, detail }))],
};
