import assert from 'node:assert/strict';
import { test } from 'node:test';
import { bundles, filesOf, findProduct } from '../lib/catalog.js';
import { sum } from '../lib/data.js';

test('a bundle costs at least 15% less than its parts', () => {
  for (const { slug, priceUsd, parts } of bundles) {
    assert.ok(priceUsd <= 0.85 * sum(parts.map(findProduct), 'priceUsd'), slug);
  }
});

test('a bundle delivers the current version of each part', () => {
  for (const bundle of bundles) {
    const names = filesOf(bundle).map((file) => file.name);
    for (const { slug, version } of bundle.parts.map(findProduct)) {
      assert.ok(names.includes(`${slug}-${version}-a4.pdf`), `${bundle.slug} lacks ${slug} ${version}`);
    }
  }
});
