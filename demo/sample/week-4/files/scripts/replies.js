// Questions on Bluesky that still have no reply, oldest first.
import { csv } from '../lib/data.js';

const open = csv('mentions')
  .filter(({ kind, answered }) => kind === 'question' && answered === 'no')
  .sort((a, b) => b.hoursOpen - a.hoursOpen);

for (const { hoursOpen, post } of open) console.log(`${hoursOpen} h  under ${post}`);
console.log(`${open.length} waiting`);
