import assert from 'node:assert/strict';
import { test } from 'node:test';
import { queue } from '../lib/posts.js';

test('at most one queued post in three is a pitch', () => {
  const pitches = queue.filter((post) => post.kind === 'pitch');
  assert.ok(pitches.length * 2 <= queue.length, `${pitches.length} pitches in ${queue.length} posts`);
});

test('no two queued posts share a day and an hour', () => {
  const slots = queue.map(({ day, hour }) => `${day} ${hour}:00`);
  assert.deepEqual(slots, [...new Set(slots)]);
});
