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

test('no download is larger than 5 MB', () => {
  for (const file of products.flatMap((product) => product.files)) assert.ok(file.kb <= 5000, file.name);
});
