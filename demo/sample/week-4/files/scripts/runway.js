// Which days of the coming week have a post queued.
import { DAYS } from '../lib/data.js';
import { queue } from '../lib/posts.js';

for (const day of DAYS) {
  const ids = queue.filter((post) => post.day === day).map((post) => post.id);
  console.log(`${day}  ${ids.join(', ') || 'EMPTY'}`);
}
