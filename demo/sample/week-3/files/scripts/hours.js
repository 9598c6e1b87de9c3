// Clicks per Bluesky post, by the hour (UTC) at which it went out.
import { csv, groupBy, sum } from '../lib/data.js';

for (const [hour, posts] of groupBy(csv('sent'), 'hour').sort((a, b) => a[0] - b[0])) {
  const mean = (sum(posts, 'clicks') / posts.length).toFixed(1);
  console.log(`${String(hour).padStart(2, '0')}:00  ${mean} clicks a post, over ${posts.length} posts`);
}
