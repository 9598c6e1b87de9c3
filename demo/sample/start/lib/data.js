import { readFileSync } from 'node:fs';

export const DAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];

const read = (path) => readFileSync(new URL(`../${path}`, import.meta.url), 'utf8').replaceAll('\r\n', '\n');

export const json = (name) => JSON.parse(read(`data/${name}.json`));
export const csv = (name) => parseCsv(read(`data/${name}.csv`));
export const body = (slug) => read(`articles/${slug}.md`);

// Our exports never quote a cell, so splitting on commas is enough.
export function parseCsv(text) {
  const [head, ...rows] = text.trim().split('\n').map((line) => line.split(','));
  const value = (cell) => (/^\d+(\.\d+)?$/.test(cell) ? Number(cell) : cell);
  return rows.map((row) => Object.fromEntries(head.map((key, i) => [key, value(row[i])])));
}

export const sum = (rows, key) => rows.reduce((total, row) => total + row[key], 0);

export function groupBy(rows, key) {
  const groups = new Map();
  for (const row of rows) groups.set(row[key], [...(groups.get(row[key]) ?? []), row]);
  return [...groups];
}

export function latestWeek(rows) {
  const week = Math.max(...rows.map((row) => row.week));
  return rows.filter((row) => row.week === week);
}
