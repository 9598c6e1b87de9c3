import assert from 'node:assert/strict';
import { test } from 'node:test';
import { json } from '../lib/data.js';

const articles = json('articles');

test('an article has one to four tags', () => {
  for (const { slug, tags } of articles) assert.ok(tags.length >= 1 && tags.length <= 4, slug);
});
