// What dev.to readers asked about more than once in the latest week.
import { csv, groupBy, latestWeek } from '../lib/data.js';

const subjects = groupBy(latestWeek(csv('comments')), 'about')
  .filter(([, asks]) => asks.length > 1)
  .sort((a, b) => b[1].length - a[1].length);

for (const [about, asks] of subjects) console.log(`${asks.length} asks  ${about}`);
