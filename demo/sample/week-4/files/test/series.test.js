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

test('each part of a series comes out in a week of its own', () => {
  const parts = json('articles').filter((article) => article.series);
  const weeks = new Set(parts.map(({ series, week }) => `${series.name} ${week}`));
  assert.equal(weeks.size, parts.length);
});
