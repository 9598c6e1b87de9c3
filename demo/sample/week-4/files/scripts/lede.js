// How many words a reader gets through before an article's first code block.
import { body, json } from '../lib/data.js';

for (const { slug } of json('articles')) {
  const [lede, ...rest] = body(slug).split('```');
  if (rest.length === 0) continue;
  const words = lede.trim().split(/\s+/).length;
  console.log(`${slug.padEnd(18)} ${words} words${words > 40 ? '  (over 40)' : ''}`);
}
