// Run once: print the jq listing with its requirement in front, to paste into the shop.
import { products } from '../lib/catalog.js';

const NEEDS = 'Needs jq 1.7 or later.';
const { listing } = products.find((product) => product.slug === 'jq-recipes');
console.log(`${NEEDS} ${listing.replace(NEEDS, '').trim()}`);
