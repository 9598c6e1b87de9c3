import assert from 'node:assert/strict';
import { test } from 'node:test';
import { json } from '../lib/data.js';

const copies = json('crossposts');

test('a copy names its dev.to original as canonical', () => {
  assert.ok(copies.length > 0, 'no cross-posts are listed');
  for (const copy of copies) assert.equal(copy.canonical, `https://devto.example.com/${copy.article}`);
});
