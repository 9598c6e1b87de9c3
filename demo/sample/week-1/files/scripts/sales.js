// The latest week's orders by product, before and after refunds.
import { csv, groupBy, latestWeek, sum } from '../lib/data.js';

const orders = latestWeek(csv('sales'));

for (const [name, rows] of [...groupBy(orders, 'product'), ['total', orders]]) {
  const kept = sum(rows.filter((order) => !order.refund), 'usd');
  console.log(`${name.padEnd(20)} ${rows.length} sold, USD ${sum(rows, 'usd')} gross, USD ${kept} after refunds`);
}
