import assert from 'node:assert/strict';
import { test } from 'node:test';
import { toHashnode } from '../lib/convert.js';

test('code blocks pass through untouched', () => {
  const code = '```json\n{"from": "utm_source=devto"}\n```\n';
  assert.equal(toHashnode(`${code}?utm_source=devto`), `${code}?utm_source=hashnode`);
});

test('a folded answer stays folded', () => {
  const text = '{% details Answer %}\nsort_by\n{% enddetails %}';
  assert.equal(toHashnode(text), '<details><summary>Answer</summary>\nsort_by\n</details>');
});

test('a link to another article stays on Hashnode when there is a copy', () => {
  assert.equal(toHashnode('https://devto.example.com/jq-select'), 'https://blog.example.com/jq-select');
  const uncopied = 'https://devto.example.com/blameless-postmortem';
  assert.equal(toHashnode(uncopied), uncopied);
});
