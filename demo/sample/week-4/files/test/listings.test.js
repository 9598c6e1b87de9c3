import assert from 'node:assert/strict';
import { test } from 'node:test';
import { filesOf, onSale } from '../lib/catalog.js';
import { sum } from '../lib/data.js';

test('a listing says that it is a PDF download', () => {
  for (const { slug, listing } of onSale) assert.match(listing, /PDF download/, slug);
});

test('a listing gives the number of pages that its files have', () => {
  for (const item of onSale) {
    const pages = sum(filesOf(item).filter((file) => file.paper === 'A4'), 'pages');
    assert.equal(Number(item.listing.match(/(\d+) pages?\b/)?.[1]), pages, item.slug);
  }
});
