// Where the latest week's orders came from.
import { csv, groupBy, latestWeek, sum } from '../lib/data.js';

const orders = latestWeek(csv('sales'));

for (const [source, rows] of groupBy(orders, 'source').sort((a, b) => b[1].length - a[1].length)) {
  console.log(`${source.padEnd(9)} ${rows.length} of ${orders.length} orders, USD ${sum(rows, 'usd')}`);
}
