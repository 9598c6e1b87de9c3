import assert from 'node:assert/strict';
import { test } from 'node:test';
import { groupBy, json } from '../lib/data.js';

// A misspelt name starts a second series whose first part is not 1, so this catches that too.
test('the parts of a series count up from 1 under one name', () => {
  const entries = json('articles').flatMap((article) => article.series ?? []);
  assert.ok(entries.length > 0, 'no article belongs to a series');
  for (const [name, parts] of groupBy(entries, 'name')) {
    assert.deepEqual(parts.map(({ part }) => part), parts.map((_, i) => i + 1), name);
  }
});
