import { csv, json, latestWeek } from './data.js';

export const SHOP = 'https://shop.example.com/l/';

export const products = json('products');
export const bundles = json('bundles');
export const onSale = [...products, ...bundles];
export const findProduct = (slug) => onSale.find((product) => product.slug === slug);

// A bundle keeps no files of its own, so it cannot fall behind its parts.
export const filesOf = (item) => (item.parts ? item.parts.flatMap((slug) => findProduct(slug).files) : item.files);

export const comingWeek = () => latestWeek(csv('sales'))[0].week + 1;

export function afterFees(usd) {
  const { percent, perOrderUsd } = json('settings').fees;
  return usd * (1 - percent / 100) - perOrderUsd;
}
