import assert from 'node:assert/strict';
import { test } from 'node:test';
import { body, json } from '../lib/data.js';
import { headingLevels } from '../lib/markdown.js';

const outlines = json('articles').map(({ slug }) => ({ slug, levels: headingLevels(body(slug)) }));

test('the body has no top-level heading, since dev.to adds the title', () => {
  for (const { slug, levels } of outlines) assert.ok(!levels.includes(1), slug);
});

test('headings go down one level at a time', () => {
  for (const { slug, levels } of outlines) {
    levels.forEach((level, i) => assert.ok(level <= (levels[i - 1] ?? 1) + 1, slug));
  }
});
