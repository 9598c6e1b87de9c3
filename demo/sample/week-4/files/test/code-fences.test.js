import assert from 'node:assert/strict';
import { test } from 'node:test';
import { body, json } from '../lib/data.js';
import { codeBlocks } from '../lib/markdown.js';

const blocks = json('articles').flatMap(({ slug }) => codeBlocks(body(slug)).map((block) => ({ slug, ...block })));

test('every code block names its language', () => {
  for (const { slug, language } of blocks) assert.ok(language, slug);
});

test('no line of code is wider than 76 columns', () => {
  for (const { slug, code } of blocks) assert.doesNotMatch(code, /^.{77,}$/m, slug);
});

test('no command starts with a shell prompt', () => {
  for (const { slug, code } of blocks) assert.doesNotMatch(code, /^\$ /m, slug);
});
