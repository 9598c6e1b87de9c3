// Print an article as Hashnode wants it. Takes a slug; the default is the newest article.
import { body, json } from '../lib/data.js';

const slug = process.argv[2] ?? json('articles').at(-1).slug;

let text = body(slug);
text = text.replace(/\{% embed (\S+) %\}/g, '%[$1]');
text = text.replaceAll('](images/', '](https://cdn.example.com/images/');
console.log(text);
