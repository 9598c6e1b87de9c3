// Print an article as Hashnode wants it. Takes a slug; the default is the newest article.
import { toHashnode } from '../lib/convert.js';
import { body, json } from '../lib/data.js';

console.log(toHashnode(body(process.argv[2] ?? json('articles').at(-1).slug)));
