import assert from 'node:assert/strict';
import { test } from 'node:test';
import { comingWeek, findProduct } from '../lib/catalog.js';
import { json } from '../lib/data.js';
import { queue } from '../lib/posts.js';

test('a price in a post is the price of the product that it links to', () => {
  for (const { id, text, link } of queue) {
    for (const [, usd] of text.matchAll(/USD (\d+)/g)) {
      assert.ok(link, `${id} quotes a price but has no link`);
      assert.equal(Number(usd), findProduct(new URL(link).pathname.split('/').pop()).priceUsd, id);
    }
  }
});

test('a discount code in a post still works in the coming week', () => {
  const live = json('offers').filter((offer) => offer.lastWeek >= comingWeek()).map((offer) => offer.code);
  for (const { id, text } of queue) {
    for (const [, code] of text.matchAll(/code ([A-Z]{4,})/g)) assert.ok(live.includes(code), `${id}: ${code}`);
  }
});
