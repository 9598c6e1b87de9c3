// The latest week's views and shop clicks for each article.
import { csv, latestWeek } from '../lib/data.js';

for (const { medium, article, views, clicks } of latestWeek(csv('traffic'))) {
  const rate = ((100 * clicks) / views).toFixed(1);
  console.log(`${medium.padEnd(9)} ${article.padEnd(21)} ${views} views, ${clicks} clicks (${rate}%)`);
}
