import assert from 'node:assert/strict';
import { test } from 'node:test';
import { runInNewContext } from 'node:vm';
import { body, json } from '../lib/data.js';
import { codeBlocks } from '../lib/markdown.js';

test('every JavaScript example runs, and its assertions hold', () => {
  for (const { slug } of json('articles')) {
    for (const { language, code } of codeBlocks(body(slug))) {
      if (language === 'js') assert.doesNotThrow(() => runInNewContext(code, { assert }), slug);
    }
  }
});
