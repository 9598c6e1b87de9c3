// What is on sale, with the link to share.
import { SHOP, onSale } from '../lib/catalog.js';

for (const { slug, title, priceUsd } of onSale) {
  console.log(`${title.padEnd(22)} USD ${String(priceUsd).padStart(2)}  ${SHOP}${slug}`);
}
