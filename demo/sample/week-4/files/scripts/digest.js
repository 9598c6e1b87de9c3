// Print the newsletter: the copies made since the last issue was due.
import { json, latestWeek } from '../lib/data.js';

const copies = json('crossposts');
const since = latestWeek(copies)[0].week - json('settings').newsletter.everyWeeks;

for (const copy of copies.filter(({ week }) => week > since)) {
  const { title, description } = json('articles').find(({ slug }) => slug === copy.article);
  console.log(`## ${title}\n\n${description}\nhttps://blog.example.com/${copy.slug}\n`);
}
