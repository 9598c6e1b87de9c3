import assert from 'node:assert/strict';
import { test } from 'node:test';
import { queue } from '../lib/posts.js';

test('at most one queued post in three is a pitch', () => {
  const pitches = queue.filter((post) => post.kind === 'pitch');
  assert.ok(pitches.length * 3 <= queue.length, `${pitches.length} pitches in ${queue.length} posts`);
});
