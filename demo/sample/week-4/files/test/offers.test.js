import assert from 'node:assert/strict';
import { test } from 'node:test';
import { bundles, comingWeek, findProduct } from '../lib/catalog.js';
import { json, sum } from '../lib/data.js';

const offers = json('offers');

test('every discount code has a last week', () => {
  for (const { code, lastWeek } of offers) assert.ok(Number.isInteger(lastWeek), code);
});

test('live codes never make the parts as cheap as their bundle', () => {
  const live = offers.filter((offer) => offer.lastWeek >= comingWeek());
  for (const { slug, priceUsd, parts } of bundles) {
    const off = sum(live.filter((offer) => parts.includes(offer.product)), 'offUsd');
    assert.ok(sum(parts.map(findProduct), 'priceUsd') - off > priceUsd, slug);
  }
});
