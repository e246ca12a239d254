import { crc32 } from "node:zlib";

const main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const types = "application/vnd.openxmlformats-officedocument.spreadsheetml";

const relation = (type: string, target: string) =>
  `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="rId1" Type="${office}/${type}" Target="${target}"/></Relationships>`;

/** Makes an xlsx file of one sheet, with up to 26 columns. */
export function workbook(rows: (string | number)[][]): Buffer {
  const cell = (value: string | number, place: string) =>
    typeof value === "number" ? `<c r="${place}"><v>${value}</v></c>` : `<c r="${place}" t="inlineStr"><is><t>${value.replace(/[<&]/g, (c) => `&#${c.charCodeAt(0)};`)}</t></is></c>`;
  const data = rows.map((row, r) => `<row r="${r + 1}">${row.map((value, c) => cell(value, String.fromCharCode(65 + c) + (r + 1))).join("")}</row>`);
  return zip({
    "[Content_Types].xml": `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
      <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
      <Override PartName="/xl/workbook.xml" ContentType="${types}.sheet.main+xml"/>
      <Override PartName="/xl/worksheets/sheet1.xml" ContentType="${types}.worksheet+xml"/></Types>`,
    "_rels/.rels": relation("officeDocument", "xl/workbook.xml"),
    "xl/workbook.xml": `<workbook xmlns="${main}" xmlns:r="${office}"><sheets><sheet name="Tags" sheetId="1" r:id="rId1"/></sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": relation("worksheet", "worksheets/sheet1.xml"),
    "xl/worksheets/sheet1.xml": `<worksheet xmlns="${main}"><sheetData>${data.join("")}</sheetData></worksheet>`,
  });
}

const u16 = (...values: number[]) => Buffer.from(Uint16Array.from(values).buffer);
const u32 = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);

/** Stores files without compressing them. */
function zip(files: Record<string, string>): Buffer {
  const [entries, index]: [Buffer[], Buffer[]] = [[], []];
  let offset = 0;
  for (const [name, text] of Object.entries(files)) {
    const data = Buffer.from(text);
    const header = Buffer.concat([u16(20, 0, 0, 0, 33), u32(crc32(data), data.length, data.length), u16(name.length, 0)]);
    const entry = Buffer.concat([u32(0x04034b50), header, Buffer.from(name), data]);
    index.push(Buffer.concat([u32(0x02014b50), u16(20), header, u16(0, 0, 0), u32(0, offset), Buffer.from(name)]));
    entries.push(entry);
    offset += entry.length;
  }
  const directory = Buffer.concat(index);
  return Buffer.concat([...entries, directory, u32(0x06054b50), u16(0, 0, index.length, index.length), u32(directory.length, offset), u16(0)]);
}
