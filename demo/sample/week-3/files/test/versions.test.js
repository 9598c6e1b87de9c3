import assert from 'node:assert/strict';
import { test } from 'node:test';
import { products } from '../lib/catalog.js';

test("each file is named for the product's current version", () => {
  for (const { slug, version, files } of products) {
    for (const { name, paper } of files) assert.equal(name, `${slug}-${version}-${paper.toLowerCase()}.pdf`);
  }
});
