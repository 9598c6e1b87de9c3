// Clicks per Bluesky tip, by topic, best first.
import { csv, groupBy, sum } from '../lib/data.js';

const topics = groupBy(csv('sent').filter((post) => post.kind === 'tip'), 'topic')
  .map(([topic, tips]) => ({ topic, count: tips.length, mean: sum(tips, 'clicks') / tips.length }))
  .sort((a, b) => b.mean - a.mean);

for (const { topic, count, mean } of topics) console.log(`${topic.padEnd(6)} ${mean.toFixed(1)} clicks a tip, over ${count} tips`);
