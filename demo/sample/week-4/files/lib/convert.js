import { json } from './data.js';

function convertProse(text) {
  const copied = new Set(json('crossposts').map((copy) => copy.article));
  const toCopy = (url, slug) => (copied.has(slug) ? `https://blog.example.com/${slug}` : url);
  return text
    .replace(/\{% embed (\S+) %\}/g, '%[$1]')
    .replace(/\{% details (.+?) %\}/g, '<details><summary>$1</summary>')
    .replaceAll('{% enddetails %}', '</details>')
    .replaceAll('](images/', '](https://cdn.example.com/images/')
    .replaceAll('utm_source=devto', 'utm_source=hashnode')
    .replace(/https:\/\/devto\.example\.com\/([\w-]+)/g, toCopy);
}

// Splitting on a captured group leaves the code blocks at the odd positions.
export const toHashnode = (text) =>
  text
    .split(/(^```[\s\S]*?^```$)/m)
    .map((part, i) => (i % 2 ? part : convertProse(part)))
    .join('');
