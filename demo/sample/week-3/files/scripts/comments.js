// Questions on dev.to that still have no answer, oldest first.
import { csv } from '../lib/data.js';

const open = csv('comments').filter((row) => row.answered === 'no').sort((a, b) => b.hoursOpen - a.hoursOpen);

for (const { hoursOpen, article, about } of open) console.log(`${hoursOpen} h  ${article}: ${about}`);
console.log(`${open.length} waiting`);
