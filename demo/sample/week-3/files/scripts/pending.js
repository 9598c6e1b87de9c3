// Articles that have no Hashnode copy, and the day on which each became due.
import { DAYS, dayNumber, json } from '../lib/data.js';

const copied = new Set(json('crossposts').map((copy) => copy.article));
// The opening week's article is older than the Hashnode blog, and stays on dev.to.
const waiting = json('articles').filter(({ slug, week }) => week > 0 && !copied.has(slug));

for (const article of waiting) {
  const due = dayNumber(article) + 2;
  console.log(`${article.slug}: due ${DAYS[due % 7]} of week ${Math.floor(due / 7)}`);
}
console.log(`${waiting.length} to copy`);
