// Searches in which a copy is often shown and seldom chosen.
import { csv } from '../lib/data.js';

const missed = csv('searches').filter(({ impressions, clicks }) => impressions >= 200 && clicks / impressions < 0.02);

for (const { query, article, impressions, clicks } of missed) {
  console.log(`"${query}" -> ${article}: ${clicks} clicks from ${impressions} impressions`);
}
