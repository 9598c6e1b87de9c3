import assert from 'node:assert/strict';
import { test } from 'node:test';
import { SHOP, findProduct } from '../lib/catalog.js';
import { queue } from '../lib/posts.js';

const shopLinks = queue.filter((post) => post.link?.startsWith(SHOP)).map((post) => new URL(post.link));

test('a queued shop link leads to something on sale', () => {
  for (const link of shopLinks) assert.ok(findProduct(link.pathname.split('/').pop()), link.href);
});

test('a queued shop link says that it came from Bluesky', () => {
  for (const link of shopLinks) assert.equal(link.searchParams.get('utm_source'), 'bluesky', link.href);
});
