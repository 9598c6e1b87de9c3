// What is on sale, with the link to share.
import { SHOP, products } from '../lib/catalog.js';

for (const { slug, title, priceUsd } of products) {
  console.log(`${title.padEnd(22)} USD ${priceUsd}  ${SHOP}${slug}`);
}
