// Every refund so far, by reason.
import { csv, groupBy, sum } from '../lib/data.js';

for (const [reason, rows] of groupBy(csv('sales').filter((order) => order.refund), 'refund')) {
  const names = [...new Set(rows.map((order) => order.product))].join(', ');
  console.log(`${reason.padEnd(15)} ${rows.length} refunded, USD ${sum(rows, 'usd')} (${names})`);
}
