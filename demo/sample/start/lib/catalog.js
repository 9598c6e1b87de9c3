import { json } from './data.js';

export const SHOP = 'https://shop.example.com/l/';

export const products = json('products');
export const findProduct = (slug) => products.find((product) => product.slug === slug);
