// Buyers' messages that are still open, and those that waited more than a day.
import { csv, latestWeek } from '../lib/data.js';

const messages = csv('support');
const show = (label, { day, product, about, hoursOpen }) => console.log(`${label}  ${day} ${product}: ${about} (${hoursOpen} h)`);

for (const message of messages) if (message.answered === 'no') show('open', message);
for (const message of latestWeek(messages)) if (message.hoursOpen > 24) show('slow', message);
