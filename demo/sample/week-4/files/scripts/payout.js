// What the latest week's orders leave after refunds and fees.
import { afterFees } from '../lib/catalog.js';
import { csv, latestWeek, sum } from '../lib/data.js';

const orders = latestWeek(csv('sales'));
const kept = orders.filter((order) => !order.refund);
const payout = kept.reduce((total, order) => total + afterFees(order.usd), 0);

console.log(`gross          USD ${sum(orders, 'usd').toFixed(2)}`);
console.log(`after refunds  USD ${sum(kept, 'usd').toFixed(2)}`);
console.log(`after fees     USD ${payout.toFixed(2)}`);
