import assert from 'node:assert/strict';
import { test } from 'node:test';
import { products } from '../lib/catalog.js';

test('every product ships in A4 and in US Letter', () => {
  for (const { slug, files } of products) {
    assert.deepEqual(files.map((file) => file.paper).sort(), ['A4', 'Letter'], slug);
  }
});

test('every product has a preview image', () => {
  for (const { slug, preview } of products) assert.match(preview ?? '', /^https:.+\.png$/, slug);
});
