import assert from 'node:assert/strict';
import { test } from 'node:test';
import { findProduct } from '../lib/catalog.js';
import { body, json } from '../lib/data.js';

const articles = json('articles');

test('an article has one to four tags', () => {
  for (const { slug, tags } of articles) assert.ok(tags.length >= 1 && tags.length <= 4, slug);
});

test('an article links to a product, with dev.to as the source', () => {
  for (const { slug } of articles) {
    const link = body(slug).match(/\(https:\/\/shop\.example\.com\/l\/([\w-]+)\?utm_source=devto\)/);
    assert.ok(link && findProduct(link[1]), slug);
  }
});

test('a title is at most 60 characters long', () => {
  for (const { title } of articles) assert.ok(title.length <= 60, title);
});

test('an article has a description of 50 to 150 characters', () => {
  for (const { slug, description = '' } of articles) {
    assert.ok(description.length >= 50 && description.length <= 150, slug);
  }
});
