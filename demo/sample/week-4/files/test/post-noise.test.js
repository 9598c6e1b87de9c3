import assert from 'node:assert/strict';
import { test } from 'node:test';
import { csv } from '../lib/data.js';
import { queue } from '../lib/posts.js';

test('nothing in the queue has been sent before', () => {
  const sent = new Set(csv('sent').map((post) => post.id));
  for (const { id } of queue) assert.ok(!sent.has(id), `${id} has already gone out`);
});

test('a post has at most two hashtags', () => {
  for (const { id, text } of queue) assert.ok((text.match(/#\p{L}+/gu) ?? []).length <= 2, id);
});
