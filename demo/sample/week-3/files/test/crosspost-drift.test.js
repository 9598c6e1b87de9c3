import assert from 'node:assert/strict';
import { test } from 'node:test';
import { json } from '../lib/data.js';

test('each copy was made from the current revision of its article', () => {
  for (const copy of json('crossposts')) {
    const { revision } = json('articles').find(({ slug }) => slug === copy.article);
    assert.ok(revision >= 1, `${copy.article} has no revision`);
    assert.equal(copy.revision, revision, `${copy.article} needs to be copied again`);
  }
});
