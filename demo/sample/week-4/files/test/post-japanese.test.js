import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fullText, linkFacet, queue } from '../lib/posts.js';

test('the link facet covers exactly the link, even after Japanese text', () => {
  const sample = { text: '印刷できる早見表です', link: 'https://shop.example.com/l/jq-recipes' };
  for (const post of [sample, ...queue.filter(({ link }) => link)]) {
    const { byteStart, byteEnd } = linkFacet(post);
    assert.equal(Buffer.from(fullText(post)).subarray(byteStart, byteEnd).toString(), post.link);
  }
});

test('a post is marked with the language it is written in', () => {
  const kana = /[\p{Script=Hiragana}\p{Script=Katakana}]/u;
  for (const { id, text, lang } of queue) assert.equal(lang, kana.test(text) ? 'ja' : 'en', id);
});
