import assert from 'node:assert/strict';
import { test } from 'node:test';
import { findProduct } from '../lib/catalog.js';
import { csv, parseCsv } from '../lib/data.js';

test('numbers in a CSV file are read as numbers', () => {
  assert.deepEqual(parseCsv('product,usd,refund\nregex-card,4,\n'), [{ product: 'regex-card', usd: 4, refund: '' }]);
});

test('every order is for something in the catalog', () => {
  for (const order of csv('sales')) assert.ok(findProduct(order.product), order.product);
});
