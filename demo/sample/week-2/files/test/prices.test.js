import assert from 'node:assert/strict';
import { test } from 'node:test';
import { afterFees, findProduct } from '../lib/catalog.js';
import { json } from '../lib/data.js';

test('no discount code takes an order below the minimum after fees', () => {
  for (const { code, product, offUsd } of json('offers')) {
    const net = afterFees(findProduct(product).priceUsd - offUsd);
    assert.ok(net >= json('settings').minimumNetUsd, `${code} leaves USD ${net.toFixed(2)}`);
  }
});
