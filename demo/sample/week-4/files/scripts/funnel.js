// Views, shop clicks and orders for each blog in the latest week.
import { csv, groupBy, latestWeek, sum } from '../lib/data.js';

const sales = latestWeek(csv('sales'));

for (const [medium, rows] of groupBy(latestWeek(csv('traffic')), 'medium')) {
  const orders = sales.filter((order) => order.source === medium).length;
  console.log(`${medium.padEnd(9)} ${sum(rows, 'views')} views -> ${sum(rows, 'clicks')} clicks -> ${orders} orders`);
}
