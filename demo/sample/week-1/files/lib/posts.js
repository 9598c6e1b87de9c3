import { json } from './data.js';

export const queue = json('queue');

export const fullText = (post) => [post.text, post.link].filter(Boolean).join(' ');

// Bluesky's limit is in graphemes, which String.length overcounts.
export const graphemes = (text) => [...new Intl.Segmenter().segment(text)].length;
