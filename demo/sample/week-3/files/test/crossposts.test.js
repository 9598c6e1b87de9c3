import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dayNumber, json } from '../lib/data.js';

const copies = json('crossposts');

test('a copy names its dev.to original as canonical', () => {
  assert.ok(copies.length > 0, 'no cross-posts are listed');
  for (const copy of copies) assert.equal(copy.canonical, `https://devto.example.com/${copy.article}`);
});

test('a copy goes out at least two days after its original', () => {
  // The copies of the first two weeks were already out when this rule came in.
  for (const copy of copies.filter(({ week }) => week > 2)) {
    const original = json('articles').find(({ slug }) => slug === copy.article);
    assert.ok(dayNumber(copy) - dayNumber(original) >= 2, copy.article);
  }
});

test("a copy's tags are the Hashnode names of the original's tags", () => {
  const names = json('hashnode-tags');
  for (const copy of copies) {
    const { tags } = json('articles').find(({ slug }) => slug === copy.article);
    assert.deepEqual(copy.tags, tags.map((tag) => names[tag]), copy.article);
  }
});
