// The price of a bundle for a buyer who already owns one of its parts.
import { bundles, findProduct } from '../lib/catalog.js';

for (const bundle of bundles) {
  for (const part of bundle.parts.map(findProduct)) {
    console.log(`${bundle.title}, owning ${part.title}: USD ${bundle.priceUsd - part.priceUsd}`);
  }
}
