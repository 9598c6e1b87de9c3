import assert from 'node:assert/strict';
import { test } from 'node:test';
import { json } from '../lib/data.js';

const copies = json('crossposts');

test('a copy keeps the slug of its original', () => {
  for (const copy of copies) assert.equal(copy.slug, copy.article);
});

test('every retired address redirects straight to a live copy', () => {
  const live = new Set(copies.map((copy) => copy.slug));
  for (const [from, to] of Object.entries(json('redirects'))) {
    assert.ok(live.has(to) && !live.has(from), `${from} -> ${to}`);
  }
});
