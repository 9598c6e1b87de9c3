import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fullText, graphemes, queue } from '../lib/posts.js';

test('a flag counts as one character', () => {
  assert.equal(graphemes('A4 \u{1F1EF}\u{1F1F5}'), 4);
});

test('a queued post fits in 300 characters, link included', () => {
  for (const post of queue) assert.ok(graphemes(fullText(post)) <= 300, post.id);
});
