import assert from 'node:assert/strict';
import { test } from 'node:test';
import { queue } from '../lib/posts.js';

test('every queued image has alt text of 20 characters or more', () => {
  for (const { id, image } of queue.filter((post) => post.image)) {
    assert.ok((image.alt ?? '').trim().length >= 20, id);
  }
});
