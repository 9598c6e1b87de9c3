import assert from 'node:assert/strict';
import { test } from 'node:test';
import { json } from '../lib/data.js';

const copies = json('crossposts');

test('a Hashnode cover is 1600 by 840', () => {
  for (const { article, cover } of copies) assert.deepEqual([cover?.width, cover?.height], [1600, 840], article);
});

test('a cover has alt text that is not a file name', () => {
  for (const { article, cover } of copies) {
    assert.ok(cover?.alt, article);
    assert.doesNotMatch(cover.alt, /\.(png|jpe?g)$/i, article);
  }
});
